//! Long seeded random runs. They find what depends on the data or on the power-up state, and cover
//! blocks that explore cannot close.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use stallproof_sim::PowerUp;

use super::crew::TestbenchPool;
use super::items::{Items, generator};
use super::run::{Outcome, Run};
use super::{Event, Finding, Plan, Search, shrink};
use crate::scoreboard::Stimulus;

const RUNS: u32 = 64;
const BASE_EDGES: u32 = 4096;
/// A very deep block gets fewer runs, to stay near this many edges.
const TOTAL_EDGES: u32 = 8 << 20;
/// A very wide payload repeats within a run, to stay near this many words of items.
const RUN_WORDS: usize = 1 << 17;
/// These outlast a timeout of 16 bits, once, and one of 10 bits.
const LONGEST_WAIT: u32 = (1 << 16) + 64;
const WAIT: u32 = (1 << 10) + 64;
/// The seed's first streams belong to the other searches.
const FIRST_STREAM: u64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Soaked {
    pub runs: u32,
    pub edges: u64,
}

pub fn soak(crew: &TestbenchPool, plan: &Plan, items: &Items) -> (Soaked, Option<Finding>) {
    let terms = crew.setup.terms;
    let length = BASE_EDGES + 12 * terms.depth;
    let runs = (TOTAL_EDGES / length).clamp(4, RUNS);
    let count = (length as usize / 2)
        .min(RUN_WORDS / items.layout.input_words())
        .max(terms.depth as usize + 67);

    // Only runs before the first that fails are counted, so the totals do not depend on timing.
    let first_broken = AtomicU32::new(u32::MAX);
    let one = |number: u32| {
        if number > first_broken.load(Relaxed) {
            return None;
        }
        items.client.tell(Event::Progress(format!("soak, in run {} of {runs}", number + 1)));
        let mut random = generator(plan.seed, FIRST_STREAM + u64::from(number));
        let power_up = PowerUp::Random(random.random());
        let traffic = items.random(count, terms.max_packet, &mut random);
        crew.with_new_rig(power_up, |testbench| {
            let mut run = Run::new(testbench, &traffic);
            // These come last, so that a fault which needs no reset is found without one.
            let resets = crew.setup.checks_reset() && number >= runs / 2;
            let outcome = phases(&mut run, length, number, resets, &mut random);
            if outcome.is_err() {
                first_broken.fetch_min(number, Relaxed);
            }
            let edges = run.choices.len() as u64;
            let finding = run.violation(outcome).map(|violation| {
                Finding::new(Search::Soak, power_up, &traffic, run.choices, violation)
            });
            Some((edges, finding))
        })
    };
    let mut results: Vec<_> =
        crew.pool.install(|| (0..runs).into_par_iter().with_max_len(1).map(one).collect());
    results.truncate((first_broken.into_inner() as usize).saturating_add(1));

    let soaked = Soaked {
        runs: results.len() as u32,
        edges: results.iter().flatten().map(|(edges, _)| edges).sum(),
    };
    let finding = results.into_iter().filter_map(|result| result?.1).min_by_key(Finding::rank);
    (soaked, finding.map(|finding| shrink::shrink(crew, finding)))
}

fn phases(
    run: &mut Run,
    length: u32,
    number: u32,
    resets: bool,
    random: &mut ChaCha8Rng,
) -> Outcome {
    let terms = run.testbench.setup.terms;
    // However the dice fall, some runs fill, wrap and empty the block, with long waits between.
    let long = |choice, edges: u32| (0..edges).map(move |_| choice);
    let wait = if number == 0 { LONGEST_WAIT } else { WAIT };
    if number.is_multiple_of(4) {
        run.fill()?;
        run.play(long(Stimulus::FILL, wait))?;
        run.stream(terms.depth + 2)?;
        run.drain()?;
        run.play(long(Stimulus::DRAIN, wait))?;
    }

    let end = run.choices.len() + length as usize;
    while run.choices.len() < end {
        let span = random.random_range(1..=64);
        match random.random_range(0..32) {
            0 | 1 => run.fill()?,
            2 | 3 => run.drain()?,
            4 => run.stream(random.random_range(1..=2 * terms.depth + 8))?,
            5 => run.play(long([Stimulus::IDLE, Stimulus::FILL][span as usize % 2], 5 * span))?,
            6..=9 if resets => run.play([Stimulus::RESET])?,
            _ => {
                let mut odds = || [0.1, 0.5, 0.5, 0.9, 1.0][random.random_range(0..5)];
                let (offer, ready) = (odds(), odds());
                run.play(
                    (0..span).map(|_| {
                        Stimulus::new(random.random_bool(offer), random.random_bool(ready))
                    }),
                )?;
            }
        }
    }
    run.probe()
}
