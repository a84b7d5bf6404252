// Each output has a register of its own for its part of the word, so the parts drift apart.
// FAULT 1 overwrites a part that is waiting, and 2 gives both outputs one strobe.
module packed_splitter #(parameter FAULT = 0) (
    input clk, rst,
    input s_valid, input [15:0] s_data, input [1:0] s_strb, output s_ready,
    output logic [1:0] m_valid, m_strb, output logic [15:0] m_data, input [1:0] m_ready
);
  logic [1:0] due, strb;
  logic [15:0] word;
  assign s_ready = due == 0;

  always_ff @(posedge clk) begin
    for (int i = 0; i < 2; i++)
      if (!m_valid[i] || m_ready[i] || FAULT == 1 && due[i]) begin
        {m_valid[i], due[i]} <= {due[i], 1'b0};
        {m_strb[i], m_data[8*i+:8]} <= {strb[FAULT==2 ? 0 : i], word[8*i+:8]};
      end
    if (s_valid && s_ready) {due, strb, word} <= {2'b11, s_strb, s_data};
    if (rst) {due, m_valid} <= 0;
  end
endmodule

module named_splitter #(parameter FAULT = 0) (
    input clk, rst,
    input s_valid, input [15:0] s_data, input [1:0] s_strb, output s_ready,
    output a_valid, a_strb, output [7:0] a_data, input a_ready,
    output b_valid, b_strb, output [7:0] b_data, input b_ready
);
  packed_splitter #(FAULT) inner (
      .m_valid({b_valid, a_valid}), .m_ready({b_ready, a_ready}),
      .m_data({b_data, a_data}), .m_strb({b_strb, a_strb}), .*
  );
endmodule
