// A ring FIFO. DEPTH is a power of two. Latency: one edge. Throughput: one item an edge.
module fifo #(
    parameter int DEPTH = 16,
    parameter int WIDTH = 16
) (
    input  logic             clk,
    input  logic             rst_n,
    input  logic             s_valid,
    output logic             s_ready,
    input  logic [WIDTH-1:0] s_data,
    output logic             m_valid,
    input  logic             m_ready,
    output logic [WIDTH-1:0] m_data
);
  localparam int BITS = $clog2(DEPTH);

  // The pointers have one bit more than an index, which tells full from empty.
  logic [BITS:0] head, tail;
  logic [WIDTH-1:0] memory[DEPTH];

  assign s_ready = tail != {!head[BITS], head[BITS-1:0]};
  assign m_valid = tail != head;
  assign m_data  = memory[head[BITS-1:0]];

  always_ff @(posedge clk) begin
    if (s_valid && s_ready) begin
      memory[tail[BITS-1:0]] <= s_data;
      tail <= tail + 1'b1;
    end
    if (m_valid && m_ready) head <= head + 1'b1;
    if (!rst_n) begin
      head <= '0;
      tail <= '0;
    end
  end
endmodule
