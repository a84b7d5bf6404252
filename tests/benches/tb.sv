// A bench that goes wrong in the way that +fault=NAME selects.
module tb;
  reg [8*16-1:0] fault = "";
  reg clk = 0;

  initial begin
    if ($value$plusargs("fault=%s", fault)) $display("selected %0s", fault);
    #10;
    $info("the error counter reads 1");
    $warning("a parity error was injected");
    if (fault == "error") begin
      $write("beat 7 ... ");
      $error("lanes are swapped at %0t", $time);
    end
    assert (fault != "first");
    assert (fault != "second");
    if (fault == "fatal") $fatal(1, "the bus is stuck");
    if (fault == "endless") begin
      $display("running");
      $fflush;
      forever #1 clk = !clk;
    end
    $finish;
  end
endmodule
