//! The breadth-first search of every state of the two copies, and then for a cycle in which the DUT
//! is stuck.

use std::cell::RefCell;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use stallproof_sim::netlist::Cases;

use super::problem::Problem;
use super::side::MOST_WORK_PER_EDGE;
use super::walker::{Move, Outcome, State, Walker};
use super::world::World;
use crate::protocol::Waits;
use crate::testbench::Stimulus;

/// The states that one task expands, and the most that are expanded between looks at the budget.
const TASK: usize = 4;
const BATCH: usize = 64;
/// What an edge costs beside its gates.
const WORK_PER_EDGE: u64 = 200;
/// One state may take this share of the work that is left.
const STATE_SHARE: u64 = 16;
const DEFAULT_MEMORY_MIB: u32 = 1024;

pub enum Ending {
    Closed,
    Spent,
    Alarm(Alarm),
}

/// A path on which a rule may break.
pub struct Alarm {
    pub path: Vec<Move>,
    /// After the path, the DUT may be stuck under this stimulus.
    pub stuck: Option<Stimulus>,
    /// It completes "the proof cannot rule out that …".
    pub doubt: String,
}

/// The edges out of one state.
#[derive(Default)]
struct Expansion {
    edges: Vec<(Move, u128, Option<State>, Waits)>,
    alarm: Option<(Move, String)>,
    work: u64,
    is_cut_short: bool,
}

/// Returns how it ended and the states that it reached, and takes what it spent from `work`.
pub fn search(problem: &Problem, work: &mut u64) -> (Ending, u32) {
    let budget = &problem.context.plan.settings.budget;
    let most_states = budget.max_states.map_or(usize::MAX, |states| states as usize);
    let most_bytes = (budget.max_memory.unwrap_or(DEFAULT_MEMORY_MIB) as usize) << 20;
    let first = with_walker(problem, |walker| walker.power_up());
    let mut bytes = first.bytes();
    let mut graph = Graph::default();
    let mut pending = std::collections::VecDeque::from([(0, first)]);
    while !pending.is_empty() {
        if *work == 0 || graph.parents.len() > most_states || bytes > most_bytes {
            return (graph.deadlock().map_or(Ending::Spent, Ending::Alarm), graph.states());
        }
        let batch: Vec<_> = pending.drain(..pending.len().min(BATCH)).collect();
        let task = |states: &[(u32, State)]| {
            with_walker(problem, |walker| {
                let each = |(number, state): &(u32, State)| {
                    expand(walker, state, *number == 0, &graph, *work / STATE_SHARE)
                };
                states.iter().map(each).collect::<Vec<_>>()
            })
        };
        let expansions: Vec<_> = batch.par_chunks(TASK).flat_map_iter(task).collect();
        for ((from, state), expansion) in batch.into_iter().zip(expansions) {
            *work = if expansion.is_cut_short { 0 } else { work.saturating_sub(expansion.work) };
            bytes -= state.bytes();
            if let Some((by, doubt)) = expansion.alarm {
                let path = [graph.path(from), vec![by]].concat();
                return (Ending::Alarm(Alarm { path, stuck: None, doubt }), graph.states());
            } else if expansion.is_cut_short {
                return (Ending::Spent, graph.states());
            }
            for (by, key, state, waits) in expansion.edges {
                let (next, stimulus) = (graph.states() + 1, by.stimulus);
                let to = *graph.numbers.entry(key).or_insert(next);
                if let Some(state) = state.filter(|_| to == next) {
                    graph.parents.push((from, by));
                    bytes += state.bytes() + 2 * size_of::<(u128, Move)>();
                    pending.push_back((to, state));
                }
                graph
                    .stalls
                    .extend((waits != Waits::default()).then_some((from, to, stimulus, waits)));
            }
        }
    }
    (graph.deadlock().map_or(Ending::Closed, Ending::Alarm), graph.states())
}

fn with_walker<T>(problem: &Problem, script: impl FnOnce(&mut Walker) -> T) -> T {
    script(&mut Walker::new(problem, &RefCell::new(World::new(problem, false))))
}

fn expand(
    walker: &mut Walker,
    state: &State,
    is_power_up: bool,
    graph: &Graph,
    most_work: u64,
) -> Expansion {
    let mut expansion = Expansion::default();
    for stimulus in walker.stimuli(state, is_power_up) {
        let mut next = Some(Cases::default());
        while let Some(cases) = next {
            let mut by = Move { stimulus, cases };
            let outcome = walker.step(state, &mut by);
            next = by.cases.clone().next();
            let work = std::mem::take(&mut walker.world.borrow_mut().terms.work);
            expansion.work += WORK_PER_EDGE + work;
            match outcome {
                Outcome::Alarm(_) if work > MOST_WORK_PER_EDGE => {
                    return Expansion { is_cut_short: true, ..expansion };
                }
                Outcome::Alarm(doubt) => {
                    return Expansion { alarm: Some((by, doubt)), ..expansion };
                }
                _ if expansion.work > most_work => {
                    return Expansion { is_cut_short: true, ..expansion };
                }
                Outcome::Reached(state, edge) => {
                    let key = state.key();
                    let is_new = !graph.numbers.contains_key(&key);
                    expansion.edges.push((by, key, is_new.then_some(state), edge.waits));
                }
                Outcome::Impossible => {}
            }
        }
    }
    expansion
}

/// State 0 is the power-up.
#[derive(Default)]
struct Graph {
    numbers: FxHashMap<u128, u32>,
    /// How each later state was first reached.
    parents: Vec<(u32, Move)>,
    /// The edges on which something waited, and nothing moved.
    stalls: Vec<(u32, u32, Stimulus, Waits)>,
}

impl Graph {
    fn states(&self) -> u32 {
        self.parents.len() as u32
    }

    fn path(&self, state: u32) -> Vec<Move> {
        let parent = |state: u32| Some(&self.parents[state.checked_sub(1)? as usize]);
        let steps = std::iter::successors(parent(state), |(before, _)| parent(*before));
        let mut path: Vec<_> = steps.map(|(_, by)| by.clone()).collect();
        path.reverse();
        path
    }

    /// The nearest cycle of stalls, with every sink ready or else with one waiting for valid.
    fn deadlock(&self) -> Option<Alarm> {
        [true, false].into_iter().find_map(|is_ready| {
            let stalls = self.stalls.iter().filter(|(.., waits)| (waits.blocked != 0) == is_ready);
            let graph =
                DiGraph::<(), ()>::from_edges(stalls.clone().map(|(from, to, ..)| (*from, *to)));
            let mut component = vec![0; graph.node_count()];
            for (number, states) in kosaraju_scc(&graph).into_iter().enumerate() {
                states.iter().for_each(|state| component[state.index()] = number);
            }
            let mut inner = stalls
                .filter(|(from, to, ..)| component[*from as usize] == component[*to as usize]);
            let &(from, _, stimulus, _) = inner.next()?;
            Some(Alarm {
                path: self.path(from),
                stuck: Some(stimulus),
                doubt: "it deadlocks".into(),
            })
        })
    }
}
