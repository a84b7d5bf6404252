-- The types of `record_fifo` and `picker`, which use them from the library `parts`.
library ieee;
use ieee.std_logic_1164.all;

package beats is
  type beat is record
    valid : std_logic;
    data  : std_logic_vector(7 downto 0);
    last  : std_logic;
  end record;
  type words is array (natural range <>) of std_logic_vector(7 downto 0);
end;
