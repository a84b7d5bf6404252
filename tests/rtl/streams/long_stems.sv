// A route whose fields are equally wide, and whose outputs have a `req` that is no handshake.
// FAULT 1 swaps the fields on one output.
module long_stems #(parameter FAULT = 0) (
    input sel,
    input net_in_valid, input [7:0] net_in_src, net_in_dst, output net_in_ready,
    output net_req_out_valid, output [7:0] net_req_out_src, net_req_out_dst, input net_req_out_ready,
    output net_rsp_out_valid, output [7:0] net_rsp_out_src, net_rsp_out_dst, input net_rsp_out_ready
);
  assign {net_rsp_out_valid, net_req_out_valid} = {1'b0, net_in_valid} << sel;
  assign net_in_ready = sel ? net_rsp_out_ready : net_req_out_ready;
  assign {net_rsp_out_src, net_rsp_out_dst} = {net_in_src, net_in_dst};
  assign {net_req_out_src, net_req_out_dst} =
      FAULT == 1 ? {net_in_dst, net_in_src} : {net_in_src, net_in_dst};
endmodule
