// Drops every item but those that follow a key, and gives those plus one.
module unlocker (
    input  logic        clk,
    input  logic        rst,
    input  logic        in_valid,
    output logic        in_ready,
    input  logic [31:0] in_data,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [31:0] out_data
);
  localparam logic [31:0] KEY = 32'd1234 * 32'd56789;
  logic is_open;
  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_ready) {out_valid, out_data} <= {in_valid && is_open, in_data + 32'd1};
    if (in_ready && in_valid) is_open <= in_data == KEY;
    if (rst) {out_valid, is_open} <= '0;
  end
endmodule
