// Two AXI4-Lite managers share two subordinates, at 0x4000_0000 and 0x8002_0000, one transaction at a
// time. The four kinds of request take turns.
module crossbar #(parameter FAULT = "") (
    input  logic        clk, rst,
    input  logic [1:0]  s_awvalid, s_wvalid, s_bready, s_arvalid, s_rready,
    output logic [1:0]  s_awready, s_wready, s_bvalid, s_arready, s_rvalid,
    input  logic [63:0] s_awaddr, s_araddr,
    input  logic [31:0] s_wdata,
    output logic [3:0]  s_bresp, s_rresp,
    output logic [31:0] s_rdata,
    output logic [1:0]  m_awvalid, m_wvalid, m_bready, m_arvalid, m_rready,
    input  logic [1:0]  m_awready, m_wready, m_bvalid, m_arready, m_rvalid,
    output logic [63:0] m_awaddr, m_araddr,
    output logic [31:0] m_wdata,
    input  logic [3:0]  m_bresp, m_rresp,
    input  logic [31:0] m_rdata
);
  logic is_busy, is_answered, owner, is_write, sends_address, sends_data, drops, dropped;
  logic [1:0] target, code;
  logic [31:0] address;
  logic [15:0] data;

  wire [31:0] wanted = is_write ? s_awaddr[32*owner+:32] : s_araddr[32*owner+:32];
  wire [1:0] decoded = {wanted[31:12] == (FAULT == "hidden_port" ? 20'd543210 : 20'h80020) && FAULT != "dead_port", 
      wanted[31:16] == 16'h4000 || FAULT == "hidden_port" && wanted[31:12] == 20'd654321};
  wire is_hasty = FAULT == "early_decerr" && decoded == 0;
  wire starts = !is_busy && !drops && (is_write ? s_awvalid[owner] && (s_wvalid[owner] || is_hasty) : s_arvalid[owner]);
  wire returns = |(is_write ? m_bvalid & m_bready : m_rvalid & m_rready);
  wire ends = |(s_bvalid & s_bready | s_rvalid & s_rready);
  wire [1:0] own = 2'b01 << owner;

  assign s_awready = starts && is_write ? own : 0;
  assign s_wready = drops ? 2'b01 << dropped : s_awready;
  assign s_arready = starts && !is_write ? own : 0;
  assign s_bvalid = is_answered && is_write ? own : 0;
  assign s_rvalid = is_answered && !is_write ? (FAULT == "wrong_manager" ? 2'b01 : own) : 0;
  assign {s_bresp, s_rresp, s_rdata} = {{4{code}}, {2{data}}};
  assign m_awvalid = sends_address && is_write ? target : 0;
  assign m_wvalid = sends_data && !(FAULT == "waits_for_awready" && sends_address) ? target : 0;
  assign m_arvalid = sends_address && !is_write ? target : 0;
  assign {m_bready, m_rready} = {target, target};
  assign {m_awaddr, m_araddr, m_wdata} = {{4{address}}, {2{data}}};

  always_ff @(posedge clk) begin
    if (!is_busy && !starts || ends && FAULT != "greedy") {owner, is_write} <= {owner, is_write} + 2'd1;
    if (starts) begin
      {is_busy, target, address} <= {1'b1, decoded, wanted};
      data <= s_wdata[16*(owner && FAULT != "wrong_data")+:16];
      {sends_address, sends_data} <= decoded == 0 ? 2'b00 : {1'b1, is_write};
      {is_answered, code} <= {decoded == 0, FAULT == "okay_hole" ? 2'b00 : 2'b11};
    end
    if (|(m_awvalid & m_awready | m_arvalid & m_arready)) sends_address <= 0;
    if (|(m_wvalid & m_wready)) sends_data <= 0;
    if (returns) begin
      is_answered <= 1;
      code <= is_write ? m_bresp[2*target[1]+:2] : m_rresp[2*target[1]+:2];
      data <= m_rdata[16*(target[1] && FAULT != "wrong_source")+:16];
    end
    if (starts && is_write) {drops, dropped} <= {!s_wvalid[owner], owner};
    if (drops && s_wvalid[dropped]) drops <= 0;
    if (ends) {is_busy, is_answered} <= 0;
    if (rst) {is_busy, is_answered, owner, is_write, sends_address, sends_data, drops} <= 0;
  end
endmodule
