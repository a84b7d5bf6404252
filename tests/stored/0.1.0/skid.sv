// A two-entry skid buffer with a `last` sideband. Each macro is a fault.
module skid (
    input  logic       clk,
    input  logic       rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    input  logic       in_last,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data,
    output logic       out_last
);
  logic skid_valid;
  logic [8:0] skid_item;
  assign in_ready = !skid_valid;

  always_ff @(posedge clk) begin
    if (!out_valid || out_ready) begin
      out_valid <= skid_valid || in_valid;
      {out_last, out_data} <= skid_valid ? skid_item : {in_last, in_data};
      skid_valid <= 1'b0;
    end else if (in_valid && in_ready) begin
      skid_valid <= 1'b1;
      skid_item  <= {in_last, in_data};
`ifdef STICKS_A_BIT_ON_THE_SKID_PATH
      skid_item[6] <= 1'b1;
`elsif DROPS_LAST_WHEN_STALLED
      skid_item[8] <= 1'b0;
`elsif RAISES_LAST_WHEN_STALLED
      skid_item[8] <= 1'b1;
`endif
    end
    if (rst) {out_valid, skid_valid} <= 0;
  end
endmodule
