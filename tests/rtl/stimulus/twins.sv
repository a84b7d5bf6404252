// A shift-register FIFO with AXI-Stream ports. Each macro gives it the fault, or the sound quirk,
// that it is named for.
module twins (
    input  logic        aclk,
    input  logic        aresetn,
`ifdef HAS_ENABLE
    input  logic        enable,
`endif
`ifdef LOSES_TO_TWO_INPUTS
    input  logic        turbo,
    input  logic        boost,
`endif
`ifdef HAS_SPARE_BUS
    input  logic [7:0]  operand,
    output logic [7:0]  answer,
`endif
`ifdef HAS_TAP
    output logic [31:0] tap,
`endif
    input  logic        s_tvalid,
    output logic        s_tready,
    input  logic [31:0] s_tdata,
    input  logic [3:0]  s_tkeep,
    input  logic [3:0]  s_tstrb,
    input  logic        s_tlast,
    output logic        m_tvalid,
    input  logic        m_tready,
    output logic [31:0] m_tdata,
    output logic [3:0]  m_tkeep,
    output logic [3:0]  m_tstrb,
    output logic        m_tlast
);
  logic [40:0] entry, first, second;
  logic [1:0] held, room;
  logic [8:0] beats;
  logic [10:0] asleep;
  logic [1:0] resets;
  logic is_on, clears, shows;
  wire push = s_tvalid && s_tready, pop = m_tvalid && m_tready;
  assign s_tready = held < room && asleep == 0 && is_on;
  assign m_tvalid = held != 0 && shows;
  assign {m_tlast, m_tstrb, m_tkeep, m_tdata} = first;

  always_comb begin
    {entry, is_on, clears, shows} = {s_tlast, s_tstrb, s_tkeep, s_tdata, 1'b1, !aresetn, 1'b1};
`ifdef ZEROES_ABSENT_BYTES
    for (int i = 0; i < 4; i++) if (!s_tstrb[i]) entry[8*i+:8] = '0;
`elsif ZEROES_A_PRESENT_BYTE
    if (s_tstrb == 4'b0100) entry[23:16] = '0;
`elsif ENDS_A_LONG_PACKET
    if (&beats) entry[40] = 1'b1;
`elsif NEEDS_TWO_EDGES_OF_RESET
    clears = !aresetn && resets[0];
`elsif LOSES_TO_TWO_INPUTS
    clears = !aresetn || turbo && boost;
`elsif PUSH_BEATS_RESET
    clears = !aresetn && !s_tvalid;
`endif
`ifdef HAS_ENABLE
    is_on = enable;
`endif
`ifdef ENABLE_HIDES_VALID
    shows = enable;
`endif
  end

  always_ff @(posedge aclk) begin
    if (pop) first <= second;
    if (push && held == 2'(pop)) first <= entry;
    if (push) second <= entry;
    if (push) beats <= s_tlast ? '0 : beats + 9'(!(&beats));
    held <= held + 2'(push) - 2'(pop);
    resets <= {resets[0], !aresetn};
    asleep <= asleep - 11'(asleep != 0);
`ifdef SLEEPS_AFTER_BEING_FULL
    if (pop && held == 2) asleep <= 600;
`elsif SHRINKS_AFTER_BEING_FULL
    if (pop && held == 2) room <= 1;
`endif
    if (clears) {held, beats, asleep, room} <= {22'd0, 2'd2};
`ifdef SHOWS_AFTER_RESET
    if (clears) held <= 1;
    else if (resets[0]) held <= 0;
`endif
  end

`ifdef HAS_SPARE_BUS
  always_ff @(posedge aclk) answer <= operand;
`endif
`ifdef HAS_TAP
  assign tap = second[31:0];
`endif
`ifdef CHECKS_ITS_SOURCE
  always_ff @(posedge aclk) if (aresetn && s_tvalid) assert ((s_tstrb & ~s_tkeep) == 0);
`endif
endmodule
