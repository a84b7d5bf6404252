// Takes items only while it is enabled, and reports just the one that has a certain value.
module watcher (
    input  logic        clk, rst, cfg_enable, in_valid, out_ready,
    input  logic [31:0] in_word,
    output logic        in_ready, out_valid,
    output logic [7:0]  out_tag
);
  assign in_ready = cfg_enable && !out_valid;
  always_ff @(posedge clk) begin
    out_valid <= !rst && (out_valid ? !out_ready : in_valid && in_ready && in_word * 32'd77 == 32'h1357_9bdf);
    if (in_ready) out_tag <= in_word[7:0];
  end
endmodule
