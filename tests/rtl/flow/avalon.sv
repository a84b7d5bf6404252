// A FIFO of four with a ready latency of IN on its input, and of OUT, at most 2, on its output.
// FAULT 1: its ready leaves no room for the items that are on their way.
module avalon #(parameter FAULT = 0, IN = 1, OUT = 1) (
    input  logic       clk, rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data
);
  logic [7:0] slots[4];
  logic [2:0] head, tail;
  logic [2:1] was_ready;
  wire [2:0] level = tail - head;
  wire [2:0] readies = {was_ready, out_ready};
  assign in_ready  = level < 3'(FAULT == 1 ? 4 : 4 - IN);
  assign out_valid = level != 0 && (OUT == 0 || readies[OUT]);
  assign out_data  = slots[head[1:0]];
  always_ff @(posedge clk) begin
    if (in_valid && (IN != 0 || in_ready)) {slots[tail[1:0]], tail} <= {in_data, tail + 3'd1};
    if (out_valid && readies[OUT]) head <= head + 1;
    was_ready <= readies[1:0];
    if (rst) {head, tail, was_ready} <= 0;
  end
endmodule
