-- A bench that goes wrong in the way that -gfault=NAME selects.
entity tb is
  generic (fault : string := "none");
end entity;

architecture bench of tb is
  signal ring : bit;
begin
  ring <= not ring when fault = "loop" else '0';

  process
  begin
    wait for 10 ns;
    report "the error counter reads 1";
    report "a parity error was injected" severity warning;
    assert fault /= "error" report "frame lost" severity error;
    assert fault /= "failure" report "the bus is stuck" severity failure;
    std.env.finish;
  end process;
end architecture;
