-- The template that numeric.rs fills in.
library ieee;
use ieee.numeric_std.all;

package numeric is
  function resize(arg : unresolved_signed; new_size : natural) return unresolved_signed;
  $DECLARATIONS
end package;

package body numeric is
  function resize(arg : unresolved_signed; new_size : natural) return unresolved_signed is
    variable result : unresolved_signed(new_size - 1 downto 0);
  begin
    result := ieee.numeric_std.resize(arg, new_size);
    if new_size > 0 and new_size < arg'length then
      result(new_size - 1) := arg(arg'left);
    end if;
    return result;
  end function;

  $BODIES
end package body;
