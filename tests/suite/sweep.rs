//! The demo and the sweep.

use serde_json::json;

use crate::sandbox::{Sandbox, repo};

/// What differs between Verilator versions: its own version, and what it keeps as state.
fn by_version() -> insta::Settings {
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"Verilator 5\.\d+", "Verilator [version]");
    settings.add_filter(r"\d+ states", "[some] states");
    // The output's value before the first item is whatever it powered up with.
    settings.add_filter(r"(?m)^( +0 .*)0x..  accept$", "${1}junk  accept");
    settings
}

#[test]
fn the_demo_passes_in_any_directory_and_without_verilator() {
    let sandbox = Sandbox::new();
    let demo = sandbox.sh("VERILATOR=/nowhere stallproof demo");
    demo.exits(0).says("1024 patterns, 0 failed, 4096 deliveries").says("class: pass");
    by_version().bind(|| insta::assert_snapshot!(demo.out));
    assert_eq!(sandbox.sh("ls -A").out, "");
}

#[test]
fn pattern_zero_accepts_on_edge_0_and_delivers_on_edges_10_to_13() {
    let demo = Sandbox::new().run("demo");
    let edges = |event| {
        let rows = demo.out.lines().filter(|line| line.contains(event));
        rows.filter_map(|row| row.split_whitespace().next()?.parse().ok()).collect::<Vec<u32>>()
    };
    assert_eq!(edges("accept"), [0, 10, 11, 12]);
    assert_eq!(edges("deliver"), [10, 11, 12, 13]);
}

#[test]
fn the_demos_json_has_the_check_and_the_record() {
    insta::assert_json_snapshot!(Sandbox::new().run("demo --json").exits(0).json(), {
        ".stallproof" => "[release]", ".time" => "[time]", ".seconds" => "[seconds]", ".verilator" => "[version]",
        ".explore.states" => "[states]", ".explore.resets" => "[states]", ".prove.netlist" => "[version]",
    });
}

#[test]
fn the_bundled_buffer_is_proved_at_any_width() {
    for width in [1, 33, 200] {
        let file = repo("rtl/elastic_buffer.sv");
        let ran = Sandbox::new().run(&format!(
            "check '{}' --top elastic_buffer -G WIDTH={width} --model elastic --json",
            file.display()
        ));
        assert_eq!(
            (ran.result().as_str(), &ran.json()["sweep"]["deliveries"]),
            ("proved", &json!(4096))
        );
    }
}

#[test]
fn a_failure_is_a_sentence_a_table_a_waveform_and_a_command() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let ran = sandbox.run("check slot.sv -D OVERWRITES_UNDER_STALL --only sweep");
    by_version().bind(|| insta::assert_snapshot!(ran.exits(1).out));

    let command = ran.out.lines().last().unwrap().trim().trim_start_matches("replay");
    sandbox
        .sh(&format!("rm stallproof-out/slot.vcd; {command}"))
        .exits(1)
        .says("hold broke on edge 2");

    let mut waveform = wellen::simple::read(sandbox.root.join("stallproof-out/slot.vcd")).unwrap();
    let hierarchy = waveform.hierarchy();
    let signal =
        |name| hierarchy.iter_vars().find(|var| var.name(hierarchy) == name).unwrap().signal_ref();
    let (internal, output) = (signal("stalled_for"), signal("out_data"));
    waveform.load_signals(&[internal, output]);
    // The sample of edge 2 is taken just before time 85 ns, and the waveform counts picoseconds.
    let instant = waveform.time_table().iter().rposition(|&time| time < 85_000).unwrap() as u32;
    let value = |signal| {
        let signal = waveform.get_signal(signal).unwrap();
        signal.get_value_at(&signal.get_offset(instant).unwrap(), 0).to_bit_string().unwrap()
    };
    assert_eq!((value(internal).as_str(), value(output).as_str()), ("00000001", "00001001"));
}

#[test]
fn a_failures_json() {
    let ran = Sandbox::with(&["slot.sv"])
        .run("check slot.sv -D OVERWRITES_UNDER_STALL --only sweep --stall-edges 4 --json");
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r#""/[^"]*/project/"#, "\"[project]/");
    settings.bind(|| insta::assert_json_snapshot!(ran.exits(1).json(), { ".verilator" => "[version]", ".failure.trace.rows[0].values[5]" => "[junk]" }));
}

#[test]
fn each_rule_that_the_sweep_reaches_can_fail() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    for (flags, rule) in [
        ("-D OVERWRITES_UNDER_STALL", "hold"),
        ("-D LATCHES_WITHOUT_LOOKING --payload 7", "hold"),
        ("-D TAKES_ZERO_FOR_EMPTY", "order"),
        ("-D TAKES_ZERO_FOR_EMPTY --model elastic", "occupancy"),
        ("-D CORRUPTS_THE_TOP_BIT", "order"),
        ("-D REPEATS_AN_ITEM", "occupancy"),
        ("-D LOSES_THE_LAST_ITEM", "drain"),
        ("-D NEVER_READY", "progress"),
        ("-D HALF_THROUGHPUT", "passed"),
        ("-D HALF_THROUGHPUT --model elastic", "timing"),
    ] {
        assert_eq!(
            sandbox.run(&format!("check slot.sv --only sweep --json {flags}")).result(),
            rule,
            "{flags}"
        );
    }
}

#[test]
fn half_throughput_breaks_only_timing_in_any_search() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let check = |flags| {
        sandbox.run(&format!("check slot.sv -D HALF_THROUGHPUT --model elastic --json {flags}"))
    };
    assert_eq!(check("").result(), "timing");
    assert_eq!(check("").json()["sweep"]["deliveries"], 4096);
    assert_eq!(check("--waive timing").result(), "proved");
}

#[test]
fn a_property_outranks_an_earlier_deviation_in_timing() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let ran = sandbox.run("check slot.sv -D HALF_THROUGHPUT -D LOSES_THE_LAST_ITEM --model elastic --only sweep --json");
    assert_eq!(ran.result(), "occupancy");
}

#[test]
fn the_vector_has_a_bit_for_each_pattern() {
    // The slot is overwritten if the sink stalls on edge 1, 2 or 3, so bits 1 to 3 must be set.
    let ran = Sandbox::with(&["slot.sv"])
        .run("check slot.sv -D OVERWRITES_UNDER_STALL --only sweep --json");
    let sweep = &ran.json()["sweep"];
    assert_eq!((&sweep["vector"], &sweep["failed"]), (&json!("00c0".repeat(64)), &json!(896)));
}

#[test]
fn nothing_depends_on_the_number_of_jobs() {
    let sandbox = Sandbox::with(&["slot.sv", "ring.sv"]);
    for design in [
        "slot.sv -D OVERWRITES_UNDER_STALL",
        "slot.sv -D CORRUPTS_ONE_VALUE",
        "slot.sv -D STALLS_AT_RANDOM",
        "ring.sv -G DEPTH=32",
        "ring.sv -D MISCOUNTS_WHEN_NEARLY_FULL",
    ] {
        let [one, two, seven] = [1, 2, 7]
            .map(|jobs| sandbox.run(&format!("check {design} --jobs {jobs} --json")).json());
        assert_eq!((&one, &one), (&two, &seven), "{design}");
    }
}

#[test]
fn sharing_prefixes_changes_no_result() {
    // `$time` rules snapshots out, and its fault is never reached.
    let sandbox = Sandbox::with(&["slot.sv"]);
    let sweep = |flags| {
        sandbox.run(&format!("check slot.sv -D OVERWRITES_UNDER_STALL --only sweep --payload 1,2,3,4,5,6,7,8,9 --json {flags}")).json()["sweep"].clone()
    };
    assert_eq!(sweep(""), sweep("-D FAILS_LATE_IN_TIME"));
}

#[test]
fn the_seed_chooses_the_power_up_state() {
    let junk = |seed| {
        Sandbox::new()
            .run(&format!("demo --only sweep --seed {seed}"))
            .out
            .lines()
            .nth(3)
            .unwrap()
            .to_owned()
    };
    assert_eq!(junk(0), junk(0));
    assert!((1..5).any(|seed| junk(seed) != junk(0)));
}
