// Three stages with valid and no ready.
// FAULT 1: the middle stage loads only after an idle edge.
// 2: the fifth item of a burst is dropped. 3: an item survives a flush that follows a burst of three.
// 4: the spare input does nothing. 5: a flush misses the last stage. 6: it does so after a burst of six.
// SPARE names a port that could be a ready: an input that stalls the pipe, or an output.
module pipe #(parameter FAULT = 0) (
`ifdef SPARE_INPUT
    input logic `SPARE_INPUT,
`endif
`ifdef SPARE_OUTPUT
    output logic `SPARE_OUTPUT,
`endif
`ifdef HAS_FLUSH
    input  logic       flush,
`endif
`ifndef NO_RESET
    input  logic       rst,
`endif
    input  logic       clk,
    input  logic       in_valid,
    input  logic [7:0] in_data,
    output logic       out_valid,
    output logic [7:0] out_data
);
  logic first_valid, middle_valid, moves;
  logic [7:0] first, middle;
  logic [2:0] burst;
`ifdef SPARE_INPUT
  assign moves = FAULT == 4 || !`SPARE_INPUT;
`else
  assign moves = 1;
`endif
`ifdef SPARE_OUTPUT
  assign `SPARE_OUTPUT = 1;
`endif
  always_ff @(posedge clk) begin
    if (moves) begin
      burst <= in_valid ? burst + 3'(burst != 7) : 0;
      first_valid <= in_valid && !(FAULT == 2 && burst == 4);
      {middle_valid, out_valid} <= {first_valid, middle_valid};
      {first, out_data} <= {in_data, middle};
      if (FAULT != 1 || !middle_valid) middle <= first;
    end
`ifndef NO_RESET
    if (rst) {first_valid, middle_valid, out_valid, burst} <= 0;
`endif
`ifdef HAS_FLUSH
    if (flush) {first_valid, middle_valid, out_valid} <= {1'b0, FAULT == 3 && burst == 3, (FAULT == 5 || FAULT == 6 && burst == 6) && middle_valid};
`endif
  end
endmodule
