//! Real simulators and runners, each with no configuration beyond the command.

use super::bench::Bench;
use crate::sandbox::repo;

#[test]
#[ignore = "needs Icarus"]
fn icarus() {
    let bench = Bench::new("");
    let run = |fault| format!("iverilog -g2012 -o sim tb.sv && vvp -n sim +fault={fault}");
    bench.green(&run("none"));
    assert_eq!(
        bench.red(&run("error"), "beat 7 ... ERROR: tb.sv:13: lanes are swapped at 10\n"),
        "ERROR: tb.sv:13: lanes are swapped at N | Time: N Scope: tb"
    );
    assert_ne!(bench.red(&run("first"), "tb.sv:15"), bench.red(&run("second"), "tb.sv:16"));
    assert!(bench.red(&run("fatal"), "the bus is stuck").ends_with("(exit status 1)"));
    bench.red("echo 'module' >> tb.sv; iverilog -g2012 -o sim tb.sv; ./sim", "syntax error");

    // vvp takes the signal for `$finish`, and exits 0.
    let cancel = "(until [ -s out ]; do sleep 0.01; done; kill 0) &";
    let endless = "iverilog -g2012 -o sim tb.sv; exec vvp -n sim +fault=endless > out";
    bench.no_result(&format!("{cancel} {endless}"), "interrupted (SIGTERM)");
}

#[test]
#[ignore = "compiles Verilator's runtime"]
fn verilator() {
    let bench = Bench::new("");
    let build = "${VERILATOR:-verilator} --binary --assert -Wno-fatal --Mdir ../model tb.sv";
    // conda's Verilator names a compiler that it does not install.
    let tools = "CXX=c++ LINK=c++ AR=ar OPT_FAST= OPT_GLOBAL=";
    bench.0.sh(&format!("{build} -MAKEFLAGS '{tools}'")).exits(0);
    let run = |arguments| format!("ulimit -c 0; $OUTSIDE/model/Vtb {arguments}");
    bench.green(&run("+fault=none"));
    bench.red(&run("+fault=error"), "lanes are swapped");
    bench.red(&run("+fault=error +verilator+error+limit+100"), "lanes are swapped");
    bench.red(&run("+fault=fatal +verilator+error+limit+100"), "the bus is stuck");
    assert_ne!(bench.red(&run("+fault=first"), ":15"), bench.red(&run("+fault=second"), ":16"));
}

#[test]
#[ignore = "needs GHDL"]
fn ghdl() {
    let bench = Bench::new("");
    let run = |fault| format!("ghdl -c --std=08 tb.vhd -r tb -gfault={fault}");
    bench.green(&run("none"));
    assert_eq!(
        bench.red(&run("error"), "frame lost"),
        "tb.vhd:16:5:@N:(assertion error): frame lost"
    );
    bench.red(&run("failure"), "the bus is stuck");
    bench.red(&run("loop"), "--stop-delta");
    bench.red("echo 'entity' >> tb.vhd; ghdl -a --std=08 tb.vhd | cat", "tb.vhd:");
}

#[test]
#[ignore = "needs cocotb 1.9 and 2.1, and Icarus"]
fn cocotb() {
    let old = repo("target/tools/cocotb-1.9/bin");
    let old =
        format!("PATH='{}':$PATH; cocotb-config --version | grep -q ^1 && make", old.display());
    for (command, junit) in
        [(old.as_str(), "results.xml"), ("make", "*.xml"), ("python3 test_counter.py", "**/*.xml")]
    {
        let (plain, with_junit) = (Bench::new(""), Bench::new(&format!("junit = '{junit}'")));
        let run = |fault| format!("export FAULT={fault}; {command}");
        assert_eq!(plain.green(&run("none"))["skipped"], 1);
        plain.red(&run("hdl"), "pointer wrapped");
        plain.red(&run("mended"), "we expected a failure");
        for bench in [plain, with_junit] {
            let signatures = bench.red(&run("test"), "AssertionError: the count stopped at 4");
            let reason = r#"the count stopped at N | File "test_counter.py", line 17"#;
            assert!(
                signatures.contains(&format!("counts: AssertionError: {reason}")),
                "{signatures}"
            );
        }
    }
    Bench::new("").red("FAULT=empty python3 test_counter.py", "No tests left");
}

#[test]
#[ignore = "needs cocotb and Icarus"]
fn cocotbs_results_may_be_combined_and_its_seed_is_checked() {
    let bench = Bench::new("junit = 'combined_results.xml'");
    let twice = "for depth in 2 4; do make; mkdir $depth; mv results.xml $depth; done";
    let combined = bench.green(&format!("{twice}; python3 -m cocotb_tools.combine_results 2 4"));
    assert_eq!(combined["tests"].as_array().unwrap().len(), 6);

    let sandbox = Bench::new("junit = 'results.xml'").0;
    sandbox.edit("stallproof.toml", "replay_budget = 1", "");
    let gate = |before: &str, seed: u32| {
        sandbox
            .sh(&format!("{before} SCRIPT='python3 flaky_cocotb.py' stallproof gate --seed {seed}"))
    };
    gate("", 2).exits(0);
    gate("", 3).exits(1).says("class: regression").says("test flaky_cocotb.fails_on_odd_seeds");
    gate("touch ../once;", 2).exits(1).says("flake_candidate").says("test flaky_cocotb.fails_once");
    gate("FORGET_THE_SEED=1", 1).exits(2).says("different seeds");
}

#[test]
#[ignore = "needs VUnit and GHDL"]
fn vunit_and_osvvm() {
    let (plain, with_junit) = (Bench::new(""), Bench::new("junit = 'v.xml'"));
    // One folder of compiled libraries serves every run with the same settings.
    let run = |settings: &str, fault: &str, options: &str| {
        let folder = format!("'{}'/{settings}", plain.0.outside("").display());
        let copy = format!("mkdir -p {folder}; cp -p *.vhd *.py {folder}; here=$PWD; cd {folder}");
        format!(
            "{copy}; {settings} FAULT={fault} python3 run_vunit.py -x \"$here/v.xml\" {options}"
        )
    };
    const OLD: &str = "VUNIT_VHDL_STANDARD=93";
    for (bench, options) in [(&plain, "-v --exit-0"), (&with_junit, "--exit-0")] {
        bench.green(&run(OLD, "none", options));
        assert_eq!(
            bench.red(&run(OLD, "check", options), "the level is wrong"),
            "test lib.tb_fifo.fills: N - check - ERROR - the level is wrong"
        );
        bench.red(&run(OLD, "assertion", options), "pointer wrapped");
        bench.green(&run("WITH_OSVVM=1", "none", options));
        bench.red(&run("WITH_OSVVM=1", "alert", options), "the stop bit is low");
    }
    plain.red(&run(OLD, "check", ""), "the level is wrong");
    plain.red(&run(OLD, "none", "nothing"), "No tests were run!");
}
