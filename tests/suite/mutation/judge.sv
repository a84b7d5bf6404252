// The judge's testbench. It runs one mutant and logs what moves, for judge.rs to compare.
//
// A run is a row of episodes. Each starts with a reset or a flush, and has some steps in which every
// stream may move a few more items. It ends drained, or cut off with items in flight. The items
// depend only on the episode, the source and their rank, so they are the same at any timing.
module judge;
  reg clock = 0, other_clock = 0, resets = 1, was_reset = 1, flushes = 0;
  // Transfers count only while `running`. With `noisy`, the handshakes are free meanwhile.
  reg running = 0, noisy = 0;
  // With `eager` there are no gaps or stalls. With `draining`, packets are finished and all is taken.
  reg eager = 0, draining = 0;
  // With `calm` no source pauses within a step, and no sink ever stalls.
  reg calm = $test$plusargs("calm");
  integer chosen, episodes, episode = 0, step = 0, longest = 1;
  integer moves = 0, accepted = 0, plan = 1, junk = 2, half_period = 10;
  wire sink_clock;
  wire sink_resets = resets || was_reset;
  // A multiplexer's select, which moves on after each item.
  wire [63:0] turn = hash(0, episode, accepted);

  `include "block.svh"
  assign mutant = chosen;

  always #10 clock = !clock;
  always #(half_period) if (CROSSES) other_clock = !other_clock;
  assign sink_clock = CROSSES ? other_clock : clock;
  always @(posedge sink_clock) was_reset <= resets;

  // The edges with no transfer after which a block has come to rest.
  localparam PATIENCE = CROSSES ? 40 : 8;

  // SplitMix64's finaliser.
  function automatic [63:0] hash(input [15:0] purpose, stream, rank);
    hash = {episode[15:0], purpose, stream, rank} + 64'h9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 64'hbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 64'h94d049bb133111eb;
    hash = hash ^ hash >> 31;
  endfunction

  // The mask of the bytes that `keep` marks.
  function [31:0] bytes(input [3:0] keep);
    bytes = {{8{keep[3]}}, {8{keep[2]}}, {8{keep[1]}}, {8{keep[0]}}};
  endfunction

  function integer below(input integer limit);
    below = ($unsigned($random(plan)) >> 12) % limit;
  endfunction

  task fault(input string what);
    $display("fault\t%s", what);
    $finish(0);
  endtask

  task come_to_rest;
    integer edges, quiet, seen;
    quiet = 0;
    for (edges = 0; quiet < 6 + PATIENCE; edges++) begin
      seen = moves;
      @(negedge clock) quiet = moves == seen ? quiet + 1 : 0;
      eager = quiet >= 6;
      if (edges == 5000) fault("the block never comes to rest");
    end
    eager = 0;
    $display("rest\t%b", `STATUS);
  endtask

  // Each plusarg is a condition of the original's verdict, which the traffic then keeps.
  task restart;
    if (FLUSHES && episode % 2) begin
      flushes <= 1;
      @(posedge clock) flushes <= 0;
      repeat (4) @(posedge clock);
    end else begin
      resets <= 1;
      noisy <= below(2) && !$test$plusargs("traffic_in_reset");
      if (episode % 4 == 0) @(negedge clock) power_up();
      repeat (CROSSES ? 20 : $test$plusargs("short_reset") || below(2) ? 4 : 1) @(posedge clock);
      resets <= 0;
      if (!noisy || CROSSES) begin
        noisy <= 0;
        repeat (CROSSES ? 8 : 1) @(posedge clock);
      end
    end
    {running, noisy, draining} <= 3'b100;
  endtask

  initial begin
    if (!$value$plusargs("mutant=%d", chosen) || !$value$plusargs("episodes=%d", episodes)) $fatal;
    for (episode = 0; episode < episodes; episode++) begin
      half_period = 4 + below(27);
      longest = 1 + below(3) * ($test$plusargs("long_packet") ? 3 : 6);
      restart();
      repeat (1 + below(4)) begin
        step <= step + 1;
        come_to_rest();
      end
      step <= step + 1;
      if (below(3) == 0) repeat (1 + below(12)) @(negedge clock);
      else begin
        draining = 1;
        come_to_rest();
      end
      running = 0;
      $display("end\t%0s", draining ? "drained" : "cut off");
    end
    $finish(0);
  end
endmodule

// Offers items and holds them. An idle bus carries junk.
module source #(
    // `keep` has LANES bits, and `dest` has RANGE values.
    parameter ID = 0, LANES = 1, RANGE = 2
) (
    output valid,
    input ready,
    // A write enable, to use in place of `valid`.
    output enable,
    output reg [47:0] data,
    // A sideband that is the same all through a packet.
    output reg [7:0] held,
    output reg [7:0] keep, dest,
    output reg first, last
);
  integer seed = 100 + ID, step = 0, sent, quota, pace, left;
  reg [63:0] item, packet;
  reg offers, offering = 0, noise = 0;
  reg holds_dest = $test$plusargs("held_select"), heeds_full = $test$plusargs("write_when_full");
  assign valid = judge.running ? offering : judge.noisy && noise;
  assign enable = valid && (ready || !heeds_full);

  always @(posedge judge.clock) begin
    offers = offering;
    if (!judge.running) {sent, quota, left, offers, judge.accepted} = 0;
    else if (offers && ready !== 0) begin
      if (ready !== 1) judge.fault("ready is unknown");
      $display("moved\tsource %0d\t", ID);
      {sent, left, offers} = {sent + 32'd1, left - 32'd1, 1'b0};
      judge.moves++;
      judge.accepted <= judge.accepted + 1;
    end
    if (judge.running && step != judge.step) begin
      step = judge.step;
      item = judge.hash(1, ID, step);
      // In some episodes a source is silent, and the others must do without it.
      if (judge.hash(5, ID, 0) % 6 != 0) quota += item[3:0] >> item[4];
      pace = 1 + item[9:8];
    end
    if (!offers) begin
      item = {$random(seed), $random(seed)};
      offers = judge.running && (sent < quota || judge.draining && left != 0)
          && (judge.eager || judge.calm || item[63:62] < pace);
      {data, held, keep, first, last} <= {item[63:16], item[31:14]};
      if (left == 0 || !holds_dest) dest <= item[23:16] % RANGE;
      if (offers) offer();
    end
    {offering, noise} <= {offers, seed[20]};
  end

  task offer;
    item = judge.hash(2, ID, sent);
    first <= left == 0;
    if (left == 0) begin
      packet = judge.hash(3, ID, sent);
      left = 1 + packet[15:0] % judge.longest;
    end
    // Behind an arbiter, the two low bits tell the sinks where an item came from.
    if (judge.ARBITRATES) item[1:0] = ID + judge.episode;
    {data, held, last} <= {item[47:0], packet[23:16], left == 1};
    dest <= (holds_dest ? packet[31:24] : item[55:48]) % RANGE;
    keep <= 8'hff >> 8 - (left == 1 ? 1 + item[63:56] % LANES : LANES);
  endtask
endmodule

// Takes items, and demands that one which it has not taken stays as it is.
module sink #(
    // With STALLS = 0 it only watches a strobe.
    parameter ID = 0, STALLS = 1
) (
    input valid,
    output ready,
    // A read enable, to use in place of `ready`.
    output enable,
    input [47:0] data,
    input last
);
  integer seed = 200 + ID, step = 0, taken, quota, pace;
  reg [63:0] draw;
  reg [48:0] shown;
  reg [1:0] origin;
  reg is_stalled, is_open, waits_for_valid, willing = 0;
  reg heeds_empty = $test$plusargs("read_when_empty");
  assign ready = willing && (judge.running || judge.noisy || judge.flushes);
  assign enable = ready && (valid || !heeds_empty);

  always @(posedge judge.sink_clock) begin
    if (!judge.running) {taken, quota, is_stalled, is_open, origin} = 0;
    else begin
      if (valid !== 0 && valid !== 1) judge.fault("valid is unknown");
      if (is_stalled && {valid, last, data} !== {1'b1, shown}) judge.fault("an item is not held");
      shown = {last, data};
      is_stalled = valid && !ready && STALLS;
      if (valid && !is_stalled) begin
        // A packet counts to the source of its first item, so one that is interleaved differs.
        if (judge.ARBITRATES && !is_open) origin = data[1:0];
        $display("moved\tsink %0d.%0d\t%h", ID, origin, shown);
        {taken, is_open} = {taken + 32'd1, last === 0};
        judge.moves++;
      end
      if (step != judge.step) begin
        step = judge.step;
        draw = judge.hash(4, ID, step);
        quota += draw[3:0] >> draw[5:4];
        {pace, waits_for_valid} = {32'd1 + draw[9:8], draw[13:12] == 0};
      end
    end
    draw = $random(seed);
    willing <= !judge.running ? draw[20]
        : judge.calm || (taken < quota || judge.draining) && (judge.eager || draw[21:20] < pace)
        && (is_stalled || !waits_for_valid || !STALLS);
  end
endmodule
