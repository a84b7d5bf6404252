// Hold, order and occupancy of the blocks in mutants.sv, for a model checker. It shares nothing
// with stallproof.

// The items that one source has offered and one sink has yet to take.
module shadow #(
    parameter int LANES = 1,
    // An item may come out while it is still on offer.
    parameter bit EARLY = 0
) (
    input logic clk, is_running, in_valid, in_ready, out_valid, out_ready,
    input logic [3:0] in_data,
    input logic [4*LANES-1:0] out_data
);
  logic [3:0] queue[8];
  logic [3:0] count = 0;
  logic was_refused = 0, was_stalled = 0;
  wire is_new = in_valid && !was_refused;
  wire [3:0] known = count + 4'(is_new);
  wire pop = out_valid && out_ready;

  logic [3:0] with_new[10];
  always_comb
    for (int index = 0; index < 10; index++)
      with_new[index] = index < 8 && index < count ? queue[index%8] : in_data;

  always @(posedge clk)
    if (is_running) begin
      for (int index = 0; index < 8; index++) queue[index] <= pop ? with_new[index+LANES] : with_new[index];
      count <= known - (pop ? 4'(LANES) : 4'd0);
      was_refused <= in_valid && !in_ready;
      was_stalled <= out_valid && !out_ready;
    end

  always @*
    if (is_running) begin
      if (was_stalled) assert (out_valid);
      if (out_valid) assert (known >= LANES && out_data == (4 * LANES)'({with_new[1], with_new[0]}));
      if (pop && !EARLY) assert (known > LANES || !in_valid || in_ready);
      // None of the blocks has room for this many, so one has been lost.
      assert (count <= 8);
    end
endmodule

// A source that holds its offer, and drives anything while it has none.
module source (
    input logic clk, is_running, wants, ready,
    input logic [3:0] wanted,
    output logic valid,
    output logic [3:0] data
);
  logic is_held = 0;
  logic [3:0] held;
  assign valid = is_running && (is_held || wants);
  assign data  = is_held ? held : wanted;
  always @(posedge clk) {is_held, held} <= {valid && !ready, data};
endmodule

module judge #(
    parameter int FAMILY = 0,
    parameter logic [26:0] GENES = 0
) (
    input logic clk,
    input logic [1:0] wants, takes,
    input logic [7:0] wanted
);
  logic [2:0] age = 0;
  always @(posedge clk) age <= age + 3'(age != 5);
  wire rst = age < 4, is_running = age == 5;
  wire [26:0] genes = GENES;

  wire [1:0] out_ready = is_running ? takes : 2'b00;
  logic [1:0] in_valid, in_ready, out_valid;
  logic [7:0] in_data, out_data;
  // In a merge, the top bit of an item tells its source.
  wire [7:0] tagged_data = FAMILY == 1 ? {1'b1, wanted[6:4], 1'b0, wanted[2:0]} : wanted;
  for (genvar index = 0; index < (FAMILY == 1 ? 2 : 1); index++) begin : sources
    source one (clk, is_running, wants[index], in_ready[index], tagged_data[4*index+:4], in_valid[index], in_data[4*index+:4]);
  end

  if (FAMILY == 0) begin : buffer
    mutant_buffer block (clk, rst, in_valid[0], out_ready[0], genes, in_data[3:0], in_ready[0], out_valid[0], out_data[3:0]);
    shadow rules (clk, is_running, in_valid[0], in_ready[0], out_valid[0], out_ready[0], in_data[3:0], out_data[3:0]);
  end else if (FAMILY == 1) begin : merge
    mutant_merge block (clk, rst, out_ready[0], genes, in_valid, in_data, in_ready, out_valid[0], out_data[3:0]);
    for (genvar index = 0; index < 2; index++) begin : each
      wire is_own = out_valid[0] && out_data[3] == index;
      shadow rules (clk, is_running, in_valid[index], in_ready[index], is_own, out_ready[0], in_data[4*index+:4], out_data[3:0]);
    end
  end else if (FAMILY == 2) begin : fork_
    mutant_fork block (clk, rst, in_valid[0], genes, in_data[3:0], out_ready, in_ready[0], out_valid, out_data);
    for (genvar index = 0; index < 2; index++) begin : each
      shadow #(.EARLY(1)) rules (clk, is_running, in_valid[0], in_ready[0], out_valid[index], out_ready[index], in_data[3:0], out_data[4*index+:4]);
    end
  end else begin : upsizer
    mutant_upsizer block (clk, rst, in_valid[0], out_ready[0], genes, in_data[3:0], in_ready[0], out_valid[0], out_data);
    shadow #(.LANES(2), .EARLY(1)) rules (clk, is_running, in_valid[0], in_ready[0], out_valid[0], out_ready[0], in_data[3:0], out_data);
  end
endmodule
