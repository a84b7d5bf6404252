module counter (
    input clk,
    output reg [7:0] count = 0
);
  always @(posedge clk) begin
    count <= count + 1;
    if ($test$plusargs("fault=hdl") && count == 2) $error("pointer wrapped");
  end
endmodule
