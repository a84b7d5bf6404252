-- A wire for a stream, and beside it one of each gate that GHDL makes. The comparison with GHDL's
-- simulation reads every output, so it fails if any gate is written wrongly.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity operators is
  generic (Mask : unsigned(7 downto 0) := x"00"; Gain, Bias : real := 1.0);
  port (
    clk, rst_n, in_valid, out_ready : in  std_logic;
    in_ready, out_valid             : out std_logic;
    in_data                         : in  std_logic_vector(7 downto 0);
    out_data                        : out std_logic_vector(7 downto 0);
    a, b                            : in  unsigned(7 downto 0);
    n                               : in  integer range -3 to 5;
    flag                            : in  boolean;
    nothing                         : in  std_logic_vector(-1 downto 0);
    tripled                         : out integer range -9 to 15;
    results                         : out unsigned(8 * 39 - 1 downto 0));
end;

architecture rtl of operators is
  type bytes is array (natural range <>) of unsigned(7 downto 0);
  constant rom  : bytes(0 to 3)         := (x"12", x"34", x"56", x"78");
  signal wide   : unsigned(71 downto 0);
  signal r      : bytes(0 to 38);
  signal ram    : bytes(0 to 3)         := rom;
  signal sa, sb : signed(7 downto 0);
  signal hits   : std_logic_vector(5 downto 0);
  signal i, j   : natural range 0 to 3;

  function byte(value : boolean) return unsigned is
  begin
    if value then
      return x"01";
    end if;
    return x"00";
  end;
begin
  in_ready  <= out_ready;
  out_valid <= in_valid;
  out_data  <= in_data xor std_logic_vector(Mask xor to_unsigned(integer(Gain - Bias), 8));

  sa <= signed(a);
  sb <= signed(b or x"01");
  i  <= to_integer(a(1 downto 0));
  j  <= to_integer(b(1 downto 0));

  wide    <= x"0123456789abcdef5a" xor (a & b & a & b & a & b & a & b & a);
  tripled <= 3 * n;
  r(0)    <= (a nand b) xor (a nor x"0f") xor (a xnor b);
  r(1)    <= a + b - x"11";
  r(2)    <= resize(a * b, 8);
  r(3)    <= a / unsigned(sb);
  r(4)    <= a mod unsigned(sb);
  r(5)    <= unsigned(sa / sb);
  r(6)    <= unsigned(sa mod sb);
  r(7)    <= unsigned(sa rem sb);
  r(8)    <= unsigned(resize(shift_right(sa * sb, 8), 16)(7 downto 0));
  r(9)    <= unsigned(abs sa);
  r(10)   <= unsigned(-sa);
  r(11)   <= shift_left(a, j);
  r(12)   <= shift_right(a, j);
  r(13)   <= unsigned(shift_right(sa, j));
  r(14)   <= rotate_left(a, j);
  r(15)   <= rotate_right(a, j);
  r(16)   <= minimum(a, b);
  r(17)   <= maximum(a, b);
  r(18)   <= unsigned(minimum(sa, sb));
  r(19)   <= unsigned(maximum(sa, sb));
  r(20)   <= byte(a < b) + byte(a <= x"40") + byte(a > x"80") + byte(a >= b) + byte(a /= b);
  r(21)   <= byte(sa < sb) + byte(sa <= 9) + byte(sa > -9) + byte(sa >= sb) + byte(flag);
  r(22)   <= "00000" & (and a) & (or a) & (xor a);
  r(23)   <= unsigned(resize(sa(3 downto 0), 8)) xor unsigned(resize(sa, 3) & resize(sb, 5));
  r(24)   <= wide(16 * j + 7 downto 16 * j) xor wide(j + 7 downto j);
  r(25)   <= rom(i);
  r(26)   <= ram(i);
  r(32)   <= byte(a < 300) + byte(a = 260) + byte(256 > a) + byte(sa > -200) + byte(a(1 downto 0) < j + 4);
  r(33)   <= a / 300 + a mod 260 + 200 rem unsigned(sb);
  r(34)   <= unsigned(sa / 200) + unsigned(sa mod (-130)) + unsigned(sa rem 3);
  r(35)   <= resize(shift_right(a * 300, 8), 8);
  r(36)   <= "000000" & (a ?= "1-1-0---") & (a ?< 300);
  r(37)   <= byte(std_logic_vector(a) /= "XXXXXXXX");
  r(38)   <= "00" & unsigned(hits);
  with i select r(27) <= a when 0, b when 2, x"77" when others;

  process (all) begin
    r(28)                 <= a;
    r(28)(j + 1 downto j) <= b(7 downto 6);
  end process;

  process (clk)
    variable written_first : bytes(0 to 3) := rom;
  begin
    if rising_edge(clk) then
      if flag then
        ram(j)           <= a;
        written_first(j) := a;
      end if;
      r(29) <= ram(i);
      r(30) <= written_first(i);
    end if;
  end process;

  process (clk, rst_n) begin
    if rst_n = '0' then
      r(31) <= x"a5";
    elsif falling_edge(clk) then
      r(31) <= r(31) + b;
    end if;
  end process;

  by_modern : entity work.modern port map (std_logic_vector(a(3 downto 0)), hits(1 downto 0));
  by_synopsys : entity work.synopsys port map (std_logic_vector(a(3 downto 0)), hits(3 downto 2));
  by_arith : entity work.arith port map (std_logic_vector(a(3 downto 0)), hits(5 downto 4));

  each : for index in r'range generate
    results(8 * index + 7 downto 8 * index) <= r(index);
  end generate;
end;
