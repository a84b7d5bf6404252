//! Random stimulus: the odds of each stream over a stretch of edges, and resets in flight.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::run::Run;
use crate::design::Behaviour;
use crate::interface::{Domains, Id, Sinks, SourceId, Sources};
use crate::testbench::{Outcome, Setup, Stimulus};

/// The odds of each stream and control over a stretch of edges.
pub struct Dice {
    streams: Vec<f64>,
    stirs: Vec<f64>,
    may_misbehave: bool,
}

impl Dice {
    pub fn new(setup: &Setup, flushes: bool, random: &mut ChaCha8Rng) -> Self {
        let streams = setup
            .interface
            .streams()
            .map(|_| [0.1, 0.5, 0.5, 0.9, 1.0][random.random_range(0..5)])
            .collect();
        let stirs = setup.environment.stirred.iter().map(|&index| {
            match setup.interface.controls[index].is_flush {
                true if flushes => [0.0, 0.0, 0.05, 0.3][random.random_range(0..4)],
                true => 0.0,
                false => [0.0, 0.1, 0.5, 1.0][random.random_range(0..4)],
            }
        });
        Self { streams, stirs: stirs.collect(), may_misbehave: setup.may_misbehave() }
    }

    pub fn roll(&self, setup: &Setup, random: &mut ChaCha8Rng) -> Stimulus {
        let interface = &setup.interface;
        let mut bits = |odds: &[f64]| {
            odds.iter()
                .enumerate()
                .map(|(bit, odds)| u32::from(random.random_bool(*odds)) << bit)
                .sum::<u32>()
        };
        let (sources, sinks) = self.streams.split_at(interface.sources.len());
        let (offer, ready, stirs) =
            (Sources::from_bits(bits(sources)), Sinks::from_bits(bits(sinks)), bits(&self.stirs));

        Stimulus {
            offer: if offer == interface.sources.all() { Sources::ALL } else { offer },
            ready: if ready == interface.sinks.all() { Sinks::ALL } else { ready },
            select: interface
                .selector
                .as_ref()
                .map(|_| SourceId::new(random.random_range(0..sources.len()))),
            stirs,
            pick: if stirs == 0 { 0 } else { random.random::<u8>().into() },
            forces: self.may_misbehave && random.random(),
            ..Stimulus::IDLE
        }
    }
}

pub fn reset(run: &mut Run, random: &mut ChaCha8Rng) -> Outcome {
    let setup = run.testbench.setup;
    let environment = &setup.environment;
    let mut stimulus = Stimulus::RESET;
    if environment.has(Behaviour::TrafficInReset) {
        stimulus = Stimulus {
            reset: Domains::ALL,
            is_stepped: true,
            ..Dice::new(setup, false, random).roll(setup, random)
        };
    }
    if environment.has(Behaviour::OneSidedReset) && random.random_ratio(3, 4) {
        let sides: Vec<_> = setup.resettable().iter().map(Domains::only).collect();
        stimulus.reset = sides.choose(random).copied().unwrap_or(Domains::ALL);
    }
    // A reset that may be short may be longer too.
    if environment.has(Behaviour::ShortReset) {
        run.play(
            (0..random.random_range(0..8) / 3).map(|_| Stimulus { is_stepped: true, ..stimulus }),
        )?;
    }
    run.play([stimulus])
}
