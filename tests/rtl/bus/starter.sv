// A write starts one read of the memory. The only register shows whether that is busy, and whether it failed.
module starter (
    input  logic       clk, rst,
    input  logic       s_awvalid, s_wvalid, s_bready, s_arvalid, s_rready,
    output logic       s_awready, s_wready, s_bvalid, s_arready, s_rvalid,
    input  logic       s_awaddr, s_araddr,
    input  logic [7:0] s_wdata,
    output logic [7:0] s_rdata,
    output logic       m_arvalid, m_rready,
    input  logic       m_arready, m_rvalid,
    output logic [7:0] m_araddr,
    input  logic [7:0] m_rdata,
    input  logic [1:0] m_rresp
);
  logic has_failed;
  assign s_awready = s_awvalid && s_wvalid && !s_bvalid;
  assign s_wready  = s_awready;
  assign s_arready = !s_rvalid;
  always_ff @(posedge clk) begin
    s_bvalid <= s_awready || s_bvalid && !s_bready;
    s_rvalid <= s_rvalid ? !s_rready : s_arvalid;
    if (s_arready) s_rdata <= {6'b0, has_failed, m_rready};
    if (m_arready) m_arvalid <= 0;
    if (m_rvalid && m_rready) {m_rready, has_failed} <= {1'b0, m_rresp[1]};
    if (s_awready && !m_rready && s_wdata[2:0] == 5) {m_arvalid, m_rready, m_araddr} <= {2'b11, s_wdata};
    if (rst) {s_bvalid, s_rvalid, m_arvalid, m_rready, has_failed} <= 0;
  end
endmodule
