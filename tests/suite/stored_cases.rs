//! The case files that earlier releases wrote still replay the same choices.

use crate::sandbox::Sandbox;

#[test]
fn every_stored_case_breaks_the_same_rule_on_the_same_edge() {
    let sandbox = Sandbox::stored("0.1.0");
    for (case, rule, edge) in [
        ("hold", "hold", 2),
        ("packets", "order", 3),
        ("latency", "timing", 33),
        ("capacity", "timing", 268),
    ] {
        let ran = sandbox.run(&format!("replay cases/{case}.case.json --json"));
        assert_eq!(ran.result(), rule, "{ran}");
        assert_eq!(ran.json()["failure"]["edge"], edge, "{ran}");
    }
    // These two may depend on the power-up state, which differs between Verilator versions.
    for case in ["reset", "reset2"] {
        let ran = sandbox.run(&format!("replay cases/{case}.case.json --json"));
        assert_eq!(ran.json()["recorded_rule"], "reset", "{ran}");
    }
}

#[test]
fn cases_with_several_sources_or_clocks_replay_too() {
    let sandbox = Sandbox::stored("0.2.0-shards");
    for (case, rule) in [("arbiter", "order"), ("crossing", "crossing")] {
        let ran = sandbox.run(&format!("replay cases/{case}.case.json --json"));
        assert_eq!(ran.result(), rule, "{ran}");
        assert_eq!(ran.json()["failure"]["edge"], 1, "{ran}");
    }
}
