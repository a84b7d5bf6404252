// One item at a time between two clocks, under a request and an acknowledgement. The data crosses
// with no synchroniser, which is sound for as long as it stands still.
module handshake #(
    parameter int PHASES = 2,
    // "early_data": the data register follows the input before the acknowledgement is back.
    // "pulse": the request lasts one edge, so a slower clock can miss it. It needs 4 phases.
    parameter FAULT = "none"
) (
    input  logic       in_clk,
    input  logic       in_rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    input  logic       out_clk,
    input  logic       out_rst,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data
);
  logic [7:0] sent;
  logic request, is_waiting, acknowledged_first, acknowledged_second;
  logic acknowledged, request_first, request_second;
  logic [2:0] age;

  wire push = in_valid && in_ready;
  wire is_new = PHASES == 2 ? request_second != acknowledged : request_second && !acknowledged;
  wire captures = is_new && !out_valid;
  assign in_ready = PHASES == 2 ? request == acknowledged_second : !is_waiting && !acknowledged_second;

  always @(posedge in_clk) begin
    {acknowledged_second, acknowledged_first} <= {acknowledged_first, acknowledged};
    age <= push ? 3'd0 : age + 3'(age != 7);
    if (push || FAULT == "early_data" && age == 6) sent <= in_data;
    if (PHASES == 2) request <= request ^ push;
    else request <= push || request && !acknowledged_second && FAULT != "pulse";
    is_waiting <= push || is_waiting && !acknowledged_second;
    if (in_rst) {request, is_waiting, acknowledged_first, acknowledged_second, age} <= '0;
  end

  always @(posedge out_clk) begin
    {request_second, request_first} <= {request_first, request};
    if (captures) out_data <= sent;
    out_valid <= captures || out_valid && !out_ready;
    if (PHASES == 2) acknowledged <= acknowledged ^ captures;
    else acknowledged <= captures || acknowledged && request_second;
    if (out_rst) {acknowledged, request_first, request_second, out_valid} <= '0;
  end
endmodule
