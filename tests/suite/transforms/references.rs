//! `--against`.

use super::{as_transform, project};
use crate::sandbox::Sandbox;

#[test]
fn a_pipeline_equals_its_function_and_its_retimed_self() {
    for reference in ["--against mac_model.sv", "--against-parameter EXTRA=2"] {
        let ran = as_transform(&format!("mac.sv -G WIDTH=24 -G EXTRA=1 {reference}"));
        assert_eq!(ran.result(), "proved", "{ran}");
    }
    // No random item is the one that differs.
    let wrong =
        as_transform("mac.sv -G WIDTH=24 --against mac_model.sv --against-parameter IS_WRONG=1");
    assert_eq!(wrong.says("the reference mac_model IS_WRONG=1").result(), "equivalence");
    assert_eq!(as_transform("mac.sv -G FAULT=1 --against mac_model.sv").result(), "invariance");
}

#[test]
fn a_buffer_is_held_to_its_own_rules_as_well() {
    let project = Sandbox::with(&["ring.sv"]);
    let check = "check ring.sv -G DEPTH=2 --against-parameter DEPTH=3 --json";
    assert_eq!(project.run(check).result(), "proved");
    let project = super::project();
    assert_eq!(
        project.run("check squarer.sv -G COPIES=1 --against squarer.sv --json").result(),
        "order"
    );
}

#[test]
fn a_revision_is_a_reference() {
    let project = project();
    project.sh("git init -q -b main && git add trailer.sv && git commit -qm first").exits(0);
    let check = |file: &str, revision: &str| {
        project.run(&format!("check {file} --kind transform --against git:{revision} --json"))
    };
    project.edit("trailer.sv", "parity ^ packets", "packets ^ parity");
    assert_eq!(check("trailer.sv", "HEAD").result(), "proved");
    project.edit("trailer.sv", "packets ^ parity", "packets + parity");
    let absolute = project.root.join("trailer.sv");
    assert_eq!(
        check(absolute.to_str().unwrap(), "main").says("trailer at main").result(),
        "equivalence"
    );
    check("mac.sv", "HEAD").exits(2).says("that revision lacks mac.sv");
    check("trailer.sv", "v9").exits(2).says("no such revision");
    assert_eq!(project.sh("git diff --cached --name-only").out, "");
}

#[test]
fn a_reference_whose_ports_do_not_match_is_refused() {
    for (arguments, cause) in [
        ("mac.sv --against scaler.sv", "scaler has no input `in_a`"),
        ("mac.sv --against mac_model.sv --against-parameter WIDTH=9", "has 8 bits in mac and 9"),
        ("mac.sv --against mac_model.sv --against-parameter WIDHT=9", "no parameter `WIDHT`"),
        ("mac.sv --against nothing.sv", "--against"),
    ] {
        as_transform(arguments).exits(2).says(cause);
    }
}

#[test]
fn a_reference_is_part_of_the_oracle() {
    let project = project();
    project.write(
        "stallproof.toml",
        "[design.mac]\nsources = ['mac.sv']\nagainst = ['mac_model.sv']\nrtl = 'patch'\n",
    );
    project.run("lock").exits(0);
    assert_eq!(project.class(""), "pass");
    project.edit("mac.sv", "a * b;", "a + b;").edit("mac_model.sv", "a * b +", "a + b +");
    assert_eq!(project.class(""), "oracle_tamper");
}

#[test]
fn a_fault_in_a_flag_does_not_excuse_the_flag() {
    let against = |flags| as_transform(&format!("alu.sv --against-parameter FAULT=0 {flags}"));
    assert_eq!(against("-G FAULT=1").says("carry_o is 0").result(), "equivalence");
    assert_eq!(against("-G FAULT=2").says("--port out_data=marked_o").result(), "passed");
    assert_eq!(against("-G FAULT=2 --port out_data=marked_o").result(), "equivalence");
}

#[test]
fn a_table_that_changed_since_the_revision_is_not_compared_with_itself() {
    let project = Sandbox::with(&["transforms/squarer.sv"]);
    let table = "logic [7:0] rom[2];\ninitial $readmemh(\"rom.hex\", rom);\nassign in_ready";
    project.edit("squarer.sv", "assign in_ready", table).edit(
        "squarer.sv",
        "8'd7",
        "rom[in_number[0]]",
    );
    project
        .write("rom.hex", "07 09\n")
        .sh("git init -q && git add -A && git commit -qm first")
        .exits(0);
    let check = "check squarer.sv --kind transform --against git:HEAD";
    project.run(check).exits(0);
    project.write("rom.hex", "07 0b\n").run(check).exits(2).says("rom.hex has changed");
}
