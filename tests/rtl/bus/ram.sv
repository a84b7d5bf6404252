// 2 KiB of RAM on AXI4, with every kind of burst. It serves one read and one write at a time.
module ram #(parameter FAULT = "") (
    input  logic        clk, rst,
    input  logic        awvalid, wvalid, wlast, bready, arvalid, rready, awlock, arlock,
    output logic        awready, wready, bvalid, arready, rvalid, rlast,
    input  logic [15:0] awaddr, araddr,
    input  logic [7:0]  awlen, arlen,
    input  logic [2:0]  awsize, arsize, awid, arid,
    input  logic [1:0]  awburst, arburst,
    input  logic [31:0] wdata,
    input  logic [3:0]  wstrb,
    output logic [2:0]  bid, rid,
    output logic [31:0] rdata
);
  logic [31:0] words[512];
  logic [15:0] write_at, read_at;
  logic [7:0] write_length, read_length, left;
  logic [2:0] write_size, read_size;
  logic [1:0] write_burst, read_burst;
  logic is_reading;

  function automatic [15:0] after(input [15:0] at, input [7:0] length, input [2:0] size, input [1:0] burst);
    logic [15:0] step, moving;
    step = FAULT == "no_narrow" ? 16'd4 : 16'd1 << size;
    moving = 16'hffff;
    if (burst == 0 && FAULT != "no_fixed") moving = 0;
    if (burst == 2 && FAULT != "no_wrap") moving = step * (16'(length) + 16'd1) - 16'd1;
    after = at & ~moving | at + step & moving;
  endfunction

  function automatic [8:0] word(input [15:0] at);
    word = FAULT == "lost_bit" ? at[10:2] & ~9'h40 : at[10:2];
  endfunction

  assign awready = !wready && !bvalid;
  assign arready = !is_reading && !rvalid;

  always_ff @(posedge clk) begin
    if (bready) bvalid <= 0;
    if (awvalid && awready) {wready, write_at, write_length, write_size, write_burst} <= {1'b1, awaddr, awlen, awsize, awburst};
    if (FAULT == "late_id" ? wready : awready) bid <= awid;
    if (wvalid && wready) begin
      for (int lane = 0; lane < 4; lane++) if (wstrb[lane]) words[word(write_at)][8*lane+:8] <= wdata[8*lane+:8];
      write_at <= after(write_at, write_length, write_size, write_burst);
      if (wlast) {wready, bvalid} <= 2'b01;
    end
    if (rready) rvalid <= 0;
    if (arvalid && arready) begin
      {is_reading, read_at, read_length, read_size, read_burst, rid} <= {1'b1, araddr, arlen, arsize, arburst, arid};
      left <= FAULT == "no_long" ? arlen & 8'h0f : arlen;
    end
    if (is_reading && (!rvalid || rready || FAULT == "skips")) read_at <= after(read_at, read_length, read_size, read_burst);
    if (is_reading && (!rvalid || rready)) begin
      {rvalid, rlast, rdata} <= {1'b1, left == 0 && (FAULT != "no_last" || read_length != 7), words[word(read_at)]};
      {is_reading, left} <= {left != 0, left - 8'd1};
    end
    if (rst) {wready, bvalid, is_reading, rvalid} <= 0;
  end
endmodule
