// A packet multiplexer. With LATE, it takes a new select into a register between packets.
module late_select #(parameter LATE = 1) (
    input clk, rst, sel,
    input [1:0] s_valid, s_last, input [15:0] s_data, output [1:0] s_ready,
    output m_valid, m_last, output [7:0] m_data, input m_ready
);
  logic taken, busy;
  wire pick = LATE != 0 || busy ? taken : sel;
  wire stays = (busy || m_valid) && !(m_valid && m_ready && m_last);

  assign {m_valid, m_last, m_data} = {s_valid[pick], s_last[pick], s_data[8*pick+:8]};
  assign s_ready = {m_ready && pick, m_ready && !pick};

  always_ff @(posedge clk) {busy, taken} <= rst ? 2'b00 : {stays, stays ? pick : sel};
endmodule
