// A ring FIFO of any depth. Each macro is a fault.
module ring #(
    parameter int DEPTH = 16,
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
  localparam int BITS = $clog2(DEPTH + 2);
  typedef logic [BITS-1:0] index_t;

  logic [WIDTH-1:0] memory[DEPTH];
  index_t head, tail, count;
  wire push = in_valid && in_ready;
  wire pop = out_valid && out_ready;
  assign out_valid = count != 0;
  assign out_data  = memory[32'(head)];

  function automatic index_t after(input index_t index);
    after = index == BITS'(DEPTH - 1) ? '0 : index + 1'b1;
  endfunction

`ifdef TAKES_ONE_TOO_MANY
  assign in_ready = count <= BITS'(DEPTH);
`elsif DEADLOCKS_AFTER_BEING_FULL
  logic was_full;
  always_ff @(posedge clk) was_full <= !rst && (was_full || count == BITS'(DEPTH));
  assign in_ready = count < BITS'(DEPTH) && !was_full;
`else
  assign in_ready = count < BITS'(DEPTH);
`endif

`ifdef WATCHES_STALLS
  logic [5:0] stalled_for;
  always_ff @(posedge clk)
    stalled_for <= out_valid && !out_ready && !rst ? stalled_for + 6'(stalled_for != 63) : 0;
`endif

  always_ff @(posedge clk) begin
    if (push) memory[32'(tail)] <= in_data;
    if (push) tail <= after(tail);
    if (pop) head <= after(head);
    count <= count + BITS'(push) - BITS'(pop);
`ifdef MISCOUNTS_WHEN_NEARLY_FULL
    if (push && pop && count == BITS'(DEPTH - 1)) count <= count - 1'b1;
`elsif SLIPS_AT_ONE_POINTER_AFTER_A_LONG_STALL
    if (stalled_for == 62 && head == 11 && count == 5 && !out_ready) head <= after(head);
`endif
    if (rst) {head, count} <= 0;
`ifndef LEAVES_A_POINTER_OUT_OF_RESET
    if (rst) tail <= 0;
`endif
  end
endmodule
