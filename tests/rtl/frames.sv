// A frame FIFO: it shows nothing of a packet until its last item is in, and drops a packet that
// could never fit.
module frames (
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
  logic [8:0] memory[8];
  logic [3:0] written, committed, read;
  logic dropping;
  wire oversize = written - committed == 4'd8;
  assign s_ready = written - read != 4'd8 || oversize || dropping;
  assign m_valid = read != committed;
  assign {m_last, m_data} = memory[read[2:0]];

  always_ff @(posedge clk) begin
    if (s_valid && (oversize || dropping)) begin
      written  <= committed;
      dropping <= !s_last;
    end else if (s_valid && s_ready) begin
      memory[written[2:0]] <= {s_last, s_data};
      written <= written + 1'b1;
      if (s_last) committed <= written + 1'b1;
    end
    if (m_valid && m_ready) read <= read + 1'b1;
    if (rst) {written, committed, read, dropping} <= 0;
  end
endmodule
