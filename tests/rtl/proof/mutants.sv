// Families of small blocks, each chosen by a tied input so that one build serves them all. With no
// mutation and no twist, every one is sound.

// The genes, lowest first: shape (4 bits), mutation (4), trigger (7), watched (7), magic (3), twist (2).
module mutant_queue #(
    parameter int WIDTH = 4
) (
    input logic clk, rst, in_valid, out_ready,
    input logic [26:0] genes,
    input logic [WIDTH-1:0] in_data,
    output logic in_ready, out_valid,
    output logic [WIDTH-1:0] out_data
);
  wire [3:0] shape = genes[3:0];  // {falls through, refills when full, depth - 1}
  wire [3:0] mutation = genes[7:4];
  wire [6:0] trigger = genes[14:8], watched = genes[21:15];
  wire [2:0] magic = genes[24:22];

  logic [WIDTH-1:0] memory[4];
  logic [1:0] head, tail;
  logic [2:0] count;
  logic popped, is_resting;
  // No reset reaches this.
  logic [2:0] ghost;

  wire [6:0] situation = {out_ready, in_valid, popped, head, count[1:0]};
  wire [3:0] acting = ((situation ^ trigger) & watched) == 0 ? mutation : 4'd0;
  wire has_room = count <= {1'b0, shape[1:0]} || shape[2] && out_ready;
  wire bypass = shape[3] && count == 0;
  wire push = in_valid && in_ready;
  wire pop = out_valid && out_ready;
  wire is_magic = in_data[2:0] == magic;
  wire is_kept = push && !(acting == 9 && is_magic);
  wire [WIDTH-1:0] key = WIDTH'(mutation == 15 && ghost[0]);
  wire flips = acting == 8 && is_magic || acting == 10 && ghost == magic;
  wire [WIDTH-1:0] oldest = memory[head] ^ key;

  assign in_ready  = acting == 1 || has_room && acting != 2 && !is_resting;
  assign out_valid = (count != 0 || bypass && in_valid) && acting != 3
      && !(acting == 13 && count != 0 && oldest[2:0] == magic);
  assign out_data  = bypass ? in_data : oldest;

  always @(posedge clk) begin
    if (is_kept && acting != 4) memory[tail] <= acting == 12 ? 'x : in_data ^ key ^ WIDTH'(flips);
    if (is_kept) tail <= tail == shape[1:0] ? 0 : tail + 1;
    if (pop && acting != 5) head <= head == shape[1:0] ? 0 : head + 1;
    count <= count + 3'(is_kept && acting != 6) - 3'(pop && acting != 7);
    {popped, ghost} <= {pop, ghost};
    is_resting <= acting == 14 && push && is_magic && !shape[3];
    if (rst) {tail, count, popped, is_resting} <= 0;
    if (rst) head <= mutation == 11 && ghost == magic ? shape[1:0] : 2'd0;
  end
endmodule

module mutant_buffer (
    input logic clk, rst, in_valid, out_ready,
    input logic [26:0] genes,
    input logic [3:0] in_data,
    output logic in_ready, out_valid,
    output logic [3:0] out_data
);
  mutant_queue queue (.*);
endmodule

// A round robin in front of the queue.
module mutant_merge (
    input logic clk, rst, out_ready,
    input logic [26:0] genes,
    input logic [1:0] in_valid,
    input logic [7:0] in_data,
    output logic [1:0] in_ready,
    output logic out_valid,
    output logic [3:0] out_data
);
  wire [1:0] twist = genes[26:25];
  logic last_grant, is_locked, has_room;
  wire grant = is_locked && twist != 1 ? last_grant : in_valid[!last_grant] ? !last_grant : last_grant;

  assign in_ready = !has_room ? 2'b00 : twist == 2 && is_locked ? 2'b11 : 2'b01 << grant;
  mutant_queue queue (
      .in_valid(in_valid[grant]),
      .in_ready(has_room),
      .in_data ((twist == 3 && is_locked) != grant ? in_data[7:4] : in_data[3:0]),
      .*
  );

  always @(posedge clk)
    {last_grant, is_locked} <= rst ? 2'b00 : {grant, in_valid[grant] && !has_room};
endmodule

// The queue's oldest item goes to both outputs, each in its own time.
module mutant_fork (
    input logic clk, rst, in_valid,
    input logic [26:0] genes,
    input logic [3:0] in_data,
    input logic [1:0] out_ready,
    output logic in_ready,
    output logic [1:0] out_valid,
    output logic [7:0] out_data
);
  wire [1:0] twist = genes[26:25];
  logic [1:0] served;
  logic [3:0] item;
  logic has_item;
  wire [1:0] done = served | out_ready;
  wire is_done = twist == 1 ? done[0] : &done;

  assign out_valid = has_item ? ~served : 2'b00;
  assign out_data  = {twist == 3 && served[0] ? in_data : item, item};
  mutant_queue queue (.out_valid(has_item), .out_ready(is_done), .out_data(item), .*);

  always @(posedge clk) served <= rst || !has_item || is_done ? 2'b00 : done & {twist != 2, 1'b1};
endmodule

// Two of the queue's items make a word, the older in the low lane.
module mutant_upsizer (
    input logic clk, rst, in_valid, out_ready,
    input logic [26:0] genes,
    input logic [3:0] in_data,
    output logic in_ready, out_valid,
    output logic [7:0] out_data
);
  wire [1:0] twist = genes[26:25];
  logic [3:0] item, low;
  logic has_item, has_low, was_stalled;

  assign out_valid = has_item && has_low;
  assign out_data  = twist == 1 && was_stalled ? {low, item} : {item, low};
  mutant_queue queue (.out_valid(has_item), .out_ready(!has_low || out_ready), .out_data(item), .*);

  always @(posedge clk) begin
    if (!has_low || twist == 2 && was_stalled) low <= item;
    if (has_item && (!has_low || out_ready || twist == 3 && was_stalled)) has_low <= !has_low;
    was_stalled <= out_valid && !out_ready;
    if (rst) {has_low, was_stalled} <= 0;
  end
endmodule
