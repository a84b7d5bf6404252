// A bench that takes a moment, and writes the file +marker=PATH only if it reaches its end.
module slow;
  string marker;

  initial begin
    repeat (1_500_000) #1;
    if ($value$plusargs("marker=%s", marker)) $fclose($fopen(marker, "w"));
  end
endmodule
