// The storage that every family wraps in its own port names. FLIP inverts one bit of the second
// entry, which makes each family's faulty twin.
module lane #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 4
) (
    input  logic             clock,
    input  logic             reset,
    input  logic             offer,
    output logic             room,
    input  logic [WIDTH-1:0] item_in,
    output logic             shown,
    input  logic             take,
    output logic [WIDTH-1:0] item_out
);
  logic [WIDTH-1:0] entries[DEPTH];
  int head, tail, count;
  assign room  = count < DEPTH;
  assign shown = count > 0;
`ifdef FLIP
  assign item_out = entries[head] ^ (WIDTH'(head == 1) << `FLIP);
`else
  assign item_out = entries[head];
`endif

  always_ff @(posedge clock or posedge reset)
    if (reset) {head, tail, count} <= 0;
    else begin
      if (offer && room) entries[tail] <= item_in;
      if (offer && room) tail <= (tail + 1) % DEPTH;
      if (take && shown) head <= (head + 1) % DEPTH;
      count <= count + int'(offer && room) - int'(take && shown);
    end
endmodule
