//! A transform is its own reference.

use super::{as_transform, names, project};

#[test]
fn sound_transforms_are_proved_for_any_width() {
    for design in ["mac.sv -G WIDTH=48 -G EXTRA=1", "trailer.sv", "scaler.sv", "labeller.sv"] {
        let ran = as_transform(design);
        assert_eq!(ran.result(), "proved", "{ran}");
    }
    project().run("check trailer.sv --kind transform").says("does not depend on timing");
}

#[test]
fn a_failure_names_its_cause() {
    for (design, rule, cause) in [
        ("mac.sv -G FAULT=1", "invariance", "the cause is a stall"),
        ("mac.sv -G FAULT=3", "progress", "--waive progress"),
        ("trailer.sv -G FAULT=1", "invariance", "the cause is a stall"),
        ("trailer.sv -G FAULT=2", "invariance", "the cause is junk on the idle bus"),
        ("trailer.sv -G FAULT=3", "reset", "powers up with"),
        ("trailer.sv -G FAULT=4", "invariance", "the cause is a gap"),
        ("trailer.sv -G FAULT=5", "drain or progress", "the cause is a stall"),
        ("scaler.sv -G FAULT=1", "invariance", "this run has gain = "),
        ("labeller.sv -G FAULT=1", "hold", "report_sum"),
        ("labeller.sv -G FAULT=2", "invariance", "m_axis_tdata"),
    ] {
        // The proof's shortest run has its junk within the first reset, where no replay can put it.
        for only in ["soak", "prove"].into_iter().take(if cause.contains("junk") { 1 } else { 2 }) {
            let ran = as_transform(&format!("{design} --only {only}"));
            assert!(rule.split(" or ").any(|rule| rule == ran.says(cause).result()), "{ran}");
        }
    }
}

#[test]
fn the_proof_finds_what_no_random_data_does() {
    let design = "mac.sv -G WIDTH=24 -G FAULT=2";
    assert_eq!(as_transform(&format!("{design} --only soak")).result(), "passed");
    let ran = as_transform(design);
    assert_eq!((&*ran.result(), &ran.json()["failure"]["search"]), ("invariance", &"prove".into()));
}

#[test]
fn a_failure_shows_both_runs_shrunk_and_replays_until_it_is_fixed() {
    let project = project();
    let failed = project.run("check scaler.sv -G FAULT=1 --kind transform --json --out out");
    let failure = &failed.json()["failure"];
    let columns = failure["trace"]["columns"].as_array().unwrap();
    assert!(["out_data", "ref:out_data"].iter().all(|name| columns.contains(&(*name).into())));
    assert!(failure["edge"].as_u64().unwrap() < 8, "{failed}");
    assert!(project.read("out/report.html").contains("ref:out_data"));

    let replay = format!("replay {}", failure["case"]);
    project.run(&replay).exits(1).says("ref:edge").says("a stall");
    // The fix also changes the undisturbed run, which is made again.
    project.edit("scaler.sv", "FAULT == 1", "1'b0").edit(
        "scaler.sv",
        "held * gain}",
        "held + gain}",
    );
    project.run(&replay).exits(0);
}

#[test]
fn the_sweep_has_a_bit_for_each_pattern() {
    let sweep = |fault| {
        as_transform(&format!("mac.sv -G FAULT={fault} --only sweep")).json()["sweep"].clone()
    };
    assert_eq!((&sweep(0)["patterns"], &sweep(0)["failed"]), (&1024.into(), &0.into()));
    let vector = sweep(1)["vector"].as_str().unwrap().to_owned();
    // The last pattern never stalls, and the first always does.
    let byte = |at: usize| u8::from_str_radix(&vector[at..at + 2], 16).unwrap();
    assert_eq!((byte(0) & 1, byte(vector.len() - 2) >> 7), (0, 1));
}

#[test]
fn a_range_and_a_waiver_narrow_the_verdict() {
    let narrowed = as_transform("scaler.sv -G FAULT=1 --range gain=0..9");
    narrowed.exits(0).says("gain is in 0..9");
    assert!(names(&narrowed.json()["given"]).ends_with(&["held_setting", "range"]));
    assert_eq!(as_transform("scaler.sv -G FAULT=1 --range gain=0..10").result(), "invariance");
    as_transform("scaler.sv --range gain=1..256").exits(2).says("has only 8 bits");
    as_transform("scaler.sv --range in_valid=0..1").exits(2).says("only data");

    assert_eq!(as_transform("mac.sv -G FAULT=1 --waive invariance").result(), "proved");
    assert_eq!(as_transform("labeller.sv -G FAULT=1 --waive invariance").result(), "hold");
}

#[test]
fn a_block_that_gives_nothing_gets_no_verdict() {
    let project = project();
    let check = "check unlocker.sv --kind transform";
    project.run(check).exits(2).says("--vectors").says("--range");
    let items = [1234 * 56789, 5, 1234 * 56789, 9].map(|item| format!("{{\"in_data\": {item}}}\n"));
    project.write("key.jsonl", items.concat());
    assert_eq!(project.run(&format!("{check} --vectors key.jsonl --json")).result(), "proved");
}

#[test]
fn a_case_on_the_data_is_proved_and_an_idle_timer_is_caught() {
    assert_eq!(as_transform("alu.sv --ignore marked_o").result(), "proved");
    assert_eq!(as_transform("alu.sv -G FAULT=3 --only soak").says("a gap").result(), "invariance");
}
