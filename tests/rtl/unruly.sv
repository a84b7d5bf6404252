// A sound slot with RTL around it that misbehaves, as the macro says, once it holds 255.
module unruly #(
    parameter int DEPTH = 1
) (
    input  logic       clk,
    input  logic       rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data
);
  logic [7:0] noise;
  logic [7:0] held;
  wire provoked = !rst && out_valid && held == 255;
  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_ready) {out_valid, held} <= {in_valid, in_data};
    if (rst) out_valid <= 1'b0;
  end

  // The payload depends on `noise`, so that what drives it is not optimised away.
  assign out_data = provoked && noise == 8'h5a ? 8'h00 : held;
`ifdef NEVER_SETTLES
  assign noise = provoked ? ~noise & 8'h01 : 8'h00;
`elsif LOOPS_FOR_EVER
  always @(posedge clk) begin
    noise = 0;
    while (provoked && noise != 8'h03) begin
      noise = noise + 8'h02;
      $write("");
    end
  end
`else
  assign noise = 0;
`endif

  always @(posedge clk)
    if (provoked) begin
`ifdef FINISHES
      $finish;
      $finish;
`elsif IS_FATAL
      $fatal(1, "cannot hold %0d", held);
`elsif CRASHES
      $c("__builtin_trap();");
`elsif CHATTERS
      $display("holding %0d at %0t", held, $time);
`elsif SHOUTS_MARKUP
      $error("<script>alert(1)</script> \"'$(touch x)]]> %c[31m", 8'h1b);
`endif
    end

`ifdef ASSERTS
  never_holds_all_ones : assert property (@(posedge clk) !provoked);
`elsif ASSERTS_OVER_POWER_UP_JUNK
  logic [15:0] state;
  always_ff @(posedge clk) state <= 16'd1;
  always_comb assert (state == 16'd1);
`elsif DUMPS_ITSELF
  initial begin
    $dumpfile("itself.vcd");
    $dumpvars;
    if ($test$plusargs("verbose")) $display("verbose");
  end
`endif

  if (DEPTH == 2) $error("a depth of 2 is refused at elaboration");
  initial if (DEPTH == 3) $fatal(1, "a depth of 3 is refused at time 0");
  initial
    if (DEPTH == 4) begin
      $display("a depth of 4 is refused the old way");
      $finish;
    end
endmodule
