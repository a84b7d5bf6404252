// A FIFO whose writer spends a credit on each item. It grants DEPTH credits after the reset, and
// returns one for each item that leaves. With LEAKS, a read that meets a write returns none.
module credit_fifo #(
    parameter int DEPTH = 4,
    parameter bit LEAKS = 0
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        in_valid,
    output logic        in_credit,
    input  logic [31:0] in_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [31:0] out_data
);
  localparam int BITS = $clog2(DEPTH);
  logic [31:0] slots[DEPTH];
  logic [BITS:0] head, tail, owed;

  wire reads = out_valid && out_ready;
  wire frees = reads && !(LEAKS && in_valid);
  assign in_credit = owed != 0 && !rst;
  assign out_valid = head != tail;
  assign out_data  = slots[head[BITS-1:0]];

  always_ff @(posedge clk) begin
    if (in_valid) slots[tail[BITS-1:0]] <= in_data;
    if (rst) begin
      {head, tail} <= '0;
      owed <= (BITS + 1)'(DEPTH);
    end else begin
      tail <= tail + (BITS + 1)'(in_valid);
      head <= head + (BITS + 1)'(reads);
      owed <= owed + (BITS + 1)'(frees) - (BITS + 1)'(in_credit);
    end
  end
endmodule
