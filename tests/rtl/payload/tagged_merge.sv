// Merges packets, and loads their tag only with the first beat. FAULT 1 loads the other source's.
module tagged_merge #(
    parameter int FAULT = 0
) (
    input  logic        clk, rst, m_ready,
    input  logic [1:0]  s_valid, s_last,
    input  logic [15:0] s_data,
    input  logic [3:0]  s_tag,
    output logic [1:0]  s_ready, m_tag,
    output logic        m_valid, m_last,
    output logic [7:0]  m_data
);
  logic turn, is_open;
  wire grant = is_open || !s_valid[!turn] ? turn : !turn;
  assign s_ready = m_valid ? 2'b00 : {grant, !grant};
  always_ff @(posedge clk) begin
    m_valid <= m_valid ? !m_ready : s_valid[grant];
    if (!m_valid && s_valid[grant]) begin
      {turn, is_open, m_last, m_data} <= {grant, !s_last[grant], s_last[grant], s_data[8*grant+:8]};
      if (!is_open) m_tag <= grant != (FAULT == 1) ? s_tag[3:2] : s_tag[1:0];
    end
    if (rst) {m_valid, turn, is_open} <= '0;
  end
endmodule
