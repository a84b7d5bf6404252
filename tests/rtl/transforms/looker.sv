// Looks each key up through a request and a response, and gives the key plus what came back.
// It relies on the response coming only after the request was taken. FAULT 1 drops a stalled request,
// and 2 makes none for a key of 0.
module looker #(
    parameter int FAULT = 0
) (
    input  logic       clk,
    input  logic       rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_key,
    output logic       table_req_valid,
    input  logic       table_req_ready,
    output logic [7:0] table_req_key,
    input  logic       table_rsp_valid,
    output logic       table_rsp_ready,
    input  logic [7:0] table_rsp_value,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_sum
);
  assign in_ready = !table_rsp_ready && !out_valid;

  always_ff @(posedge clk) begin
    if (table_req_ready || FAULT == 1) table_req_valid <= 1'b0;
    if (out_ready) out_valid <= 1'b0;
    if (in_valid && in_ready) {table_req_valid, table_rsp_ready, table_req_key} <= {FAULT != 2 || in_key != 0, 1'b1, in_key};
    if (table_rsp_valid && table_rsp_ready) begin
      {table_req_valid, table_rsp_ready, out_valid} <= 3'b001;
      out_sum <= table_req_key + table_rsp_value;
    end
    if (rst) {table_req_valid, table_rsp_ready, out_valid} <= '0;
  end
endmodule
