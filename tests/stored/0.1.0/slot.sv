// A single slot. Each macro gives it the fault, or the sound quirk, that it is named for.
module slot #(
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
  logic full, drop, forget;
  logic [7:0] stalled_for;
  logic [2:0] idle_for;
  logic [WIDTH-1:0] written;
  wire push = in_valid && in_ready;
  wire has_room = !full || out_ready;

`ifdef COUNTS_CYCLES
  logic [31:0] cycles;
  always_ff @(posedge clk) cycles <= rst ? 0 : cycles + 1;
  assign in_ready = has_room && cycles[31:28] != 4'hf;
`elsif STALLS_AT_RANDOM
  logic willing;
  always_ff @(posedge clk) willing <= 1'($urandom);
  assign in_ready = has_room && willing;
`elsif HALF_THROUGHPUT
  assign in_ready = !full;
`elsif OVERWRITES_UNDER_STALL
  assign in_ready = 1'b1;
`elsif NEVER_READY
  assign in_ready = 1'b0;
`else
  assign in_ready = has_room;
`endif

`ifdef TAKES_ZERO_FOR_EMPTY
  assign out_valid = full && out_data != 0;
`elsif VALID_WAITS_FOR_READY
  assign out_valid = full && out_ready;
`else
  assign out_valid = full;
`endif

  always_comb begin
    {drop, forget, written} = {2'b00, in_data};
`ifdef GIVES_UP_AFTER_A_LONG_STALL
    forget = stalled_for == 200;
`elsif LOSES_AN_ITEM_AFTER_A_GAP
    drop = idle_for == 5;
`elsif DROPS_A_REPEATED_ITEM
    drop = full && in_data == out_data;
`elsif LOSES_THE_LAST_ITEM
    drop = in_data == 12;
`elsif CORRUPTS_ONE_VALUE
    if (in_data == 'ha7) written = 'ha6;
`elsif CORRUPTS_THE_TOP_BIT
    written[WIDTH-1] = 1'b0;
`elsif FAILS_LATE_IN_TIME
    drop = $time > 64'd1_000_000_000_000;
`endif
  end

  always_ff @(posedge clk) begin
`ifdef REPEATS_AN_ITEM
    if (push) full <= 1'b1;
`else
    if (push) full <= !drop;
    else if (out_ready || forget) full <= 1'b0;
`endif
`ifdef LATCHES_WITHOUT_LOOKING
    if (in_ready || !in_valid) out_data <= written;
`else
    if (push) out_data <= written;
`endif
    stalled_for <= full && !out_ready ? stalled_for + 8'(stalled_for != 200) : 0;
    idle_for <= in_valid ? 0 : idle_for + 3'(idle_for != 5);
    if (rst) {stalled_for, idle_for} <= 0;
`ifndef LEAVES_VALID_OUT_OF_RESET
    if (rst) full <= 1'b0;
`endif
  end

`ifdef LEAVES_VALID_OUT_OF_RESET
  initial full = 1'b0;
`endif
endmodule
