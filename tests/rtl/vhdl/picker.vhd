-- Merges two streams, whose ports have ascending ranges, into the component `stage`.
library ieee, parts;
use ieee.std_logic_1164.all;
use parts.beats.all;

entity picker is
  port (
    clk, rst  : in  std_logic;
    in_valid  : in  std_logic_vector(0 to 1);
    in_ready  : out std_logic_vector(0 to 1);
    in_data   : in  words(0 to 1);
    out_valid : out std_logic;
    out_ready : in  std_logic;
    out_data  : out std_logic_vector(7 downto 0));
end;

architecture rtl of picker is
  component stage
    port (
      clk, rst, in_valid, out_ready : in  std_logic;
      in_ready, out_valid           : out std_logic;
      in_data                       : in  std_logic_vector(7 downto 0);
      out_data                      : out std_logic_vector(7 downto 0));
  end component;
  signal turn         : natural range 0 to 1;
  signal valid, ready : std_logic;
  signal data         : std_logic_vector(7 downto 0);
begin
  valid       <= in_valid(turn);
  data        <= in_data(turn);
  in_ready(0) <= ready when turn = 0 else '0';
  in_ready(1) <= ready when turn = 1 else '0';

  process (clk) begin
    if rising_edge(clk) then
      if rst then
        turn <= 0;
      elsif ready then
        turn <= 1 - turn;
      end if;
    end if;
  end process;

  slot : stage port map (clk, rst, valid, out_ready, ready, out_valid, data, out_data);
end;
