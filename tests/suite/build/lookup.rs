//! Which file a name means, when there are several.

use crate::sandbox::Sandbox;

const BROKEN: &str = "`define OVERWRITES_UNDER_STALL\n";

#[test]
fn the_file_that_is_named_is_checked_and_pinned() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let sound = sandbox.read("slot.sv");
    sandbox.write("old/slot.sv", &sound).write("old/rtl/slot.sv", &sound);
    sandbox.prepend("slot.sv", BROKEN).write("rtl/slot.sv", sandbox.read("slot.sv"));
    for file in ["slot.sv", "rtl/slot.sv"] {
        assert_eq!(sandbox.run(&format!("check --json {file} -I old")).result(), "hold");
    }
    sandbox.write("rtl/slot.sv", "module slot(\n").run("check rtl/slot.sv -I old").exits(2);
    sandbox.write("slot.sv", format!("{sound}\nmodule oops"));
    sandbox.run("check slot.sv -I old").exits(2).says("%Error: slot.sv:");

    sandbox.write("slot.sv", format!("// New.\n{sound}"));
    sandbox
        .write("stallproof.toml", "[design.slot]\nsources = ['slot.sv']\ninclude_dirs = ['old']");
    sandbox.run("lock").exits(0);
    let lock = sandbox.read("stallproof.lock");
    assert!(lock.contains("slot.sv") && !lock.contains("old/"), "{lock}");
}

#[test]
fn an_include_comes_from_beside_the_file_that_names_it() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox.write("a/slot.sv", format!("`include \"defs.svh\"\n{}", sandbox.read("slot.sv")));
    sandbox
        .write("a/defs.svh", "`include \"../common/more.svh\"\n")
        .write("common/more.svh", BROKEN);
    sandbox.write("b/defs.svh", "// Sound.\n");
    assert_eq!(sandbox.run("check --json a/slot.sv -I b").result(), "hold");

    // The same for a module that is found by its name.
    sandbox.write("top.sv", TOP).sh("rm slot.sv").exits(0);
    assert_eq!(sandbox.run("check --json top.sv -I b -y a").result(), "hold");

    sandbox.prepend("top.sv", "`include \"defs.svh\"");
    let ran = sandbox.run("check top.sv a/slot.sv -I b");
    ran.exits(2).says("a/defs.svh in a/slot.sv").says("b/defs.svh in top.sv");
}

const TOP: &str = "module top (input clk, rst, in_valid, out_ready, input [7:0] in_data,
  output in_ready, out_valid, output [7:0] out_data);
  slot inner (.*);
endmodule\n";

#[test]
fn a_library_gives_only_the_modules_that_are_used() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let cells =
        format!("{BROKEN}{}\nmodule unused (input a); endmodule\n", sandbox.read("slot.sv"));
    sandbox.write("top.sv", TOP).write("lib/slot.cell", cells).sh("rm slot.sv").exits(0);
    sandbox
        .write("by_name.f", "top.sv -y lib +libext+.cell\n")
        .write("file.f", "top.sv -v lib/slot.cell");
    for arguments in ["top.sv -v lib/slot.cell", "file.f", "by_name.f"] {
        assert_eq!(sandbox.run(&format!("check --json {arguments}")).result(), "hold");
    }
    sandbox.run("check top.sv -y lib").exits(2).says("slot");
}
