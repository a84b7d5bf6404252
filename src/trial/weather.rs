//! The gaps and stalls that a transform is put through.
//!
//! Evenly random timing seldom fills a buffer deep inside a block. So the weather comes in spells,
//! and in some of them one stream stands still while the others run.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::dice::{Dice, reset};
use super::run::Run;
use crate::interface::{Id, SinkId, Sinks, SourceId, Sources};
use crate::protocol::Waits;
use crate::testbench::{Edge, Outcome, Setup, Stimulus};

/// The longest that one stream stands still while the others go on moving.
const LONG_SPELL: u32 = 1 << 10;
/// A lull lets a timer of 8, 10 or 12 bits run out. Each is in one of so many runs.
const LULLS: [(u32, u32); 3] = [(300, 8), (1100, 16), (4200, 32)];

enum Spell {
    Random(Dice),
    /// Each sink is ready only once it has seen valid.
    AfterValid(Dice),
    /// This stimulus, until nothing moves any more.
    UntilStill(Stimulus),
}

pub struct Weather {
    random: ChaCha8Rng,
    spell: Spell,
    /// The edges left in the spell, and the most in a random one.
    left: u32,
    span: u32,
    /// The edges since anything was transferred.
    quiet: u32,
    /// A stream that is slow all through the run.
    laggard: Option<SinkId>,
    /// The edges of a lull that is still to come.
    lull: Option<u32>,
    pub resets: u32,
}

impl Weather {
    pub fn new(setup: &Setup, mut random: ChaCha8Rng) -> Self {
        let sinks: Vec<_> = setup.interface.sinks.ids().collect();
        Self {
            spell: Spell::UntilStill(Stimulus::STREAM),
            left: 0,
            span: [4, 16, 16, 64][random.random_range(0..4)],
            quiet: 0,
            laggard: sinks.choose(&mut random).copied().filter(|_| random.random_ratio(1, 4)),
            lull: LULLS.iter().find(|(_, runs)| random.random_ratio(1, *runs)).map(|it| it.0),
            resets: 0,

            random,
        }
    }

    /// Runs one edge, one reset or one lull.
    #[inline]
    pub fn step(&mut self, run: &mut Run) -> Outcome {
        let setup = run.testbench.setup;
        if self.left == 0 {
            if self.resets > 0 && run.accepts > 0 && self.random.random_ratio(1, 3) {
                self.resets -= 1;
                return reset(run, &mut self.random);
            }
            if let Some(edges) = self.lull.take_if(|_| run.accepts > 0 && self.random.random()) {
                let stimulus = [Stimulus::DRAIN, Stimulus::DRAIN, Stimulus::IDLE, Stimulus::FILL]
                    [self.random.random_range(0..4)];
                return lull(run, stimulus, edges);
            }
            self.change(setup);
        }
        // A block that shows nothing may be waiting for ready, and is given until the bound.
        let is_waiting = run.last.waits.unshown != 0 && !matches!(self.spell, Spell::Random(_));
        self.left -= u32::from(self.left > 1 || !is_waiting);
        let mut stimulus = match &self.spell {
            Spell::Random(dice) => dice.roll(setup, &mut self.random),
            Spell::AfterValid(dice) => {
                let ready = run.last.valid - run.last.delivered;
                let ready = if ready == setup.interface.sinks.all() { Sinks::ALL } else { ready };
                Stimulus { ready, ..dice.roll(setup, &mut self.random) }
            }
            Spell::UntilStill(stimulus) => {
                self.left *= u32::from(is_waiting || self.quiet < setup.sizing.settling());
                *stimulus
            }
        };
        if let Some(laggard) = self.laggard.filter(|_| self.random.random_ratio(7, 8)) {
            stimulus.ready = stimulus.ready & (setup.interface.sinks.all() - Sinks::only(laggard));
        }
        let edge = run.step(stimulus)?;
        self.quiet = if edge.accepted.any() || edge.delivered.any() { 0 } else { self.quiet + 1 };
        Ok(())
    }

    fn change(&mut self, setup: &Setup) {
        let (random, interface) = (&mut self.random, &setup.interface);
        let source = Sources::only(SourceId::new(random.random_range(0..interface.sources.len())));
        let sink = Sinks::only(SinkId::new(random.random_range(0..interface.sinks.len())));
        let (offer, ready) = (interface.sources.all() - source, interface.sinks.all() - sink);
        (self.left, self.quiet) = (random.random_range(1..=self.span), 0);
        self.spell = match random.random_range(0..16) {
            0 => Spell::UntilStill(Stimulus::FILL),
            1 => Spell::UntilStill(Stimulus::DRAIN),
            2 => Spell::UntilStill(Stimulus { ready, ..Stimulus::STREAM }),
            3 => Spell::UntilStill(Stimulus::STREAM.offering(offer)),
            4 | 5 => Spell::AfterValid(Dice::new(setup, false, random)),
            _ => Spell::Random(Dice::new(setup, false, random)),
        };
        if matches!(self.spell, Spell::UntilStill(_)) {
            self.left = LONG_SPELL;
        }
    }
}

/// Holds a stimulus for so many edges, or until one of them changes nothing, as then no later one would.
fn lull(run: &mut Run, stimulus: Stimulus, edges: u32) -> Outcome {
    let may_end = run.testbench.simulator.ports.can_snapshot() && run.oscillators.is_none();
    for edge in 0..edges {
        let before = (may_end && edge >= 32 && edge.is_power_of_two())
            .then(|| run.testbench.simulator.ports.snapshot());
        let Edge { accepted, delivered, waits, .. } = run.step(stimulus)?;
        let is_still = !accepted.any() && !delivered.any() && waits == Waits::default();
        if is_still && before.is_some_and(|it| it == run.testbench.simulator.ports.snapshot()) {
            break;
        }
    }
    Ok(())
}
