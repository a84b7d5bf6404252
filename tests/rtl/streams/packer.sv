// Packs four bytes into a word. Each FAULT spoils only longer packets, and must not be taken for a
// limit on their length. FAULT=1 swaps the middle lanes. FAULT=2 inverts a bit of the last lane.
module packer #(parameter int FAULT = 0) (
    input  logic        clk, rst, s_tvalid, s_tlast, s_tuser, m_tready,
    input  logic [7:0]  s_tdata,
    output logic        s_tready, m_tvalid, m_tlast, m_tuser,
    output logic [31:0] m_tdata,
    output logic [3:0]  m_tkeep
);
  logic [1:0] filled;
  wire  [1:0] lane = FAULT == 1 ? {filled[0], filled[1]} : filled;

  assign s_tready = !m_tvalid || m_tready;

  always_ff @(posedge clk) begin
    if (m_tready) m_tvalid <= 0;
    if (s_tvalid && s_tready) begin
      m_tdata[8*lane+:8] <= s_tdata ^ 8'(FAULT == 2 && filled == 3);
      {m_tkeep, m_tlast, m_tuser} <= {4'hf >> 2'(3 - filled), s_tlast, s_tuser};
      m_tvalid <= s_tlast || filled == 3;
      filled <= s_tlast ? 0 : filled + 1;
    end
    if (rst) {filled, m_tvalid} <= '0;
  end
endmodule
