// Packs two bytes into a word. `s_last` sends out half a word, and the output has no framing.
// FAULT 1 takes a byte while the word is still waiting.
module unframed_upsizer #(parameter FAULT = 0) (
    input clk, rst,
    input s_valid, s_last, input [7:0] s_data, output s_ready,
    output m_valid, output logic [15:0] m_data, input m_ready
);
  logic [1:0] bytes;
  assign m_valid = bytes[1], s_ready = !m_valid || FAULT == 1;

  always_ff @(posedge clk)
    if (rst) bytes <= 0;
    else if (s_valid && s_ready) begin
      m_data[8*bytes[0]+:8] <= s_data;
      bytes <= s_last || bytes[0] ? 2 : 1;
    end else if (m_valid && m_ready) bytes <= 0;
endmodule
