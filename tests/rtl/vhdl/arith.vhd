-- Compares a vector with integers that do not fit it, by `std_logic_arith`.
library ieee;
use ieee.std_logic_1164.all;
use ieee.std_logic_arith.all;

entity arith is
  port (v : in std_logic_vector(3 downto 0); hits : out std_logic_vector(1 downto 0));
end;

architecture rtl of arith is
begin
  hits(0) <= '1' when unsigned(v) = 20 or unsigned(v) = 35 else '0';
  hits(1) <= '1' when 18 > unsigned(v) else '0';
end;
