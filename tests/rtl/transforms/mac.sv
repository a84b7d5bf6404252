// sum = a * b + c, in two stages and as many more as EXTRA says.
// FAULT 1: the product moves on under a stall.
// FAULT 2: one pair of operands, in 2**(2*WIDTH), reads the addend off the bus an edge late.
// FAULT 3: with the sink stalled, the last stage waits for ready before it shows its item.
module mac #(
    parameter int WIDTH = 8,
    parameter int EXTRA = 0,
    parameter int FAULT = 0
) (
    input  logic               clk,
    input  logic               rst,
    input  logic               in_valid,
    output logic               in_ready,
    input  logic [  WIDTH-1:0] in_a,
    input  logic [  WIDTH-1:0] in_b,
    input  logic [  WIDTH-1:0] in_c,
    output logic               out_valid,
    input  logic               out_ready,
    output logic [2*WIDTH-1:0] out_sum
);
  localparam int LAST = EXTRA + 1;
  localparam logic [WIDTH-1:0] RARE = 1234 * 5678;
  logic [LAST:0] valid;
  logic [2*WIDTH-1:0] product;
  logic [WIDTH-1:0] addend;
  logic [2*WIDTH*LAST-1:0] sums;
  logic is_rare;
  wire [2*WIDTH-1:0] a = {{WIDTH{1'b0}}, in_a}, b = {{WIDTH{1'b0}}, in_b};
  wire [2*WIDTH-1:0] sum = product + {{WIDTH{1'b0}}, FAULT == 2 && is_rare ? in_c : addend};

  assign in_ready  = !valid[LAST] || out_ready;
  assign out_valid = valid[LAST] && (FAULT != 3 || out_ready);
  assign out_sum   = sums[2*WIDTH*LAST-1-:2*WIDTH];

  always_ff @(posedge clk) begin
    if (in_ready || FAULT == 1) product <= a * b;
    if (in_ready) begin
      valid   <= {valid[LAST-1:0], in_valid};
      addend  <= in_c;
      is_rare <= in_a + in_b == RARE && (in_a ^ in_c) == ~RARE;
      sums    <= (2 * WIDTH * LAST)'({sums, sum});
    end
    if (rst) valid <= '0;
  end
endmodule
