//! The wheel in a new Python environment: its executable, its Yosys and its two plug-ins.

use std::path::Path;

use crate::sandbox::{Ran, Sandbox};

const CONFIG: &str = "\
[design.ring]
sources = ['ring.sv']
matrix.DEPTH = [2, 4]

[design.leaky]
sources = ['slot.sv']
defines.OVERWRITES_UNDER_STALL = 1

[design.unproved]
sources = ['slot.sv']
max_states = 1
require_proof = true

[design.bench]
regression.command = 'true'
";

const CORE: &str = "\
CAPI=2:
name: ::slot:0
filesets:
  rtl: { files: [slot.sv], file_type: systemVerilogSource }
parameters:
  WIDTH: { datatype: int, paramtype: vlogparam, default: 12 }
  OVERWRITES_UNDER_STALL: { datatype: bool, paramtype: vlogdefine }
targets:
  check:
    filesets: [rtl]
    toplevel: slot
    parameters: [WIDTH, OVERWRITES_UNDER_STALL]
    flow: generic
    flow_options: { tool: stallproof, stallproof_options: [--capacity 1] }
";

/// Installs the wheel in the folder `dist`, and uses it with nothing else on `PATH` but the system's
/// own tools.
pub fn works_without_rust(dist: &Path) {
    let sandbox = Sandbox::with(&["ring.sv", "slot.sv"]);
    let install =
        format!("$OUTSIDE/env/bin/pip install -q '{}'/*.whl pytest fusesoc", dist.display());
    sandbox.sh(&format!("python3 -m venv $OUTSIDE/env && {install}")).exits(0);
    let run = |script: &str| -> Ran {
        sandbox.sh(&format!("unset YOSYS; PATH=$OUTSIDE/env/bin:/usr/bin:/bin; {script}"))
    };

    run("stallproof demo").exits(0).says("class: pass");
    let report = run("stallproof check ring.sv --json");
    assert_eq!(report.result(), "proved");
    assert!(report.json()["prove"]["netlist"].as_str().unwrap().contains("read_slang"), "{report}");
    let bare = run("PATH=$OUTSIDE/env/bin VERILATOR= CXX= stallproof check ring.sv");
    bare.exits(3).says("sudo apt-get install verilator g++");

    sandbox.write("stallproof.toml", CONFIG);
    let tests = run("pytest -v");
    tests.exits(1).says("2 failed, 2 passed, 1 skipped").says("ring[DEPTH=4] PROVED");
    tests.says("hold: ").says("stallproof replay ").says("a proof is required");
    run("STALLPROOF_DESIGN=bench pytest").exits(5);
    sandbox.prepend("stallproof.toml", "[gates]");
    run("pytest").exits(2).says("gates");

    sandbox.write("slot.core", CORE);
    let fusesoc = "XDG_CACHE_HOME=$OUTSIDE fusesoc --cores-root . run --target check ::slot:0";
    run(fusesoc).exits(0).says("in_data[11:0]").says("proved");
    run(&format!("{fusesoc} --OVERWRITES_UNDER_STALL")).exits(1).says("capacity is 1");
}
