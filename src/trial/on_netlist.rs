//! Replays a trial on the netlist, and says what its failure needs that Verilator cannot be given.

use std::sync::Arc;

use stallproof_sim::netlist::{Circuit, Concrete as Chosen, Netlist, Waveform};
use stallproof_support::text::list;

use super::finding::{Cause, OnNetlist, Trial};
use super::trace::{Recorder, Trace};
use crate::design::{Behaviour, Rule};
use crate::testbench::{
    Concrete, Gates, Setup, Stimulus, Testbench, Violation, control_bits, domain_ports, ties,
};

/// How many captured bits a row of the table names.
const CAPTURES_SHOWN: usize = 6;

type NetlistTestbench<'a> = Testbench<'a, Concrete<'a, Gates<'a, Chosen<'a>>>>;

/// A whole netlist, with its ties folded in as the proof had them.
pub struct Tied(Netlist);

pub struct NetlistRun {
    pub violation: Option<Violation>,
    pub trace: Trace,
    pub waveform: String,
}

impl Tied {
    pub fn new(whole: &Netlist, setup: &Setup) -> Self {
        let tied = ties(setup);
        Self(whole.reduce(&whole.output_bits(), &|at| tied.get(&at).copied()))
    }

    /// The rule that breaks, as the scoreboard names it.
    pub fn broken_rule(
        &self,
        trial: &Trial,
        how: &OnNetlist,
        has_metastability: bool,
    ) -> Option<Rule> {
        self.violation(trial, how, has_metastability).map(|violation| violation.rule)
    }

    /// The violation, with no cause added.
    pub fn violation(
        &self,
        trial: &Trial,
        how: &OnNetlist,
        has_metastability: bool,
    ) -> Option<Violation> {
        self.with_testbench(trial, how, |testbench| {
            if !has_metastability {
                testbench.simulator.ports.machine.ignore_metastability();
            }
            play(testbench, trial, how, |_, _, _| ())
        })
    }

    pub fn replay(&self, trial: &Trial, how: &OnNetlist) -> NetlistRun {
        self.with_testbench(trial, how, |testbench| {
            testbench.simulator.sampled = Some(Vec::new());
            let ports = &mut testbench.simulator.ports;
            ports.waveform =
                Some(Waveform::new(ports.machine.circuit().netlist(), &trial.setup.interface.top));
            let mut recorder = Recorder::default();
            let mut violation = play(testbench, trial, how, |testbench, stimulus, edge| {
                let simulator = &testbench.simulator;
                recorder.record(
                    testbench.edge - 1,
                    simulator.ports.time(),
                    stimulus,
                    edge,
                    simulator.sampled.clone(),
                );
                recorder.remark(captured_bits(&simulator.ports));
            });
            let ports = &testbench.simulator.ports;
            if let Some(violation) =
                violation.as_mut().filter(|violation| violation.rule != Rule::Crossing)
            {
                let needs_capture = !how.witness.captures.is_empty()
                    && self.broken_rule(trial, how, false).is_none();
                add_cause(
                    violation,
                    &trial.setup,
                    how.cause.as_ref(),
                    needs_capture.then(|| worst_capture(ports)).flatten(),
                );
            }
            let waveform = ports.waveform.as_ref().map_or("", Waveform::text).to_owned();
            NetlistRun {
                trace: recorder.trace(&trial.setup, violation.as_ref()),
                violation,
                waveform,
            }
        })
    }

    fn with_testbench<T>(
        &self,
        trial: &Trial,
        how: &OnNetlist,
        run: impl for<'b> FnOnce(&mut NetlistTestbench<'b>) -> T,
    ) -> T {
        let setup = &trial.setup;
        let circuit = Circuit::new(&self.0, &domain_ports(setup), &control_bits(setup), &[]);
        let ports = Gates::power_up(&circuit, setup, Chosen::new(&self.0, &how.witness));
        run(&mut Testbench::new(
            setup,
            Concrete::new(&setup.interface, ports, Arc::clone(&trial.traffic)),
        ))
    }
}

fn play(
    testbench: &mut NetlistTestbench,
    trial: &Trial,
    how: &OnNetlist,
    mut after_each: impl FnMut(&NetlistTestbench, Stimulus, crate::testbench::Edge),
) -> Option<Violation> {
    if !how.includes_first_reset {
        testbench.start();
    }
    let broken = trial.stimuli().iter().find_map(|&stimulus| {
        let outcome = testbench.step(stimulus);
        after_each(testbench, stimulus, outcome.as_ref().copied().unwrap_or_default());
        outcome.err()
    });
    broken.or(testbench.mistimed.take()).map(|violation| *violation)
}

/// The bits that were captured while changing on the last edge, as old or new. Data bits that kept
/// their old value are left out, since that happens all the time.
fn captured_bits(ports: &Gates<Chosen>) -> String {
    let circuit = ports.machine.circuit();
    let captures = ports
        .machine
        .captures()
        .iter()
        .filter(|capture| !capture.is_old || circuit.is_control(capture.register));
    let mut bits: Vec<_> = captures
        .map(|capture| {
            format!(
                "{} {}",
                circuit.netlist().bit_name(capture.register),
                if capture.is_old { "old" } else { "new" }
            )
        })
        .collect();
    bits.sort();
    bits.truncate(CAPTURES_SHOWN);
    list(bits)
}

/// The capture that is likeliest to be at fault: the last in which a register took a mixture of old
/// and new bits, or else the last that took a new one.
fn worst_capture(ports: &Gates<Chosen>) -> Option<String> {
    let variable = |site| ports.machine.circuit().netlist().variable(site);
    let new = ports.captures.iter().filter(|(_, capture)| !capture.is_old).map(|&(step, new)| {
        let mut old = ports.captures.iter().filter(|(at, other)| *at == step && other.is_old);
        (old.any(|(_, old)| variable(old.register) == variable(new.register)), step, new)
    });
    let (is_mixed, step, capture) = new.max_by_key(|&(is_mixed, step, _)| (is_mixed, step))?;
    let first = ports.crossing_behind(capture.register, step + 1).unwrap_or(capture);
    let (register, launcher) = (ports.describe(first.register), ports.describe(first.launcher));
    Some(match is_mixed {
        _ if first.register != capture.register => {
            format!(
                "{register} captures {launcher} as it changes, and logic uses it before a second flip-flop has settled it"
            )
        }
        true => format!(
            "{register} captures {launcher} as it changes, and takes some bits old and some new"
        ),
        false => format!("{register} captures {launcher} as it changes"),
    })
}

fn add_cause(
    violation: &mut Violation,
    setup: &Setup,
    cause: Option<&Cause>,
    capture: Option<String>,
) {
    let (message, rule) = (&violation.message, violation.rule);
    (violation.message, violation.rule) = match (capture, cause) {
        (Some(capture), _) => {
            (format!("{message} ({rule}); in this run, {capture}"), Rule::Crossing)
        }
        (None, Some(Cause::Undefined(_))) if setup.environment.has(Behaviour::RamCollision) => {
            (format!("{message}; the RAM gave an unknown word to a read that met a write"), rule)
        }
        (None, Some(Cause::Undefined(place))) => {
            (format!("{message}; this comes from {place}"), rule)
        }
        (None, Some(Cause::Synthesis)) => {
            let why = "so simulation and synthesis differ, as under `ifdef SYNTHESIS`";
            (format!("{message}; this happens on the netlist and not on Verilator, {why}"), rule)
        }
        (None, Some(Cause::PowerUp(register))) => {
            let advice = match setup.interface.resets.is_empty() {
                true => {
                    "give it an initial value, name the reset with --port reset=PORT, or give --idle-cycles N if so many idle edges flush it"
                }
                false if setup.interface.has_many_clocks() => {
                    "the reset leaves it out, or is too short to flush it (see --reset-cycles)"
                }
                false => "the reset leaves it out",
            };
            let is_renamed = setup.checks_reset() && rule.is_symptom();
            let message = if is_renamed { &format!("{message} ({rule})") } else { message };
            (
                format!("{message}; this depends on what `{register}` powers up with: {advice}"),
                if is_renamed { Rule::Reset } else { rule },
            )
        }
        (None, None) => return,
    };
}
