// What stands between the judge's plain sources and sinks, and a block with another flow control.

// Lets a source's offer through against a credit, and demands that none comes back twice.
module spend_credits #(parameter COUNT = 1, HELD = 0) (
    input offer, credit,
    output may, valid,
    output reg [7:0] held
);
  assign may = held != 0, valid = offer && may;
  always @(posedge judge.clock) begin
    held <= judge.resets ? HELD : held + credit - valid;
    if (judge.running && (held <= COUNT) !== 1) judge.fault("a credit too many");
  end
endmodule

// Returns a credit when the sink is willing, and demands that no item comes without one.
module grant_credits #(parameter COUNT = 1) (input willing, valid, output credit);
  reg [7:0] held;
  assign credit = willing && held != COUNT;
  always @(posedge judge.clock) begin
    held <= judge.resets ? COUNT : held + credit - valid;
    if (judge.running && valid && held + credit == 0) judge.fault("an item with no credit");
  end
endmodule

// A ready latency of 1. It demands that no item comes when it is not allowed.
module ready_latency (input ready, valid, output reg allowed);
  always @(posedge judge.clock) begin
    allowed <= ready && !judge.resets;
    if (judge.running && valid && !allowed) judge.fault("an item with no ready before it");
  end
endmodule

// Counts the items inside a block that cannot refuse one.
module room #(parameter ITEMS = 1) (input enters, leaves, output may);
  reg [7:0] items;
  assign may = items < ITEMS;
  always @(posedge judge.clock) items <= judge.resets ? 0 : items + enters - leaves;
endmodule

// Its data comes on the edge after a read, and is junk if the read meets a write.
module ram (
    input writes, reads,
    input [1:0] write_address, read_address,
    input [7:0] write_data,
    output reg [7:0] read_data
);
  reg [7:0] words[0:3];
  always @(posedge judge.clock) begin
    if (writes) words[write_address] <= write_data;
    if (reads) read_data <= writes && write_address == read_address ? 'x : words[read_address];
  end
endmodule
