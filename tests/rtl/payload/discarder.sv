// A single slot that lets an item go if in_drop is high beside it.
module discarder (
    input  logic clk, rst,
    input  logic in_valid, output logic in_ready, input logic [7:0] in_data, input logic in_drop,
    output logic out_valid, input logic out_ready, output logic [7:0] out_data
);
  assign in_ready = !out_valid || out_ready;
  always_ff @(posedge clk) begin
    if (in_ready) {out_valid, out_data} <= {in_valid && !in_drop, in_data};
    if (rst) out_valid <= 0;
  end
endmodule
