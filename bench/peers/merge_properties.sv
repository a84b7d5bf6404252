// Hold, order and occupancy of merge.sv, and that its packets stay whole, for a model checker. The
// top two bits of an item name its source, which has a shadow queue of its own.
module merge_properties (
    input logic clk, out_ready,
    input logic [2:0] wants,
    input logic [20:0] wanted
);
  logic rst = 1'b1, stalled = 1'b0, is_in_packet = 1'b0;
  logic [2:0] in_valid, in_ready, in_last;
  logic [23:0] in_data;
  logic [7:0] out_data;
  logic [8:0] shown;
  logic [1:0] owner;
  logic out_valid, out_last;
  wire [1:0] source = out_data[7:6];

  merge dut (.*);

  for (genvar index = 0; index < 3; index++) begin : sources
    logic is_held = 1'b0;
    logic [6:0] held, queue[2];
    logic [1:0] accepted = 0, delivered = 0;
    wire [1:0] count = accepted - delivered;
    wire [6:0] item = is_held ? held : wanted[7*index+:7];
    wire is_shown = out_valid && source == index;

    assign in_valid[index] = !rst && (is_held || wants[index]);
    assign in_data[8*index+:8] = {2'(index), item[5:0]};
    assign in_last[index] = item[6];

    always @(posedge clk)
      if (!rst) begin
        {is_held, held} <= {in_valid[index] && !in_ready[index], item};
        if (in_valid[index] && in_ready[index]) queue[accepted[0]] <= item;
        if (in_valid[index] && in_ready[index]) accepted <= accepted + 1'b1;
        if (is_shown && out_ready) delivered <= delivered + 1'b1;
      end

    always @*
      if (!rst) begin
        if (is_shown) assert (count != 0 && {out_last, out_data[5:0]} == queue[delivered[0]]);
        assert (count <= 2);
      end
  end

  always @(posedge clk) begin
    rst <= 1'b0;
    if (!rst) {stalled, shown} <= {out_valid && !out_ready, out_last, out_data};
    if (!rst && out_valid && out_ready) {is_in_packet, owner} <= {!out_last, source};
  end

  always @*
    if (!rst) begin
      if (stalled) assert (out_valid && {out_last, out_data} == shown);
      if (out_valid) assert (source != 3 && (!is_in_packet || source == owner));
    end
endmodule
