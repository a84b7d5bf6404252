// A family of small buffers, chosen by tied inputs so that one build serves them all. The shape is
// always sound. A mutation acts on edges where the state and the handshake match its trigger.
module genome (
    input  logic        clk,
    input  logic        rst,
    input  logic [ 3:0] shape,     // {falls through, refills when full, depth - 1}
    input  logic [ 2:0] mutation,  // 0 is none
    input  logic [ 6:0] trigger,   // {ready, valid, popped before, head, count}
    input  logic [ 6:0] watched,   // which of those bits count
    input  logic        in_valid,
    output logic        in_ready,
    input  logic [15:0] in_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [15:0] out_data
);
  logic [15:0] memory[4];
  logic [1:0] head, tail;
  logic [2:0] count;
  logic popped;

  wire [6:0] situation = {out_ready, in_valid, popped, head, count[1:0]};
  wire [2:0] acting = ((situation ^ trigger) & watched) == 0 ? mutation : 3'd0;
  wire has_room = count <= {1'b0, shape[1:0]} || shape[2] && out_ready;
  wire bypass = shape[3] && count == 0;
  wire push = in_valid && in_ready;
  wire pop = out_valid && out_ready;

  assign in_ready  = acting == 1 || has_room && acting != 2;
  assign out_valid = (count != 0 || bypass && in_valid) && acting != 3;
  assign out_data  = bypass ? in_data : memory[head];

  always_ff @(posedge clk) begin
    if (push && acting != 4) memory[tail] <= in_data;
    if (push) tail <= tail == shape[1:0] ? 0 : tail + 1;
    if (pop && acting != 5) head <= head == shape[1:0] ? 0 : head + 1;
    count  <= count + 3'(push && acting != 6) - 3'(pop && acting != 7);
    popped <= pop;
    if (rst) {head, tail, count, popped} <= 0;
  end
endmodule
