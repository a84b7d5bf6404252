// Blocks whose handshakes are members of packed structs.
package link;
  typedef struct packed { logic [3:0] tag; logic [7:0] word; } beat_t;
  typedef struct packed { beat_t beat; logic valid; } forward_t;
  typedef struct packed { logic ready; } back_t;
  typedef struct packed { logic [7:0] data; logic data_valid; logic answer_ready; } request_t;
  typedef struct packed { logic data_ready; logic [1:0] answer; logic answer_valid; } response_t;
endpackage

// FAULT 1: the tag follows the input while the item is stalled.
module stage #(parameter FAULT = 0, parameter type forward_t = logic, parameter type back_t = logic) (
    input  logic     clk, rst,
    input  forward_t in_i,
    output back_t    in_o,
    output forward_t out_o,
    input  back_t    out_i
);
  assign in_o.ready = !out_o.valid || out_i.ready;
  always_ff @(posedge clk) begin
    if (in_o.ready) out_o <= in_i;
    if (FAULT == 1) out_o.beat.tag <= in_i.beat.tag;
    if (rst) out_o.valid <= 0;
  end
endmodule

// Two channels that run in opposite directions.
module jumper #(parameter type request_t = logic, parameter type response_t = logic) (
    input  request_t  slv_req_i,
    output response_t slv_resp_o,
    output request_t  mst_req_o,
    input  response_t mst_resp_i
);
  assign {mst_req_o, slv_resp_o} = {slv_req_i, mst_resp_i};
endmodule

// Packed arrays of structs. Input 0 wins, and keeps the output until its item is taken.
module picker (
    input  logic                 clk, rst,
    input  link::forward_t [1:0] in_i,
    output link::back_t    [1:0] in_o,
    output link::forward_t       out_o,
    input  link::back_t          out_i
);
  wire is_free = !out_o.valid || out_i.ready;
  assign in_o[0].ready = is_free, in_o[1].ready = is_free && !in_i[0].valid;
  always_ff @(posedge clk) begin
    if (is_free) out_o <= in_i[0].valid ? in_i[0] : in_i[1];
    if (rst) out_o.valid <= 0;
  end
endmodule

// Its handshakes are plain ports, so the struct is only payload, and stays whole.
module carrier (
    input  logic           in_valid, out_ready,
    output logic           in_ready, out_valid,
    input  link::request_t in_data,
    output link::request_t out_data
);
  assign {in_ready, out_valid, out_data} = {out_ready, in_valid, in_data};
endmodule
