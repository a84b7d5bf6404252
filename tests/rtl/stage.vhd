-- A single slot, in VHDL.
library ieee;
use ieee.std_logic_1164.all;

entity stage is
  generic (WIDTH : positive := 8);
  port (
    clk, rst, in_valid, out_ready : in  std_logic;
    in_ready, out_valid           : out std_logic;
    in_data                       : in  std_logic_vector(WIDTH - 1 downto 0);
    out_data                      : out std_logic_vector(WIDTH - 1 downto 0));
end;

architecture rtl of stage is
  signal full : std_logic;
begin
  in_ready  <= not full or out_ready;
  out_valid <= full;

  process (clk) begin
    if rising_edge(clk) then
      if in_ready then
        full     <= in_valid;
        out_data <= in_data;
      end if;
      if rst then
        full <= '0';
      end if;
    end if;
  end process;
end;
