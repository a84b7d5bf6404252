// Reads a burst whenever it is told to. It has no subordinate port.
module fetcher #(parameter FAULT = "") (
    input  logic        clk, rst, start,
    input  logic [15:0] from,
    output logic        m_arvalid, m_rready,
    input  logic        m_arready, m_rvalid, m_rlast,
    output logic [15:0] m_araddr,
    output logic [7:0]  m_arlen,
    input  logic [31:0] m_rdata
`ifdef AHB
    , output logic [1:0] htrans
`endif
);
  assign m_arlen = 15;
  always_ff @(posedge clk) begin
    if (m_arready) m_arvalid <= 0;
    if (m_rvalid && m_rlast) m_rready <= 0;
    if (start && !m_rready) {m_arvalid, m_rready, m_araddr} <= {2'b11, from & (FAULT == "crosses" ? 16'hfffc : 16'hffc0)};
    if (rst) {m_arvalid, m_rready} <= 0;
  end
endmodule
