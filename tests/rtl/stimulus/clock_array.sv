// The modports do have the clock, as an array of one. The crossing has no synchroniser.
interface timed_link (input logic clk[1]);
  logic valid, ready;
  logic [7:0] data;
  modport source(input clk, ready, output valid, data);
  modport sink(input clk, valid, data, output ready);
endinterface

module clock_array (timed_link.sink s, timed_link.source m);
  logic written = 0, read = 0;
  assign s.ready = written == read, m.valid = written != read;
  always @(posedge s.clk[0]) if (s.valid && s.ready) {written, m.data} <= {!written, s.data};
  always @(posedge m.clk[0]) if (m.valid && m.ready) read <= !read;
endmodule
