-- VUnit tests that go wrong in the way that the generic selects.
library vunit_lib;
use vunit_lib.check_pkg.all;
use vunit_lib.run_pkg.all;

entity tb_fifo is
  generic (runner_cfg : string; fault : string);
end entity;

architecture bench of tb_fifo is
begin
  process
  begin
    test_runner_setup(runner, runner_cfg);
    while test_suite loop
      if run("fills") then
        check(fault /= "check", "the level is wrong");
      elsif run("drains") then
        assert fault /= "assertion" report "pointer wrapped" severity error;
      end if;
    end loop;
    test_runner_cleanup(runner);
  end process;
end architecture;
