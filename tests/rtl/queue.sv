// A slot whose fault is behind a queue: no register shows how close it is.
module queue (
    input  logic       clk,
    input  logic       rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data
);
  logic [7:0] history[$];
  assign in_ready = !out_valid || out_ready;

  always @(posedge clk) begin
    if (in_ready) out_valid <= in_valid;
    if (in_valid && in_ready) begin
      history.push_back(in_data);
      out_data <= history.size() > `FAILS_AFTER ? ~in_data : in_data;
    end
    if (rst) out_valid <= 1'b0;
  end
endmodule
