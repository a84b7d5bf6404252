// Triples each item and numbers it. FAULT 1 counts on in a stall, and 2 counts in threes.
module numberer #(
    parameter int FAULT = 0
) (
    input  logic       clk_i, rst_i, flush, valid_i, ready_i,
    input  logic [7:0] operand_i,
    output logic       ready_o, valid_o,
    output logic [7:0] result_o,
    output logic [3:0] serial_o
);
  assign ready_o = !valid_o;
  always_ff @(posedge clk_i) begin
    valid_o <= !rst_i && !flush && (valid_o ? !ready_i : valid_i);
    if (ready_o) result_o <= 3 * operand_i;
    if (valid_o && (ready_i || FAULT == 1)) serial_o <= serial_o + (FAULT == 2 ? 3 : 1);
    if (rst_i) serial_o <= '0;
  end
endmodule
