//! Getting a netlist, and when it may not be trusted.

use super::{check, named, names};
use crate::sandbox::Sandbox;

#[test]
fn a_block_that_differs_between_simulation_and_synthesis_is_not_proved() {
    let (_, ran) = check("rare.sv", &named("QUIRK", "synthesis"));
    assert_eq!(ran.says("in_ready").result(), "passed");
    assert_eq!(names(&ran.json()["gaps"]), ["netlist_differs"]);
}

#[test]
fn without_yosys_the_other_searches_still_run() {
    let sandbox = Sandbox::with(&["proof/bypass_fifo.sv"]);
    let ran = sandbox.sh("YOSYS=/nowhere stallproof check bypass_fifo.sv -G A=1 --json");
    assert_eq!(ran.says("apt-get install yosys").result(), "passed");
    assert_eq!(names(&ran.json()["gaps"]), ["no_netlist"]);
}

#[test]
fn what_is_not_modelled_is_a_gap_only_if_a_rule_can_see_it() {
    let sandbox = Sandbox::with(&["proof/rare.sv"]);
    let ring = "wire [1:0] ring = {ring[0] && is_empty, ring[1] && !is_empty};\n  wire bypasses";
    sandbox.edit("rare.sv", "wire bypasses", ring).edit(
        "rare.sv",
        "statistics + 1",
        "statistics + 32'(ring)",
    );
    assert_eq!(sandbox.run("check rare.sv --json").result(), "proved");
    sandbox.edit("rare.sv", "&& !is_resting", "&& !ring[0]");
    let ran = sandbox.run("check rare.sv --json");
    assert_eq!(ran.says("a loop of logic").result(), "passed");
    assert_eq!(names(&ran.json()["gaps"]), ["unmodelled"]);
}

#[test]
fn yosys_reads_the_files_as_users_save_them() {
    let sandbox = Sandbox::with(&["proof/bypass_fifo.sv"]);
    let fifo = sandbox.read("bypass_fifo.sv").replace("parameter A = 3", "parameter A = `BITS");
    sandbox.write(
        "lib; dir/bypass_fifo.sv",
        format!("\u{feff}`include \"bits.svh\"\n{fifo}").replace('\n', "\r\n"),
    );
    sandbox.write("lib; dir/bits.svh", "`define BITS (`SMALL + 1)\n");
    sandbox.sh("rm bypass_fifo.sv").exits(0);
    sandbox.write(
        "my rtl/töp $1.sv",
        "module top (input clk, rst, in_valid, out_ready, input [7:0] in_data,
           output in_ready, out_valid, output [7:0] out_data);
           bypass_fifo fifo (.*);
         endmodule\n",
    );
    let ran = sandbox.run("check 'my rtl/töp $1.sv' -I 'lib; dir' -D 'SMALL=3 - 2' --json");
    assert_eq!(ran.result(), "proved", "{ran}");
    assert_eq!(ran.json()["measured"]["capacity"], 4);
}
