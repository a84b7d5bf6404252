//! Every pattern of stalls over the first few edges: bit `i` of a pattern is `ready` on edge `i`.

use std::sync::atomic::AtomicU8;

use bitvec::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::crew::TestbenchPool;
use super::items::Items;
use super::key::{Key, save_with_key};
use super::run::Outcome;
use super::testbench::Testbench;
use super::{Finding, Plan, Script, Search, Trial, Violation};
use crate::design::{Settings, Value};
use crate::scoreboard::{Stimulus, Transactions};

const DEFAULT_STALL_EDGES: u32 = 10;
const DEFAULT_PAYLOAD: [u128; 4] = [0, 9, 255, 12];
/// The least number of edges with the sink ready that follow the pattern.
const TAIL: u32 = 10;
/// Each task takes the patterns that start with one setting of this many edges.
const TASK_EDGES: u32 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Swept {
    pub patterns: u32,
    pub failed: u32,
    pub deliveries: u64,
    /// Hex. Byte `i` holds patterns `8i` to `8i+7`, lowest bit first, and 1 is a pass.
    pub vector: String,
}

#[cfg(feature = "cli")]
impl Swept {
    pub fn passes(&self) -> BitVec<u8> {
        let mut passes = BitVec::from_vec(hex::decode(&self.vector).unwrap_or_default());
        passes.truncate(self.patterns as usize);
        passes
    }
}

pub fn sweep(crew: &TestbenchPool, plan: &Plan, items: &Items) -> (Swept, Option<Finding>) {
    let stall_edges = plan.settings.budget.stall_edges.unwrap_or(DEFAULT_STALL_EDGES);
    let traffic = items.listed(&payload(&plan.settings), crew.setup.terms.max_packet);
    let patterns = 1 << stall_edges;
    let sweep = Sweep { traffic: &traffic, stall_edges, passes: BitVec::repeat(true, patterns) };

    // Without snapshots no prefix can be shared, and each pattern is a task of its own.
    let task_edges =
        if crew.setup.can_snapshot() { stall_edges.min(TASK_EDGES) } else { stall_edges };
    let task = |pattern| {
        crew.with_new_rig(crew.power_up, |testbench| {
            let mut walk = Walk {
                sweep: &sweep,
                testbench,
                task_edges,
                snapshots: Vec::new(),
                clean_tails: FxHashMap::default(),
                tally: Tally::default(),
            };
            walk.from(pattern, Path::default());
            walk.tally
        })
    };
    let tally = crew.pool.install(|| {
        (0..1_u32 << task_edges).into_par_iter().map(task).reduce(Tally::default, Tally::join)
    });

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
        let choices = (0..=violation.edge).map(|edge| choice(pattern, stall_edges, edge));
        Finding::new(Search::Sweep, crew.power_up, &traffic, choices.collect(), violation)
    });
    (swept, finding)
}

fn payload(settings: &Settings) -> Vec<Value> {
    settings.budget.payload.clone().unwrap_or_else(|| DEFAULT_PAYLOAD.map(Value::from).into())
}

fn choice(pattern: u32, stall_edges: u32, edge: u32) -> Stimulus {
    Stimulus::new(true, edge >= stall_edges || pattern >> edge & 1 == 1)
}

/// The pattern that stalls on every edge, up to the edge after a single slot has drained.
pub fn pattern_zero(plan: &Plan, items: &Items, max_packet: u32) -> Trial {
    let traffic = items.listed(&payload(&plan.settings), max_packet);
    let stall_edges = plan.settings.budget.stall_edges.unwrap_or(DEFAULT_STALL_EDGES);
    let choices =
        (0..=stall_edges + traffic.len()).map(|edge| choice(0, stall_edges, edge)).collect();
    Trial { power_up: plan.power_up(), traffic, script: Script::Choices(choices) }
}

struct Sweep<'a> {
    traffic: &'a Transactions,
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
    sweep: &'w Sweep<'w>,
    testbench: &'w mut Testbench<'a>,
    task_edges: u32,
    /// A stack, with a snapshot for each fork on the path.
    snapshots: Vec<u8>,
    /// The deliveries in each tail that broke no rule, by the state that it started from. Without
    /// snapshots a task is one pattern, so this is never looked at again.
    clean_tails: FxHashMap<Key, u32>,
    tally: Tally,
}

impl Walk<'_, '_> {
    /// Runs every pattern that agrees with `pattern` on the edges so far.
    fn from(&mut self, pattern: u32, mut path: Path) {
        let (edge, reference) = (self.testbench.edge, self.testbench.reference);
        if edge == self.sweep.stall_edges {
            let outcome = self.shared_tail(pattern, &mut path);
            return self.settle(pattern, edge, path, outcome);
        }
        if edge < self.task_edges {
            return self.take(pattern, path);
        }
        let mark = self.snapshots.len();
        self.testbench.save(&mut self.snapshots);
        self.take(pattern, path);
        self.testbench.restore(&self.snapshots[mark..], reference, edge);
        self.snapshots.truncate(mark);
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
        let edge = self.testbench.step(
            self.sweep.traffic,
            choice(pattern, self.sweep.stall_edges, self.testbench.edge),
        )?;
        path.deliveries += u32::from(edge.delivered);
        if let Some(violation) = self.testbench.mistimed.take() {
            path.mistimed = true;
            self.note(pattern, *violation);
        }
        Ok(())
    }

    /// Patterns that reach the same state have the same tail, so one that passes is run only once.
    fn shared_tail(&mut self, pattern: u32, path: &mut Path) -> Outcome {
        let mark = self.snapshots.len();
        let key = save_with_key(self.testbench, &mut self.snapshots);
        self.snapshots.truncate(mark);
        let mut tail = Path::default();
        let outcome = match self.clean_tails.get(&key) {
            Some(&deliveries) => {
                tail.deliveries = deliveries;
                Ok(())
            }
            None => self.tail(pattern, &mut tail).inspect(|()| {
                self.clean_tails.extend((!tail.mistimed).then_some((key, tail.deliveries)));
            }),
        };
        path.deliveries += tail.deliveries;
        path.mistimed |= tail.mistimed;
        outcome
    }

    /// Keeps the sink ready until a slower block has drained, and for one edge more.
    fn tail(&mut self, pattern: u32, path: &mut Path) -> Outcome {
        let (traffic, start) = (self.sweep.traffic, self.testbench.edge);
        // The rules end the run sooner, unless they are waived.
        let limit = (self.testbench.setup.terms.contract.bound + 1)
            .saturating_mul(2 * traffic.len())
            .max(TAIL);
        loop {
            let was_done = self.testbench.reference.is_drained()
                && self.testbench.reference.next() == traffic.len();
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
        self.tally = std::mem::take(&mut self.tally)
            .join(Tally { deliveries: 0, first: Some((pattern, violation)) });
    }
}
