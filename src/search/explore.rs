//! Closure over every legal behaviour of source and sink, and whether that amounts to a proof.

mod closure;
mod resets;
mod states;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use stallproof_support::text::list;

use self::closure::{Budget, Closure};
use super::crew::TestbenchPool;
use super::items::{Items, generator};
use super::run::Run;
use super::{Finding, Plan, Script, Search, shrink};
use crate::scoreboard::Transactions;

const DEFAULT_STATES: u32 = 1_000_000;
const DEFAULT_MEMORY_MIB: u32 = 1024;
/// A large state is slow to copy, so the default budget is also this many bytes of states.
const DEFAULT_BYTES: usize = 2 << 30;
/// For a block that cannot close within the default budget, this still finds the shallow faults.
const GLANCE: u32 = 20_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explored {
    pub states: u32,
    /// No new state could be reached.
    pub closed: bool,
    /// The length of the repeating payload sequence.
    pub period: u32,
    /// The distinct states after a reset in flight that were probed.
    pub resets: u32,
    /// Why this is no proof, although no rule broke.
    pub unproved: Option<Unproved>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unproved {
    /// The design uses this, and a snapshot would miss it.
    HiddenState(String),
    StateBudget,
    MemoryBudget,
    /// The states after a reset are too many to probe.
    ResetBudget,
    /// The items inside cannot all be told apart.
    NarrowPayload,
    /// A counterexample did not recur from power-up.
    Unrepeatable,
}

pub fn explore(crew: &TestbenchPool, plan: &Plan, items: &Items) -> (Explored, Option<Finding>) {
    if !crew.setup.can_snapshot() {
        let what = list(crew.setup.model.manifest().hidden.iter().map(|hidden| &hidden.what));
        return (
            Explored { unproved: Some(Unproved::HiddenState(what)), ..Explored::default() },
            None,
        );
    }
    let terms = crew.setup.terms;
    let first = period(terms.depth, items.variety());
    let budget = budget(crew, plan, first);
    let attempt = |period: u32, budget| {
        let traffic =
            items.distinct(period as usize, terms.max_packet, &mut generator(plan.seed, 2));
        let (mut explored, finding, most_inside) = close(crew, items, &traffic, budget);
        if explored.closed && finding.is_none() && !tells_apart(&traffic, most_inside) {
            explored.unproved = Some(Unproved::NarrowPayload);
        }
        (explored, finding, most_inside)
    };

    let (explored, finding, most_inside) = attempt(first, budget);
    let second = match explored.unproved {
        // A block may hold more while it flows than while it is stalled.
        Some(Unproved::NarrowPayload) if most_inside >= first => {
            period(most_inside, items.variety())
        }
        // The period multiplies with the design's pointers unless it is a multiple of their range.
        Some(Unproved::StateBudget | Unproved::MemoryBudget)
            if budget.states > GLANCE && !terms.depth.is_power_of_two() =>
        {
            2 * terms.depth
        }
        _ => first,
    };
    if finding.is_some() || second == first || second < 4 || u64::from(second) > items.variety() {
        return (explored, finding);
    }
    let (explored, finding, _) = attempt(second, budget);
    (explored, finding)
}

/// A power of two above the capacity, so that it is a multiple of the usual memory's depth. It must
/// not equal that depth, or a stale entry would pass for a new one; the margin is for FIFOs that
/// leave a few entries unused.
fn period(capacity: u32, variety: u64) -> u32 {
    let roomy = (capacity + capacity / 4 + 2).next_power_of_two().max(4);
    if variety > capacity.into() {
        roomy.min(variety.try_into().unwrap_or(u32::MAX))
    } else {
        roomy
    }
}

fn tells_apart(traffic: &Transactions, most_inside: u32) -> bool {
    let outputs: HashSet<_> = (0..traffic.len()).map(|item| traffic.output(item)).collect();
    outputs.len() == traffic.len() as usize && most_inside < traffic.len()
}

fn budget(crew: &TestbenchPool, plan: &Plan, period: u32) -> Budget {
    let affordable = DEFAULT_BYTES / crew.with_rig(|testbench| testbench.snapshot_size()).max(1);
    let default = DEFAULT_STATES.min(affordable.try_into().unwrap_or(u32::MAX)).max(1000);
    // Each position in the sequence occurs with each occupancy, with and without an offer pending.
    let is_hopeless = 2 * u64::from(period) * u64::from(crew.setup.terms.depth) > default.into();
    Budget {
        states: plan.settings.budget.max_states.unwrap_or(if is_hopeless {
            default.min(GLANCE)
        } else {
            default
        }),
        bytes: (plan.settings.budget.max_memory.unwrap_or(DEFAULT_MEMORY_MIB) as usize) << 20,
    }
}

/// One closure, with the most items that it saw inside. A finding must recur on a plain run from
/// power-up; one that does not is an effect of parking the inputs, so the search runs without.
fn close(
    crew: &TestbenchPool,
    items: &Items,
    traffic: &Transactions,
    budget: Budget,
) -> (Explored, Option<Finding>, u32) {
    let mut explored = Explored::default();
    for parks in [true, false] {
        let closed = crew.pool.install(|| Closure::run(crew, items.client, traffic, budget, parks));
        explored = closed.explored;
        let Some((choices, violation)) = closed.counterexample else {
            return (explored, None, closed.most_inside);
        };
        let finding = Finding::new(Search::Explore, crew.power_up, traffic, choices, violation);
        let Script::Choices(choices) = &finding.trial.script else { continue };
        let recurred = crew.with_new_rig(crew.power_up, |testbench| {
            let mut run = Run::new(testbench, traffic);
            let outcome = run.play(choices.iter().copied());
            run.violation(outcome)
        });
        if recurred.is_some_and(|again| again.rank() == finding.rank()) {
            let is_probe = choices.iter().any(|choice| choice.reset);
            explored.unproved = None;
            return (
                explored,
                Some(if is_probe { shrink::shrink(crew, finding) } else { finding }),
                closed.most_inside,
            );
        }
    }
    (Explored { closed: false, unproved: Some(Unproved::Unrepeatable), ..explored }, None, 0)
}

#[cfg(test)]
mod tests {
    use super::period;

    #[test]
    fn the_period_is_never_the_depth_of_the_memory() {
        for (capacity, expected) in
            [(0, 4), (1, 4), (14, 32), (15, 32), (16, 32), (18, 32), (66, 128), (256, 512)]
        {
            assert_eq!(period(capacity, 1 << 16), expected, "capacity {capacity}");
        }
        assert_eq!(period(1, 2), 2);
    }
}
