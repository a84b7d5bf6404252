//! Runs a trial again, for its table and its waveform, and looks for what lies behind its failure.

use std::path::Path;

use serde::{Deserialize, Serialize};
use stallproof_sim::{Model, PowerUp};
use stallproof_support::Result;
use stallproof_support::text::quote;

use super::items::{Items, generator};
use super::measure::{refuse_bad_start, test_claim, unjudged};
use super::run::{Row, Run, columns};
use super::testbench::{Setup, Testbench};
use super::{Client, Script, Sizing, Trial, Violation};
use crate::design::{Rule, Value};
use crate::interface::{Interface, Pin};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replayed {
    pub violation: Option<Violation>,
    /// The ports in each row.
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

pub fn replay(
    model: &Model,
    interface: &Interface,
    terms: Sizing,
    trial: &Trial,
    waveform: Option<&Path>,
) -> Result<Replayed> {
    let setup = Setup { model, interface, terms };
    let setup = if matches!(trial.script, Script::Choices(_)) { setup } else { unjudged(setup) };
    let mut testbench = Testbench::new(setup, trial.power_up, waveform);
    refuse_bad_start(&testbench)?;
    testbench.ports = Some(Vec::new());
    let mut run = Run::new(&mut testbench, &trial.traffic);
    let outcome = match &trial.script {
        Script::Choices(choices) => run.play(choices.iter().copied()),
        claim => test_claim(&mut run, claim),
    };
    let violation = run.violation(outcome);
    let last = violation.as_ref().map_or(u32::MAX, |violation| violation.edge);
    let rows = run.rows.into_iter().filter(|row| row.edge <= last).collect();
    Ok(Replayed {
        violation,
        columns: columns(interface).map(|port| interface.name(port).to_owned()).collect(),
        rows,
    })
}

/// The violation with its likely cause. A port rule that breaks only because of a reset in flight,
/// or of what a register powered up with, is the `reset` rule.
pub fn diagnose(
    model: &Model,
    interface: &Interface,
    terms: Sizing,
    trial: &Trial,
    client: &dyn Client,
    mut violation: Violation,
) -> Violation {
    let Script::Choices(choices) = &trial.script else { return violation };
    if violation.rule >= Rule::Reset {
        return violation;
    }
    let setup = Setup { model, interface, terms };
    // The trial's own items may be few, and alike enough to let a broken block through.
    let varied = Items { layout: &interface.layout, client }.distinct(
        64,
        terms.max_packet,
        &mut generator(0, 0),
    );
    let passes_probe = |interface: &Interface, power_up| {
        Run::new(&mut Testbench::new(Setup { interface, ..setup }, power_up, None), &varied)
            .probe()
            .is_ok()
    };
    let works = |interface: &Interface, power_up| {
        let mut testbench = Testbench::new(Setup { interface, ..setup }, power_up, None);
        let mut run = Run::new(&mut testbench, &trial.traffic);
        run.play(choices.iter().copied()).and_then(|()| run.drain()).is_ok()
            && passes_probe(interface, power_up)
    };
    let (rule, message) = (violation.rule, &violation.message);

    if let Some(reset) =
        choices.iter().take(violation.edge as usize).rposition(|choice| choice.reset)
    {
        violation.message = format!("after the reset on edge {reset}, {message} ({rule})");
        violation.rule = Rule::Reset;
    } else if !passes_probe(interface, trial.power_up)
        && let Some((_, flag)) =
            rewirings(interface).find(|(other, _)| works(other, trial.power_up))
    {
        violation.message = format!("{message}; this run passes with {flag}");
    } else if setup.can_snapshot() && works(interface, PowerUp::Zeros) {
        let advice = if interface.resets.is_empty() {
            "give it an initial value, or name the reset with --port reset=PORT"
        } else {
            "the reset leaves it out"
        };
        violation.message =
            format!("{message} ({rule}); this depends on what a register powers up with: {advice}");
        violation.rule = if setup.checks_reset() { Rule::Reset } else { rule };
    }
    violation
}

/// Each interface that differs in one thing that only a name suggested, with the flag that says it.
fn rewirings(interface: &Interface) -> impl Iterator<Item = (Interface, String)> {
    let ties = (0..interface.ties.len())
        .filter(|&tie| interface.ports[interface.ties[tie].0].width == 1)
        .map(|tie| {
            let mut other = interface.clone();
            let (port, value) = &mut other.ties[tie];
            *value = Value::from(u128::from(*value == Value::default()));
            let flag = format!("--tie {}", quote(format!("{}={value}", interface.name(*port))));
            (other, flag)
        });
    let mut other = interface.clone();
    other.resets.iter_mut().for_each(|line| line.inverted ^= true);
    let flag =
        |line: &Pin| format!("--port {}", quote(format!("reset={}", interface.spell(*line))));
    let flags = other.resets.iter().map(flag).collect::<Vec<_>>().join(" ");
    ties.chain((!flags.is_empty()).then_some((other, flags)))
}
