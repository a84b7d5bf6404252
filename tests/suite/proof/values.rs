//! All data and all power-up states.

use super::{check, named, names, replay};
use crate::sandbox::{Ran, Sandbox, repo};

fn rare(quirk: &str, flags: &str) -> (Sandbox, Ran) {
    check("rare.sv", &format!("{} {flags}", named("QUIRK", quirk)))
}

#[test]
fn one_word_among_all_is_found_with_any_seed() {
    for seed in 1..=3 {
        let (sandbox, ran) = check("rare_word.sv", &format!("--seed {seed}"));
        assert_eq!(ran.says("expected 0x8100").result(), "order");
        replay(&sandbox, &ran);
    }
    assert_eq!(check("rare_word.sv", "-G BUG=0").1.result(), "proved");
    let (_, ran) = rare("corrupts", "");
    assert_eq!(ran.says("expected 0xfeed0000c0de8100").result(), "order");
}

#[test]
fn one_word_that_steers_a_handshake_is_found() {
    for quirk in ["drops", "hangs"] {
        let (sandbox, ran) = rare(quirk, "");
        assert!(["order", "drain", "progress"].contains(&ran.result().as_str()), "{ran}");
        assert!(
            sandbox
                .read(ran.json()["failure"]["case"].as_str().unwrap())
                .contains("feed0000c0de8100")
        );
        replay(&sandbox, &ran);
    }
}

#[test]
fn one_power_up_state_among_all_is_found_and_replays_on_the_netlist() {
    let (sandbox, ran) = rare("power_up", "");
    assert_eq!(ran.says("`serial` powers up").result(), "reset");
    assert!(replay(&sandbox, &ran).contains(&"TOP.rare.serial".into()));
}

#[test]
fn an_x_is_named_and_is_not_blamed_on_the_reset() {
    let (sandbox, ran) = check("x_blamed_on_reset.sv", "-G BUG=1");
    assert_eq!(ran.says("the 'x at x_blamed_on_reset.sv:23").result(), "hold");
    replay(&sandbox, &ran);
    assert_eq!(check("x_blamed_on_reset.sv", "-G BUG=0").1.result(), "proved");
}

#[test]
fn a_lane_that_differs_from_the_others_is_not_merged_with_them() {
    assert_eq!(rare("top_lane", "--only prove").1.result(), "order");
}

#[test]
fn sound_blocks_that_explore_cannot_close_are_proved() {
    assert_eq!(check("bypass_fifo.sv", "").1.result(), "proved");
    assert_eq!(rare("none", "-G WIDTH=1").1.result(), "proved");
    for quirk in ["bypass", "free_running", "scrambled", "rests"] {
        let (_, ran) = rare(quirk, "");
        assert_eq!(ran.result(), "proved", "{ran}");
    }
}

#[test]
fn neither_a_wide_payload_nor_a_statistics_counter_adds_states() {
    let states = |width| {
        rare("none", &format!("--only prove -G WIDTH={width}")).1.json()["prove"]["states"].as_u64()
    };
    assert_eq!(states(1), states(64));
    assert!(states(64).unwrap() < 200);
}

#[test]
fn an_unknown_alone_is_neither_a_failure_nor_a_proof() {
    let (_, ran) = rare("encoded", "-G WIDTH=8");
    assert_eq!(ran.result(), "passed");
    assert_eq!(names(&ran.json()["gaps"]), ["unknown_value"]);
}

#[test]
fn a_slow_block_is_not_stuck_but_a_stated_bound_binds() {
    assert_eq!(rare("paced", "").1.result(), "proved");
    assert_eq!(rare("paced", "--only prove --bound 3").1.result(), "progress");
}

#[test]
fn the_result_is_the_same_for_any_number_of_jobs() {
    let sandbox = Sandbox::new();
    let fifo = std::fs::read_to_string(repo("examples/fifo.sv")).unwrap();
    let faulty = fifo.replace(
        "m_valid = tail != head",
        "m_valid = tail != head && {head, tail} != {7'd60, 7'd99}",
    );
    for rtl in [fifo, faulty] {
        sandbox.write("fifo.sv", rtl);
        let [one, four] = [1, 4].map(|jobs| {
            let json = sandbox
                .run(&format!("check fifo.sv -G DEPTH=64 --only prove --json -j {jobs}"))
                .json();
            (json["prove"].clone(), json["failure"]["case"].as_str().map(|case| sandbox.read(case)))
        });
        assert!(one.0["states"].as_u64().unwrap() > 5000);
        assert_eq!(one, four);
    }
}

#[test]
fn a_search_that_runs_out_is_a_gap() {
    let (_, ran) = rare("none", "--max-states 20");
    assert_eq!(ran.result(), "passed");
    assert!(names(&ran.json()["gaps"]).contains(&"state_budget"));
    assert_eq!(ran.json()["prove"]["closed"], false);
}
