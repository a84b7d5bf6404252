// Four registers on APB, with one wait state. With the fault no_select, a read also has a side effect.
module apb_registers #(parameter FAULT = "") (
    input  logic        pclk, PRESETn, psel, penable, pwrite,
    input  logic [11:0] paddr,
    input  logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic        pready, pslverr
);
  logic [31:0] file[4];
  wire is_mapped = paddr[11:4] == (FAULT == "hidden" ? 8'd173 : 8'h40);
  wire accesses = (psel || FAULT == "no_select") && penable;
  wire hangs = FAULT == "hangs" && !is_mapped || FAULT == "magic" && pwrite && pwdata == 32'd2718281828;

  assign prdata = file[paddr[3:2]];
  assign pslverr = !is_mapped;

  always_ff @(posedge pclk or negedge PRESETn)
    if (!PRESETn) begin
      pready <= 0;
      for (int word = 0; word < 4; word++) file[word] <= 0;
    end else begin
      pready <= accesses && !pready && !hangs;
      if (FAULT == "no_select" && psel && pready && !pwrite) file[0] <= file[0] + 1;
      if (accesses && pwrite && (FAULT == "no_select" || is_mapped)) file[paddr[3:2]] <= pwdata;
    end
endmodule
