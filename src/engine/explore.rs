//! Closure over every legal behaviour of the sources and sinks, with one sequence of items.

mod closure;
mod resets;
mod states;

use std::collections::HashSet;
use std::sync::Arc;

use stallproof_support::text::count;

use self::closure::{Budget, Closure};
use super::Engine;
use super::evidence::{Coverage, Evidence, Explored, Settled, Unclosed};
use super::pool::TestbenchPool;
use crate::catalogue::{Caveat, Gap};
use crate::testbench::{Setup, Traffic};
use crate::trial::{Context, Finding, Search, shrink};

const DEFAULT_STATES: u32 = 1_000_000;
const DEFAULT_MEMORY_MIB: u32 = 1024;
/// A large state is slow to copy, so the default budget is also this many bytes of states.
const DEFAULT_BYTES: usize = 512 << 20;
/// For a block that cannot close within the default budget, this still finds the shallow faults.
const GLANCE: u32 = 20_000;
/// The budget of steps, for each state of a buffer that it would buy.
const STEPS_PER_STATE: u64 = 5;
/// With more choices than this in one state, the search is not started.
const MOST_CHOICES: u64 = 1 << 12;
/// The packets of a block that takes any length.
const SHORT_PACKET: u32 = 4;

pub struct Explore;

impl Engine for Explore {
    fn name(&self) -> Search {
        Search::Explore
    }

    /// A transform's reference is run on a finite list of items, so no state ever recurs.
    fn applies(&self, setup: &Setup) -> bool {
        !setup.profile().has_reference()
    }

    fn search(&self, context: &Context, setup: &Setup, earlier: &[Evidence]) -> Evidence {
        // A small budget is enough where the proof has answered, or was too large to. Assertions
        // are not in the netlist, so a proof leaves those to this engine.
        let has_little_left = earlier.iter().any(|evidence| {
            let has_failed = |finding: &Finding| {
                finding.search == Some(Search::Prove) && finding.violation.rule.is_property()
            };
            evidence.gaps.iter().any(|gap| gap.name == Gap::StateBudget)
                || evidence.finding.as_ref().is_some_and(has_failed)
                || evidence.is_proof() && context.dut.manifest().assertions == 0
        });
        let shares = if has_little_left { DEFAULT_STATES / GLANCE } else { 1 };
        let (explored, finding) = close_with_share(context, setup, shares);
        let gaps = gap(&explored, context.plan.only.is_some()).into_iter().collect();
        Evidence { gaps, ..Evidence::new(Coverage::Explored(explored), finding) }
    }

    fn settle(&self, context: &Context, setup: &Setup, shares: u32) -> Settled {
        if setup.interface.has_many_clocks() || !context.generator(setup).tells_items_apart() {
            return Settled::Open;
        }
        match close_with_share(context, setup, shares) {
            (_, Some(finding)) => Settled::Breaks(Box::new(finding)),
            (explored, None) if explored.closed => Settled::Holds,
            _ => Settled::Open,
        }
    }
}

/// Why the search did not close. Unless it `runs_alone`, the proof covers what a budget cut off, or
/// has a gap of its own.
fn gap(explored: &Explored, runs_alone: bool) -> Option<Caveat<Gap>> {
    let states = count(explored.states, "state");
    let (name, message) = match explored.unproved.as_ref()? {
        Unclosed::HiddenState(why) => (Gap::HiddenState, why.clone()),
        Unclosed::StateBudget => (
            Gap::StateBudget,
            format!(
                "explore spent its budget after {states}; raise --max-states, or check a smaller configuration"
            ),
        ),
        Unclosed::MemoryBudget => (
            Gap::StateBudget,
            format!("explore spent its memory budget after {states}; raise --max-memory"),
        ),
        Unclosed::ResetBudget => (
            Gap::StateBudget,
            "there are more states after a reset than the budget can probe; raise --max-states"
                .into(),
        ),
        Unclosed::NarrowPayload => (
            Gap::NarrowPayload,
            "the payload is too narrow to tell the items inside apart; check a wider one".into(),
        ),
        Unclosed::Unrepeatable => {
            (Gap::Unrepeatable, "the design does not behave the same way twice".into())
        }
    };
    let is_beyond_proof = matches!(name, Gap::HiddenState | Gap::Unrepeatable);
    (runs_alone || is_beyond_proof).then(|| Caveat::new(name, message))
}

/// Explores with one of so many shares of the budget.
pub fn close_with_share(
    context: &Context,
    setup: &Setup,
    shares: u32,
) -> (Explored, Option<Finding>) {
    let unstarted = |reason| (Explored { unproved: Some(reason), ..Explored::default() }, None);
    if !context.can_snapshot() {
        let why = stallproof_sim::explain_hidden(&context.dut.manifest().hidden);
        return unstarted(Unclosed::HiddenState(why));
    }
    let (generator, depth) =
        (context.generator(setup), setup.sizing.depth / setup.interface.sources.len() as u32);
    let (snapshot, choices) = context.run(setup, &context.singles(setup), |run| {
        (run.testbench.simulator.ports.snapshot_size(), run.testbench.most_choices())
    });
    if choices > MOST_CHOICES {
        return unstarted(Unclosed::StateBudget);
    }
    let longest = setup.contract.max_packet.unwrap_or((depth / 2).max(SHORT_PACKET));
    // The period must have room for the packets that may be dropped.
    let first = period(
        if setup.contract.droppable_above.is_some() { depth.max(longest + 3) } else { depth },
        generator.variety(),
    );
    let budget = budget(context, setup, snapshot, first, shares);
    let attempt = |period: u32| {
        let traffic = generator.distinct(period as usize, &[1, longest, 2], context.plan.seed);
        let (mut explored, finding, most_inside) = close(context, setup, &traffic, budget);
        if explored.closed
            && finding.is_none()
            && !tells_apart(context, setup, &traffic, most_inside)
        {
            explored.unproved = Some(Unclosed::NarrowPayload);
        }
        (explored, finding, most_inside)
    };

    let (explored, finding, most_inside) = attempt(first);
    let second = match explored.unproved {
        // A block may hold more while it flows than while it is stalled.
        Some(Unclosed::NarrowPayload) if most_inside >= first => {
            period(most_inside, generator.variety())
        }
        // The period multiplies with the design's pointers unless it is a multiple of their range.
        Some(Unclosed::StateBudget | Unclosed::MemoryBudget)
            if budget.states > GLANCE && !depth.is_power_of_two() && depth <= 64 =>
        {
            2 * depth
        }
        _ => first,
    };
    if finding.is_some() || second == first || second < 4 || u64::from(second) > generator.variety()
    {
        return (explored, finding);
    }
    let (explored, finding, _) = attempt(second);
    (explored, finding)
}

/// The length of the repeating sequence of items. A power of two is a multiple of the usual RAM
/// depth, which keeps the states few. It must exceed that depth, or a stale entry would equal the
/// new one. The margin is for FIFOs that leave a few entries unused.
fn period(capacity: u32, variety: u64) -> u32 {
    let roomy = (capacity + capacity / 4 + 2).next_power_of_two().max(4);
    if variety > capacity.into() {
        roomy.min(variety.try_into().unwrap_or(u32::MAX))
    } else {
        roomy
    }
}

fn tells_apart(context: &Context, setup: &Setup, traffic: &Traffic, most_inside: u32) -> bool {
    let generator = context.generator(setup);
    setup.interface.sources.entries().filter(|(_, stream)| stream.data().is_some()).all(
        |(id, stream)| {
            let items = &traffic.sources[id];
            let rows: Vec<_> = (0..items.len()).map(|item| items.row(item).to_vec()).collect();
            let looks: HashSet<_> = generator.looks(stream, &rows).into_iter().collect();
            let is_roomy = most_inside < items.len() * traffic.sources.len() as u32;
            generator.tells_items_apart()
                && (looks.len() == rows.len() || setup.interface.has_rivals())
                && is_roomy
        },
    )
}

fn budget(context: &Context, setup: &Setup, snapshot: usize, period: u32, shares: u32) -> Budget {
    let stated = &context.plan.settings.budget;
    let affordable = u32::try_from(DEFAULT_BYTES / snapshot.max(1)).unwrap_or(u32::MAX);
    let default = DEFAULT_STATES.min(affordable / setup.sizing.weight).max(1000);
    // Each position in the sequence occurs with each occupancy, with and without an offer pending.
    let is_hopeless = 2 * u64::from(period) * u64::from(setup.sizing.depth) > default.into();
    let states = stated
        .max_states
        .unwrap_or(if is_hopeless { default.min(GLANCE) } else { default })
        .div_ceil(shares);
    Budget {
        states,
        steps: match stated.max_states {
            Some(_) => u64::MAX,
            None => {
                STEPS_PER_STATE * u64::from(states)
                    / u64::from(setup.interface.streams().count() as u32 / 2)
            }
        },
        bytes: (stated.max_memory.unwrap_or(DEFAULT_MEMORY_MIB) as usize) << 20,
    }
}

/// One closure, with the most items that it saw inside. A finding must recur on a plain run from
/// power-up; one that does not is an effect of parking the inputs, so the search runs without.
fn close(
    context: &Context,
    setup: &Setup,
    traffic: &Arc<Traffic>,
    budget: Budget,
) -> (Explored, Option<Finding>, u32) {
    let pool = TestbenchPool::new(context, setup, traffic);
    let mut explored = Explored::default();
    for parks in [true, false] {
        let closed = Closure::run(&pool, budget, parks);
        explored = closed.explored;
        let Some((stimuli, violation)) = closed.counterexample else {
            return (explored, None, closed.most_inside);
        };
        let finding = Finding::new(
            Search::Explore,
            setup,
            context.plan.power_up(),
            traffic,
            stimuli,
            violation,
        );
        let recurred = context.run(setup, traffic, |run| {
            let outcome = run.play(finding.stimuli().iter().copied());
            run.violation(outcome)
        });
        if recurred.is_some_and(|again| again.rank() == finding.rank()) {
            // A finding after a reset ends in a long fill and drain, and a flush may be irrelevant,
            // so those are shrunk.
            let may_shrink = finding
                .stimuli()
                .iter()
                .any(|stimulus| stimulus.reset.any() || stimulus.stirs != 0);
            explored.unproved = None;
            return (
                explored,
                Some(if may_shrink { shrink::shrink(context, finding) } else { finding }),
                closed.most_inside,
            );
        }
    }
    (Explored { closed: false, unproved: Some(Unclosed::Unrepeatable), ..explored }, None, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_makes_up_for_explore_unless_state_is_hidden_from_it() {
        for (unclosed, gap, is_made_up) in [
            (Unclosed::StateBudget, "state_budget: explore spent its budget after 7 states", true),
            (Unclosed::MemoryBudget, "state_budget: explore spent its memory budget", true),
            (Unclosed::ResetBudget, "state_budget: there are more states after a reset", true),
            (Unclosed::NarrowPayload, "narrow_payload:", true),
            (Unclosed::HiddenState("a queue".into()), "hidden_state: a queue", false),
            (Unclosed::Unrepeatable, "unrepeatable:", false),
        ] {
            let explored = Explored { states: 7, unproved: Some(unclosed), ..Explored::default() };
            let Caveat { name, message } = super::gap(&explored, true).unwrap();
            assert!(format!("{name}: {message}").starts_with(gap), "{name}: {message}");
            assert_eq!(super::gap(&explored, false).is_none(), is_made_up, "{gap}");
        }
    }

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
