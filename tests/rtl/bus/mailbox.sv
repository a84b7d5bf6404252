// A write to 1 pushes a byte, a read of 1 pops one, and 0 reads the level. "counts_once" misses a
// pop that meets a push.
module mailbox #(parameter FAULT = "") (
    input  logic       clk, rst,
    input  logic       awvalid, wvalid, bready, arvalid, rready,
    output logic       awready, wready, bvalid, arready, rvalid,
    input  logic       awaddr, araddr,
    input  logic [7:0] wdata,
    output logic [7:0] rdata
);
  logic [7:0] bytes[4];
  logic [2:0] head, tail, level;
  wire push = awready && awaddr && tail - head != 3'd4;
  wire pop = arvalid && arready && araddr && tail != head;
  assign awready = awvalid && wvalid && !bvalid;
  assign wready  = awready;
  assign arready = !rvalid;
  always_ff @(posedge clk) begin
    bvalid <= awready || bvalid && !bready;
    rvalid <= rvalid ? !rready : arvalid;
    if (arready) rdata <= !araddr ? 8'(level) : pop ? bytes[head[1:0]] : 0;
    if (push) bytes[tail[1:0]] <= wdata;
    {tail, head} <= {tail + 3'(push), head + 3'(pop)};
    level <= level + 3'(push) - 3'(pop && !(push && FAULT == "counts_once"));
    if (rst) {bvalid, rvalid, head, tail, level} <= 0;
  end
endmodule
