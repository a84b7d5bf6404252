// A FIFO controller for four words outside it, whose read data comes on the edge after the address.
// It reads an item into the RAM's output register, and shows it from there.
// EAGER 1: when full, it takes an item as it reads one, so it needs the old word on a collision.
// EAGER 2: when empty, it reads an item as it is written, so it needs the new one.
// FAULT 1: it reads on while its sink stalls.
module controller #(parameter EAGER = 0, FAULT = 0) (
    input  logic       clk, rst,
    input  logic       in_valid,
    output logic       in_ready,
    input  logic [7:0] in_data,
    output logic       out_valid,
    input  logic       out_ready,
    output logic [7:0] out_data,
`ifdef HAS_MASK
    output logic       mem_mask,
`endif
    output logic       mem_we, mem_re,
    output logic [1:0] mem_waddr, mem_raddr,
    output logic [7:0] mem_wdata,
    input  logic [7:0] mem_rdata
);
  logic [2:0] head, tail;
  wire [2:0] stored = tail - head;
  wire is_free = !out_valid || out_ready;
  wire reads = is_free && (stored != 0 || EAGER == 2 && in_valid);
  assign in_ready = stored != 4 || EAGER == 1 && is_free;
  assign {mem_we, mem_waddr, mem_wdata} = {in_valid && in_ready, tail[1:0], in_data};
  assign {mem_re, mem_raddr, out_data} = {reads || FAULT == 1 && stored == 3, head[1:0], mem_rdata};
  always_ff @(posedge clk) begin
    {head, tail} <= {head + 3'(reads), tail + 3'(mem_we)};
    if (is_free) out_valid <= reads;
    if (rst) {head, tail, out_valid} <= 0;
  end
endmodule
