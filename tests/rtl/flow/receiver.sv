// A FIFO that is written against credits. With GRANTS it grants them after the reset, and otherwise
// the sender starts with them.
// FAULT 1: a credit comes back twice when the FIFO empties. 2: none comes back for a read that
// meets a write. 3: it grants one more than it has room for. 4: none comes back, just once, for one
// value of the data.
module receiver #(parameter FAULT = 0, GRANTS = 1, DEPTH = 4) (
    input  logic       clk, rst,
    input  logic       in_valid,
`ifdef WIDE_CREDIT
    output logic [1:0] in_credit,
`else
    output logic       in_credit,
`endif
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data,
    output logic       full
);
  localparam BITS = $clog2(DEPTH);
  logic [7:0] slots[DEPTH];
  logic [BITS:0] head, tail, owed;
  wire [BITS:0] level = tail - head;
  wire takes = out_valid && out_ready;
  logic has_leaked;
  wire leaks = FAULT == 4 && takes && !has_leaked && out_data == 8'ha7 && level == 2;
  wire [BITS:0] freed = !takes || FAULT == 2 && in_valid || leaks ? 0 : FAULT == 1 && level == 1 ? 2 : 1;
  assign in_credit = $bits(in_credit)'(owed != 0 && !rst);
  assign out_valid = level != 0;
  assign out_data  = slots[head[BITS-1:0]];
  assign full      = level[BITS];
  always_ff @(posedge clk) begin
    if (in_valid) slots[tail[BITS-1:0]] <= in_data;
    tail <= tail + (BITS + 1)'(in_valid);
    head <= head + (BITS + 1)'(takes);
    owed <= owed + freed - (BITS + 1)'(owed != 0);
    if (leaks) has_leaked <= 1;
    if (rst) {head, tail, has_leaked} <= 0;
    if (rst) owed <= (BITS + 1)'(GRANTS == 0 ? 0 : FAULT == 3 ? DEPTH + 1 : DEPTH);
  end
endmodule
