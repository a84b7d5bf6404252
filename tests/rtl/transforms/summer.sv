// Gives the sum of each packet's bytes. FAULT 1 adds a byte that `keep` marks absent, and with 2 a sum
// comes out only when the next packet ends.
module summer #(
    parameter int FAULT = 0
) (
    input  logic        clk, rst, s_valid, s_last, m_ready,
    input  logic [15:0] s_data,
    input  logic [1:0]  s_keep,
    output logic        s_ready, m_valid,
    output logic [7:0]  m_sum
);
  logic [7:0] sum, older;
  logic has_older;
  wire [7:0] next = sum + (s_keep[0] ? s_data[7:0] : 0) + (s_keep[1] || FAULT == 1 ? s_data[15:8] : 0);
  assign s_ready = !m_valid;
  always_ff @(posedge clk) begin
    if (m_ready) m_valid <= 1'b0;
    if (s_valid && s_ready) sum <= s_last ? '0 : next;
    if (s_valid && s_ready && s_last) begin
      {has_older, older} <= {1'b1, next};
      {m_valid, m_sum} <= FAULT == 2 ? {has_older, older} : {1'b1, next};
    end
    if (rst) {m_valid, has_older, sum} <= '0;
  end
endmodule
