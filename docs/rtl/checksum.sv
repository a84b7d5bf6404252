// Follows each packet with the sum of its bytes. With BUG, a byte that waits is added again.
module checksum #(
    parameter bit BUG = 0
) (
    input  logic       clk,
    input  logic       rst,
    input  logic       s_valid,
    output logic       s_ready,
    input  logic [7:0] s_data,
    input  logic       s_last,
    output logic       m_valid,
    input  logic       m_ready,
    output logic [7:0] m_data,
    output logic       m_last
);
  logic [7:0] sum;

  assign s_ready = m_ready && !m_last;
  assign m_valid = s_valid || m_last;
  assign m_data  = m_last ? sum : s_data;

  always_ff @(posedge clk) begin
    if (s_valid && !m_last && (m_ready || BUG)) sum <= sum + s_data;
    if (s_valid && s_ready) m_last <= s_last;
    if (rst || m_last && m_ready) {m_last, sum} <= '0;
  end
endmodule
