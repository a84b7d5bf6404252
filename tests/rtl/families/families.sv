// One block for each convention of port names.

// Upper case, an active-low reset, sidebands, and a TID that may be disabled.
module axi_stream #(parameter bit ID_ENABLE = 1) (
    input ACLK, ARESETN,
    input S_AXIS_TVALID, output S_AXIS_TREADY, input [15:0] S_AXIS_TDATA, input [1:0] S_AXIS_TKEEP,
    input S_AXIS_TLAST, input [2:0] S_AXIS_TID, input S_AXIS_TUSER,
    output M_AXIS_TVALID, input M_AXIS_TREADY, output [15:0] M_AXIS_TDATA, output [1:0] M_AXIS_TKEEP,
    output M_AXIS_TLAST, output [2:0] M_AXIS_TID, output M_AXIS_TUSER);
  wire [2:0] id;
  assign M_AXIS_TID = ID_ENABLE ? id : 0;
  lane #(23) store (ACLK, !ARESETN, S_AXIS_TVALID, S_AXIS_TREADY,
      {S_AXIS_TUSER, S_AXIS_TID, S_AXIS_TLAST, S_AXIS_TKEEP, S_AXIS_TDATA}, M_AXIS_TVALID, M_AXIS_TREADY,
      {M_AXIS_TUSER, id, M_AXIS_TLAST, M_AXIS_TKEEP, M_AXIS_TDATA});
endmodule

// A clock and a reset for each side, with a stage in each domain.
module two_clocks (
    input s_clk, s_rst, s_axis_valid, output s_axis_ready, input [7:0] s_axis_data,
    input m_clk, m_rst, output m_axis_valid, input m_axis_ready, output [7:0] m_axis_data);
  wire valid, ready;
  wire [7:0] data;
  lane #(8, 2) near (s_clk, s_rst, s_axis_valid, s_axis_ready, s_axis_data, valid, ready, data);
  lane #(8, 2) far (m_clk, m_rst, valid, ready, data, m_axis_valid, m_axis_ready, m_axis_data);
endmodule

// Direction suffixes, a type parameter, and control inputs of both polarities.
module suffixed #(parameter type T = logic) (
    input logic clk_i, rst_ni, flush_i, testmode_i, sleep_ni,
    input logic valid_i, output logic ready_o, input T data_i,
    output logic valid_o, input logic ready_i, output T data_o);
  lane #($bits(T)) store (clk_i, !rst_ni || flush_i || testmode_i || !sleep_ni,
      valid_i, ready_o, data_i, valid_o, ready_i, data_o);
endmodule

// Write and read sides, in a header that only lists the names.
module write_read (clk_i, rst_ni, wvalid_i, wready_o, wdata_i, rvalid_o, rready_i, rdata_o, full_o);
  parameter type T = logic [7:0];
  input clk_i, rst_ni, wvalid_i, rready_i;
  output wready_o, rvalid_o, full_o;
  input T wdata_i;
  output T rdata_o;
  assign full_o = !wready_o;
  lane #($bits(T)) store (clk_i, !rst_ni, wvalid_i, wready_o, wdata_i, rvalid_o, rready_i, rdata_o);
endmodule

// Direction prefixes, and a payload of any width.
module prefixed #(parameter DW = 8) (
    input i_clk, i_reset, i_valid, output o_ready, input [DW-1:0] i_data,
    output o_valid, input i_ready, output [DW-1:0] o_data);
  lane #(DW) store (i_clk, i_reset, i_valid, o_ready, i_data, o_valid, i_ready, o_data);
endmodule

// Flags and enables. An enable that its flag does not allow is an error.
module flags #(parameter bit REGISTERED = 0) (
    input clk, rst, wr_en, output full, input [7:0] din, output empty, input rd_en, output [7:0] dout);
  wire room, shown;
  wire [7:0] oldest;
  logic [7:0] read;
  assign {full, empty, dout} = {!room, !shown, REGISTERED ? read : oldest};
  always_ff @(posedge clk) if (rd_en) read <= oldest;
  always @(posedge clk) assert (!(wr_en && full) && !(rd_en && empty));
  lane store (clk, rst, wr_en, room, din, shown, rd_en, oldest);
endmodule

// `yumi` without `v_o` is an error, which is looked for on the falling edge.
module yumi (
    input clk_i, reset_i, v_i, output ready_and_o, input [7:0] data_i,
    output v_o, input yumi_i, output [7:0] data_o);
  always @(negedge clk_i) assert (!yumi_i || v_o);
  lane store (clk_i, reset_i, v_i, ready_and_o, data_i, v_o, yumi_i, data_o);
endmodule

// A payload in several ports.
module bundle (
    input clock, reset, io_enq_valid, output io_enq_ready, input [7:0] io_enq_bits_a, io_enq_bits_b,
    output io_deq_valid, input io_deq_ready, output [7:0] io_deq_bits_a, io_deq_bits_b, output [2:0] io_count);
  assign io_count = 0;
  lane #(16) store (clock, reset, io_enq_valid, io_enq_ready, {io_enq_bits_b, io_enq_bits_a},
      io_deq_valid, io_deq_ready, {io_deq_bits_b, io_deq_bits_a});
endmodule

// The payload has the stream's own name, and the reset is `clear`.
module bare (
    input clock, clear, input [7:0] ins, input ins_valid, output ins_ready,
    output [7:0] outs, output outs_valid, input outs_ready);
  lane store (clock, clear, ins_valid, ins_ready, ins, outs_valid, outs_ready, outs);
endmodule

// The payload is an unpacked array.
module lanes (
    input clk, rst, push_valid, output push_ready, input [3:0] push_data[2],
    output pop_valid, input pop_ready, output [3:0] pop_data[2]);
  lane store (clk, rst, push_valid, push_ready, {push_data[1], push_data[0]}, pop_valid, pop_ready,
      {pop_data[1], pop_data[0]});
endmodule

// It needs `enable` high and three cycles of reset, and is not ready for two cycles after them.
module slow_start (
    input clk, rst, enable, input_valid, output input_ready, input [7:0] input_data,
    output output_valid, input output_ready, output [7:0] output_data);
  logic [2:0] in_reset = 0;
  wire room;
  wire awake = enable && in_reset == 0;
  always_ff @(posedge clk) in_reset <= {in_reset[1:0], rst};
  assign input_ready = room && awake;
  lane store (clk, &in_reset, input_valid && awake, room, input_data, output_valid, output_ready, output_data);
endmodule

// A TSTRB that is disabled, and so follows TKEEP.
module strobe_follows_keep (
    input clk, rst, s_tvalid, output s_tready, input [15:0] s_tdata, input [1:0] s_tkeep, s_tstrb,
    output m_tvalid, input m_tready, output [15:0] m_tdata, output [1:0] m_tkeep, m_tstrb);
  assign m_tstrb = s_tkeep;
  lane #(18) store (clk, rst, s_tvalid, s_tready, {s_tkeep, s_tdata}, m_tvalid, m_tready, {m_tkeep, m_tdata});
endmodule

// Valid may rise only while it is ready, and no name says so.
module ready_then_valid (
    input clk_i, reset_i, v_i, output ready_o, input [7:0] data_i,
    output v_o, input yumi_i, output [7:0] data_o);
  always @(posedge clk_i) assert (!v_i || ready_o);
  lane store (clk_i, reset_i, v_i, ready_o, data_i, v_o, yumi_i, data_o);
endmodule
