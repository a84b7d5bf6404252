// A slot that counts requests and acknowledgements. Without GUARD, an unasked `out_ack` upsets it.
module toggle_ack #(parameter GUARD = 0) (
    input clk, rst,
    input in_req, input [7:0] in_data, output in_ack,
    output out_req, output logic [7:0] out_data, input out_ack
);
  logic asked, answered;
  assign out_req = asked != answered, in_ack = in_req && !out_req;

  always_ff @(posedge clk) begin
    if (in_ack) {asked, out_data} <= {!asked, in_data};
    if (out_ack && (out_req || GUARD == 0)) answered <= !answered;
    if (rst) {asked, answered} <= 0;
  end
endmodule
