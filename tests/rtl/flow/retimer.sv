// A register on a credit link, each way. FAULT 1: two credits in a row become one.
module retimer #(parameter FAULT = 0) (
    input  logic       clk, rst,
    input  logic       up_valid,
    output logic       up_credit_return,
    input  logic [7:0] up_data,
    output logic       down_valid,
    input  logic       down_credit_return,
    output logic [7:0] down_data
);
  always_ff @(posedge clk) begin
    down_data <= up_data;
    down_valid <= up_valid && !rst;
    up_credit_return <= down_credit_return && !rst && !(FAULT == 1 && up_credit_return);
  end
endmodule
