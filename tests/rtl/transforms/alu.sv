// Computes, with flags beside the result. FAULT 1 never carries, 2 sets the rare flag on the wrong
// operands, and 3 forgets its offset after a long gap.
module alu #(
    parameter int FAULT = 0
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        valid_i,
    output logic        ready_o,
    input  logic [ 1:0] op_i,
    input  logic [23:0] a_i,
    input  logic [23:0] b_i,
    output logic        valid_o,
    input  logic        ready_i,
    output logic [23:0] result_o,
    output logic        carry_o,
    output logic        marked_o
);
  logic [24:0] sum;
  logic [23:0] offset;
  logic [ 9:0] idle;

  always_comb
    case (op_i)
      2'd0: sum = {1'b0, a_i} + {1'b0, b_i};
      2'd1: sum = {1'b0, a_i} - {1'b0, b_i};
      default: sum = {1'b0, a_i ^ b_i};
    endcase

  assign ready_o = !valid_o || ready_i;

  always_ff @(posedge clk) begin
    idle <= valid_i || rst ? '0 : idle + 10'd1;
    if (FAULT == 3 && &idle) offset <= '0;
    if (ready_o) valid_o <= valid_i;
    if (ready_o && valid_i) begin
      result_o <= sum[23:0] * b_i + offset;
      offset   <= a_i;
      carry_o  <= FAULT != 1 && sum[24];
      marked_o <= (a_i ^ b_i) == (FAULT == 2 ? 24'h5eaf00 : 24'h5eaf01);
    end
    if (rst) {valid_o, offset} <= '0;
  end
endmodule
