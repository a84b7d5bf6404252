// A pipeline register. With FORGETS, it drops an item that is stalled.
module stage (
    input clk, rst,
    input in_valid, output in_ready, input [7:0] in_data,
    output reg out_valid, input out_ready, output reg [7:0] out_data
);
  assign in_ready = !out_valid || out_ready;
  always @(posedge clk) begin
    if (in_ready) {out_valid, out_data} <= {in_valid, in_data};
`ifdef FORGETS
    else out_valid <= 0;
`endif
    if (rst) out_valid <= 0;
  end
endmodule
