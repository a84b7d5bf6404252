// A bus synchroniser with no ready. FAULT 1: the data crosses with no register to hold it.
module toggler #(parameter FAULT = 0) (
    input  logic       in_clk, in_rst, out_clk, out_rst,
    input  logic       in_valid,
    input  logic [3:0] in_data,
    output logic       out_valid,
    output logic [3:0] out_data
);
  logic toggle;
  logic [2:0] seen;
  logic [3:0] held;
  always_ff @(posedge in_clk) begin
    if (in_valid || FAULT == 1) held <= in_data;
    toggle <= !in_rst && (toggle ^ in_valid);
  end
  always_ff @(posedge out_clk) begin
    if (seen[2] != seen[1]) out_data <= held;
    {seen, out_valid} <= out_rst ? 0 : {seen[1:0], toggle, seen[2] != seen[1]};
  end
endmodule
