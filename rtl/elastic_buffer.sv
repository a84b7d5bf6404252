// A single-slot elastic buffer.
//
// Latency: one edge. Throughput: one item an edge, because a full slot is refilled on the edge
// that delivers it. The price is a combinational path from out_ready to in_ready.
// The reset is synchronous and active high. It empties the slot and leaves the payload alone.
module elastic_buffer #(
    parameter int WIDTH = 8
) (
    input  logic             clk,
    input  logic             rst,
    input  logic             in_valid,
    output logic             in_ready,
    input  logic [WIDTH-1:0] in_data,
    output logic             out_valid,
    input  logic             out_ready,
    output logic [WIDTH-1:0] out_data
);
  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (rst) out_valid <= 1'b0;
    else if (in_ready) out_valid <= in_valid;

    if (in_valid && in_ready) out_data <= in_data;
  end

`ifndef SYNTHESIS
  stalled_item_is_held :
  assert property (@(posedge clk) disable iff (rst)
      !rst && out_valid && !out_ready |=> out_valid && $stable(out_data));

  accepted_item_is_shown_next :
  assert property (@(posedge clk) disable iff (rst)
      !rst && in_valid && in_ready |=> out_valid && out_data == $past(in_data));

  reset_empties_the_slot :
  assert property (@(posedge clk) rst |=> !out_valid);
`endif
endmodule
