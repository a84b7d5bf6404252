// A sound block of each kind. FAULT picks one of the faults that its header lists.

// One item of storage, so that each block below has some.
module stage #(parameter int W = 8) (
    input logic clk, rst,
    input logic in_valid, output logic in_ready, input logic [W-1:0] in_data,
    output logic out_valid, input logic out_ready, output logic [W-1:0] out_data
);
  assign in_ready = !out_valid || out_ready;
  always_ff @(posedge clk) begin
    if (in_ready) {out_valid, out_data} <= {in_valid, in_data};
    if (rst) out_valid <= 1'b0;
  end
endmodule

// A round robin over packets. 1: the grant changes under a stall. 2: packets interleave.
// 3: a loser is acknowledged too. 4: the last input is never granted. 5: fixed priority.
module merge #(parameter int N = 3, FAULT = 0) (
    input logic clk, rst,
    input logic [N-1:0] s_valid, s_last, output logic [N-1:0] s_ready, input logic [N*8-1:0] s_data,
    output logic m_valid, m_last, input logic m_ready, output logic [7:0] m_data
);
  localparam int B = $clog2(N);
  logic [B-1:0] owner, grant;
  logic locked;
  always_comb begin
    grant = owner;
    if (!locked) begin
      for (int i = N - 1; i >= 0; i--) if (s_valid[i] && (FAULT != 4 || i != N - 1)) grant = B'(i);
      for (int i = N - 1; i >= 0; i--) if (s_valid[i] && B'(i) > owner && FAULT < 4) grant = B'(i);
    end
  end
  assign m_valid = s_valid[grant];
  assign m_last = s_last[grant];
  assign m_data = s_data[8*grant+:8];
  assign s_ready = !m_ready ? '0 : FAULT == 3 && &s_valid ? '1 : N'(1) << grant;
  always_ff @(posedge clk) begin
    if (m_valid && (m_ready || FAULT != 1)) begin
      owner  <= grant;
      locked <= !m_ready || !m_last && FAULT != 2;
    end
    if (rst) {owner, locked} <= '0;
  end
endmodule

// A multiplexer with no clock. 1: the data is the other input's. 2: both inputs are acknowledged.
module picker #(parameter int FAULT = 0) (
    input logic sel,
    input logic a_valid, output logic a_ready, input logic [7:0] a_data,
    input logic b_valid, output logic b_ready, input logic [7:0] b_data,
    output logic out_valid, input logic out_ready, output logic [7:0] out_data
);
  assign out_valid = sel ? a_valid : b_valid;
  assign out_data = sel && FAULT != 1 ? a_data : b_data;
  assign a_ready = out_ready && (sel || FAULT == 2);
  assign b_ready = out_ready && !sel;
endmodule

// Three outputs on one bus. 1: an item for output 2 goes to output 1 too. 2: or to none.
// 3: the route is read live, after the item has gone in. 4: a stalled item is overwritten.
module route #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic in_valid, output logic in_ready, input logic [7:0] in_data, input logic [1:0] in_sel,
    output logic [2:0] out_valid, input logic [2:0] out_ready, output logic [7:0] out_data
);
  logic full, room;
  logic [1:0] held;
  wire [1:0] to = FAULT == 3 ? in_sel : held;
  stage #(10) slot (clk, rst, in_valid && !(FAULT == 2 && in_sel == 2), room, {in_sel, in_data},
                    full, out_ready[to] || FAULT == 4 && in_valid, {held, out_data});
  assign in_ready = room;
  assign out_valid = !full ? '0 : FAULT == 1 && to == 2 ? 3'b110 : 3'b1 << to;
endmodule

// Deals its packets to two outputs in turn. 1: it turns in the middle of a packet.
module dealer #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic in_valid, in_last, output logic in_ready, input logic [7:0] in_data,
    output logic [1:0] out_valid, out_last, input logic [1:0] out_ready, output logic [15:0] out_data
);
  logic turn;
  logic [1:0] room;
  assign in_ready = room[turn];
  for (genvar i = 0; i < 2; i++) begin : g
    stage #(9) slot (clk, rst, in_valid && turn == i, room[i], {in_last, in_data},
                     out_valid[i], out_ready[i], {out_last[i], out_data[8*i+:8]});
  end
  always_ff @(posedge clk) turn <= !rst && turn ^ (in_valid && in_ready && (in_last || FAULT == 1));
endmodule

// Two by two. 1: rivals for one output are both acknowledged. 2: input 1 always goes to output 0
// while input 0 offers. 3: the data is that of input 0. 4: input 1 never reaches output 1 alone.
module crossbar #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic [1:0] s_valid, s_dest, output logic [1:0] s_ready, input logic [15:0] s_data,
    output logic [1:0] m_valid, input logic [1:0] m_ready, output logic [15:0] m_data
);
  logic [1:0] room;
  wire [1:0] to = {s_dest[1] && !(FAULT == 2 && s_valid[0]), s_dest[0]};
  wire is_barred = FAULT == 4 && to[1] && m_valid[0];
  wire is_beaten = s_valid[0] && to[0] == to[1];
  assign s_ready = {room[to[1]] && (!is_beaten || FAULT == 1) && !is_barred, room[to[0]]};
  for (genvar i = 0; i < 2; i++) begin : g
    wire first = s_valid[0] && to[0] == i, second = s_valid[1] && to[1] == i;
    stage slot (clk, rst, first || second, room[i], first || FAULT == 3 && s_valid[0] ? s_data[7:0] : s_data[15:8],
                m_valid[i], m_ready[i], m_data[8*i+:8]);
  end
endmodule

// An eager fork. 1: branch 1 repeats. 2: the input is taken once any branch has it.
// 3: valid waits for the other branch's ready. 4: a reset leaves a branch marked as served.
module fanout #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic in_valid, output logic in_ready, input logic [7:0] in_data,
    output logic a_valid, input logic a_ready, output logic [7:0] a_data,
    output logic b_valid, input logic b_ready, output logic [7:0] b_data
);
  logic [1:0] served = '0;
  wire [1:0] done = served | {b_valid && b_ready, a_valid && a_ready};
  assign a_valid = in_valid && !served[0] && (FAULT != 3 || b_ready);
  assign b_valid = in_valid && (!served[1] || FAULT == 1);
  assign {a_data, b_data} = {in_data, in_data};
  assign in_ready = FAULT == 2 ? |done : &done;
  always_ff @(posedge clk)
    if (rst) served <= FAULT == 4 ? served : '0;
    else served <= in_ready ? '0 : done;
endmodule

// Puts two words side by side. 1: input a is taken early. 2: valid needs only input a.
// 3: a bit of b is stuck. 4: input b is never acknowledged.
module zip #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic a_valid, output logic a_ready, input logic [7:0] a_data,
    input logic b_valid, output logic b_ready, input logic [3:0] b_data,
    output logic out_valid, input logic out_ready, output logic [11:0] out_data
);
  logic room;
  stage #(12) slot (clk, rst, a_valid && (b_valid || FAULT == 2), room, {a_data, b_data | 4'(FAULT == 3)},
                    out_valid, out_ready, out_data);
  assign a_ready = room && (b_valid || FAULT == 1 || FAULT == 2);
  assign b_ready = room && a_valid && FAULT != 4;
endmodule

// A join with no data and no clock. 1: input 0 is taken early.
module barrier #(parameter int FAULT = 0) (
    input logic [2:0] in_valid, output logic [2:0] in_ready,
    output logic out_valid, input logic out_ready
);
  assign out_valid = &in_valid;
  assign in_ready = {3{out_valid && out_ready}} | 3'(FAULT == 1 && out_ready);
endmodule

// Four bytes to one. 1: the middle lanes are swapped. 2: a packet's end is lost in a short word.
// 3: an absent lane is sent. 4: the lane counter runs on under a stall.
module narrower #(parameter int FAULT = 0, HIGH_FIRST = 0) (
    input logic clk, rst,
    input logic s_tvalid, s_tlast, output logic s_tready, input logic [31:0] s_tdata, input logic [3:0] s_tkeep,
    output logic m_tvalid, m_tlast, input logic m_tready, output logic [7:0] m_tdata
);
  logic [1:0] nth;
  wire [1:0] next = nth + 2'd1;
  wire [1:0] lane = (FAULT == 1 ? {nth[0], nth[1]} : nth) ^ {2{HIGH_FIRST != 0}};
  wire is_final = nth == 3 || !s_tkeep[next^{2{HIGH_FIRST != 0}}] && !(FAULT == 3 && nth == 2);
  assign m_tvalid = s_tvalid;
  assign m_tdata = s_tdata[8*lane+:8];
  assign m_tlast = s_tlast && is_final && !(FAULT == 2 && nth == 1);
  assign s_tready = m_tready && is_final;
  always_ff @(posedge clk)
    if (rst) nth <= '0;
    else if (m_tvalid && (m_tready || FAULT == 4)) nth <= is_final ? '0 : next;
endmodule

// One byte to three. 1: `keep` is stale after a short word. 2: a short word waits for more.
module widener #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic s_tvalid, s_tlast, output logic s_tready, input logic [7:0] s_tdata, input logic [1:0] s_tuser,
    output logic m_tvalid, m_tlast, input logic m_tready, output logic [23:0] m_tdata,
    output logic [2:0] m_tkeep, output logic [1:0] m_tuser
);
  logic [1:0] lane;
  wire is_final = lane == 2 || s_tlast && !(FAULT == 2 && lane == 1);
  assign s_tready = !m_tvalid || m_tready;
  always_ff @(posedge clk) begin
    if (m_tready) m_tvalid <= 1'b0;
    if (s_tvalid && s_tready) begin
      for (int i = 0; i < 3; i++) if (lane == 2'(i)) m_tdata[8*i+:8] <= s_tdata;
      m_tkeep <= (lane == 0 && FAULT != 1 ? 3'd0 : m_tkeep) | 3'd1 << lane;
      {m_tvalid, m_tlast, m_tuser} <= {is_final, s_tlast, s_tuser};
      lane <= is_final ? '0 : lane + 2'd1;
    end
    if (rst) {m_tvalid, lane, m_tkeep} <= '0;
  end
endmodule

// The five channels of AXI4-Lite. 1: B ignores a stall. 2: R has a stuck bit.
// 3: W waits for AW's sink. 4: AR is not reset.
module slice #(parameter int FAULT = 0) (
    input logic clk, rst,
    input logic s_awvalid, output logic s_awready, input logic [7:0] s_awaddr,
    input logic s_wvalid, output logic s_wready, input logic [7:0] s_wdata,
    output logic s_bvalid, input logic s_bready, output logic [1:0] s_bresp,
    input logic s_arvalid, output logic s_arready, input logic [7:0] s_araddr,
    output logic s_rvalid, input logic s_rready, output logic [7:0] s_rdata,
    output logic m_awvalid, input logic m_awready, output logic [7:0] m_awaddr,
    output logic m_wvalid, input logic m_wready, output logic [7:0] m_wdata,
    input logic m_bvalid, output logic m_bready, input logic [1:0] m_bresp,
    output logic m_arvalid, input logic m_arready, output logic [7:0] m_araddr,
    input logic m_rvalid, output logic m_rready, input logic [7:0] m_rdata
);
  logic has_run = 1'b0, w_room;
  wire w_may = FAULT != 3 || m_awready;
  always_ff @(posedge clk) if (!rst) has_run <= 1'b1;
  assign s_wready = w_room && w_may;
  stage aw (clk, rst, s_awvalid, s_awready, s_awaddr, m_awvalid, m_awready, m_awaddr);
  stage w (clk, rst, s_wvalid && w_may, w_room, s_wdata, m_wvalid, m_wready, m_wdata);
  stage #(2) b (clk, rst, m_bvalid, m_bready, m_bresp, s_bvalid, s_bready || FAULT == 1, s_bresp);
  stage ar (clk, rst && !(FAULT == 4 && has_run), s_arvalid, s_arready, s_araddr, m_arvalid, m_arready, m_araddr);
  stage r (clk, rst, m_rvalid, m_rready, m_rdata | 8'(FAULT == 2), s_rvalid, s_rready, s_rdata);
endmodule
