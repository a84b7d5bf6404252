// Every operator and kind of register that the netlist models. An output whose name starts with
// `maybe` is x for some inputs.
module cells #(
    parameter OFFSET = 0,
    parameter MODE   = "off"
) (
    input  logic       clk,
    input  logic       rst,
    input  logic       set,
    input  logic       en,
    input  logic [5:0] a,
    input  logic [3:0] b,
    input  logic [1:0] s,
    output logic [7:0] inverse, negative, both, either, odd, even, sum, difference, product, power,
    output logic [7:0] signed_inverse, signed_sum, signed_product, with_parameters,
    output logic [7:0] up, down, signed_up, signed_down, arithmetic, inserted, picked,
    output logic [7:0] maybe_quotient, maybe_remainder, maybe_signed_quotient, maybe_signed_remainder,
    output logic [7:0] reductions, comparisons,
    output logic [3:0] signed_comparisons, from_table,
    output logic [2:0] maybe_slice, maybe_signed_slice, maybe_assigned, maybe_word,
    output logic [3:0] rising, falling, cleared, preset, latched, gated, divided, word, loaded_word
);
  wire signed [5:0] sa = a;
  wire signed [3:0] sb = b;

  assign inverse = ~a, negative = -a, both = a & b, either = a | b, odd = a ^ b, even = a ~^ b;
  assign sum = a + b, difference = b - a, product = a * b, power = 8'd2 ** b;
  assign signed_inverse = ~sa, signed_sum = sa + sb, signed_product = sa * sb;
  assign with_parameters = MODE == "on" && OFFSET < 0 ? sa + OFFSET : 0;
  assign up = a << b, down = a >> b, signed_up = sa <<< b, signed_down = sa >> b;
  assign arithmetic = sa >>> b;
  assign maybe_quotient = a / b, maybe_remainder = a % b;
  assign maybe_signed_quotient = sa / sb, maybe_signed_remainder = sa % sb;
  assign reductions = {&b, |b, ^a, ~^a, !b, a && s, b || s, s ? a[0] : a[1]};
  assign comparisons = {a == b, a != b, a < b, a <= b, a > b, a >= b, b === s, b !== s};
  assign signed_comparisons = {sa < sb, sa <= sb, sa > sb, sa >= sb};
  // A slice that starts below bit 0 and reaches it is left out, since Verilator gets it wrong.
  wire signed [3:0] start = sb < 0 ? -4'sd4 : sb;
  assign maybe_slice = a[b+:3], maybe_signed_slice = a[start+:3];
  assign maybe_assigned = en ? a[2:0] : 3'bx;

  always_comb begin
    inserted = 8'h5a;
    inserted[2*s+:2] = b[1:0];
    case (s)
      2'd0: picked = {2'b0, a};
      2'd1: picked = {b, b};
      2'd2: picked = 8'h81;
      default: picked = sum;
    endcase
    casez (b)
      4'b1???: from_table = 4'd8;
      4'b?1?1: from_table = a[3:0];
      4'b00?0: from_table = 4'd3;
      default: from_table = 4'd0;
    endcase
  end

  logic is_open, half = 1'b0;
  wire gated_clk = clk & is_open;
  wire rst_n = !rst;
  always_latch if (!clk) is_open = en;
  always_latch if (en) latched = b;
  always_ff @(posedge clk) if (en) rising <= b;
  always_ff @(negedge clk) falling <= rising ^ b;
  always_ff @(posedge gated_clk) gated <= b;
  always @(posedge clk) half <= !half;
  always_ff @(posedge half) divided <= rising;
  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) cleared <= 4'b0110;
    else cleared <= cleared + b;
  always_ff @(posedge clk or posedge rst or posedge set)
    if (rst) preset <= '0;
    else if (set) preset <= '1;
    else preset <= b;

  logic [3:0] memory[4], loaded[4];
  logic [2:0] offset_memory[2:6];
  initial for (int index = 0; index < 4; index++) loaded[index] = 4'(3 * index + 1);
  always @(posedge clk) begin
    if (en) memory[s] <= b;
    if (a[0]) memory[a[2:1]][1:0] <= a[4:3];
    if (en && set) loaded[s] <= b;
    if (a[2:0] >= 2 && a[2:0] <= 6) offset_memory[a[2:0]] <= b[2:0];
  end
  assign word = memory[a[5:4]], loaded_word = loaded[b[1:0]], maybe_word = offset_memory[a[5:3]];
endmodule
