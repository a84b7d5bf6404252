// Blocks with several streams, and no plain ready on one side.

// Sends each item to the output that its `dest` names, against that output's two credits.
// FAULT 1: output 1 spends the credits of output 0.
module credit_router #(parameter FAULT = 0) (
    input  logic       clk, rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic       in_dest,
    input  logic [7:0] in_data,
    output logic [1:0] out_valid,
    input  logic [1:0] out_credit,
    output logic [7:0] out_data
);
  logic [3:0] credits;
  assign in_ready  = (in_dest && FAULT != 1 ? credits[3:2] : credits[1:0]) != 0;
  assign out_valid = 2'(in_valid && in_ready) << in_dest;
  assign out_data  = in_data;
  always_ff @(posedge clk)
    for (int i = 0; i < 2; i++)
      credits[2*i+:2] <= rst ? 2 : credits[2*i+:2] + 2'(out_credit[i]) - 2'(out_valid[i]);
endmodule

// Has one slot for each of two inputs with no ready, and sends one item on each edge.
module collector (
    input  logic       clk, rst,
    input  logic       a_valid, b_valid,
    input  logic [7:0] a_data, b_data,
    output logic       out_valid,
    output logic [7:0] out_data
);
  logic has_a, has_b;
  logic [7:0] a, b;
  assign out_valid = has_a || has_b;
  assign out_data  = has_a ? a : b;
  always_ff @(posedge clk) begin
    if (a_valid) a <= a_data;
    if (b_valid) b <= b_data;
    {has_a, has_b} <= rst ? 0 : {a_valid, b_valid || has_a && has_b};
  end
endmodule
