// Two stages that stall together, and square a number beside its tag.
module lockstep (
    input  logic       clk,
    input  logic       rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [3:0] in_tag,
    input  logic [7:0] in_number,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [3:0] out_tag,
    output logic [7:0] out_square
);
  logic       valid;
  logic [3:0] tag;
  logic [7:0] number;

  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_ready) begin
      {valid, tag, number} <= {in_valid, in_tag, in_number};
      {out_valid, out_tag, out_square} <= {valid, tag, number * number};
    end
    if (rst) {valid, out_valid} <= '0;
  end
endmodule
