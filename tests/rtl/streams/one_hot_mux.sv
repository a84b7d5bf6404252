// A multiplexer with a bit of `selector` for each input. KEEP = 0 disables `keep`. With OWN = 0 it
// obeys `grant`, as if its arbiter were outside.
module one_hot_mux #(parameter int KEEP = 1, OWN = 1) (
    input logic [1:0] selector, grant,
    input logic [1:0] s_tvalid, s_tkeep, output logic [1:0] s_tready, input logic [15:0] s_tdata,
    output logic m_tvalid, m_tkeep, input logic m_tready, output logic [7:0] m_tdata
);
  wire [1:0] shown = OWN != 0 ? selector : grant;
  assign m_tvalid = |(s_tvalid & selector);
  assign m_tdata = s_tdata[7:0] & {8{shown[0]}} | s_tdata[15:8] & {8{shown[1]}};
  assign m_tkeep = KEEP == 0 || |(s_tkeep & selector);
  assign s_tready = selector & {2{m_tready}};
endmodule
