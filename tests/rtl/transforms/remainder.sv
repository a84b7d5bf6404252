// Subtracts the divisor until less than it is left, and so never ends for a divisor of 0.
module remainder (
    input  logic       clk, rst, in_valid, out_ready,
    input  logic [3:0] in_dividend, in_divisor,
    output logic       in_ready, out_valid,
    output logic [3:0] out_rest
);
  logic [3:0] divisor;
  assign out_valid = !in_ready && out_rest < divisor;
  always_ff @(posedge clk) begin
    if (in_ready) {out_rest, divisor} <= {in_dividend, in_divisor};
    else if (!out_valid) out_rest <= out_rest - divisor;
    in_ready <= rst || (in_ready ? !in_valid : out_valid && out_ready);
  end
endmodule
