-- An OSVVM test that goes wrong in the way that the generic selects. VUnit passes it regardless.
library vunit_lib, osvvm;
use vunit_lib.run_pkg.all;
use osvvm.AlertLogPkg.all;

entity tb_uart is
  generic (runner_cfg : string; fault : string);
end entity;

architecture bench of tb_uart is
begin
  process
    variable expected : AlertCountType := (others => 0);
  begin
    test_runner_setup(runner, runner_cfg);
    SetAlertLogName("tb_uart");
    AffirmIf(true, "the start bit is low");
    Alert("the stop bit is low");
    if fault /= "alert" then
      expected(ERROR) := -1;
    end if;
    ReportAlerts(ExternalErrors => expected);
    test_runner_cleanup(runner);
  end process;
end architecture;
