// A round-robin arbiter that lets packets interleave.
module arbiter #(
    parameter int N = 3,
    parameter int WIDTH = 8
) (
    input  logic               clk,
    input  logic               rst,
    input  logic [      N-1:0] s_valid,
    output logic [      N-1:0] s_ready,
    input  logic [N*WIDTH-1:0] s_data,
    input  logic [      N-1:0] s_last,
    output logic               m_valid,
    input  logic               m_ready,
    output logic [  WIDTH-1:0] m_data,
    output logic               m_last
);
  localparam int BITS = $clog2(N);
  logic [BITS-1:0] owner, grant;
  logic locked;

  always_comb begin
    grant = owner;
    if (!locked) begin
      // The first input after the last owner wins, or else the first of all.
      for (int i = N - 1; i >= 0; i--) if (s_valid[i]) grant = BITS'(i);
      for (int i = N - 1; i >= 0; i--) if (s_valid[i] && BITS'(i) > owner) grant = BITS'(i);
    end
  end

  assign m_valid = s_valid[grant];
  assign m_last  = s_last[grant];
  assign m_data  = s_data[WIDTH*grant+:WIDTH];
  assign s_ready = N'(m_ready) << grant;

  always_ff @(posedge clk) begin
    if (m_valid) begin
      owner  <= grant;
      locked <= !m_ready;
    end
    if (rst) {owner, locked} <= '0;
  end
endmodule
