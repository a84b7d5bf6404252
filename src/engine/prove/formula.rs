//! A path of the search, run again as a formula, and the real values that the solver gives it.

use stallproof_sim::netlist::{Answer, Assignment, Net, Origin, PortBit, Unrolling};

use super::symbolic::Problem;
use super::walker::{Ending, Move, Walker};
use crate::design::Value;
use crate::interface::{Domains, FieldKind, Id, Signal, SourceId, Stream};
use crate::testbench::{IdleBus, Items, Setup, Stimulus, Traffic};

pub struct PathFormula<'a> {
    problem: Problem<'a>,
    walker: Walker<'a, Unrolling>,
    /// Each edge from power-up, and whether a reset sequence goes on after it.
    edges: Vec<(Stimulus, bool)>,
}

/// A run with real values.
pub struct Scenario {
    pub stimuli: Vec<Stimulus>,
    pub traffic: Traffic,
    /// The stimuli include the first reset, since it is not the usual one.
    pub includes_first_reset: bool,
}

impl<'a> PathFormula<'a> {
    /// Earlier edges take an unknown payload to be right, as the search did to get past them. So
    /// does the last, unless it `ends_strictly`.
    pub fn new(problem: Problem<'a>, path: &[Move], ends_strictly: bool) -> Self {
        let mut walker = Walker::new(problem, Unrolling::default());
        let (mut edges, mut stimuli) = (Vec::new(), Vec::new());
        for (index, by) in path.iter().enumerate() {
            walker.stimuli(&mut stimuli);
            let Some(&stimulus) = stimuli.get(by.stimulus as usize) else { break };
            walker.testbench.simulator.is_lenient = !ends_strictly || index + 1 < path.len();
            let ending = walker.take(stimulus, by.decisions);
            edges.push((stimulus, walker.testbench.sequencer.is_busy()));
            if !matches!(ending, Ending::Fine { .. }) {
                break;
            }
        }
        Self { problem, walker, edges }
    }

    pub fn formula(&self) -> &Unrolling {
        &self.walker.testbench.simulator.machine.unknowns
    }

    /// The output that was unknown on the last edge.
    pub fn unknown(&self) -> Option<(Signal, Net)> {
        self.walker.testbench.simulator.remarks.unknown.map(|(signal, value)| (signal, value.term))
    }

    /// What must hold for the outputs that were taken to be wrong on the last edge to be so.
    pub fn last_mismatches(&self) -> Vec<Net> {
        let all = self.walker.testbench.simulator.mismatches.iter();
        all.filter(|(edge, _)| *edge as usize == self.edges.len()).map(|(_, term)| *term).collect()
    }

    /// Values that take the path and break its rule. If they can, items differ wherever the
    /// scoreboard told them apart, so that it does the same with real ones.
    pub fn solve(&self, conflicts: &mut u64) -> Answer {
        let all: Vec<_> =
            self.walker.testbench.simulator.mismatches.iter().map(|(_, term)| *term).collect();
        let last = self.last_mismatches();
        match self.formula().solve(&last, conflicts) {
            Answer::Possible(needed) if all.len() > last.len() => {
                match self.formula().solve(&all, conflicts) {
                    Answer::Possible(distinct) => Answer::Possible(distinct),
                    _ => Answer::Possible(needed),
                }
            }
            answer => answer,
        }
    }

    pub fn scenario(&self, assignment: &Assignment) -> Scenario {
        let setup = self.problem.setup;
        let value = |origin| assignment.values.get(&origin).copied();
        let items = |(id, stream): (SourceId, &Stream)| {
            let count = self.walker.testbench.simulator.items_made(id);
            let rows = (0..count).flat_map(|item| {
                row(stream, filler(id, item), |at| value(Origin::Item { at, item }))
            });
            Items::new(stream, count, rows.collect(), false)
        };
        let mut traffic = Traffic::new(setup.interface.sources.entries().map(items).collect());
        traffic.skips_withdrawn = true;
        traffic.stirs = vec![Vec::new(); setup.interface.controls.len()];

        let mut edges = self.edges.clone();
        let wide = setup
            .environment
            .stirred
            .iter()
            .filter(|&&control| setup.interface.controls[control].signal.width > 1);
        for (edge, (stimulus, _)) in (1..).zip(&mut edges) {
            let value = |at| value(Origin::Input { at, edge });
            for (source, stream) in setup.interface.sources.entries() {
                if stream
                    .fields
                    .iter()
                    .flat_map(|field| field.signal.bits())
                    .any(|at| value(at).is_some())
                {
                    traffic.idle.push(IdleBus { step: edge, source, row: row(stream, 0, value) });
                }
            }
            for &control in wide.clone().filter(|_| stimulus.stirs != 0) {
                stimulus.pick = traffic.stirs[control].len() as u16;
                let words = words(setup.interface.controls[control].signal, 0, value);
                traffic.stirs[control].push(Value::from_words(&words));
            }
        }

        Scenario::new(setup, &edges, traffic)
    }
}

impl Scenario {
    /// `edges` has each edge from power-up, and whether a reset sequence goes on after it.
    pub fn new(setup: &Setup, edges: &[(Stimulus, bool)], traffic: Traffic) -> Self {
        let mut stimuli = whole_resets(edges, setup.interface.domains());
        let is_usual = stimuli.first() == Some(&Stimulus::RESET);
        stimuli.drain(..usize::from(is_usual));
        // What goes wrong in the first reset is told on edge 0.
        stimuli.resize(stimuli.len().max(1), Stimulus::IDLE);
        Self { stimuli, traffic, includes_first_reset: !is_usual && setup.has_first_reset() }
    }
}

/// The stimuli, with each plain reset sequence as a single one.
fn whole_resets(mut edges: &[(Stimulus, bool)], domains: Domains) -> Vec<Stimulus> {
    let is_plain = |(stimulus, _): &(Stimulus, bool)| {
        (stimulus.ticks & domains) == domains
            && !stimulus.offer.any()
            && !stimulus.ready.any()
            && stimulus.stirs == 0
    };
    let mut stimuli = Vec::new();
    while let [(first, _), ..] = edges {
        let length =
            edges.iter().position(|(_, goes_on)| !goes_on).map_or(edges.len(), |last| last + 1);
        let is_whole = first.reset == Domains::ALL
            && edges[..length].iter().all(is_plain)
            && edges[1..length].iter().all(|(stimulus, _)| !stimulus.reset.any());
        stimuli.push(if is_whole { Stimulus::RESET } else { *first });
        edges = &edges[if is_whole { length } else { 1 }..];
    }
    stimuli
}

/// What goes in the bits that do not matter, so that a reader can tell the items apart.
pub fn filler(source: SourceId, item: u32) -> u64 {
    u64::from(item + 1) + ((source.index() as u64) << 4)
}

pub fn row(
    stream: &Stream,
    filler: u64,
    value: impl Fn(PortBit) -> Option<bool> + Copy,
) -> Vec<u64> {
    let fields = stream.fields.iter().flat_map(|field| match field.kind {
        FieldKind::Data => words(field.signal, filler, value),
        FieldKind::Unpaired | FieldKind::Sideband | FieldKind::Empty | FieldKind::Select => {
            words(field.signal, 0, value)
        }
        _ => words(field.signal, u64::MAX, value),
    });
    fields.collect()
}

fn words(signal: Signal, filler: u64, value: impl Fn(PortBit) -> Option<bool>) -> Vec<u64> {
    let mut words = vec![0; signal.words()];
    for (index, at) in signal.bits().enumerate() {
        words[index / 64] |=
            value(at).map_or(filler >> (index % 64) & 1, u64::from) << (index % 64);
    }
    words
}
