//! A block is taken for a transform only if nothing in it pairs, or if the user says so.

use super::project;
use crate::sandbox::Sandbox;

const ADVICE: &str = "pass --kind transform";

#[test]
fn an_output_that_pairs_with_nothing_needs_no_flag() {
    let project = project();
    for design in ["mac.sv", "squarer.sv"] {
        let ran = project.run(&format!("check {design} --json"));
        assert_eq!((&*ran.result(), &ran.json()["kind"]), ("proved", &"transform".into()));
    }
    assert_eq!(project.run("check mac.sv -G FAULT=1 --json").result(), "invariance");
}

#[test]
fn a_faulty_buffer_is_never_taken_for_a_transform() {
    let project = project();
    for design in ["squarer.sv -G COPIES=1", "trailer.sv"] {
        project.run(&format!("check {design}")).exits(1).says(ADVICE);
    }
    let unsound = project.run("check trailer.sv -G FAULT=1");
    assert!(!unsound.exits(1).out.contains(ADVICE), "{unsound}");
}

#[test]
fn a_buffer_that_fails_only_when_disturbed_is_no_transform_even_in_a_folder() {
    let project = Sandbox::with(&["corners/purge.sv"]);
    let ran = project.run("check . --kind transform -G FAULT=1");
    assert!(!ran.exits(1).says("flush").out.contains(ADVICE), "{ran}");
}

#[test]
fn a_tag_beside_a_computed_output_is_still_compared() {
    let project = Sandbox::with(&["transforms/mac.sv"]);
    project.edit(
        "mac.sv",
        "    output logic               out_valid,",
        "input logic [3:0] in_tag, output logic [3:0] out_tag, output logic out_valid,",
    );
    project.edit("mac.sv", "  logic is_rare;", "logic is_rare; logic [3:0] tag;");
    project.edit(
        "mac.sv",
        "      addend  <= in_c;",
        "{addend, tag, out_tag} <= {in_c, in_tag, tag};",
    );
    let check = |fault| project.run(&format!("check mac.sv -G FAULT={fault} --json")).result();
    assert_eq!([check(0), check(1)], ["proved", "invariance"]);
    project.edit("mac.sv", "in_tag, tag}", "in_tag, tag | 4'd1}");
    assert_eq!(check(0), "order");
}

#[test]
fn a_folder_lists_the_blocks_that_change_data() {
    let project = Sandbox::new();
    for file in ["slot.sv", "transforms/trailer.sv"] {
        let text = std::fs::read(crate::sandbox::repo("tests/rtl").join(file)).unwrap();
        project.write(&format!("rtl/{}", file.rsplit('/').next().unwrap()), text);
    }
    let rows = |flags: &str, code| {
        let lines = project.run(&format!("check rtl --json {flags}")).exits(code).lines();
        let mut rows: Vec<_> = lines
            .iter()
            .map(|it| format!("{} {} {}", it["design"], it["status"], it["kind"]).replace('"', ""))
            .collect();
        rows.sort();
        rows
    };
    assert_eq!(rows("", 1), ["slot proved buffer", "trailer changes_data buffer"]);
    assert_eq!(rows("--kind transform", 0), ["slot proved buffer", "trailer proved transform"]);

    project.run("init rtl").exits(0).says("is set for trailer;");
    assert_eq!(project.read("stallproof.toml").matches("kind = \"transform\"").count(), 1);
    project.run("check").exits(0);
}

#[test]
fn the_gate_tells_a_new_function_from_a_new_stage() {
    let project = Sandbox::with(&["transforms/mac.sv"]);
    project.run("init mac.sv").exits(0);
    project.edit("stallproof.toml", "# rtl = \"patch\"", "rtl = \"patch\"");
    project.run("lock").exits(0);
    project.sh("git init -q -b main && git add -A && git commit -qm first").exits(0);
    let gate = |file: &str, from: &str, to: &str| {
        project.edit(file, from, to);
        let record = project.run("gate --json").json();
        project.sh("git checkout -q .").exits(0);
        let rule = record
            .to_string()
            .split("\"rule\":\"")
            .nth(1)
            .map(|it| it[..it.find('"').unwrap()].to_owned());
        (record["class"].as_str().unwrap().to_owned(), rule.unwrap_or_default())
    };
    let is = |class: &str, rule: &str| (class.to_owned(), rule.to_owned());
    assert_eq!(gate("mac.sv", "a * b;", "b * a;"), is("pass", ""));
    assert_eq!(gate("mac.sv", "a * b;", "a + b;"), is("property_fail", "equivalence"));
    assert_eq!(gate("mac.sv", "EXTRA = 0", "EXTRA = 1").1, "timing");
    assert_eq!(gate("vectors/mac.jsonl", "{\"version\":1}", "").0, "fixture_drift");
}

#[test]
fn a_pipeline_that_keeps_its_bubbles_has_no_one_capacity() {
    let project = Sandbox::with(&["transforms/lockstep.sv"]);
    project.run("check lockstep.sv").exits(0).says("capacity 1 to 2");
    project.run("init lockstep.sv").exits(0);
    project.run("check --design lockstep").exits(0).says("proved");
}

#[test]
fn the_ready_that_a_monitor_watches_does_not_stall_its_output() {
    let ran = Sandbox::with(&["transforms/meter.sv"]).run("check meter.sv --kind transform");
    ran.exits(0).says("length_valid (no ready)").says("proved");
}
