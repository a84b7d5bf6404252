// A FIFO with faults that only a few values of the data or of the power-up state bring out, and
// with features that are sound but hard to prove.
module rare #(
    parameter QUIRK = "none",
    parameter int WIDTH = 64,
    parameter int DEPTH = 4
) (
    input  logic             clk,
    input  logic             rst,
    input  logic             in_valid,
    output logic             in_ready,
    input  logic [WIDTH-1:0] in_data,
    output logic             out_valid,
    input  logic             out_ready,
    output logic [WIDTH-1:0] out_data,
    output logic [     31:0] statistics
);
  localparam int BITS = $clog2(DEPTH);
  localparam logic [WIDTH-1:0] MAGIC = WIDTH'(64'hfeed_0000_c0de_8100);

  logic [WIDTH-1:0] memory[DEPTH];
  logic [BITS:0] head, tail;
  logic [BITS-1:0] address;
  logic [2:0] pace;
  logic is_resting;
  // No reset reaches these.
  logic [31:0] serial;
  logic [2:0] free_running;
  logic polarity;

  wire push = in_valid && in_ready;
  wire pop = out_valid && out_ready;
  wire is_empty = head == tail;
  wire bypasses = QUIRK == "bypass" && is_empty;
  wire [BITS:0] next_head = head + (BITS + 1)'(pop && !bypasses);
  wire [WIDTH-1:0] key = {WIDTH{QUIRK == "scrambled" && polarity}};
  wire [WIDTH-1:0] stored = memory[address] ^ key;

  assign in_ready = tail != (head ^ (BITS + 1)'(DEPTH)) && !is_resting
      && (QUIRK != "paced" || pace == 0) && (QUIRK != "free_running" || free_running == 0);
  assign out_valid = bypasses ? in_valid : !is_empty && !(QUIRK == "hangs" && stored == MAGIC);

  always_comb begin
    out_data = bypasses ? in_data : stored;
    if (QUIRK == "corrupts" && stored == MAGIC) out_data = '0;
    if (QUIRK == "power_up" && serial == 32'hdead_beef) out_data[0] = !stored[0];
    if (QUIRK == "top_lane" && head == (BITS + 1)'(5)) out_data[WIDTH-1] = stored[WIDTH-2];
    if (QUIRK == "encoded") out_data = stored - WIDTH'(3);
  end

  always @(posedge clk) begin
    if (push && !(bypasses && out_ready) && !(QUIRK == "drops" && in_data == MAGIC)) begin
      memory[tail[BITS-1:0]] <= QUIRK == "encoded" ? in_data + WIDTH'(3) : in_data ^ key;
      tail <= tail + 1'b1;
    end
    head <= next_head;
    address <= QUIRK == "x" && !in_ready && !out_ready ? 'x : next_head[BITS-1:0];
    is_resting <= QUIRK == "rests" && push && in_data == MAGIC;
`ifdef SYNTHESIS
    if (QUIRK == "synthesis") is_resting <= push;
`endif
    {pace, free_running} <= {pace + 3'd1, free_running + 3'd1};
    {serial, polarity} <= {serial, polarity};
    statistics <= statistics + 1;
    if (rst) {head, tail, address, pace, is_resting, statistics} <= '0;
  end
endmodule
