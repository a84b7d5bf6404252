// Hold, order and occupancy of examples/fifo.sv, for a model checker. Order follows one item that
// the solver picks, which is the usual way and is cheaper than a copy of the whole queue.
module fifo_properties #(
    parameter int DEPTH = 16,
    parameter int WIDTH = 8
) (
    input logic clk, s_valid, m_ready, pick,
    input logic [WIDTH-1:0] s_data
);
  logic rst_n = 1'b0, stalled = 1'b0, following = 1'b0;
  logic [$clog2(DEPTH):0] count = 0, ahead = 0;
  logic [WIDTH-1:0] m_data, shown, followed;
  logic s_ready, m_valid;
  wire push = s_valid && s_ready;
  wire pop = m_valid && m_ready;

  fifo #(.DEPTH(DEPTH), .WIDTH(WIDTH)) dut (.*);

  always @(posedge clk) begin
    rst_n <= 1'b1;
    if (rst_n) begin
      count   <= count + push - pop;
      stalled <= m_valid && !m_ready;
      shown   <= m_data;
      if (following && pop) {following, ahead} <= {ahead != 0, ahead - 1'b1};
      if (!following && push && pick) {following, followed, ahead} <= {1'b1, s_data, count - pop};
    end
  end

  always @*
    if (rst_n) begin
      if (stalled) assert (m_valid && m_data == shown);
      if (following && ahead == 0 && m_valid) assert (m_data == followed);
      assert (count <= DEPTH && (count != 0 || !m_valid));
    end
endmodule
