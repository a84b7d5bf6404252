//! VHDL as a source, through the real GHDL.

use crate::sandbox::Sandbox;

const FIFO: &str = "check record_fifo.vhd beats.vhd -G depth=4";

fn project() -> Sandbox {
    Sandbox::with(&["stage.vhd", "vhdl/beats.vhd", "vhdl/record_fifo.vhd", "vhdl/picker.vhd"])
}

#[test]
#[ignore = "needs GHDL"]
fn every_gate_does_what_ghdl_simulates() {
    let sandbox = Sandbox::with(&[
        "vhdl/operators.vhd",
        "vhdl/modern.vhd",
        "vhdl/synopsys.vhd",
        "vhdl/arith.vhd",
    ]);
    let check = "check *.vhd --ignore results --ignore tripled --json";
    // These two cancel, and any other values change the data.
    assert_eq!(
        sandbox.run(&format!("{check} -G Mask=0x10 -G 'Gain=2.0**4 + 1.0'")).result(),
        "proved"
    );
    sandbox.run(&format!("{check} -G 'Gain=1.0; X : bit'")).exits(2).says("of type real");
}

#[test]
#[ignore = "needs GHDL"]
fn vhdl_that_is_not_synthesised_as_it_simulates_gets_no_verdict() {
    let sandbox = project();
    let comb = "process (full) begin in_ready <= not full or out_ready; end process;";
    sandbox.edit("stage.vhd", "in_ready  <= not full or out_ready;", comb);
    sandbox.run("check stage.vhd").exits(2).says("differs from its simulation").says("in_ready");
}

#[test]
#[ignore = "needs GHDL"]
fn records_generics_and_libraries_keep_their_names() {
    let sandbox = project();
    sandbox
        .run(FIFO)
        .exits(0)
        .says("s.valid, s_ready, s.data[7:0]")
        .says("capacity 4")
        .says("proved");
    sandbox.run(&format!("{FIFO} -G Overfills=1 -G 'Style=\"plain\"'")).exits(1).says("m.data");
    sandbox.run(&format!("{FIFO} -G Style=odd")).exits(2).says("there is no such style");
    sandbox.run(&format!("{FIFO} -G Dept=2")).exits(2).says("did you mean `Depth`?");
    sandbox.run("check record_fifo.vhd beats.vhd").exits(2).says("-G Depth=VALUE");
}

#[test]
#[ignore = "needs GHDL"]
fn a_failure_names_the_vhdl() {
    let sandbox = project();
    sandbox.edit("record_fifo.vhd", "held <= Depth + 1 report", "held < Depth report");
    sandbox.run(FIFO).exits(1).says("record_fifo.vhd:47").says("100% full");
    let stalled = "if full and not out_ready then report \"stalled\" severity failure; end if;";
    sandbox.sh("cp stage.vhd wary.vhd").exits(0);
    sandbox.edit("wary.vhd", "if rst then", &format!("{stalled} if rst then"));
    sandbox.run("check wary.vhd").exits(1).says("wary.vhd:26").says("stalled");
    sandbox.edit("picker.vhd", "in_data(turn)", "in_data(0)");
    sandbox.run("check picker.vhd beats.vhd stage.vhd").exits(1).says("in_data[1]");
    sandbox.edit("stage.vhd", "full <= '0';", "null;");
    sandbox.run("check stage.vhd").exits(1);
    assert!(sandbox.read("stallproof-out/stage.vcd").contains(" full "));
}

#[test]
#[ignore = "needs GHDL"]
fn a_folder_is_checked_and_its_lock_pins_the_vhdl() {
    let sandbox = project();
    sandbox.sh("mkdir 'r t l' && mv *.vhd 'r t l' && sed -i 's/$/\r/' 'r t l'/*").exits(0);
    let rows = sandbox.run("check 'r t l' --json").exits(0).lines();
    let status = |name: &str| &rows.iter().find(|row| row["design"] == name).unwrap()["status"];
    assert_eq!([status("picker"), status("stage")], ["proved"; 2]);
    assert_eq!(status("Record_Fifo"), "needs_parameters");

    sandbox.run("init 'r t l' --top PICKER").exits(0);
    sandbox.run("lock").exits(0);
    let lock = sandbox.read("stallproof.lock");
    assert!(lock.contains("r t l/beats.vhd") && !lock.contains("design.sv"), "{lock}");
    assert_eq!(sandbox.class("--ledger none"), "pass");
    sandbox.prepend("r t l/stage.vhd", "-- An edit.");
    assert_ne!(sandbox.class("--ledger none"), "pass");
}

#[test]
#[ignore = "needs GHDL"]
fn the_last_architecture_is_checked() {
    let sandbox = project();
    let stuck = "architecture stuck of stage is begin in_ready <= '0'; out_valid <= '0'; end;";
    sandbox.edit("stage.vhd", "architecture rtl", &format!("{stuck} architecture rtl"));
    let files = "check picker.vhd beats.vhd stage.vhd";
    sandbox.run(files).exits(0).says("proved").says("stage(stuck) went unchecked");
    let idle = stuck.replace("stuck", "idle");
    sandbox.write("idle.vhd", idle).run("check . --top stage").exits(1).says("stage(rtl)");
}

#[test]
#[ignore = "needs GHDL"]
fn no_unit_is_passed_over_in_silence() {
    let sandbox = project();
    let binding = "for all : stage use entity work.stage; end for;";
    sandbox.write(
        "bound.vhd",
        format!("configuration bound of picker is for rtl {binding} end for; end;"),
    );
    sandbox.run("check picker.vhd beats.vhd stage.vhd bound.vhd").exits(2).says("`bound`");
    sandbox
        .sh("mkdir rtl && cp stage.vhd rtl && sed s/stage/other/ stage.vhd > rtl/other.vhd")
        .exits(0);
    sandbox.run("check stage.vhd rtl/stage.vhd --top stage").exits(2).says("name only one");
    sandbox.edit("rtl/other.vhd", "entity other is", "entity other");
    sandbox.run("check rtl").exits(2).says("does not build").says("`entity other is`");
}

#[test]
#[ignore = "needs GHDL"]
fn a_value_outside_an_integers_range_fails_nothing() {
    let sandbox = Sandbox::with(&["vhdl/digit.vhd"]);
    sandbox.run("check digit.vhd").exits(2).says("--range in_data=LOW..HIGH");
    sandbox.run("check digit.vhd --kind transform --range in_data=1..8").exits(0);
}

#[test]
#[ignore = "needs GHDL"]
fn what_cannot_be_checked_is_refused() {
    let sandbox = project();
    sandbox.run("check picker.vhd beats.vhd").exits(2).says("component stage");
    sandbox.write("other.sv", "module other; endmodule");
    sandbox.run("check stage.vhd other.sv").exits(2).says("cannot mix VHDL");
    sandbox.run("check *.vhd").exits(2).says("picker, Record_Fifo");
    sandbox.sh("GHDL=/nowhere stallproof check stage.vhd").exits(3).says("apt-get install ghdl");
    sandbox.edit("stage.vhd", "out_valid <= full;", "out_valid <= ful;");
    sandbox.run("check stage.vhd").exits(2).says("stage.vhd:18");
}

#[test]
#[ignore = "needs GHDL"]
fn the_recipe_of_the_0_2_0_manual_still_works() {
    let ghdl = "ghdl --synth --std=08 --out=verilog -gWIDTH=16 stage.vhd -e stage > stage.v";
    let ran = project().sh(&format!("{ghdl} && stallproof check stage.v --language 1364-2005"));
    ran.exits(0).says("in_data[15:0]");
}

#[test]
#[ignore = "needs GHDL"]
fn a_counterexample_that_ghdl_does_not_simulate_gets_no_verdict() {
    let sandbox = project();
    // Random stimulus never has this word, and only synthesis leaves it uncorrected.
    let rare = "if in_data = x\"5a7c03f3\" then out_data <= not in_data; end if;";
    let mend = "\n-- synthesis translate_off\nout_data <= in_data;\n-- synthesis translate_on\n";
    sandbox.edit("stage.vhd", "out_data <= in_data;", &format!("out_data <= in_data; {rare}"));
    sandbox.run("check stage.vhd -G WIDTH=32").exits(1).says("0x5a7c03f3");
    sandbox.edit("stage.vhd", rare, &format!("{rare}{mend}"));
    sandbox.run("check stage.vhd -G WIDTH=32").exits(2).says("on the inputs of ");
}
