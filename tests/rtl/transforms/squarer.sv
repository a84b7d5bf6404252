// Computes, under names that pair nothing. With COPIES it is a buffer with a stuck bit.
module squarer #(
    parameter bit COPIES = 0
) (
    input  logic       clk,
    input  logic       rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_number,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_answer
);
  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_ready) out_valid <= in_valid;
    if (in_ready) out_answer <= COPIES ? in_number & 8'hfe : in_number * in_number * 8'd3 + 8'd7 * (in_number >> 4);
    if (rst) out_valid <= 1'b0;
  end
endmodule
