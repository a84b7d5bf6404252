// A slot that is slow to show its item once it has stalled (FAULT 1), or rests now and then (FAULT 2).
module tiring #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic in_valid, output logic in_ready, input logic [7:0] in_data,
    output logic out_valid, input logic out_ready, output logic [7:0] out_data
);
  logic full, has_stalled, is_new;
  logic [9:0] edges;
  assign out_valid = full && !(FAULT == 1 && has_stalled && is_new);
  assign in_ready = (!full || out_valid && out_ready) && !(FAULT == 2 && &edges);
  always_ff @(posedge clk) begin
    if (out_valid && out_ready) full <= 1'b0;
    if (in_valid && in_ready) {full, out_data} <= {1'b1, in_data};
    {is_new, edges} <= {in_valid && in_ready, edges + 10'(FAULT == 2)};
    if (out_valid && !out_ready) has_stalled <= 1'b1;
    if (rst) {full, has_stalled, edges} <= '0;
  end
endmodule
