// FAULT=1: `full_n` falls only from some places in the ring. FAULT=2: `empty` is high when full too.
// FAULT=3: `empty` rises for a lone item at one place in the ring.
// The last two outputs and `flush` do not do what their names say, but are no faults.
module flags #(parameter int FAULT = 0) (
    input  logic       clk, rst, flush, in_valid, out_ready,
    input  logic [7:0] in_data,
    output logic       in_ready, out_valid,
    output logic [7:0] out_data,
    output logic       full_n, empty, nearly_full,
    output logic [2:0] level_gray
);
  logic [7:0] memory[4];
  logic [2:0] written, read;
  wire  [2:0] held = written - read;

  assign {in_ready, out_valid, out_data} = {held != 4, held != 0, memory[read[1:0]]};
  assign full_n = in_ready || FAULT == 1 && read[1:0] != 0;
  assign empty = FAULT == 2 ? written[1:0] == read[1:0] : !out_valid || FAULT == 3 && {read, held} == 6'o61;
  assign nearly_full = held == 3;
  assign level_gray = held ^ (held >> 1);

  always_ff @(posedge clk) begin
    if (in_valid && in_ready) {memory[written[1:0]], written} <= {in_data, written + 3'd1};
    if (out_valid && out_ready) read <= read + 1;
    if (rst) {written, read} <= '0;
  end
endmodule
