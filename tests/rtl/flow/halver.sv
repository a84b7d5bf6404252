// Sends each word as two bytes, with no ready on either side, so it needs an idle edge after each.
module halver (
    input  logic        clk, rst,
    input  logic        in_valid,
    input  logic [15:0] in_data,
    output logic        out_valid,
    output logic [7:0]  out_data
);
  logic has_high;
  logic [7:0] high;
  always_ff @(posedge clk) begin
    {high, out_data} <= in_valid ? in_data : {high, high};
    {has_high, out_valid} <= rst ? 0 : {in_valid, in_valid || has_high};
  end
endmodule
