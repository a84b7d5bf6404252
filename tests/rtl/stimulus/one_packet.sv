// Stores one packet of up to 32 items, and then sends it. FAULT 1 misplaces the item at address 12.
module one_packet #(parameter FAULT = 0) (
    input clk, rst,
    input s_valid, s_last, input [7:0] s_data, output s_ready,
    output logic m_valid, output m_last, output [7:0] m_data, input m_ready
);
  logic [7:0] memory[32];
  logic [5:0] length;
  logic [4:0] sent;
  assign s_ready = !m_valid && !length[5];
  assign m_data = memory[FAULT == 1 && sent == 12 ? 0 : sent], m_last = 6'(sent) + 1 == length;

  always_ff @(posedge clk)
    if (rst || m_valid && m_ready && m_last) {m_valid, length, sent} <= 0;
    else if (m_valid && m_ready) sent <= sent + 1;
    else if (s_valid && s_ready) begin
      memory[length[4:0]] <= s_data;
      {m_valid, length} <= {s_last, length + 6'd1};
    end
endmodule
