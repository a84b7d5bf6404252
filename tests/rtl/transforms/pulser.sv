// Adds one to each item. out_err pulses for one edge after an odd item comes in.
module pulser (
    input  logic clk, rst,
    input  logic in_valid, output logic in_ready, input logic [7:0] in_data, input logic in_last,

    output logic out_valid, input logic out_ready, output logic [7:0] out_data, output logic out_last,
    output logic out_err

);
  assign in_ready = !out_valid || out_ready;
  always_ff @(posedge clk) begin
    if (in_ready) {out_valid, out_data, out_last} <= {in_valid, in_data + 8'd1, in_last};
    out_err <= in_valid && in_ready && in_data[0];
    if (rst) out_valid <= 0;
  end
endmodule
