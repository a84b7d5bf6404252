// AXI4-Lite to APB, one transaction at a time. Reads and writes take turns.
module bridge #(parameter FAULT = "") (
    input  logic        clk, rst,
    input  logic        s_awvalid, s_wvalid, s_bready, s_arvalid, s_rready,
    output logic        s_awready, s_wready, s_bvalid, s_arready, s_rvalid,
    input  logic [15:0] s_awaddr, s_araddr,
    input  logic [2:0]  s_awprot, s_arprot,
    input  logic [31:0] s_wdata,
    input  logic [3:0]  s_wstrb,
    output logic [1:0]  s_bresp, s_rresp,
    output logic [31:0] s_rdata,
    output logic        m_psel, m_penable, m_pwrite,
    output logic [15:0] m_paddr,
    output logic [2:0]  m_pprot,
    output logic [31:0] m_pwdata,
    output logic [3:0]  m_pstrb,
    input  logic        m_pready, m_pslverr,
    input  logic [31:0] m_prdata
);
  logic has_error, is_repeat;
  wire is_idle = !m_psel && !s_bvalid && !s_rvalid;
  wire ends = m_psel && (m_penable || FAULT == "setup_ready") && m_pready;

  assign s_awready = is_idle && s_awvalid && s_wvalid && !(s_arvalid && m_pwrite);
  assign s_wready = s_awready;
  assign s_arready = is_idle && s_arvalid && !s_awready;
  assign s_bresp = {has_error && FAULT != "lost_error", 1'b0};
  assign s_rresp = {has_error, 1'b0};

  always_ff @(posedge clk) begin
    if (s_bready) s_bvalid <= 0;
    if (s_rready) s_rvalid <= 0;
    m_penable <= m_psel && !ends || FAULT == "no_setup" && s_arready;
    if (s_awready || FAULT == "restless_data") m_pwdata <= s_wdata;
    if (s_awready) {m_psel, m_pwrite, m_paddr, m_pstrb} <= {2'b11, s_awaddr, FAULT == "no_strobes" ? 4'hf : s_wstrb};
    if (s_arready) {m_psel, m_pwrite, m_paddr, m_pstrb} <= {2'b10, s_araddr, 4'h0};
    if (s_arready && FAULT == "read_address") m_paddr[4] <= 0;
    if (FAULT == "lost_bit" && is_idle) m_paddr[9] <= 0;
    if (is_idle) m_pprot <= s_arready && FAULT != "idle_prot" ? s_arprot : FAULT == "fixed_prot" ? 3'd1 : s_awprot;
    if (FAULT == "early_data" ? m_psel && !m_penable : ends) s_rdata <= m_prdata;
    if (ends) {m_psel, s_bvalid, s_rvalid, has_error} <= {1'b0, m_pwrite, !m_pwrite, m_pslverr};
    if (is_idle) is_repeat <= 0;
    if (ends && FAULT == "read_again" && !m_pwrite && s_awvalid && !is_repeat) {m_psel, s_rvalid, is_repeat} <= 3'b101;
    if (rst) {m_psel, m_penable, m_pwrite, s_bvalid, s_rvalid} <= 0;
  end
endmodule
