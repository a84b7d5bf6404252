-- numeric.rs adds a package after this one for each that it stands in for.
library ieee;
use ieee.numeric_std.all;

package bits is
  function resize(arg : unresolved_signed; new_size : natural) return unresolved_signed;
  function low_bits(number : integer; count : positive) return unresolved_signed;
end package;

package body bits is
  function resize(arg : unresolved_signed; new_size : natural) return unresolved_signed is
    variable result : unresolved_signed(new_size - 1 downto 0);
  begin
    result := ieee.numeric_std.resize(arg, new_size);
    if new_size > 0 and new_size < arg'length then
      result(new_size - 1) := arg(arg'left);
    end if;
    return result;
  end function;

  function low_bits(number : integer; count : positive) return unresolved_signed is
    variable whole : unresolved_signed(count + 31 downto 0);
  begin
    whole := to_signed(number, whole'length);
    return whole(count - 1 downto 0);
  end function;
end package body;

