// What examples/adder_stage.sv computes, with no clock and no handshake.
module adder_model (
    input  logic [7:0] in_a,
    input  logic [7:0] in_b,
    output logic [8:0] out_sum
);
  assign out_sum = {1'b0, in_b} + {1'b0, in_a};
endmodule
