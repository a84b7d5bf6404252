// Multiplies each item by a setting, in its second stage.
// FAULT 1: under a stall, a gain above 9 is applied again. A gain of 0 would hide that.
module scaler #(
    parameter int FAULT = 0
) (
    input  logic       clk,
    input  logic       rst,
    input  logic [7:0] gain,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data
);
  logic valid;
  logic [7:0] held;
  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_ready) {valid, held, out_valid, out_data} <= {in_valid, in_data, valid, held * gain};
    else if (FAULT == 1 && gain > 8'd9) held <= held * gain;
    if (rst) {valid, out_valid} <= '0;
  end
endmodule
