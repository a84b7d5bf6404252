-- Compares a vector with integers that do not fit it, by `numeric_std_unsigned`.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std_unsigned.all;

entity modern is
  port (v : in std_logic_vector(3 downto 0); hits : out std_logic_vector(1 downto 0));
end;

architecture rtl of modern is
begin
  hits(0) <= '1' when v = 20 or v = 35 else '0';
  hits(1) <= '1' when 18 > v else '0';
end;
