// Writes one word whenever it is told to. It has no subordinate port.
module filler #(parameter FAULT = "") (
    input  logic       clk, rst, start,
    output logic       m_awvalid, m_wvalid, m_bready,
    input  logic       m_awready, m_wready, m_bvalid,
    output logic [7:0] m_awaddr, m_wdata
);
  logic is_busy;
  assign {m_awaddr, m_wdata} = 16'h10a5;
  assign m_bready = FAULT != "deaf";
  always_ff @(posedge clk) begin
    if (m_awready) m_awvalid <= 0;
    if (m_wready) m_wvalid <= 0;
    if (m_bvalid && m_bready) is_busy <= 0;
    if (FAULT == "late_data" && m_awvalid && m_awready) m_wvalid <= 1;
    if (FAULT == "late_address" && m_wvalid && m_wready) m_awvalid <= 1;
    if (start && !is_busy) {is_busy, m_awvalid, m_wvalid} <= {1'b1, FAULT != "late_address", FAULT != "late_data"};
    if (rst) {is_busy, m_awvalid, m_wvalid} <= 0;
  end
endmodule
