//! The proof by induction: at sizes that tokens cannot reach, and against tokens on small blocks.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{check, named, names, replay};
use crate::sandbox::{Ran, Sandbox};

/// Each module of `kin.sv`, with the flags that it is tried with.
const KIN: [(&str, &[&str]); 5] = [
    ("ring", &["", "--status-lag 1", "--capacity 5 --throughput 1", "--bound 2", RESETS]),
    ("flags", &["", "--tolerate write_when_full,read_when_empty", RESETS]),
    ("packets", &["", "--max-packet 3", RESETS]),
    ("clocks", &["", "--reset-cycles 2", "--tolerate traffic_in_reset"]),
    ("switch", &["--kind switch", "--kind switch --tolerate held_select"]),
];
const RESETS: &str = "--tolerate short_reset,traffic_in_reset";

/// How the proof ended, whatever the measurement found.
fn ending(ran: &Ran) -> &'static str {
    match ran.code {
        Some(2) => "refused",
        _ if ran.json()["failure"]["search"] == "prove" => "failed",
        _ if ran.json()["prove"]["closed"] == true => "proved",
        _ if ran.code == Some(1) => "failed",
        _ => "open",
    }
}

/// Checks so many blocks of each shape both ways, and counts the pairs of endings.
fn compare(count: u32) -> BTreeMap<(&'static str, &'static str), u32> {
    let (sandbox, mut tally) = (Sandbox::with(&["induction/kin.sv"]), BTreeMap::new());
    let mut random = ChaCha8Rng::seed_from_u64(24);
    for ((top, flags), index) in KIN.iter().flat_map(|kin| (0..count).map(move |it| (kin, it))) {
        let mutation = if index % 4 == 0 { 0 } else { random.random_range(1..16) };
        let [variant, trigger, watched] = [4, 64, 64].map(|range| random.random_range(0..range));
        let genes: u32 = variant | mutation << 2 | trigger << 6 | watched << 12;
        let flags = flags.choose(&mut random).unwrap();
        let block = format!("check kin.sv --top kin_{top} --tie genes={genes} {flags} --json");
        let tokens = sandbox.run(&format!("{block} --only prove --max-states 1000000"));
        let induction = sandbox.run(&format!("{block} --only induction"));
        let endings = (ending(&tokens), ending(&induction));
        assert!(
            endings.0 == endings.1 || endings.0 == "open" || endings.1 == "open",
            "{tokens}\n{induction}"
        );
        assert!(mutation != 0 || endings.0 != "proved" || endings.1 == "proved", "{induction}");
        *tally.entry(endings).or_default() += 1;
    }
    println!("(tokens, induction): {tally:?}");
    tally
}

#[test]
fn induction_never_proves_what_tokens_fail() {
    let tally = compare(8);
    assert!(tally[&("proved", "proved")] >= 8 && tally[&("failed", "failed")] >= 8, "{tally:?}");
}

/// `INDUCTION_BLOCKS` sets the number of blocks of each shape.
#[test]
#[ignore = "slow"]
fn induction_agrees_on_more_blocks() {
    let count = std::env::var("INDUCTION_BLOCKS").map_or(16, |count| count.parse().unwrap());
    let tally = compare(count);
    assert!(
        tally[&("proved", "proved")] >= count && tally[&("failed", "failed")] >= count,
        "{tally:?}"
    );
}

#[test]
fn a_deep_ring_is_proved_with_its_conditions_and_what_was_declared() {
    let sandbox = Sandbox::with(&["ring.sv"]);
    let ran =
        sandbox.run("check ring.sv -G DEPTH=1000 --capacity 1000 --throughput 1 --verbose --json");
    assert_eq!(ran.result(), "proved", "{ran}");
    assert_eq!(ran.json()["prove"]["engine"], "induction");
    assert!(names(&ran.json()["given"]).is_empty(), "{ran}");
    ran.says("invariant: ").says("count - items inside = 0");
}

#[test]
fn a_fault_that_needs_a_deep_ring_to_be_full_is_not_proved() {
    let sandbox = Sandbox::with(&["ring.sv"]);
    for fault in ["TAKES_ONE_TOO_MANY", "DEADLOCKS_AFTER_BEING_FULL", "MISCOUNTS_WHEN_NEARLY_FULL"]
    {
        let ran =
            sandbox.run(&format!("check ring.sv -G DEPTH=1000 -D {fault} --only induction --json"));
        assert_eq!(ran.json()["prove"]["closed"], false, "{ran}");
    }
}

#[test]
fn a_crossing_fault_of_a_deep_fifo_replays() {
    let (_, ran) = check("gray_fifo.sv", "-G DEPTH=32 --only prove");
    assert_eq!((ending(&ran), &ran.json()["prove"]["engine"]), ("proved", &"induction".into()));
    let flags = format!("-G DEPTH=1024 {} --only induction", named("FAULT", "one_stage"));
    let (sandbox, ran) = check("gray_fifo.sv", &flags);
    assert_eq!(ran.result(), "crossing", "{ran}");
    replay(&sandbox, &ran);
}

#[test]
fn what_induction_does_not_cover_is_a_gap_that_says_so() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let ran = sandbox.run("check slot.sv --model elastic --only induction --json");
    assert_eq!(
        ran.says("induction does not cover --model elastic").json()["prove"]["closed"],
        false
    );
}

#[test]
fn a_proof_that_cannot_close_offers_a_size_at_which_it_does() {
    let sandbox = Sandbox::with(&["ring.sv"]);
    let check = |depth: &str| {
        sandbox.run(&format!("check ring.sv --fair --only prove -G DEPTH={depth} --json")).json()
    };
    let gaps = check("4096")["gaps"].clone();
    let gap = gaps.as_array().unwrap().iter().find(|gap| gap["name"] == "state_budget").unwrap();
    let (_, depth) = gap["message"].as_str().unwrap().split_once("closes with -G DEPTH=").unwrap();
    let depth = depth.trim_end_matches(", and perhaps with more");
    assert!(depth.parse::<u32>().unwrap() >= 32, "{gap}");
    assert_eq!(check(depth)["prove"]["closed"], true);
}
