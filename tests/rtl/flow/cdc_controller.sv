// A controller for two words across clocks, whose RAM has names that say nothing.
// FAULT 1: the write pointer crosses an edge before its word is written.
module cdc_controller #(parameter FAULT = 0) (
    input  logic       wr_clk, wr_rst, rd_clk, rd_rst,
    input  logic       wr_valid,
    output logic       wr_ready,
    input  logic [3:0] wr_data,
    output logic       rd_valid,
    input  logic       rd_ready,
    output logic [3:0] rd_data,
    output logic       keep_n, here, there,
    output logic [3:0] kept,
    input  logic [3:0] found
);
  logic [1:0] head, tail, head_seen, tail_seen, head_first, tail_first;
  logic [5:0] late;
  wire writes = wr_valid && wr_ready;
  assign wr_ready = tail != ~head_seen;
  assign rd_valid = head != tail_seen;
  assign {keep_n, here, kept} = FAULT == 1 ? late : {!writes, ^tail, wr_data};
  assign {there, rd_data} = {^head, found};
  always_ff @(posedge wr_clk) begin
    late <= {!writes, ^tail, wr_data};
    {head_seen, head_first} <= {head_first, head};
    if (writes) tail <= {tail[0], !tail[1]};
    if (wr_rst) {tail, head_seen, head_first} <= 0;
  end
  always_ff @(posedge rd_clk) begin
    {tail_seen, tail_first} <= {tail_first, tail};
    if (rd_valid && rd_ready) head <= {head[0], !head[1]};
    if (rd_rst) {head, tail_seen, tail_first} <= 0;
  end
endmodule
