//! A bus block beyond its verdict: its case, its page, a folder of them, and the gate.

use crate::sandbox::Sandbox;

fn with_fault(fault: &str) -> Sandbox {
    let sandbox = Sandbox::with(&["bus/registers.sv"]);
    sandbox.edit("registers.sv", "FAULT = \"\"", &format!("FAULT = \"{fault}\""));
    sandbox
}

#[test]
fn a_failure_reads_as_transactions_and_its_case_passes_once_it_is_mended() {
    let sandbox = with_fault("shy_b");
    let ran = sandbox.run("check registers.sv");
    ran.exits(1).says("bvalid").says("  write to 0x").says(" offered on 0");

    sandbox.edit("registers.sv", "FAULT = \"shy_b\"", "FAULT = \"\"");
    sandbox.run("replay stallproof-out/registers.case.json").exits(0);
    sandbox.edit("stallproof-out/registers.case.json", "\"bus\": 0", "\"bus\": 7");
    sandbox.run("replay stallproof-out/registers.case.json").exits(2).says("no longer fit");
}

#[test]
fn a_folder_of_bus_blocks_is_locked_and_gated() {
    let sandbox = Sandbox::with(&["bus/apb_registers.sv", "bus/bridge.sv"]);
    sandbox.run("init .").exits(0).says("2 designs");
    sandbox.edit("stallproof.toml", "[design.bridge]", "[design.bridge]\nrtl = 'patch'");
    sandbox.run("lock").exits(0);
    sandbox.sh("git init -q . && git add -A && git commit -qm locked").exits(0);
    sandbox.run("gate").exits(0);
    sandbox.edit("bridge.sv", "FAULT = \"\"", "FAULT = \"lost_error\"");
    sandbox.sh("git commit -qam broken").exits(0);
    sandbox.run("gate").exits(1).says("readback");
    sandbox.run("check --out stallproof-out").exits(1);
    let page = sandbox.read("stallproof-out/report.html");
    assert!(page.contains("<li>write to 0x") && page.contains(">s AW<"), "{page}");
}
