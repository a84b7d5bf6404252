//! Each test starts from the gathered of a closed proof, and adds one thing to it.

use std::fmt::Display;
use std::sync::Arc;

use stallproof_sim::PowerUp;

use super::*;
use crate::engine::{Coverage, Evidence};
use crate::engine::{Explored, Proved};
use crate::interface::{Interface, Routes, SinkId, SourceId};
use crate::model::{Contract, Expectation, StatusCheck};
use crate::testbench::{Environment, Sizing, Traffic, Violation};
use crate::trial::{Script, Trial};

const PORTS: &str =
    "clk rst in_valid in_data:8 out_ready mode sleep_n > in_ready out_valid out_data:8";

fn setup(ports: &str, settings: &str) -> Setup {
    Setup {
        interface: Interface::of(ports, settings).unwrap(),
        environment: Environment { reset_cycles: 4, ..Environment::default() },
        contract: Contract { max_packet: Some(6), ..Contract::default() },
        sizing: Sizing::default(),
    }
}

/// Findings are told apart by their edge.
fn finding(edge: u32) -> Box<Finding> {
    let trial = Trial {
        setup: setup(PORTS, ""),
        power_up: PowerUp::Zeros,
        traffic: Arc::new(Traffic::new([].into_iter().collect())),
        script: Script::Stimuli(Vec::new()),
        on_netlist: None,
    };
    let violation = Violation::new(Rule::Order, edge, String::new());
    Box::new(Finding { search: None, trial, violation })
}

fn measured(setup: Setup) -> Event {
    Event::Measured(Box::new((Measured::default(), setup)))
}

fn proof(closed: bool) -> Evidence {
    Evidence::new(Coverage::Proved(Proved { closed, ..Proved::default() }), None)
}

fn proved_and(events: impl IntoIterator<Item = Event>) -> Gathered {
    let mut gathered = Gathered::default();

    let base = [measured(setup(PORTS, "")), Event::Searched(proof(true).into())];
    base.into_iter().chain(events).for_each(|event| gathered.note(event));
    gathered
}

/// The verdict, and then a line for each condition and gap, with the edge of its finding.
fn lines(gathered: &Gathered, settings: &str, only: Option<Search>) -> Vec<String> {
    let Conclusion { verdict, given, gaps, .. } =
        conclude(gathered, &toml::from_str(settings).unwrap(), only);
    fn line<Name: Display>(label: &str, (caveat, finding): Explained<Name>) -> String {
        let edge = finding.map(|finding| format!(" @{}", finding.violation.edge));
        format!("{label} {}: {}{}", caveat.name, caveat.message, edge.unwrap_or_default())
    }
    let lines = given
        .into_iter()
        .map(|it| line("given", it))
        .chain(gaps.into_iter().map(|it| line("gap", it)));
    [verdict.to_string()].into_iter().chain(lines).collect()
}

fn after(events: impl IntoIterator<Item = Event>) -> Vec<String> {
    lines(&proved_and(events), "", None)
}

fn breaks(challenge: Challenge, edge: u32) -> Event {
    Event::Tried(challenge, Settled::Breaks(finding(edge)))
}

#[track_caller]
fn assert_only_gap(lines: &[String], start: &str) {
    let is_so = matches!(lines, [verdict, gap] if verdict == "passed" && gap.starts_with(start));
    assert!(is_so, "{start}: {lines:?}");
}

#[test]
fn only_a_closed_proof_proves() {
    assert_eq!(after([]), ["proved"]);
    let explored = Coverage::Explored(Explored { closed: true, ..Explored::default() });
    for engines in [vec![], vec![proof(false)], vec![Evidence::new(explored, None)]] {
        assert_eq!(lines(&Gathered { engines, ..proved_and([]) }, "", None), ["passed"]);
    }
}

#[test]
fn a_finding_a_halt_or_a_missing_measurement_outweighs_a_proof() {
    let narrowed = || {
        let open = Event::Tried(Challenge::Behaviour(Behaviour::ShortReset), Settled::Open);
        Gathered { constant: vec!["out_user".into()], ..proved_and([open]) }
    };
    for gathered in [
        proved_and([Event::Found(finding(0))]),
        Gathered { has_halted: true, ..narrowed() },
        Gathered { setup: None, ..narrowed() },
    ] {
        assert_eq!(
            lines(&gathered, "waive = ['hold']", Some(Search::Prove)),
            ["failed", "given waive: nothing judges hold (stated)"]
        );
    }
}

#[test]
fn each_gap_denies_a_proof() {
    assert_only_gap(&lines(&proved_and([]), "", Some(Search::Prove)), "gap one_search: only prove");

    let gaps = vec![Caveat::new(Gap::Unmodelled, "because")];
    let open = Event::Searched(Evidence { gaps, ..proof(true) }.into());
    assert_only_gap(&after([open]), "gap unmodelled: because");

    let constant = Gathered { constant: vec!["out_user".into()], ..proved_and([]) };
    assert_only_gap(&lines(&constant, "", None), "gap constant_sideband: out_user never changed");

    let computed = Gathered { has_functions: true, ..proved_and([]) };
    assert_only_gap(&lines(&computed, "", None), "gap computed_output:");

    let routed = |values: u64, is_sampled| {
        let mut setup = setup(PORTS, "");
        let table = (0..values).map(|value| (value, SinkId::FIRST)).collect();
        setup.interface.sources[SourceId::FIRST].routes =
            Some(Routes { field: 0, table, is_sampled });
        after([measured(setup)])
    };
    assert_only_gap(&routed(1, true), "gap wide_select: in_data is too wide");
    assert_only_gap(&routed(0, false), "gap unreached_output: no destination leads to out_valid");
    assert!(matches!(&routed(256, false)[..], [_, map] if map.starts_with("given select_map")));
    assert!(routed(2, false)[2].starts_with("given select_range: in_data is always"));
}

#[test]
fn a_behaviour_that_is_not_withstood_is_a_condition_of_the_proof() {
    use Behaviour::*;
    for (behaviour, message) in [
        (TrafficInReset, "both sides are idle in a reset and for an edge after it"),
        (WriteWhenFull, "it is never written when full"),
        (ReadWhenEmpty, "it is never read when empty"),
        (LongPacket, "packets have at most 6 items"),
        (TrafficInFlush, "the source is idle in a flush"),
        (OneSidedReset, "both sides are reset together"),
        (SparseKeep, "keep is all ones, or a run from the first lane on a last beat"),
    ] {
        let tried = |settled| after([Event::Tried(Challenge::Behaviour(behaviour), settled)]);
        let given = format!("given {behaviour}: {message}");
        assert_eq!(tried(Settled::Holds), ["proved"]);
        assert_eq!(tried(Settled::Breaks(finding(5))), ["proved", &format!("{given} @5")]);
        assert_eq!(tried(Settled::Open), ["proved", &format!("{given} (not settled)")]);
    }
}

#[test]
fn the_longest_reset_that_fails_is_the_one_condition_on_resets() {
    let one_edge = || breaks(Challenge::Behaviour(Behaviour::ShortReset), 1);
    let of = |edges, settled| Event::Tried(Challenge::ResetOf(edges), settled);
    for (longer, least) in [
        (vec![of(2, Settled::Holds)], "2 edges @1"),
        (vec![breaks(Challenge::ResetOf(2), 2), of(3, Settled::Holds)], "3 edges @2"),
        (vec![of(2, Settled::Open)], "4 edges (not settled) @1"),
    ] {
        let other = breaks(Challenge::Behaviour(Behaviour::ReadWhenEmpty), 9);
        assert_eq!(
            after([other, one_edge()].into_iter().chain(longer)),
            [
                "proved",
                "given read_when_empty: it is never read when empty @9",
                &format!("given short_reset: a reset lasts at least {least}")
            ]
        );
    }
}

#[test]
fn an_input_that_breaks_a_rule_is_a_gap_and_one_that_is_not_settled_is_a_condition() {
    assert_eq!(
        after([breaks(Challenge::Controls(vec![1]), 3)]),
        [
            "passed",
            "gap held_input: sleep_n was held at 1, since order breaks when it moves; \
             give --tie sleep_n=1, or --free sleep_n to make that a failure @3"
        ]
    );
    assert_only_gap(
        &after([breaks(Challenge::Controls(vec![0, 1]), 3)]),
        "gap held_input: mode was held at 0 and sleep_n was held at 1, since order breaks when \
         they move together; give --tie mode=0 --tie sleep_n=1, or --free mode --free sleep_n",
    );
    assert_eq!(
        after([Event::Tried(Challenge::Controls(vec![0, 1]), Settled::Open)]),
        ["proved", "given held_input: mode = 0 or sleep_n = 1 (not settled)"]
    );
}

#[test]
fn what_the_user_stated_narrows_a_proof_but_does_not_deny_it() {
    for (settings, given) in [
        ("tie = { mode = 1 }", "tie: mode = 1"),
        ("ignore = ['out_data']", "ignore: nothing compares out_data"),
        ("waive = ['drain']", "waive: nothing judges drain"),
        ("max_packet = 1", "max_packet: packets have at most 1 item"),
        ("reset_cycles = 8", "reset_cycles: a reset lasts at least 8 edges"),
        ("idle_cycles = 2", "idle_cycles: both sides are idle for 2 edges after a reset"),
        ("clocks = 'together'", "clocks: the clocks are one"),
        ("drops = 'packets'", "drops: whole packets may vanish"),
    ] {
        let due = ["proved", &format!("given {given} (stated)")];
        assert_eq!(lines(&proved_and([]), settings, None), due);
    }
    for settings in ["idle_cycles = 0", "clocks = 'independent'", "capacity = 4"] {
        assert_eq!(lines(&proved_and([]), settings, None), ["proved"]);
    }
}

#[test]
fn a_sideband_that_was_left_out_for_being_constant_is_not_called_stated() {
    let gathered = Gathered { constant: vec!["out_user".into()], ..proved_and([]) };
    assert_only_gap(&lines(&gathered, "ignore = ['out_user']", None), "gap constant_sideband:");
}

#[test]
fn outputs_that_nothing_judged_are_named_whatever_the_verdict() {
    let ports = "clk in_valid in_data:8 in_id:2 out_ready > \
        in_ready out_valid out_data:8 out_id:4 busy debug level:3";
    let mut setup = setup(ports, "ignore = ['debug']");
    let signal = setup.interface.status_ports[0].signal;
    setup.contract.statuses.push(StatusCheck::new(signal, Expectation::ExactLevel));
    let proof = proof(false);
    let mut gathered = proved_and([measured(setup), Event::Searched(proof.into())]);
    for has_halted in [false, true] {
        gathered.has_halted = has_halted;
        let unjudged = conclude(&gathered, &Settings::default(), None).unjudged;
        assert_eq!(unjudged, ["busy"]);
    }
}

#[test]
fn reset_is_unchecked_only_in_a_block_without_one() {
    assert_eq!(unchecked(&setup(PORTS, "")), []);
    assert_eq!(unchecked(&setup(&PORTS.replace(" rst", ""), "")), [Rule::Reset]);
}
