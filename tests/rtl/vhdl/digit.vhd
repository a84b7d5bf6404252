-- A single slot that stores a number from 1 to 8 in three bits.
library ieee;
use ieee.std_logic_1164.all;

entity digit is
  port (
    clk, rst, in_valid, out_ready : in  std_logic;
    in_ready, out_valid           : out std_logic;
    in_data                       : in  integer range 1 to 8;
    out_data                      : out integer range 1 to 8);
end;

architecture rtl of digit is
  signal stored : integer range 0 to 7;
begin
  in_ready <= out_ready or not out_valid;
  out_data <= stored + 1;

  process (clk) begin
    if rising_edge(clk) then
      if in_ready then
        out_valid <= in_valid;
        stored    <= in_data - 1;
      end if;
      if rst then
        out_valid <= '0';
      end if;
    end if;
  end process;
end;
