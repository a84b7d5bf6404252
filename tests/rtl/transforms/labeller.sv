// Puts a header's label before each packet, and reports each packet's checksum on a stream of its own.
// The label lacks its stream's stem, and the last word's absent byte is junk.
// FAULT 1: a report that waits is overwritten.  FAULT 2: the junk byte is marked as present.
module labeller #(
    parameter int FAULT = 0
) (
    input  logic        clk,
    input  logic        rst,
    input  logic        s_hdr_valid,
    output logic        s_hdr_ready,
    input  logic [15:0] s_label,
    input  logic        s_body_tvalid,
    output logic        s_body_tready,
    input  logic [15:0] s_body_tdata,
    input  logic [ 1:0] s_body_tkeep,
    input  logic        s_body_tlast,
    output logic        m_axis_tvalid,
    input  logic        m_axis_tready,
    output logic [15:0] m_axis_tdata,
    output logic [ 1:0] m_axis_tkeep,
    output logic        m_axis_tlast,
    output logic        report_valid,
    input  logic        report_ready,
    output logic [ 7:0] report_sum,
        output logic        late_report,
    output logic        busy

);
  logic [7:0] sum, noise;
  wire has_room = !m_axis_tvalid || m_axis_tready;
  assign s_hdr_ready   = has_room && !busy && (!report_valid || FAULT == 1);
    assign late_report   = report_valid && !report_ready;
  assign s_body_tready = has_room && busy;

  always_ff @(posedge clk) begin
    noise <= s_label[7:0];
    if (report_ready) report_valid <= 1'b0;
    if (has_room) m_axis_tvalid <= 1'b0;
    if (s_hdr_valid && s_hdr_ready) begin
      {m_axis_tvalid, m_axis_tdata, m_axis_tkeep, m_axis_tlast} <= {1'b1, s_label, 2'b11, 1'b0};
      {busy, sum} <= {1'b1, s_label[7:0]};
    end
    if (s_body_tvalid && s_body_tready) begin
      m_axis_tvalid <= 1'b1;
      m_axis_tdata <= {s_body_tkeep[1] ? s_body_tdata[15:8] : noise, s_body_tdata[7:0]};
      m_axis_tkeep <= s_body_tkeep | {FAULT == 2, 1'b0};
      m_axis_tlast <= s_body_tlast;
      sum <= sum + s_body_tdata[7:0];
      if (s_body_tlast) {busy, report_valid, report_sum} <= {2'b01, sum};
    end
    if (rst) {m_axis_tvalid, report_valid, busy, sum, report_sum} <= '0;
  end
endmodule
