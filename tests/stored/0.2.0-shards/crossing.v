// One item at a time between two clocks. The request has only one flip-flop on the far side.
module crossing (
    input in_clk, in_rst, out_clk, out_rst,
    input in_valid, output in_ready, input [7:0] in_data,
    output out_valid, input out_ready, output reg [7:0] out_data
);
  reg request, requested, answer;
  reg [1:0] answered;
  assign in_ready = request == answered[1];
  assign out_valid = requested != answer;
  always @(posedge in_clk) begin
    answered <= {answered[0], answer};
    if (in_valid && in_ready) {request, out_data} <= {!request, in_data};
    if (in_rst) {request, answered} <= 0;
  end
  always @(posedge out_clk) begin
    requested <= request;
    if (out_valid && out_ready) answer <= !answer;
    if (out_rst) {requested, answer} <= 0;
  end
endmodule
