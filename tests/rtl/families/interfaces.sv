interface stream_if #(parameter int DATA_W = 8) ();
  logic tvalid, tready, tlast;
  logic [DATA_W-1:0] tdata;
  modport sink(input tvalid, tdata, tlast, output tready);
  modport source(output tvalid, tdata, tlast, input tready);
endinterface

interface clocked_if (input logic clk, input logic rst);
  logic valid, ready;
  logic [7:0] data;
endinterface

module with_modports (input logic clk, rst, stream_if.sink s_axis, stream_if.source m_axis);
  localparam int W = s_axis.DATA_W;
  lane #(W + 1) store (clk, rst, s_axis.tvalid, s_axis.tready, {s_axis.tlast, s_axis.tdata},
      m_axis.tvalid, m_axis.tready, {m_axis.tlast, m_axis.tdata});
endmodule

module without_modports (clocked_if up, clocked_if down);
  wire room, shown;
  wire [7:0] item;
  assign up.ready = room;
  assign down.valid = shown;
  assign down.data = item;
  lane store (up.clk, up.rst, up.valid, room, up.data, shown, down.ready, item);
endmodule
