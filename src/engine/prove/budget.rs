//! What a proof may spend. Work is counted in gates and never in time, so that a verdict is the
//! same on every machine.

use stallproof_sim::netlist::Netlist;
use stallproof_support::text::count;

use super::symbolic::Problem;
use crate::catalogue::{Caveat, Gap};
use crate::testbench::Setup;
use crate::trial::Plan;

/// Some seconds of one core.
const DEFAULT_WORK: u64 = 6_000_000_000;
const DEFAULT_MEMORY_MIB: u32 = 1024;
/// What an edge costs beside its gates: the scoreboard, and saving and finding its state.
const WORK_PER_EDGE: u64 = 250;
/// With more stimuli than this in one state, a search is not started.
const MOST_STIMULI: u64 = 1 << 16;
/// A search that cannot finish gets this many times less from reset, and as much again elsewhere.
const GLIMPSE: u64 = 4;

pub struct Budget {
    work: u64,
    /// What the searches from states far from reset get between them, if the first did not finish.
    pub landmark_work: u64,
    /// The part of it that may go to formulas and the solver.
    pub solver_work: u64,
    pub jobs: usize,
    states: u64,
    bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    States,
    Memory,
    /// One state has too many ways on.
    Choices,
}

/// How a block is likely to fare in the search of every state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Small,
    /// It takes seconds.
    Medium,
    /// It does not finish.
    Large,
}

impl Size {
    pub fn of(Setup { interface, sizing, .. }: &Setup, netlist: &Netlist) -> Self {
        let from = |count, [medium, large]: [u32; 2]| match count {
            _ if count >= large => Self::Large,
            _ if count >= medium => Self::Medium,
            _ => Self::Small,
        };
        let depths = if interface.has_many_clocks() { [8, 32] } else { [256, 512] };
        let by_depth = from(sizing.depth.min(netlist.deepest_ring()), depths);
        let is_switch =
            interface.sources.len().min(interface.sinks.len()) > 1 && interface.has_rivals();
        by_depth.max(from(interface.links.len() as u32, [if is_switch { 9 } else { 16 }, 16]))
    }
}

impl Budget {
    /// One of so many shares. A stated number of states takes the place of the limit on work.
    pub fn new(plan: &Plan, shares: u32) -> Self {
        let (stated, share) = (&plan.settings.budget, DEFAULT_WORK / u64::from(shares));
        Self {
            work: if stated.max_states.is_some() { u64::MAX } else { share },
            landmark_work: share / GLIMPSE,
            solver_work: share / 4,
            jobs: plan.jobs,
            states: stated.max_states.unwrap_or(1 << 31).into(),
            bytes: u64::from(stated.max_memory.unwrap_or(DEFAULT_MEMORY_MIB)) << 20,
        }
    }

    pub fn work_per_edge(problem: Problem) -> u64 {
        problem.circuit.size() + WORK_PER_EDGE
    }

    /// The most edges that may leave one state.
    pub fn most_edges(problem: Problem) -> u64 {
        DEFAULT_WORK / 64 / Self::work_per_edge(problem)
    }

    pub fn has_too_many_choices(Problem { setup, .. }: Problem) -> bool {
        let choices = setup.interface.streams().count() + setup.environment.stirred.len();
        choices > MOST_STIMULI.ilog2() as usize
    }

    /// The work for the search from reset.
    pub fn work_from_reset(&self, problem: Problem) -> u64 {
        // A ring has each number of items at each place, with and without a stall and an offer.
        let depth = u64::from(problem.setup.sizing.depth.min(problem.view.netlist.deepest_ring()));
        let edges = (4 * 4 * depth).saturating_mul(depth);
        let cannot_finish = edges.saturating_mul(Self::work_per_edge(problem)) > self.work;
        if cannot_finish { self.work / GLIMPSE } else { self.work }
    }

    pub fn exceeded(&self, states: usize, bytes: u64) -> Option<Limit> {
        let states = (states as u64 > self.states).then_some(Limit::States);
        states.or((bytes > self.bytes).then_some(Limit::Memory))
    }
}

impl Limit {
    /// The gap of a search that met this limit after so many states.
    pub fn gap(self, states: u32) -> Caveat<Gap> {
        let after = count(states, "state");
        let message = match self {
            Self::States => format!("the proof spent its budget after {after}; raise --max-states, or check a smaller configuration"),
            Self::Memory => format!("the proof spent its memory budget after {after}; raise --max-memory"),
            Self::Choices => "too many things can happen on one edge to try them all; check a configuration with fewer streams".into(),
        };
        Caveat::new(Gap::StateBudget, message)
    }
}
