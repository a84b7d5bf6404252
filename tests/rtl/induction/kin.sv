// Small blocks of each shape that induction covers, each chosen by a tied input so that one build
// serves them all. With no mutation every one is sound.
// The genes, lowest first: variant (2 bits), mutation (4), trigger (6), watched (6).

// The mutation, on the edges on which the watched bits of the situation match the trigger.
module kin_trigger (
    input  logic [17:0] genes,
    input  logic [5:0]  situation,
    output logic [3:0]  acting
);
  assign acting = ((situation ^ genes[11:6]) & genes[17:12]) == 0 ? genes[5:2] : 4'd0;
endmodule

// A ring of five words with a count. Variants: an output register, and a level that is an edge late.
module kin_ring (
    input  logic        clk, rst, in_valid, out_ready,
    input  logic [17:0] genes,
    input  logic [3:0]  in_data,
    output logic        in_ready, out_valid, almost_full,
    output logic [3:0]  out_data, level
);
  logic [3:0] memory[5], staged, acting, late;
  logic [2:0] head, tail, count;
  logic is_staged, is_stuck, ghost;
  kin_trigger trigger (.genes, .situation({out_ready, in_valid, head[1:0], count[1:0]}), .acting);

  wire push = in_valid && in_ready;
  wire has_word = count != 0 && !(is_stuck && genes[5:2] == 9);
  wire pop = has_word && (out_ready || genes[0] && !is_staged);
  wire [3:0] inside_now = 4'(count) + 4'(is_staged);
  assign in_ready = (count != 5 || acting == 1) && !(is_stuck && genes[5:2] == 10);
  assign out_valid = (genes[0] ? is_staged : has_word) && acting != 2;
  assign out_data = genes[0] ? staged : memory[head];
  assign level = (genes[1] ? late : inside_now) + 4'(genes[5:2] == 11 && is_stuck);
  assign almost_full = inside_now >= 4 && !(genes[5:2] == 12 && is_stuck);

  always @(posedge clk) begin
    if (push && acting != 3) memory[tail] <= acting == 4 ? 'x : in_data ^ 4'(acting == 5 && in_data == 9);
    if (push) tail <= tail == 4 ? 0 : tail + 1;
    if (pop && acting != 6) head <= head == 4 ? 0 : head + 1;
    count <= count + 3'(push && acting != 7) - 3'(pop);
    if (pop || acting == 8) staged <= memory[head];
    if (pop || out_ready) is_staged <= pop && genes[0];
    {late, ghost} <= {inside_now, ghost};
    if (acting != 0 && push && pop) is_stuck <= 1;
    if (rst) {head, count, is_staged, is_stuck, late} <= 0;
    if (rst && !(genes[5:2] == 13 && is_stuck)) tail <= 3'(genes[5:2] == 14 && ghost);
    if (rst && genes[5:2] == 15 && count == 5) is_staged <= genes[0];
  end
endmodule

// Enables and flags, with an asynchronous reset. Variants: a registered read, and no guard on an enable.
module kin_flags (
    input  logic        clk, rst_n, wr_en, rd_en,
    input  logic [17:0] genes,
    input  logic [3:0]  wr_data,
    output logic        full, empty,
    output logic [3:0]  rd_data
);
  logic [3:0] memory[4], word, acting;
  logic [2:0] written, read;
  logic was_read;
  wire [2:0] held = written - read;
  kin_trigger trigger (.genes, .situation({was_read, read, held[1:0]}), .acting);

  wire push = wr_en && (!full || genes[1]), pop = rd_en && (!empty || acting[2:0] == 1);
  assign full = held[2] && acting[2:0] != 2;
  assign empty = held == 0 || acting[2:0] == 3;
  assign rd_data = genes[0] ? word : memory[read[1:0]];

  always @(posedge clk) begin
    if (push || wr_en && acting[2:0] == 4) memory[written[1:0]] <= wr_data;
    if (pop && acting[2:0] != 5) word <= memory[read[1:0]];
  end
  always @(posedge clk or negedge rst_n)
    if (!rst_n) {written, read, was_read} <= 0;
    else begin
      written <= written + 3'(push && !(pop && acting[2:0] == 6));
      {read, was_read} <= {read + 3'(pop) + 3'(pop && push && acting[2:0] == 7), pop};
    end
endmodule

// Stores each packet whole. Variant: a packet that fills the memory is cut through.
module kin_packets (
    input  logic        clk, rst, in_valid, in_last, out_ready,
    input  logic [17:0] genes,
    input  logic [3:0]  in_data,
    output logic        in_ready, out_valid, out_last,
    output logic [3:0]  out_data
);
  logic [4:0] memory[4];
  logic [3:0] acting;
  logic [2:0] written, read, packets;
  logic is_cutting;
  wire [2:0] held = written - read;
  kin_trigger trigger (.genes, .situation({out_ready, in_valid, packets[1:0], held[1:0]}), .acting);

  wire push = in_valid && in_ready, pop = out_valid && out_ready;
  assign in_ready = !held[2];
  assign out_valid = (held != 0 || acting[2:0] == 1) && (packets != 0 || is_cutting);
  assign {out_last, out_data} = memory[read[1:0]];

  always @(posedge clk) begin
    if (push) memory[written[1:0]] <= {in_last ^ (acting[2:0] == 2), in_data};
    {written, read} <= {written + 3'(push), read + 3'(pop)};
    packets <= packets + 3'(push && in_last && acting[2:0] != 3) - 3'(pop && out_last && acting[2:0] != 4);
    if (held[2] && packets == 0 && genes[0] && acting[2:0] != 5) is_cutting <= 1;
    if (pop && (out_last || acting[2:0] == 6)) is_cutting <= 0;
    if (rst) {written, read, is_cutting} <= 0;
    if (rst && !(genes[4:2] == 7 && packets == 4)) packets <= 0;
  end
endmodule

// Gray pointers between two clocks. Variant: a third stage in each synchroniser.
module kin_clocks (
    input  logic        in_clk, in_rst, in_valid, out_clk, out_rst, out_ready,
    input  logic [17:0] genes,
    input  logic [3:0]  in_data,
    output logic        in_ready, out_valid,
    output logic [3:0]  out_data
);
  logic [3:0] memory[4], acting;
  logic [2:0] written, written_code, w1, w2, w3, read, read_code, r1, r2, r3;
  wire [2:0] mutation = genes[4:2];
  kin_trigger trigger (.genes, .situation({written, r2}), .acting);

  function automatic logic [2:0] code(input logic [2:0] count);
    code = mutation == 1 ? count : count ^ (count >> 1);
  endfunction
  wire push = in_valid && in_ready, pop = out_valid && out_ready;
  assign in_ready = (mutation == 2 ? r1 : genes[0] ? r3 : r2) != code(written ^ 3'd4) || acting[2:0] == 3;
  assign out_valid = read_code != (mutation == 4 ? w1 : genes[0] ? w3 : w2);
  assign out_data = memory[read[1:0]];

  always @(posedge in_clk) begin
    if (push || acting[2:0] == 5) memory[written[1:0]] <= in_data;
    written <= written + 3'(push);
    if (acting[2:0] != 6) written_code <= code(written + 3'(push));
    {r3, r2, r1} <= {r2, r1, read_code};
    if (in_rst) {written, written_code, r1, r2, r3} <= 0;
  end
  always @(posedge out_clk) begin
    {read, read_code} <= {read + 3'(pop), code(read + 3'(pop))};
    {w3, w2, w1} <= {w2, w1, mutation == 7 ? code(written) : written_code};
    if (out_rst) {read, read_code, w1, w2, w3} <= 0;
  end
endmodule

// Two inputs to two outputs, a packet at a time. Variant: the second input has priority.
module kin_switch (
    input  logic        clk, rst,
    input  logic [17:0] genes,
    input  logic [1:0]  s_valid, s_last, s_dest, m_ready,
    input  logic [7:0]  s_data,
    output logic [1:0]  s_ready, m_valid, m_last,
    output logic [7:0]  m_data
);
  logic [1:0] is_locked, owner, chosen, takes, asks;
  logic [3:0] acting;
  kin_trigger trigger (.genes, .situation({m_valid, is_locked, owner}), .acting);

  always @* begin
    s_ready = 0;
    for (int o = 0; o < 2; o++) begin
      for (int i = 0; i < 2; i++)
        asks[i] = s_valid[i] && s_dest[i] == 1'(o) && (!is_locked[o] || owner[o] == 1'(i) || acting[2:0] == 1);
      chosen[o] = asks[1] && (genes[0] || !asks[0]);
      takes[o] = asks != 0 && (!m_valid[o] || m_ready[o] || acting[2:0] == 2) && acting[2:0] != 3;
      if (takes[o]) s_ready = s_ready | (acting[2:0] == 4 ? asks : 2'b01 << chosen[o]);
    end
  end
  always @(posedge clk) begin
    for (int o = 0; o < 2; o++) begin
      if (m_ready[o] || acting[2:0] == 5) m_valid[o] <= 0;
      if (takes[o]) begin
        {m_valid[o], m_last[o], owner[o]} <= {1'b1, s_last[chosen[o]], chosen[o]};
        m_data[4*o+:4] <= chosen[o] ^ (acting[2:0] == 6) ? s_data[7:4] : s_data[3:0];
        is_locked[o] <= !s_last[chosen[o]] || acting[2:0] == 7;
      end
    end
    if (rst) {m_valid, is_locked, owner} <= 0;
  end
endmodule
