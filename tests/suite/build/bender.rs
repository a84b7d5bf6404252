//! `Bender.yml` as a source, through the real Bender.

use crate::sandbox::Sandbox;

/// The package's `front` wraps `slot`, which is in a dependency that comes from git.
fn package() -> Sandbox {
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox.write("../parts/Bender.yml", "package: { name: parts }\nsources: [slot.sv]\n");
    let publish =
        "mv slot.sv ../parts && cd ../parts && git init -q && git add -A && git commit -qm first";
    sandbox.sh(&format!("{publish} && git tag v1.0.0")).exits(0);
    let manifest = format!(
        "package: {{ name: front }}\n\
         dependencies: {{ parts: {{ git: 'file://{}', version: 1.0.0 }} }}\n\
         export_include_dirs: [include]\n\
         sources:\n- front.sv\n- unused.sv\n- {{ target: test, files: [absent_tb.sv] }}\n\
         - {{ target: wide, files: [front.sv], defines: {{ WIDE: ~ }} }}\n",
        sandbox.outside("parts").display()
    );
    sandbox
        .write("Bender.yml", manifest)
        .write("unused.sv", "package unused; not Verilog endpackage");
    sandbox.write(
        "include/front/bits.svh",
        "`ifdef WIDE\n`define BITS 16\n`else\n`define BITS 8\n`endif\n",
    );
    sandbox.write(
        "front.sv",
        "`include \"front/bits.svh\"\n\
         module front (input clk, rst, in_valid, out_ready, output in_ready, out_valid,\n\
         input [`BITS-1:0] in_data, output [`BITS-1:0] out_data);\n\
         slot #(.WIDTH(`BITS)) inner (.*);\nendmodule\n",
    );
    sandbox
}

#[test]
#[ignore = "needs Bender"]
fn a_package_is_checked_with_its_dependencies_and_targets() {
    let sandbox = package();
    let row = sandbox.run("check Bender.yml --json").exits(0).json();
    assert_eq!([&row["design"], &row["status"]], ["front", "proved"]);
    sandbox.run("check Bender.yml --top front -D TARGET_WIDE").exits(0).says("in_data[15:0]");
    sandbox.run("check Bender.yml --top slot -D OVERWRITES_UNDER_STALL").exits(1);
    sandbox.sh("BENDER=/nowhere stallproof check Bender.yml").exits(3).says("cargo install bender");
    sandbox.prepend("Bender.yml", "[").run("check Bender.yml").exits(2).says("Bender cannot list");
}

#[test]
#[ignore = "needs Bender"]
fn a_package_is_locked_and_gated() {
    let sandbox = package();
    sandbox.run("init Bender.yml").exits(0);
    assert!(sandbox.read("stallproof.toml").contains("sources = [\"Bender.yml\"]"));
    sandbox.run("lock").exits(0);
    let lock = sandbox.read("stallproof.lock");
    assert!(
        lock.contains("Bender.lock")
            && lock.matches("Bender.yml").count() > 1
            && !lock.contains(sandbox.root.to_str().unwrap()),
        "{lock}"
    );
    let commit =
        "echo .bender > .gitignore && git init -q -b main && git add -A && git commit -qm first";
    sandbox.sh(commit).exits(0);
    assert_eq!(sandbox.class("--base main --ledger none"), "pass");
    // As in a new clone.
    sandbox.sh("rm -rf .bender").exits(0);
    assert_eq!(sandbox.class("--base main --ledger none"), "pass");
    sandbox.prepend("include/front/bits.svh", "`define OVERWRITES_UNDER_STALL");
    assert_ne!(sandbox.class("--base main --ledger none"), "pass");
}

#[test]
#[ignore = "needs Bender"]
fn a_groups_defines_reach_only_its_own_files() {
    let sandbox = package();
    let faulty = "- { files: [front.sv], defines: { OVERWRITES_UNDER_STALL: ~ } }\n";
    sandbox.edit("Bender.yml", "- front.sv\n", faulty);
    sandbox.run("check Bender.yml --top slot").exits(0);
    let flag = "-D OVERWRITES_UNDER_STALL";
    sandbox.run("check Bender.yml --top front").exits(2).says(&format!("pass {flag}"));
    sandbox.run(&format!("check Bender.yml --top front {flag}")).exits(1);
}

#[test]
#[ignore = "needs Bender"]
fn a_module_that_two_files_define_gets_no_verdict() {
    let sandbox = package();
    sandbox.sh("cp front.sv twin.sv").exits(0);
    sandbox.edit("Bender.yml", "- unused.sv", "- twin.sv");
    sandbox.run("check Bender.yml").exits(2).says("both front.sv and twin.sv");
    sandbox.run("check Bender.yml --top slot").exits(0);
    sandbox.write("Bender.yml", "package: { name: front }\n").sh("rm Bender.lock").exits(0);
    sandbox.run("check Bender.yml").exits(2).says("lists no files");
}
