// Invariance for a model checker: two copies get the same items, each under its own gaps, junk and
// stalls, and must give the same outputs.
module multiply_add_properties #(
    parameter int WIDTH = 4
) (
    input logic clk,
    input logic [3*WIDTH-1:0] next_item,
    input logic [3*WIDTH-1:0] junk,
    input logic [1:0] offers,
    input logic [1:0] takes
);
  logic rst = 1'b1;
  logic [3*WIDTH-1:0] item;
  // Each copy has the item on offer, has taken it, or has delivered an output that awaits the other's.
  logic [1:0] is_held = '0, has_taken = '0, has_delivered = '0;
  logic [1:0] in_ready, out_valid;
  logic [4*WIDTH-1:0] shown, delivered;
  wire [1:0] in_valid = (is_held | offers) & ~has_taken & ~{2{rst}};
  wire [1:0] out_ready = takes & ~has_delivered & ~{2{rst}};
  wire [1:0] taken = has_taken | in_valid & in_ready;

  for (genvar i = 0; i < 2; i++) begin : copies
    multiply_add #(WIDTH) copy (
        .clk(clk),
        .rst(rst),
        .s_axis_tvalid(in_valid[i]),
        .s_axis_tready(in_ready[i]),
        .s_axis_tdata(in_valid[i] ? item : junk),
        .m_axis_tvalid(out_valid[i]),
        .m_axis_tready(out_ready[i]),
        .m_axis_tdata(shown[2*WIDTH*i+:2*WIDTH])
    );
    always_ff @(posedge clk) if (out_ready[i]) delivered[2*WIDTH*i+:2*WIDTH] <= shown[2*WIDTH*i+:2*WIDTH];
  end

  always_ff @(posedge clk) begin
    rst <= 1'b0;
    is_held <= in_valid & ~in_ready;
    has_taken <= &taken ? '0 : taken;
    if (&taken) item <= next_item;
    has_delivered <= &has_delivered ? '0 : has_delivered | out_valid & out_ready;
  end

  always_comb if (&has_delivered) assert (delivered[0+:2*WIDTH] == delivered[2*WIDTH+:2*WIDTH]);
endmodule
