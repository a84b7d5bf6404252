//! Runs a bus block's script again, for its table and its waveform, and for what lies behind a failure.

use std::path::Path;

use stallproof_sim::{Model, PowerUp};

use crate::design::Rule;
use crate::interface::{Channel, Signal, Sinks, Sources};
use crate::model::bus::BusScript;
use crate::testbench::{BusEdge, BusTestbench, Edge, Ports, Stimulus, Violation};
use crate::trial::bus::{Player, Rigour};
use crate::trial::{Recorder, Trace, Trial};

pub fn rerun(
    model: &Model,
    trial: &Trial,
    script: &BusScript,
    waveform: Option<&Path>,
) -> (Option<Violation>, Trace) {
    let Trial { setup, power_up, .. } = trial;
    let violation =
        Player { model, setup, power_up: *power_up }.judge(script, Rigour::Sure).violation;
    let last = violation.as_ref().map_or(u32::MAX, |violation| violation.edge);
    let (mut recorder, ports) = (Recorder::default(), &setup.interface.ports);
    let mut record = |BusEdge { number, time, is_in_reset, taken, ports: values }: BusEdge| {
        let moved = |is_request| {
            Channel::ALL.iter().any(|it| it.is_request() == is_request && taken & it.bit() != 0)
        };
        let (accepted, delivered) = (Sources::all_if(moved(true)), Sinks::all_if(moved(false)));
        let edge = Edge { accepted, delivered, is_in_reset, ..Edge::default() };
        let values = (0..ports.len()).map(|port| values.value(Signal::whole(ports, port)));
        recorder.forget(number);
        recorder.record(number, time, Stimulus::IDLE, edge, Some(values.collect()));
    };
    // A slow block needs as long here as it was given above.
    let mut setup = setup.clone();
    setup.sizing.patience = setup.sizing.patience.max(if violation.is_some() { last } else { 0 });
    let mut testbench = BusTestbench::power_up(model, &setup, script, *power_up, waveform);
    testbench.watcher = Some(&mut record);
    testbench.last_edge = last;
    testbench.play();
    let transactions = testbench.story.tell(last);
    drop(testbench);
    let trace = Trace { transactions, ..recorder.trace(&setup, violation.as_ref()) };
    (violation, trace)
}

/// A rule that breaks only after a reset in flight, or from some power-up states, is the rule `reset`.
pub fn diagnose(
    model: &Model,
    trial: &Trial,
    script: &BusScript,
    mut violation: Violation,
) -> Violation {
    let (setup, rule) = (&trial.setup, violation.rule);
    let paces = script.pace.chunks(setup.interface.buses.len()).take(violation.edge as usize + 1);
    let reset = { paces }.rposition(|pace| pace[0] & BusScript::RESET != 0);
    let from_zeros = Player { model, setup, power_up: PowerUp::Zeros };
    let message = &violation.message;
    violation.message = match reset {
        _ if !rule.is_symptom() || !setup.checks_reset() => return violation,
        Some(reset) => format!("after the reset on edge {reset}, {message} ({rule})"),
        None if script.transactions.is_empty()
            && from_zeros.judge(script, Rigour::Hasty).violation.is_none() =>
        {
            format!(
                "{message} ({rule}); this depends on what a register powers up with: the reset leaves it out"
            )
        }
        None => return violation,
    };
    Violation { rule: Rule::Reset, ..violation }
}
