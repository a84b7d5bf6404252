// A FIFO between two clocks, with Gray pointers and two-stage synchronisers. Each FAULT is one that
// a simulator with no delays does not show.
module gray_fifo #(
    parameter FAULT = "none",
    parameter int DEPTH = 4,
    // "own": each side has its own reset. "either": each reset empties both sides. "most": as
    // "either", but the read pointer hears only its own side.
    parameter RESETS = "own"
) (
    input  logic       in_clk,
    input  logic       in_rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    input  logic       out_clk,
    input  logic       out_rst,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data
);
  localparam int BITS = $clog2(DEPTH);

  function automatic logic [BITS:0] code(input logic [BITS:0] count);
    code = FAULT == "binary" ? count : count ^ (count >> 1);
  endfunction

  logic [7:0] memory[DEPTH];
  logic [BITS:0] written, written_code, written_first, written_second;
  logic [BITS:0] read, read_code, read_first, read_second;
  logic publishes, late_valid;

  wire write_rst = in_rst || RESETS != "own" && out_rst;
  wire read_rst = out_rst || RESETS != "own" && in_rst;
  wire pointer_rst = RESETS == "most" ? out_rst : read_rst;
  wire [BITS:0] next_written = written + (BITS + 1)'(in_valid && in_ready);
  wire [BITS:0] next_read = read + (BITS + 1)'(out_valid && out_ready);
  wire has_item = read_code != (FAULT == "one_stage" ? written_first : written_second);

  assign in_ready  = read_second != code(written ^ (BITS + 1)'(DEPTH));
  assign out_valid = FAULT == "wrong_clock" ? late_valid && has_item : has_item;
  assign out_data  = memory[read[BITS-1:0]];

  always @(posedge in_clk) if (in_valid && in_ready) memory[written[BITS-1:0]] <= in_data;

  always @(posedge in_clk or posedge write_rst)
    if (write_rst) {written, written_code, read_first, read_second, publishes, late_valid} <= '0;
    else begin
      written <= next_written;
      if (FAULT != "jumps" || publishes) written_code <= code(next_written);
      {read_second, read_first} <= {read_first, read_code};
      {publishes, late_valid} <= {!publishes, has_item};
    end

  always @(posedge out_clk or posedge read_rst)
    if (read_rst) {written_first, written_second} <= '0;
    else begin
      written_first  <= FAULT == "coded_by_logic" ? code(written) : written_code;
      written_second <= written_first;
    end

  always @(posedge out_clk or posedge pointer_rst)
    if (pointer_rst) {read, read_code} <= '0;
    else {read, read_code} <= {next_read, code(next_read)};
endmodule
