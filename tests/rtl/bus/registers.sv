// Four registers on AXI4-Lite. AW and W are each held until the other has come.
module registers #(parameter FAULT = "") (
    input  logic        aclk, aresetn,
    input  logic        s_axi_awvalid, s_axi_wvalid, s_axi_bready, s_axi_arvalid, s_axi_rready,
    output logic        s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid,
    input  logic [7:0]  s_axi_awaddr, s_axi_araddr,
    input  logic [31:0] s_axi_wdata,
    input  logic [3:0]  s_axi_wstrb,
    output logic [1:0]  s_axi_bresp, s_axi_rresp,
    output logic [31:0] s_axi_rdata,
    input  logic [31:0] status,
    input  logic        core_ready
);
  logic [31:0] file[4], data, answer, ticks;
  logic [7:0] address;
  logic [3:0] strobes;
  logic has_address, has_data, answered, shown, is_first;

  wire takes_address = s_axi_awvalid && s_axi_awready;
  wire takes_data = s_axi_wvalid && s_axi_wready;
  wire takes_read = s_axi_arvalid && !shown;
  wire has_room = !answered || s_axi_bready || FAULT == "lost_b";
  wire may_write = FAULT == "starves" ? !s_axi_arvalid : FAULT == "awaits" ? core_ready : 1'b1;
  wire writes = has_address && (has_data || FAULT == "no_data") && has_room && may_write;
  wire is_magic = FAULT == "magic" && data == 32'd3141592653;
  wire [31:0] written = FAULT == "late_data" ? s_axi_wdata : data;
  wire [7:0] source = FAULT == "shared_address" && writes ? address : s_axi_araddr;

  assign s_axi_awready = !has_address && !(FAULT == "data_first" && has_data);
  assign s_axi_wready = !has_data;
  assign s_axi_bvalid = answered && (FAULT != "shy_b" || s_axi_bready);
  assign s_axi_arready = FAULT == "early_r" ? is_first : !shown;
  assign s_axi_rvalid = shown;
  assign s_axi_rdata = FAULT == "live_status" ? answer ^ status : answer;

  always_ff @(posedge aclk) begin
    {ticks, is_first} <= {ticks + 32'd1, takes_read};
    if (s_axi_bready) answered <= 0;
    if (writes) begin
      {has_address, has_data} <= 0;
      if (!is_magic) answered <= 1;
      s_axi_bresp <= address < 16 ? 2'b00 : 2'b10;
      for (int lane = 0; lane < 4; lane++)
        if (address < 16 && (strobes[lane] || FAULT == "no_strobes"))
          file[address[3:2]][8*lane+:8] <= written[8*lane+:8];
    end else if (FAULT == "pulse") file[2] <= 0;
    if (takes_address) {has_address, address} <= {1'b1, s_axi_awaddr};
    if (takes_data) {has_data, data, strobes} <= {1'b1, s_axi_wdata, s_axi_wstrb};
    if (s_axi_rready) shown <= 0;
    if (takes_read || FAULT == "restless_r") answer <= FAULT == "timer" && source[3:2] == 3 ? ticks : file[source[3:2]];
    if (takes_read) {shown, s_axi_rresp} <= {1'b1, s_axi_araddr < 16 ? 2'b00 : 2'b10};
    if (takes_read && FAULT == "read_clears") file[source[3:2]] <= 0;
    if (!aresetn) begin
      {has_address, answered, shown, is_first, ticks} <= 0;
      if (FAULT != "kept_data" || !has_data) has_data <= 0;
      for (int word = 0; word < 4; word++) if (FAULT != "unreset" || word != 3) file[word] <= 0;
    end
  end
endmodule
