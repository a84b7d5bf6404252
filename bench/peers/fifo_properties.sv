// Hold, order and occupancy of examples/fifo.sv, for a model checker. Order is judged against a
// shadow queue. Following one item that the solver picks is smaller, but takes pdr far longer.
module fifo_properties #(
    parameter int DEPTH = 16,
    parameter int WIDTH = 8
) (
    input logic clk, s_valid, m_ready,
    input logic [WIDTH-1:0] s_data
);
  localparam int BITS = $clog2(DEPTH);
  logic rst_n = 1'b0, stalled = 1'b0;
  logic [BITS:0] accepted = 0, delivered = 0;
  logic [WIDTH-1:0] m_data, shown, queue[DEPTH];
  logic s_ready, m_valid;
  wire [BITS:0] count = accepted - delivered;

  fifo #(.DEPTH(DEPTH), .WIDTH(WIDTH)) dut (.*);

  always @(posedge clk) begin
    rst_n <= 1'b1;
    if (rst_n) begin
      stalled <= m_valid && !m_ready;
      shown   <= m_data;
      if (s_valid && s_ready) queue[accepted[BITS-1:0]] <= s_data;
      if (s_valid && s_ready) accepted <= accepted + 1'b1;
      if (m_valid && m_ready) delivered <= delivered + 1'b1;
    end
  end

  always @*
    if (rst_n) begin
      if (stalled) assert (m_valid && m_data == shown);
      if (m_valid) assert (count != 0 && m_data == queue[delivered[BITS-1:0]]);
      assert (count <= DEPTH);
    end
endmodule
