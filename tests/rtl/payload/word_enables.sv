// Packs two bytes into a word. A packet's last word may be half empty, which out_ena says.
module word_enables #(parameter int FAULT = 0) (
    input  logic clk, rst,
    input  logic in_valid, output logic in_ready, input logic [7:0] in_data, input logic in_last,
    output logic out_valid, input logic out_ready, output logic [15:0] out_data, output logic out_last,
    output logic [1:0] out_ena
);
  logic has_low;
  assign in_ready = !out_valid;
  always_ff @(posedge clk) begin
    if (out_ready) out_valid <= 0;
    if (in_valid && in_ready) begin
      out_data[8*has_low+:8] <= in_data;
      {out_valid, out_last, out_ena} <= {has_low || in_last, in_last, has_low, FAULT == 0 || out_ready};
      has_low <= !has_low && !in_last;
    end
    if (rst) {out_valid, has_low} <= 0;
  end
endmodule
