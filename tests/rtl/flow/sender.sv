// A FIFO of two that is read against credits, of which it starts with HELD. A pulse gives BATCH.
// It adds ADDS to each item.
// FAULT 1: a credit that comes as another is spent is lost. 2: an item that is sent then costs
// nothing. 3: the very first credit that comes is lost.
module sender #(parameter FAULT = 0, HELD = 3, BATCH = 1, ADDS = 0) (
    input  logic       clk, rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_credit,
    output logic [7:0] out_data,
    output logic [1:0] level
);
  logic [7:0] slots[2];
  logic [1:0] head, tail;
  logic [2:0] credits;
  logic has_had_one;
  wire sends = level != 0 && credits != 0;
  wire gains = out_credit && !(FAULT == 1 && sends) && (FAULT != 3 || has_had_one);
  wire spends = sends && !(FAULT == 2 && out_credit);
  assign level     = tail - head;
  assign in_ready  = level != 2;
  assign out_valid = sends;
  assign out_data  = slots[head[0]] + 8'(ADDS);
  always_ff @(posedge clk) begin
    if (in_valid && in_ready) {slots[tail[0]], tail} <= {in_data, tail + 2'd1};
    head <= head + 2'(sends);
    credits <= credits + (gains ? 3'(BATCH) : 0) - 3'(spends);
    if (out_credit) has_had_one <= 1;
    if (rst) {head, tail, has_had_one, credits} <= {5'd0, 3'(HELD)};
  end
endmodule
