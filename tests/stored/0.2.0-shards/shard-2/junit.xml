<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="stallproof" tests="3" skipped="0" failures="0" errors="0">
    <testsuite name="folder" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="seed 17120840" classname="folder" time="0.060"/>
    </testsuite>
    <testsuite name="stage" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="seed 1" classname="stage" time="0.253">
            <properties>
                <property name="kind" value="buffer"/>
                <property name="verdict" value="proved"/>
            </properties>
            <system-out>stage
  kind      buffer
  clock     clk
  reset     rst
  in        in_valid, in_ready, in_data[7:0]
  out       out_valid, out_ready, out_data[7:0]
  measured  capacity 1, latency 1, throughput 1
  paths     out_ready → in_ready
  sweep     1024 patterns, 0 failed, 4096 deliveries
  explore   16 states, closed
  soak      64 runs, 429662 edges
  prove     8 states, closed
  asserts   none compiled in
proved: for all handshakes, data, power-up states and resets
  pins      patch_id 786d155ac1c1, oracle_hash 3a4983f6f314, fixture_epoch e3b0c44298fc
            seed 1, host_id ci-a, replay_budget 3
  attempts  ✓  on ci-a, Verilator 5.006
class: pass
</system-out>
        </testcase>
        <testcase name="seed 17120840" classname="stage" time="0.219">
            <properties>
                <property name="kind" value="buffer"/>
                <property name="verdict" value="proved"/>
            </properties>
            <system-out>stage
  kind      buffer
  clock     clk
  reset     rst
  in        in_valid, in_ready, in_data[7:0]
  out       out_valid, out_ready, out_data[7:0]
  measured  capacity 1, latency 1, throughput 1
  paths     out_ready → in_ready
  sweep     1024 patterns, 0 failed, 4096 deliveries
  explore   16 states, closed
  soak      64 runs, 430126 edges
  prove     8 states, closed
  asserts   none compiled in
proved: for all handshakes, data, power-up states and resets
  pins      patch_id 786d155ac1c1, oracle_hash 3a4983f6f314, fixture_epoch e3b0c44298fc
            seed 17120840, host_id ci-a, replay_budget 3
  attempts  ✓  on ci-a, Verilator 5.006
class: pass
</system-out>
        </testcase>
    </testsuite>
</testsuites>
