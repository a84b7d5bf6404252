// Follows each packet with the XOR of its bytes and the number of packets before it.
// FAULT 1: a byte that waits is counted on every edge.  FAULT 2: an idle bus ends the packet.
// FAULT 3: the reset leaves the count alone.  FAULT 4: a gap clears the XOR.
// FAULT 5: after a stall, the trailer waits for the next packet.
module trailer #(
    parameter int FAULT = 0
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
  logic [7:0] parity, packets;
  logic is_closing, was_stalled;
  wire has_room = !m_valid || m_ready;
  wire may_close = FAULT != 5 || !was_stalled || s_valid;
  assign s_ready = has_room && !is_closing;

  always_ff @(posedge clk) begin
    if (has_room) m_valid <= is_closing ? may_close : s_valid;
    if (has_room && is_closing && may_close) begin
      {m_data, m_last} <= {parity ^ packets, 1'b1};
      {parity, is_closing, was_stalled} <= '0;
      packets <= packets + 8'd1;
    end else if (s_ready) begin
      {m_data, m_last} <= {s_data, 1'b0};
      is_closing <= s_last && (s_valid || FAULT == 2);
    end
    if (is_closing && !has_room) was_stalled <= 1'b1;
    if (s_valid && !is_closing && (has_room || FAULT == 1)) parity <= parity ^ s_data;
    if (FAULT == 4 && !s_valid && !is_closing) parity <= '0;
    if (rst) {m_valid, is_closing, was_stalled, parity} <= '0;
    if (rst && FAULT != 3) packets <= '0;
  end
endmodule
