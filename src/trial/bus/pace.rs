//! Random stalls for every channel of every port, in phases that fill and drain the block.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::model::bus::BusScript;

/// How often a channel is willing in one phase, in eighths.
const WILLINGNESS: [u32; 8] = [0, 1, 4, 4, 7, 8, 8, 8];

/// The pace of `edges` edges on `buses` ports. No phase is longer than `longest_phase`.
pub fn random_pace(
    random: &mut ChaCha8Rng,
    buses: usize,
    edges: usize,
    longest_phase: usize,
) -> Vec<u8> {
    let mut pace = Vec::with_capacity(buses * edges);
    while pace.len() < buses * edges {
        // For each port, the channels that are willing at least 1, 4, 7 and 8 times in 8.
        let masks = (0..buses).map(|_| {
            let eighths = [(); 5].map(|()| *WILLINGNESS.choose(random).unwrap_or(&8));
            [1, 4, 7, 8]
                .map(|least| (0..5).map(|bit| u8::from(eighths[bit] >= least) << bit).sum::<u8>())
        });
        let masks: Vec<_> = masks.collect();
        for _ in 0..random.random_range(longest_phase.div_ceil(8)..=longest_phase) {
            pace.extend(masks.iter().map(|[rarely, half, mostly, always]| {
                let [a, b, c, _] = random.random::<u32>().to_le_bytes();
                (rarely & a & b & c | half & a | mostly & (a | b | c) | always) & BusScript::WILLING
            }));
        }
    }
    pace
}
