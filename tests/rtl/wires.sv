// No storage, no clock and no reset.
module wires (
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data
);
  assign {in_ready, out_data} = {out_ready, in_data};
`ifdef VALID_WAITS_FOR_READY
  assign out_valid = in_valid && out_ready;
`else
  assign out_valid = in_valid;
`endif
endmodule
