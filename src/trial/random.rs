//! Seeded random runs: long ones for the engine `soak`, and short ones to try out a setup.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rand::RngExt;

use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use stallproof_sim::PowerUp;

use super::context::Context;
use super::dice::{Dice, reset};
use super::disturbed;
use super::finding::{Finding, Search};
use super::generator::random_numbers;
use super::mix::Mix;
use super::run::{Oscillators, Run};
use super::{reference, shrink, vectors};
use crate::design::Behaviour;
use crate::interface::{SourceId, Sources};
use crate::testbench::{Outcome, Setup, Stimulus, Traffic};

const RUNS: u32 = 64;
const BASE_EDGES: u32 = 4096;
/// A very deep or very large block gets fewer runs, to stay near this much work.
const TOTAL_WORK: u32 = 4 << 20;
/// A very wide payload repeats within a run, to stay near this many words of items.
const RUN_WORDS: usize = 1 << 17;
/// Lengths of waits and packets that overflow a 16-bit counter, and a 10-bit one.
const LONGEST: u32 = (1 << 16) + 64;
const LONG: u32 = (1 << 10) + 64;
/// The seed's first streams belong to the other searches.
const FIRST_STREAM: u64 = 16;
/// The periods of the clocks, in turn. Their ratios run from 1:16 to 16:1.
const PERIODS: [(u64, u64); 12] = [
    (8, 8),
    (8, 32),
    (32, 8),
    (8, 9),
    (8, 128),
    (128, 8),
    (13, 8),
    (8, 16),
    (16, 8),
    (8, 21),
    (8, 64),
    (64, 8),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Soaked {
    pub runs: u32,
    pub edges: u64,
    /// The longest packet that was sent to its end.
    pub longest_packet: u32,
    /// The transactions that a bus block completed.
    #[serde(skip_serializing_if = "is_zero")]
    pub transactions: u64,
    /// The items that a transform gave, with those of its reference runs.
    #[serde(skip_serializing_if = "is_zero")]
    pub deliveries: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// How much a soak does.
#[derive(Clone, Copy)]
struct Effort {
    runs: u32,
    edges: u32,
    /// It is the base soak, with its long waits and packets, and its runs that have no reset.
    is_thorough: bool,
}

/// The long runs of the engine `soak`.
pub fn thorough(context: &Context, setup: &Setup) -> (Soaked, Option<Finding>) {
    let edges = BASE_EDGES + 12 * setup.sizing.depth;
    let runs = affordable_runs(setup, TOTAL_WORK, edges)
        .clamp(if setup.sizing.pause > 0 { 2 } else { 4 }, RUNS);
    run_all(context, setup, Effort { runs, edges, is_thorough: true })
}

/// A few short runs, for a block that has been proved.
pub fn brief(context: &Context, setup: &Setup) -> (Soaked, Option<Finding>) {
    let edges = BASE_EDGES / 8 + 4 * setup.sizing.depth;
    let runs = affordable_runs(setup, TOTAL_WORK / 64, edges)
        .clamp(2, if setup.interface.has_many_clocks() { 24 } else { 12 });
    run_all(context, setup, Effort { runs, edges, is_thorough: false })
}

/// The same, to try out a variation of a setup.
pub fn glance(context: &Context, setup: &Setup) -> Option<Finding> {
    brief(context, setup).1.map(|finding| shrink::shrink_briefly(context, finding))
}

/// Every run also fills, wraps and drains the block, which takes a slow one long.
fn affordable_runs(Setup { sizing, .. }: &Setup, work: u32, edges: u32) -> u32 {
    work / sizing.weight / sizing.pause.saturating_mul(4 * sizing.depth + 16).saturating_add(edges)
}

fn run_all(context: &Context, setup: &Setup, effort: Effort) -> (Soaked, Option<Finding>) {
    if setup.profile().has_reference() {
        return of_transform(context, setup, effort);
    }
    // Without room for IDs, the scoreboard could not tell which items were lost.
    if setup.may_lose_items() && !context.generator(setup).tells_items_apart() {
        let mut lossless = setup.clone();
        lossless.environment.behaviours.retain(|behaviour| {
            !matches!(behaviour, Behaviour::TrafficInFlush | Behaviour::OneSidedReset)
        });
        return run_all(context, &lossless, effort);
    }
    // Only runs before the first that fails are counted, so the totals do not depend on timing.
    let first_broken = AtomicU32::new(u32::MAX);
    let one = |number: u32| {
        if number > first_broken.load(Relaxed) {
            return None;
        }
        if effort.is_thorough {
            context.client.progress(format!("soak, in run {} of {}", number + 1, effort.runs));
        }
        let mut random = random_numbers(context.plan.seed, FIRST_STREAM + u64::from(number));
        let power_up = PowerUp::Random(random.random());
        let (traffic, first_packet) = traffic(context, setup, effort, number, &mut random);
        context.run_from(power_up, setup, &traffic, |run| {
            let outcome = phases(run, effort, number, first_packet, &mut random);
            if outcome.is_err() {
                first_broken.fetch_min(number, Relaxed);
            }
            let soaked = Soaked {
                runs: 1,
                edges: run.stimuli.len() as u64,
                longest_packet: if outcome.is_ok() { first_packet } else { 0 },
                ..Soaked::default()
            };
            let violation = run.violation(outcome);
            let stimuli = std::mem::take(&mut run.stimuli);
            Some((
                soaked,
                violation.map(|violation| {
                    Finding::new(Search::Soak, setup, power_up, &traffic, stimuli, violation)
                }),
            ))
        })
    };
    let mut results: Vec<_> = (0..effort.runs).into_par_iter().with_max_len(1).map(one).collect();
    results.truncate((first_broken.into_inner() as usize).saturating_add(1));

    let soaked = results.iter().flatten().fold(Soaked::default(), |total, (run, _)| Soaked {
        runs: total.runs + 1,
        edges: total.edges + run.edges,
        longest_packet: total.longest_packet.max(run.longest_packet),
        ..total
    });
    (soaked, results.into_iter().filter_map(|result| result?.1).min_by_key(Finding::rank))
}

/// A transform's runs are finite, and most are short, so it gets several for each of a buffer's.
fn of_transform(context: &Context, setup: &Setup, effort: Effort) -> (Soaked, Option<Finding>) {
    let (runs, references) = (effort.runs.max(8), reference::all(context, setup));
    let most_edges = 4 * u64::from(runs) * u64::from(effort.edges);
    let size = (if effort.is_thorough { 4 * runs } else { 2 * runs }, effort.edges / 4);
    let mut tally = disturbed::search(context, setup, &references, size, most_edges);
    if effort.is_thorough {
        tally.add(vectors::search(context, setup));
    }
    let disturbed::Tally { runs, edges, deliveries, longest_packet, finding } = tally;
    (Soaked { runs, edges, deliveries, longest_packet, ..Soaked::default() }, finding)
}

/// The run's items. Some runs start with a packet that is as long as can be, and that is its length.
fn traffic(
    context: &Context,
    setup: &Setup,
    effort: Effort,
    number: u32,
    random: &mut ChaCha8Rng,
) -> (Arc<Traffic>, u32) {
    let (generator, sizing) = (context.generator(setup), setup.sizing);
    let words = setup.interface.sources.iter().map(|source| source.words()).sum::<usize>().max(1);
    let wanted = match number {
        _ if !setup.interface.has_packets() || !generator.tells_items_apart() => 0,
        1 if effort.is_thorough => {
            LONGEST.min((16 * RUN_WORDS / words) as u32).min(TOTAL_WORK / 4 / sizing.weight)
        }
        _ if number % 4 == 1 => {
            setup.contract.max_packet.unwrap_or(if effort.is_thorough { LONG } else { 16 })
        }
        _ => 0,
    };
    // A slow block takes long over each item.
    let first_packet = generator.packet_of(
        wanted.min(LONGEST.checked_div(sizing.pause).map_or(u32::MAX, |items| 16 * items + 4)),
    );
    let usual = setup.contract.max_packet.unwrap_or(2 * sizing.depth + 16);
    let count = (effort.edges as usize / 2)
        .min(RUN_WORDS / words)
        .max(sizing.depth.max(usual) as usize + 67);
    let mut is_first = first_packet > 0;
    let mix = Mix::of_run(number);
    let length = |random: &mut ChaCha8Rng| match std::mem::take(&mut is_first) {
        true => first_packet,
        false => mix.length(usual, random),
    };
    let traffic = mix.steer(setup, generator.random(count + first_packet as usize, length, random));
    let is_whole = traffic.sources[SourceId::FIRST].len() >= first_packet
        && setup.interface.sources[SourceId::FIRST].has_packets();
    (traffic, if is_whole { first_packet } else { 0 })
}

fn phases(
    run: &mut Run,
    effort: Effort,
    number: u32,
    first_packet: u32,
    random: &mut ChaCha8Rng,
) -> Outcome {
    let setup = run.testbench.setup;
    let (interface, sizing) = (&setup.interface, setup.sizing);
    if first_packet > 0 {
        let sources = if interface.sources.len() == 1 {
            Sources::ALL
        } else {
            Sources::only(SourceId::FIRST)
        };
        run.send(sources, Stimulus::DRAIN, first_packet)?;
    }
    if interface.has_many_clocks() {
        let (first, second) = PERIODS[number as usize % PERIODS.len()];
        let periods =
            [first, second, 11, 29].into_iter().take(interface.domains().count() as usize);
        run.oscillators = Some(Oscillators::new(periods, random_numbers(random.random(), 0)));
    }
    // Every fourth run also fills, wraps and empties the DUT, with long waits between.
    if number.is_multiple_of(4) {
        let wait = match number {
            _ if !effort.is_thorough => 8,
            0 => LONGEST.min(TOTAL_WORK / 8 / sizing.weight),
            _ => LONG,
        };
        run.fill()?;
        stall(run, wait)?;
        run.stream(sizing.depth + 2)?;
        run.drain()?;
        run.play((0..wait).map(|_| Stimulus::DRAIN))?;
    }

    // Resets and flushes come only in the later runs, so that a fault which needs neither is found
    // without them.
    let upsets = !effort.is_thorough || number >= effort.runs / 2;
    let end = run.stimuli.len() + effort.edges as usize;
    if Mix::of_run(number).climbs {
        climb(run, random)?;
    }
    while run.stimuli.len() < end {
        let span = random.random_range(1..=if effort.is_thorough { 64 } else { 16 });
        match random.random_range(0..32) {
            0 | 1 => run.fill()?,
            2 | 3 => run.drain()?,
            4 => run.stream(random.random_range(1..=2 * sizing.depth + 8))?,
            5 if span % 2 == 1 => stall(run, 5 * span)?,
            5 => run.play((0..5 * span).map(|_| Stimulus::IDLE))?,
            6..=9 if upsets && setup.checks_reset() => reset(run, random)?,
            _ => {
                let dice = Dice::new(setup, upsets, random);
                run.play((0..span).map(|_| dice.roll(setup, random)))?;
            }
        }
    }
    run.probe()
}

/// Stalls the sinks while the sources offer. A block that drops packets when it is full is sent only
/// as many as their IDs can tell apart.
fn stall(run: &mut Run, edges: u32) -> Outcome {
    let Setup { contract, sizing, .. } = run.testbench.setup;
    let most = contract.droppable_above.map_or(usize::MAX, |_| 2 * sizing.depth as usize + 8);
    (0..edges).try_for_each(|_| {
        let has_room = run.testbench.scoreboard.entries() < most;
        run.step(Stimulus::new(has_room, false)).map(drop)
    })
}

/// A read and a write together at every level: on the way up, and then on the way down.
fn climb(run: &mut Run, random: &mut ChaCha8Rng) -> Outcome {
    let levels = run.testbench.setup.sizing.depth + 2;
    let mut stairs = |run: &mut Run, step| {
        (0..levels).try_for_each(|_| {
            run.hold(Stimulus::STREAM, random.random_range(1..=2))?;
            run.hold(step, 1)
        })
    };
    stairs(run, Stimulus::FILL)?;
    run.drain()?;
    run.fill()?;
    stairs(run, Stimulus::DRAIN)
}
