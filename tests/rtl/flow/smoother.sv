// Adds each reading to the one before it. FAULT 1: an idle edge forgets that one.
module smoother #(parameter FAULT = 0) (
    input  logic       clk, rst,
    input  logic       in_valid,
    input  logic [7:0] in_reading,
    output logic       out_valid,
    output logic [8:0] out_total
);
  logic [7:0] previous;
  always_ff @(posedge clk) begin
    out_valid <= in_valid && !rst;
    out_total <= 9'(in_reading) + 9'(previous);
    if (in_valid) previous <= in_reading;
    if (rst || FAULT == 1 && !in_valid) previous <= 0;
  end
endmodule
