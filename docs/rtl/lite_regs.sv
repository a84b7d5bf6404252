// Four registers on AXI4-Lite. With BUG set, bvalid is a pulse that ignores bready.
module lite_regs #(parameter BUG = 0) (
    input  logic        aclk, aresetn,
    input  logic        s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
    output logic        s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid,
    input  logic [3:0]  s_axi_awaddr, s_axi_araddr, s_axi_wstrb,
    input  logic [31:0] s_axi_wdata,
    output logic [31:0] s_axi_rdata,
    output logic [1:0]  s_axi_bresp, s_axi_rresp
);
  logic [31:0] registers[4];
  wire writes = s_axi_awvalid && s_axi_wvalid && !s_axi_bvalid;
  wire reads = s_axi_arvalid && s_axi_arready;
  wire unused_offsets = &{s_axi_awaddr[1:0], s_axi_araddr[1:0]};

  assign {s_axi_awready, s_axi_wready, s_axi_arready} = {writes, writes, !s_axi_rvalid};
  assign {s_axi_bresp, s_axi_rresp} = 0;

  always_ff @(posedge aclk) begin
    s_axi_bvalid <= writes || s_axi_bvalid && !s_axi_bready && BUG == 0;
    s_axi_rvalid <= reads || s_axi_rvalid && !s_axi_rready;
    if (reads) s_axi_rdata <= registers[s_axi_araddr[3:2]];
    for (int lane = 0; lane < 4; lane++)
      if (writes && s_axi_wstrb[lane]) registers[s_axi_awaddr[3:2]][8*lane+:8] <= s_axi_wdata[8*lane+:8];
    if (!aresetn) {s_axi_bvalid, s_axi_rvalid} <= 0;
  end
endmodule
