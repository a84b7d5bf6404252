// Hands bytes on, one higher. A byte of 0 aborts its packet: the beat is marked bad, and is padded with
// the byte before, which no reset clears. FAULT 1 pads a good beat in that way too.
module aborter #(
    parameter int FAULT = 0
) (
    input  logic       clk, rst,
    input  logic       s_tvalid, s_tlast, m_tready,
    input  logic [7:0] s_tdata,
    output logic       s_tready, m_tvalid, m_tlast, m_tuser,
    output logic [7:0] m_tdata = 0
);
  wire is_bad = s_tdata == 0;
  assign s_tready = !m_tvalid;
  always_ff @(posedge clk) begin
    m_tvalid <= !rst && (m_tvalid ? !m_tready : s_tvalid);
    if (s_tvalid && s_tready && !rst) begin
      {m_tlast, m_tuser} <= {s_tlast || is_bad, is_bad};
      if (!is_bad && !(FAULT == 1 && s_tdata == 8'hff)) m_tdata <= s_tdata + 1;
    end
  end
endmodule
