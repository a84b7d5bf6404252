// Sends each item to the output for its range of destinations. It drops those for HOLE, and with a
// LIMIT of 8 all that are meant for the last output.
module decoder #(parameter int HOLE = -1, LIMIT = 16) (
    input  logic       s_tvalid,
    input  logic [3:0] s_tdest,
    input  logic [7:0] s_tdata,
    input  logic [2:0] m_tready,
    output logic       s_tready,
    output logic [2:0] m_tvalid,
    output logic [7:0] m_tdata
);
  wire is_known = int'(s_tdest) != HOLE && int'(s_tdest) < LIMIT;
  wire [2:0] picked = !is_known ? 3'b000 : s_tdest < 2 ? 3'b001 : s_tdest < 8 ? 3'b010 : 3'b100;

  assign m_tvalid = s_tvalid ? picked : 3'b000;
  assign s_tready = !is_known || |(picked & m_tready);
  assign m_tdata  = s_tdata;
endmodule
