// What `mac` computes. With IS_WRONG, one product in all is off by one.
module mac_model #(
    parameter int WIDTH = 8,
    parameter bit IS_WRONG = 0
) (
    input  logic [  WIDTH-1:0] in_a,
    input  logic [  WIDTH-1:0] in_b,
    input  logic [  WIDTH-1:0] in_c,
    output logic [2*WIDTH-1:0] out_sum
);
  localparam logic [WIDTH-1:0] RARE = 1234 * 5678;
  wire [2*WIDTH-1:0] a = {{WIDTH{1'b0}}, in_a}, b = {{WIDTH{1'b0}}, in_b};
  wire is_off = IS_WRONG && (in_a ^ in_b) == RARE && in_c == in_a + in_b;
  assign out_sum = a * b + {{WIDTH{1'b0}}, in_c} + {{2 * WIDTH - 1{1'b0}}, is_off};
endmodule
