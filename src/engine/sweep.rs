//! Every pattern of stalls over the first few edges: bit `i` of a pattern is `ready` on edge `i`.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use bitvec::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use stallproof_sim::Snapshots;

use super::Engine;
use super::evidence::{Coverage, Evidence, Swept};
use super::pool::{Key, save_with_key};
use crate::design::Value;
use crate::interface::SourceId;
use crate::model::Payloads;
use crate::testbench::{Outcome, Setup, Stimulus, Traffic, VerilatorTestbench, Violation};
use crate::trial::{Context, Finding, Script, Search, Trial, reference};

const DEFAULT_STALL_EDGES: u32 = 10;
const DEFAULT_PAYLOAD: [u128; 4] = [0, 9, 255, 12];
/// The least number of edges with the sink ready that follow the pattern.
const TAIL: u32 = 10;
/// Each task takes the patterns that start with one setting of this many edges.
const TASK_EDGES: u32 = 6;
/// The items form one packet, or packets of this length if there are more.
const PACKET: u32 = 4;

pub struct Sweep;

impl Engine for Sweep {
    fn name(&self) -> Search {
        Search::Sweep
    }

    fn search(&self, context: &Context, setup: &Setup, _: &[Evidence]) -> Evidence {
        let (stall_edges, traffic) = (stall_edges(context), traffic(context, setup));
        let patterns = 1 << stall_edges;
        let sweep =
            Patterns { traffic: &traffic, stall_edges, passes: BitVec::repeat(true, patterns) };

        // Without snapshots no prefix can be shared, and each pattern is a task of its own.
        let task_edges =
            if context.can_snapshot() { stall_edges.min(TASK_EDGES) } else { stall_edges };
        let task = |pattern| {
            context.run(setup, &traffic, |run| {
                let mut walk = Walk {
                    sweep: &sweep,
                    testbench: run.testbench,
                    task_edges,
                    snapshots: Snapshots::default(),
                    clean: FxHashMap::default(),
                    violations: 0,
                    tally: Tally::default(),
                };
                walk.from(pattern, Path::default());
                walk.tally
            })
        };
        let tally =
            (0..1_u32 << task_edges).into_par_iter().map(task).reduce(Tally::default, Tally::join);

        let mut passes = sweep.passes;
        passes.set_uninitialized(false);
        let swept = Swept {
            patterns: patterns as u32,
            failed: passes.count_zeros() as u32,
            deliveries: tally.deliveries,
            vector: hex::encode(
                passes.into_vec().into_iter().map(AtomicU8::into_inner).collect::<Vec<_>>(),
            ),
        };
        let finding = tally.first.map(|(pattern, violation)| {
            let stimuli = (0..=violation.edge).map(|edge| stimulus(pattern, stall_edges, edge));
            Finding::new(
                Search::Sweep,
                setup,
                context.plan.power_up(),
                &traffic,
                stimuli.collect(),
                violation,
            )
        });
        Evidence::new(Coverage::Swept(swept), finding)
    }
}

fn stall_edges(context: &Context) -> u32 {
    context.plan.settings.budget.stall_edges.unwrap_or(DEFAULT_STALL_EDGES)
}

fn traffic(context: &Context, setup: &Setup) -> Arc<Traffic> {
    let payload = context.plan.settings.budget.payload.clone();
    let generator = context.generator(setup);
    // With several streams, short packets give the turns and the routes more to do.
    let packet =
        if setup.interface.has_many_streams() { 2 } else { PACKET.max(setup.sizing.depth / 2) };
    let payload = payload.unwrap_or_else(|| DEFAULT_PAYLOAD.map(Value::from).into());
    let traffic = generator.listed(&payload, generator.packet_of(packet));
    match reference::all(context, setup).pop().filter(|_| setup.profile().has_reference()) {
        Some(compared) => reference::expect(context, setup, traffic, &compared),
        None => traffic,
    }
}

/// Every source offers, and every sink follows the pattern.
fn stimulus(pattern: u32, stall_edges: u32, edge: u32) -> Stimulus {
    Stimulus::new(true, edge >= stall_edges || pattern >> edge & 1 == 1)
}

/// The pattern that stalls on every edge, up to the edge after a single slot has drained.
pub fn pattern_zero(context: &Context, setup: Setup) -> Trial {
    let (stall_edges, traffic) = (stall_edges(context), traffic(context, &setup));
    let edges = 0..=stall_edges + traffic.sources[SourceId::FIRST].len();
    let script = Script::Stimuli(edges.map(|edge| stimulus(0, stall_edges, edge)).collect());
    Trial { setup, power_up: context.plan.power_up(), traffic, script, on_netlist: None }
}

struct Patterns<'a> {
    traffic: &'a Traffic,
    stall_edges: u32,
    passes: BitVec<AtomicU8>,
}

#[derive(Default)]
struct Tally {
    deliveries: u64,
    /// The failure to show, with its pattern.
    first: Option<(u32, Violation)>,
}

impl Tally {
    fn join(self, other: Self) -> Self {
        let first = self
            .first
            .into_iter()
            .chain(other.first)
            .min_by_key(|(pattern, violation)| (violation.rank(), *pattern));
        Self { deliveries: self.deliveries + other.deliveries, first }
    }
}

/// What has happened on the way to a point in the tree of patterns.
#[derive(Clone, Copy, Default)]
struct Path {
    deliveries: u32,
    mistimed: bool,
}

/// One task's depth-first walk through the tree of patterns.
struct Walk<'w, 'a> {
    sweep: &'w Patterns<'w>,
    testbench: &'w mut VerilatorTestbench<'a>,
    task_edges: u32,
    /// A stack, with a snapshot for each fork on the path.
    snapshots: Snapshots,
    /// The states, each before an edge, from which no pattern breaks a rule, with the deliveries
    /// that all of those go on to make. Without snapshots a task is one pattern, and shares nothing.
    clean: FxHashMap<(Key, u32), u64>,
    violations: u64,
    tally: Tally,
}

impl Walk<'_, '_> {
    /// Runs every pattern that agrees with `pattern` on the edges so far.
    fn from(&mut self, pattern: u32, path: Path) {
        let edge = self.testbench.edge;
        if edge < self.task_edges {
            return self.take(pattern, path);
        }
        // Patterns that reach the same state behave alike from there on, so a passing subtree runs
        // only once.
        let key = (save_with_key(self.testbench, &mut self.snapshots), edge);
        if let Some(&deliveries) = self.clean.get(&key) {
            self.tally.deliveries += deliveries;
            self.settle(pattern, edge, path, Ok(()));
        } else {
            let earlier = u64::from(path.deliveries) << (self.sweep.stall_edges - edge);
            let (deliveries, violations) = (self.tally.deliveries + earlier, self.violations);
            self.fork(pattern, path);
            if self.violations == violations {
                self.clean.insert(key, self.tally.deliveries - deliveries);
            }
        }
        self.snapshots.pop();
    }

    /// Goes both ways from the last snapshot, or runs the tail if the pattern has ended.
    fn fork(&mut self, pattern: u32, mut path: Path) {
        let edge = self.testbench.edge;
        if edge == self.sweep.stall_edges {
            let outcome = self.tail(pattern, &mut path);
            return self.settle(pattern, edge, path, outcome);
        }
        self.take(pattern, path);
        self.testbench.restore(self.snapshots.last(), edge);
        self.take(pattern | 1 << edge, path);
    }

    fn take(&mut self, pattern: u32, mut path: Path) {
        match self.step(pattern, &mut path) {
            Ok(()) => self.from(pattern, path),
            outcome => {
                self.settle(pattern, self.testbench.edge.max(self.task_edges), path, outcome)
            }
        }
    }

    #[inline]
    fn step(&mut self, pattern: u32, path: &mut Path) -> Outcome {
        let edge =
            self.testbench.step(stimulus(pattern, self.sweep.stall_edges, self.testbench.edge))?;
        path.deliveries += edge.delivered.count();
        if let Some(violation) = self.testbench.mistimed.take() {
            path.mistimed = true;
            self.note(pattern, *violation);
        }
        Ok(())
    }

    /// Keeps the sink ready until a slower block has drained, and for one edge more.
    fn tail(&mut self, pattern: u32, path: &mut Path) -> Outcome {
        let (setup, start) = (self.testbench.setup, self.testbench.edge);
        let items: u32 = self.sweep.traffic.sources.iter().map(|items| items.len()).sum();
        // The rules end the run sooner, unless they are waived.
        let limit = (setup.sizing.patience + 1).saturating_mul(2 * items).max(TAIL);
        loop {
            let has_more = setup
                .interface
                .sources
                .ids()
                .any(|source| self.testbench.simulator.has_more(source));
            let was_done = !has_more && self.testbench.scoreboard.is_drained();
            self.step(pattern, path)?;
            let edges = self.testbench.edge - start;
            if was_done && edges >= TAIL || edges >= limit {
                return Ok(());
            }
        }
    }

    /// Records the result of every pattern that agrees with `pattern` on its first `known` edges.
    fn settle(&mut self, pattern: u32, known: u32, path: Path, outcome: Outcome) {
        let alike = 1_u32 << (self.sweep.stall_edges - known);
        self.tally.deliveries += u64::from(path.deliveries) * u64::from(alike);
        if path.mistimed || outcome.is_err() {
            (0..alike).for_each(|rest| {
                self.sweep.passes.set_aliased((rest << known | pattern) as usize, false)
            });
        }
        if let Err(violation) = outcome {
            self.note(pattern, *violation);
        }
    }

    fn note(&mut self, pattern: u32, violation: Violation) {
        self.violations += 1;
        self.tally = std::mem::take(&mut self.tally)
            .join(Tally { deliveries: 0, first: Some((pattern, violation)) });
    }
}
