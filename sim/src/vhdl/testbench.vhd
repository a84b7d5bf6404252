-- The template that testbench.rs fills in.
library ieee;

architecture $ARCHITECTURE of $ENTITY is
  $SIGNALS

  -- The nearest value between the bounds to some bits, which are signed if the lower bound is.
  function stallproof_number(bits : string; least, most : integer) return integer is
    variable value : integer := 0;
  begin
    for index in bits'reverse_range loop
      if index = bits'high and least < 0 then
        value := -boolean'pos(bits(index) = '1');
      else
        value := 2 * value + boolean'pos(bits(index) = '1');
      end if;
    end loop;
    return std.standard.minimum(std.standard.maximum(value, least), most);
  end function;

  function stallproof_bits(number, count : integer) return string is
    variable bits : string(1 to count);
    variable rest : integer := number;
  begin
    for index in bits'range loop
      bits(index) := '1' when rest mod 2 = 1 else '0';
      rest := (rest - rest mod 2) / 2;
    end loop;
    return bits;
  end function;
begin
  stallproof_dut : entity work.$ENTITY($DESIGN) $MAPS;

  process
    use std.textio.all;
    file stallproof_stimulus : std.textio.text open read_mode is "$STIMULUS";
    file stallproof_log : std.textio.text open write_mode is "$LOG";
    variable stallproof_in, stallproof_out : std.textio.line;
  begin
    while not std.textio.endfile(stallproof_stimulus) loop
      std.textio.readline(stallproof_stimulus, stallproof_in);
      $APPLY
      wait for 1 std.standard.us;
      $RECORD
      std.textio.writeline(stallproof_log, stallproof_out);
    end loop;
    std.textio.flush(stallproof_log);
    std.env.finish;
  end process;
end architecture;
