//! Tells a buffer with a fault from a block that changes its items on purpose.

use rand::RngExt;

use crate::design::Rule;
use crate::testbench::Traffic;
use crate::trial::{Context, Trial, random_numbers};

/// The random items of each source, and the longest of their packets.
const ITEMS: usize = 512;
const LONGEST: u32 = 80;

/// Whether a failed trial's items, and random ones, come out as they went in when nothing stalls and
/// nothing is flushed. Then its fault is one of timing, and the block is no sound transform either.
pub fn hands_on(context: &Context, trial: &Trial) -> bool {
    let setup = trial.setup.judging(&[Rule::Order, Rule::Occupancy, Rule::Drain, Rule::Progress]);
    let passes = |traffic: &std::sync::Arc<Traffic>| {
        let items = traffic.sources.iter().map(|items| items.len()).max().unwrap_or(0);
        context.run(&setup, traffic, |run| run.stream(items).and_then(|()| run.drain()).is_ok())
    };
    let random = || {
        let length = |random: &mut rand_chacha::ChaCha8Rng| random.random_range(1..=LONGEST);
        context.generator(&setup).random(ITEMS, length, &mut random_numbers(context.plan.seed, 7))
    };
    !setup.profile().has_reference() && passes(&trial.traffic) && passes(&random())
}
