// One item at a time between two clocks, under a toggled request. Each HABIT is one that the model
// of a crossing cannot judge, or a fault that is none of the crossing's.
module toggle #(parameter HABIT = "none") (
    input  logic       in_clk, in_rst, in_valid, out_clk, out_rst, out_ready,
    input  logic [7:0] in_data,
    output logic       in_ready, out_valid, full,
    output logic [7:0] out_data
);
  logic [7:0] sent;
  logic request, answer, was_requested;
  logic [1:0] requested, answered, turn;
  logic [1:0] unreset_turn = 2'b01;
  logic is_open [2];
  initial for (int i = 0; i < 2; i++) is_open[i] = 1;

  wire is_idle = request == answered[1];
  wire has_turn = HABIT == "initial" ? |unreset_turn : HABIT == "initial_words" ? is_open[answer] : |turn;
  wire turn_rst = HABIT == "other_reset" ? in_rst : out_rst;
  wire is_late = HABIT == "late_ready";

  assign in_ready = is_late ? is_idle && was_requested : is_idle;
  assign full = HABIT == "raw_flag" ? request != answer : !is_idle;
  assign out_valid = requested[1] != answer && has_turn;
  assign out_data = HABIT == "bad_word" && sent == 8'h5a ? 8'h5b : sent;

  always @(posedge in_clk) begin
    answered <= {answered[0], answer};
    if (in_ready) was_requested <= 0;
    if (in_valid && is_idle && !(is_late && was_requested))
      {sent, request, was_requested} <= {in_data, !request, 1'b1};
    if (in_rst) {request, answered, was_requested} <= '0;
  end

  always @(posedge out_clk) begin
    requested <= {requested[0], request};
    turn <= turn_rst ? 2'b01 : {turn[0], turn[1]};
    unreset_turn <= {unreset_turn[0], unreset_turn[1]};
    if (out_valid && out_ready) answer <= !answer;
    if (!out_rst && out_valid) is_open[turn[0]] <= 1;
    if (out_rst) {answer, requested} <= '0;
  end
endmodule
