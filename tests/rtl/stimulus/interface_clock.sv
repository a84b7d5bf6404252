// The interface's clock serves only its assertions, so no modport has it.
interface link (input logic clk);
  logic valid, ready;
  logic [7:0] data;
  modport source(output valid, data, input ready);
  modport sink(input valid, data, output ready);
`ifdef OBJECTS
  always @(posedge clk) assert (!(valid && ready));
`endif
endinterface

module through (link.sink s, link.source m);
  assign {m.valid, m.data, s.ready} = {s.valid, s.data, m.ready};
endmodule

// FAULT 1 overwrites its item.
module stage #(parameter FAULT = 0) (input logic sys_clk, rst, link.sink s, link.source m);
  assign s.ready = !m.valid || m.ready || FAULT == 1;
  always_ff @(posedge sys_clk) begin
    if (s.ready) {m.valid, m.data} <= {s.valid, s.data};
    if (rst) m.valid <= 0;
  end
endmodule
