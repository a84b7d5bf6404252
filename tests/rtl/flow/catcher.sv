// STAGES of pipeline with no ready, into a FIFO of four that drops what it has no room for.
// FAULT 1: an item that comes as the last one leaves is lost. LATE: a place is free an edge late.
module catcher #(parameter FAULT = 0, STAGES = 0, LATE = 0) (
    input  logic       clk, rst,
    input  logic       in_valid,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data,
    output logic       overflow
);
  logic [STAGES:0] valids;
  logic [8*STAGES+7:0] stages;
  assign {valids[0], stages[7:0]} = {in_valid, in_data};
  for (genvar i = 0; i < STAGES; i++) begin : delay
    logic [8:0] stage;
    always_ff @(posedge clk) stage <= {valids[i] && !rst, stages[8*i+:8]};
    assign {valids[i+1], stages[8*i+8+:8]} = stage;
  end

  logic [7:0] slots[4];
  logic [2:0] head, tail, old_head;
  wire takes = out_valid && out_ready;
  wire is_full = 3'(tail - (LATE != 0 ? old_head : head)) == 4;
  wire is_missed = FAULT == 1 && takes && 3'(tail - head) == 1;
  assign overflow  = valids[STAGES] && is_full;
  assign out_valid = head != tail;
  assign out_data  = slots[head[1:0]];
  always_ff @(posedge clk) begin
    if (valids[STAGES] && !is_full && !is_missed) begin
      slots[tail[1:0]] <= stages[8*STAGES+:8];
      tail <= tail + 1;
    end
    {head, old_head} <= {head + 3'(takes), head};
    if (rst) {head, old_head, tail} <= 0;
  end
endmodule
