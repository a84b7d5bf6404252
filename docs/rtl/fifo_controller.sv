// A FIFO controller for a RAM outside it, whose data comes on the edge after each read. When it is
// full, it writes a word on the edge that it reads it.
module fifo_controller #(
    parameter  int DEPTH = 4,
    localparam int BITS  = $clog2(DEPTH)
) (
    input  logic            clk,
    input  logic            rst,
    input  logic            in_valid,
    output logic            in_ready,
    input  logic [    31:0] in_data,
    output logic            out_valid,
    input  logic            out_ready,
    output logic [    31:0] out_data,
    output logic            ram_wr_en,
    output logic [BITS-1:0] ram_wr_addr,
    output logic [    31:0] ram_wr_data,
    output logic            ram_rd_en,
    output logic [BITS-1:0] ram_rd_addr,
    input  logic [    31:0] ram_rd_data
);
  logic [BITS:0] head, tail;

  wire [BITS:0] stored = tail - head;
  wire is_free = !out_valid || out_ready;
  assign in_ready    = !stored[BITS] || is_free;
  assign ram_wr_en   = in_valid && in_ready;
  assign ram_wr_addr = tail[BITS-1:0];
  assign ram_wr_data = in_data;
  assign ram_rd_en   = is_free && stored != 0;
  assign ram_rd_addr = head[BITS-1:0];
  assign out_data    = ram_rd_data;

  always_ff @(posedge clk) begin
    if (rst) begin
      {head, tail, out_valid} <= '0;
    end else begin
      tail <= tail + (BITS + 1)'(ram_wr_en);
      head <= head + (BITS + 1)'(ram_rd_en);
      if (is_free) out_valid <= ram_rd_en;
    end
  end
endmodule
