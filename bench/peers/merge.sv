// Three streams of packets into one, in turns, through a register.
module merge (
    input  logic        clk,
    input  logic        rst,
    input  logic [ 2:0] in_valid,
    output logic [ 2:0] in_ready,
    input  logic [23:0] in_data,
    input  logic [ 2:0] in_last,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [ 7:0] out_data,
    output logic        out_last
);
  logic [1:0] previous, grant;
  logic is_in_packet;

  wire [1:0] first = previous == 2 ? 2'd0 : previous + 2'd1;
  wire [1:0] second = previous == 0 ? 2'd2 : previous - 2'd1;
  wire has_room = !out_valid || out_ready;

  assign grant = is_in_packet ? previous : in_valid[first] ? first : in_valid[second] ? second : previous;
  assign in_ready = has_room ? 3'b001 << grant : 3'b000;

  always @(posedge clk) begin
    if (has_room) out_valid <= in_valid[grant];
    if (has_room && in_valid[grant]) begin
      {out_data, out_last} <= {in_data[8*grant+:8], in_last[grant]};
      {previous, is_in_packet} <= {grant, !in_last[grant]};
    end
    if (rst) {out_valid, previous, is_in_packet} <= '0;
  end
endmodule
