// a * b + c in three stages, where s_axis_tdata is {c, b, a}.
module multiply_add #(
    parameter int WIDTH = 32
) (
    input  logic               clk,
    input  logic               rst,
    input  logic               s_axis_tvalid,
    output logic               s_axis_tready,
    input  logic [3*WIDTH-1:0] s_axis_tdata,
    output logic               m_axis_tvalid,
    input  logic               m_axis_tready,
    output logic [2*WIDTH-1:0] m_axis_tdata
);
  logic has_operands, has_product;
  logic [WIDTH-1:0] a, b, c, addend;
  logic [2*WIDTH-1:0] product;

  assign s_axis_tready = !m_axis_tvalid || m_axis_tready;

  always_ff @(posedge clk) begin
    if (s_axis_tready) begin
      {has_operands, c, b, a} <= {s_axis_tvalid, s_axis_tdata};
      {has_product, addend} <= {has_operands, c};
      product <= a * b;
      m_axis_tvalid <= has_product;
      m_axis_tdata <= product + {{WIDTH{1'b0}}, addend};
    end
    if (rst) {has_operands, has_product, m_axis_tvalid} <= '0;
  end
endmodule
