// Watches a stream, and reports the length of each packet. Nothing can stall that report.
module meter (
    input  logic       clk,
    input  logic       rst,
    input  logic       watched_valid,
    input  logic       watched_ready,
    input  logic       watched_last,
    output logic       length_valid,
    output logic [7:0] length
);
  wire is_transfer = watched_valid && watched_ready;

  always_ff @(posedge clk) begin
    length_valid <= !rst && is_transfer && watched_last;
    length <= (rst || length_valid ? '0 : length) + 8'(is_transfer && !rst);
  end
endmodule
