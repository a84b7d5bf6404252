// A pipeline stage that adds. Latency: one edge. Throughput: one sum an edge.
module adder_stage (
    input  logic       clk,
    input  logic       rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_a,
    input  logic [7:0] in_b,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [8:0] out_sum
);
  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (rst) out_valid <= 1'b0;
    else if (in_ready) out_valid <= in_valid;

    if (in_valid && in_ready) out_sum <= 9'(in_a) + 9'(in_b);
  end
endmodule
