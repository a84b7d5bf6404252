//! Finds real values for an alarm's path, and runs them with the plain testbench. So no fault of the
//! search can become a failure.

use std::cell::RefCell;
use std::sync::Arc;

use stallproof_sim::netlist::{Answer, Assignment, Netlist, Origin, PortBit, Witness};

use super::problem::Problem;
use super::reach::Alarm;
use super::walker::{Outcome, Walker};
use super::world::World;
use crate::design::{Behaviour, Value};
use crate::interface::{List, Signal, SourceId, Stream};
use crate::testbench::{IdleBus, Items, Setup, Stimulus, Traffic};
use crate::trial::{Cause, Finding, OnNetlist, Search, Tied, reference, shrink};

const CONFLICTS: u64 = 20_000;

pub fn confirm(problem: &Problem, alarm: &Alarm, whole: &Netlist) -> Option<Finding> {
    let context = problem.context;
    let (mut assignment, counts, edges) = solve(problem, alarm)?;
    let mut setup = problem.bounded.clone();
    let (reset, idle) = setup.reset_sequence();
    let first_reset = if setup.has_first_reset() { reset + idle } else { 0 };
    // Verilator's first reset is a quiet one, so any other comes after it.
    let is_quiet = !setup.environment.has(Behaviour::TrafficInReset)
        && alarm
            .path
            .iter()
            .skip(1)
            .take(first_reset.saturating_sub(1) as usize)
            .all(|by| !by.stimulus.reset.any());
    let (skipped, delay) = if is_quiet { (first_reset, 0) } else { (0, first_reset) };
    let mut stimuli: Vec<_> =
        alarm.path.iter().skip(skipped as usize).map(|by| by.stimulus).collect();
    // The path may end on the very edge that goes wrong, or a whole wait before that.
    let wait = setup.contract.bound.unwrap_or(0) as usize + 2;
    stimuli.extend(std::iter::repeat_n(alarm.stuck.unwrap_or(Stimulus::STREAM), wait));

    let value = |signal: Signal, origin: &dyn Fn(PortBit) -> Origin| {
        let mut words = vec![0; signal.words()];
        for (bit, at) in signal.bits().enumerate() {
            words[bit / 64] |=
                u64::from(assignment.values.get(&origin(at)) == Some(&true)) << (bit % 64);
        }
        words
    };
    let row = |stream: &Stream, origin: &dyn Fn(PortBit) -> Origin| -> Vec<u64> {
        stream.fields.iter().flat_map(|field| value(field.signal, origin)).collect()
    };
    for control in setup.interface.controls.iter_mut().filter(|control| control.is_setting) {
        control.rest =
            Value::from_words(&value(control.signal, &|at| Origin::Input { at, edge: 0 }));
    }
    let sources = &setup.interface.sources;
    let items = sources.entries().map(|(id, stream)| {
        let rows = (0..counts[id]).flat_map(|item| row(stream, &|at| Origin::Item { at, item }));
        Items::new(stream, counts[id], rows.collect(), false)
    });
    let mut traffic = Traffic::new(items.collect());
    for edge in 1..=edges {
        traffic.idle.extend(sources.entries().map(|(source, stream)| IdleBus {
            step: edge + delay,
            source,
            row: row(stream, &|at| Origin::Input { at, edge }),
        }));
    }
    let mut traffic = Arc::new(traffic);
    if let Some((reference, _)) = problem.reference {
        traffic = reference::expect(context, &setup, traffic, reference);
    }

    let on_verilator = context.power_ups().find_map(|power_up| {
        let broken =
            context.run_from(power_up, &setup, &traffic, |run| run.play(stimuli.iter().copied()));
        Some(Finding::new(
            Search::Prove,
            &setup,
            power_up,
            &traffic,
            stimuli.clone(),
            *broken.err()?,
        ))
    });
    let on_verilator = on_verilator.filter(|finding| !is_only_slow(problem, &setup, finding));
    if let Some(finding) = on_verilator {
        return Some(shrink::shrink(context, finding));
    }
    assignment.values.retain(|origin, _| !matches!(origin, Origin::Capture { .. }));
    let netlist = problem.dut.netlist();
    let cause = assignment.causes.iter().find_map(|&origin| match origin {
        Origin::PowerUp { site, .. } => Some(Cause::PowerUp(netlist.variable(site).into())),
        Origin::Undefined { site, .. } => Some(Cause::Undefined(netlist.variable(site).into())),
        _ => None,
    });
    let witness = Witness::new(netlist, &assignment);
    let how = OnNetlist {
        witness,
        includes_first_reset: false,
        cause: Some(cause.filter(|_| is_quiet)?),
    };
    let unconfirmed =
        crate::testbench::Violation::new(crate::design::Rule::Halt, u32::MAX - 1, String::new());
    let mut trial = Finding::new(
        Search::Prove,
        &setup,
        context.plan.power_up(),
        &traffic,
        stimuli,
        unconfirmed,
    )
    .trial;
    let violation = Tied::new(whole, &setup)
        .violation(&trial, &how, false)
        .filter(|it| !it.is_timeout || alarm.stuck.is_some())?;
    trial.on_netlist = Some(how);
    let finding = Finding::new(
        Search::Prove,
        &setup,
        trial.power_up,
        &traffic,
        trial.stimuli().to_vec(),
        violation,
    );
    Some(Finding {
        trial: crate::trial::Trial { on_netlist: trial.on_netlist, ..finding.trial },
        ..finding
    })
}

/// Whether a block that passed the bound goes on in the end.
fn is_only_slow(problem: &Problem, setup: &Setup, finding: &Finding) -> bool {
    let (context, mut unbounded) = (problem.context, setup.clone());
    unbounded.contract.bound = None;
    let resumes = |run: &mut crate::trial::Run| {
        run.play(finding.stimuli().iter().copied()).ok()?;
        run.wait_for(*finding.stimuli().last()?, |edge| edge.accepted.any() || edge.valid.any())
            .ok()
    };
    finding.violation.is_timeout
        && context.plan.settings.contract.bound.is_none()
        && context.run_from(finding.trial.power_up, &unbounded, &finding.trial.traffic, resumes)
            == Some(true)
}

/// Takes the path again with nothing forgotten. Returns values for it, how many items each source
/// made, and the edges from power-up.
fn solve(problem: &Problem, alarm: &Alarm) -> Option<(Assignment, List<SourceId, u32>, u32)> {
    let world = RefCell::new(World::new(problem, true));
    let mut walker = Walker::new(problem, &world);
    let mut state = problem.precision.has_arithmetic.then(|| walker.power_up())?;
    for by in &alarm.path {
        if let Outcome::Reached(next, _) = walker.step(&state, &mut by.clone()) {
            state = next;
        }
        world.borrow_mut().terms.work = 0;
    }
    let (edges, world) = (walker.edges(), world.borrow());
    let Answer::Possible(assignment) = world.terms.solve_path(&mut { CONFLICTS }) else {
        return None;
    };
    Some((assignment, world.feeds.iter().map(|feed| feed.most_made).collect(), edges))
}
