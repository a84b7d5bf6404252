// Judges a bus block on Icarus, with no knowledge of the product. It prints `fault` and stops at the
// first thing that is wrong. block.svh connects the block to these managers and memories.

// A valid stays high, and its payload steady, until its ready.
module holds (input clock, resets, valid, ready, input [63:0] payload);
  reg was_stalled = 0;
  reg [63:0] stalled;
  always @(posedge clock) begin
    if (!resets && was_stalled && (valid !== 1 || payload !== stalled)) judge.fault("a transfer was not held");
    {was_stalled, stalled} <= {!resets && valid && !ready, payload};
  end
endmodule

// Writes and reads eight words of its own: four at FIRST and four at SECOND. Those in FAULTY give errors.
module manager #(parameter BYTES = 4, STROBES = 1, FIRST = 0, SECOND = 0, FAULTY = 0) (
    input clock, resets,
    output reg awvalid, wvalid, bready, arvalid, rready,
    input awready, wready, bvalid, arready, rvalid,
    output reg [31:0] awaddr, araddr,
    output reg [8*BYTES-1:0] wdata,
    output reg [BYTES-1:0] wstrb,
    input [1:0] bresp, rresp,
    input [8*BYTES-1:0] rdata
);
  reg [7:0] shadow[0:8*BYTES-1];
  reg has_address = 0, has_data = 0, has_read = 0;
  integer rounds = 0, written, read, lane;
  initial {awvalid, wvalid, bready, arvalid, rready} = 0;
  holds b (clock, resets, bvalid, bready, 64'(bresp));
  holds r (clock, resets, rvalid, rready, 64'({rresp, rdata}));

  always @(posedge clock) begin
    {bready, rready} <= $urandom;
    if (!resets && bvalid !== 0 && !(has_address && has_data)) judge.fault("a write response was not asked for");
    if (!resets && rvalid !== 0 && !has_read) judge.fault("a read response was not asked for");
    if (awvalid && awready) has_address <= 1;
    if (wvalid && wready) has_data <= 1;
    if (arvalid && arready) has_read <= 1;
    if (bvalid && bready) {has_address, has_data} <= 0;
    if (rvalid && rready) has_read <= 0;
  end

  initial begin
    wait (!resets);
    forever begin
      written = $urandom % 8;
      read = (written + 1 + $urandom % 7) % 8;
      fork
        begin
          repeat ($urandom % 4) @(posedge clock);
          {awvalid, awaddr} <= {1'b1, 32'((written < 4 ? FIRST : SECOND) + BYTES * (written % 4))};
          do @(posedge clock); while (!awready);
          {awvalid, awaddr} <= {1'b0, $urandom};
        end
        begin : send
          reg [8*BYTES-1:0] data;
          reg [BYTES-1:0] strobes;
          repeat ($urandom % 4) @(posedge clock);
          data = $urandom;
          strobes = STROBES ? $urandom | $urandom : -1;
          {wvalid, wdata, wstrb} <= {1'b1, data, strobes};
          do @(posedge clock); while (!wready);
          {wvalid, wdata} <= {1'b0, ~data};
          do @(posedge clock); while (!(bvalid && bready));
          if (bresp[1] !== FAULTY[written]) judge.fault("a write has the wrong response");
          for (integer at = 0; at < BYTES; at++) if (strobes[at]) shadow[BYTES*written+at] = data[8*at+:8];
        end
        begin
          repeat ($urandom % 6) @(posedge clock);
          {arvalid, araddr} <= {1'b1, 32'((read < 4 ? FIRST : SECOND) + BYTES * (read % 4))};
          do @(posedge clock); while (!arready);
          {arvalid, araddr} <= {1'b0, $urandom};
          do @(posedge clock); while (!(rvalid && rready));
          if (rresp[1] !== FAULTY[read]) judge.fault("a read has the wrong response");
          for (lane = 0; lane < BYTES; lane++)
            if (!FAULTY[read] && shadow[BYTES*read+lane] != rdata[8*lane+:8]) judge.fault("a read has the wrong data");
        end
      join
      rounds++;
    end
  end
endmodule

// 64 words on AXI4-Lite, 16 bits wide. Every fourth answers with an error.
module lite_memory (
    input clock, resets, awvalid, wvalid, bready, arvalid, rready,
    output awready, wready, arready,
    output reg bvalid, rvalid,
    input [31:0] awaddr, araddr,
    input [15:0] wdata,
    output reg [1:0] bresp, rresp,
    output reg [15:0] rdata
);
  reg [15:0] words[0:63];
  reg [1:0] willing = 0;
  initial {bvalid, rvalid} = 0;
  holds aw (clock, resets, awvalid, awready, 64'(awaddr));
  holds w (clock, resets, wvalid, wready, 64'(wdata));
  holds ar (clock, resets, arvalid, arready, 64'(araddr));
  initial for (integer word = 0; word < 64; word++) words[word] = 0;
  assign {awready, wready} = {2{!resets && willing[0] && awvalid && wvalid && !bvalid}};
  assign arready = !resets && willing[1] && !rvalid;
  always @(posedge clock) begin
    willing <= $urandom;
    if (bready) bvalid <= 0;
    if (rready) rvalid <= 0;
    if (awready) {bvalid, bresp, words[awaddr[6:1]]} <= {1'b1, &awaddr[2:1], 1'b0, wdata};
    if (arready && arvalid) {rvalid, rresp, rdata} <= {1'b1, &araddr[2:1], 1'b0, words[araddr[6:1]]};
  end
endmodule

// 64 words on APB. Every fourth answers with an error.
module apb_memory (
    input clock, resets, psel, penable, pwrite,
    input [15:0] paddr,
    input [31:0] pwdata,
    input [3:0] pstrb,
    output reg pready,
    output pslverr,
    output [31:0] prdata
);
  reg [31:0] words[0:63];
  reg is_in_access = 0;
  initial pready = 0;
  wire ends = psel && penable && pready;
  holds transfer (clock, resets, psel, ends, 64'({pwrite, paddr, pwrite ? {pstrb, pwdata} : 36'd0}));
  initial for (integer word = 0; word < 64; word++) words[word] = 0;
  assign {pslverr, prdata} = {&paddr[3:2], words[paddr[7:2]]} ^ {33{!ends}};
  always @(posedge clock) begin
    {pready, is_in_access} <= {1'($urandom), !resets && psel && !ends};
    if (!resets && psel && penable !== is_in_access) judge.fault("an APB phase is wrong");
    for (integer at = 0; at < 4; at++) if (ends && pwrite && pstrb[at]) words[paddr[7:2]][8*at+:8] <= pwdata[8*at+:8];
  end
endmodule

module judge;
  reg clock = 0, resets = 1;
  reg [15:0] chosen;
  always #1 clock = !clock;

  task fault(input string what);
    $display("fault: %s", what);
    $finish(0);
  endtask

  `include "block.svh"

  initial begin
    integer rounds;
    if (!$value$plusargs("mutant=%d", chosen)) $fatal(1, "no mutant was chosen");
    power_up;
    repeat (4) @(posedge clock);
    resets <= 0;
    repeat (20) begin
      rounds = manager0.rounds;
      repeat (200) @(posedge clock);
      if (manager0.rounds == rounds) fault("a deadlock");
    end
    $finish(0);
  end
endmodule
