-- A FIFO with records for ports, a state machine with `when others`, and Verilog keywords for names.
library ieee, parts;
use ieee.std_logic_1164.all;
use parts.beats.all;

entity Record_Fifo is
  generic (Depth : positive; Overfills : boolean := false; Style : string := "plain");
  port (
    Clk, Rst : in  std_logic;
    s        : in  beat;
    s_ready  : out std_logic;
    m        : out beat;
    m_ready  : in  std_logic);
end;

architecture rtl of Record_Fifo is
  type store is array (0 to Depth - 1) of std_logic_vector(8 downto 0);
  signal reg        : store;
  signal head, tail : natural range 0 to Depth - 1;
  signal held       : natural range 0 to Depth + 1;
  signal input, do  : std_logic;
begin
  assert Style = "plain" report "there is no such style" severity failure;

  s_ready <= '1' when held < Depth or (Overfills and held = Depth) else '0';
  m.valid <= '1' when held > 0 else '0';
  m.data  <= reg(head)(7 downto 0);
  m.last  <= reg(head)(8);
  input   <= s.valid and s_ready;
  do      <= m.valid and m_ready;

  process (Clk) begin
    if rising_edge(Clk) then
      if input then
        reg(tail) <= s.last & s.data;
        tail      <= (tail + 1) mod Depth;
      end if;
      case std_logic_vector'(input & do) is
        when "00" | "11" => null;
        when "10"        => held <= held + 1;
        when others      => held <= held - 1;
      end case;
      if do then
        head <= (head + 1) mod Depth;
      end if;
      assert held = 0 report "only a remark" severity note;
      assert held <= Depth + 1 report "100% full";
      if Rst then
        head <= 0;
        tail <= 0;
        held <= 0;
      end if;
    end if;
  end process;
end;
