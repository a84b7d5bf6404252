//! A testbench that is driven one edge after another, and remembers how.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::trace::Recorder;
use crate::design::MAX_CAPACITY;
use crate::interface::{DomainId, Domains, List, Sources};
use crate::testbench::{Edge, Outcome, Stimulus, VerilatorTestbench, Violation};

/// The work that a run may spend on waiting for a block whose state goes on changing.
const LONG_WAIT: u32 = 1 << 20;
/// It is always given this many rounds, since a deep block may clear its memory after a reset.
const SHORTEST_LONG_WAIT: u32 = 1 << 14;
/// No run waits for more items than this to go in, since a faulty block may swallow them all.
const MOST_ITEMS: u32 = 4 * MAX_CAPACITY;
/// The range of the scoreboard's entries past which a run is swamped.
const MOST_ENTRIES: (usize, usize) = (1 << 11, 1 << 14);

/// Clocks that run at their own speeds, and drift.
pub struct Oscillators {
    /// Each clock's period, and the time of its next edge.
    clocks: List<DomainId, (u64, u64)>,
    random: ChaCha8Rng,
}

impl Oscillators {
    pub fn new(periods: impl Iterator<Item = u64>, random: ChaCha8Rng) -> Self {
        Self { clocks: periods.map(|period| (period, period)).collect(), random }
    }

    fn tick(&mut self) -> Domains {
        let now = self.clocks.iter().map(|(_, next)| *next).min().unwrap_or(0);
        let ticks = self.clocks.matching(|(_, next)| *next == now);
        for domain in ticks.iter() {
            let (period, next) = &mut self.clocks[domain];
            *next += *period + u64::from(self.random.random_ratio(1, 8));
        }
        ticks
    }
}

pub struct Run<'r, 'a> {
    pub testbench: &'r mut VerilatorTestbench<'a>,
    pub stimuli: Vec<Stimulus>,
    pub rounds: u32,
    pub accepts: u32,
    pub deliveries: u32,
    pub last: Edge,
    /// Without these, all clocks tick together.
    pub oscillators: Option<Oscillators>,
    pub recorder: Option<Recorder>,
    most_entries: usize,
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn new(testbench: &'r mut VerilatorTestbench<'a>) -> Self {
        let state_bits = 8 * testbench.simulator.ports.snapshot_size();
        Self {
            most_entries: state_bits.clamp(MOST_ENTRIES.0, MOST_ENTRIES.1),
            testbench,
            stimuli: Vec::new(),
            rounds: 0,
            accepts: 0,
            deliveries: 0,
            last: Edge::default(),
            oscillators: None,
            recorder: None,
        }
    }

    pub fn inside(&self) -> u32 {
        self.testbench.scoreboard.inside()
    }

    /// Whether the DUT has swallowed so many items that each edge is slow, since the scoreboard
    /// must keep them apart. No wait goes on adding to them.
    pub fn is_swamped(&self) -> bool {
        self.testbench.scoreboard.entries() > self.most_entries
    }

    #[inline(never)]
    pub fn step(&mut self, mut stimulus: Stimulus) -> Outcome<Edge> {
        if let Some(oscillators) = &mut self.oscillators {
            (stimulus.ticks, stimulus.is_stepped) = (oscillators.tick(), stimulus.reset.any());
        }
        self.stimuli.push(stimulus);
        let outcome = self.testbench.step(stimulus);
        self.last = outcome.as_ref().map_or(Edge::default(), |edge| *edge);
        self.accepts += self.last.accepted.count();
        self.deliveries += self.last.delivered.count();
        self.rounds += u32::from(self.last.ends_round);
        if let Some(recorder) = &mut self.recorder {
            let simulator = &self.testbench.simulator;
            recorder.record(
                self.testbench.edge - 1,
                simulator.ports.time(),
                stimulus,
                self.last,
                simulator.sampled.clone(),
            );
        }
        outcome
    }

    pub fn play(&mut self, stimuli: impl IntoIterator<Item = Stimulus>) -> Outcome {
        stimuli.into_iter().try_for_each(|stimulus| self.step(stimulus).map(drop))
    }

    /// Repeats a stimulus for so many rounds.
    pub fn hold(&mut self, stimulus: Stimulus, rounds: u32) -> Outcome {
        let end = self.rounds + rounds;
        while self.rounds < end {
            self.step(stimulus)?;
        }
        Ok(())
    }

    /// Takes each stimulus that `next` gives, until it gives none or nothing has moved for more
    /// than `patience` rounds.
    pub fn follow(
        &mut self,
        patience: u32,
        mut next: impl FnMut(&Self) -> Option<Stimulus>,
    ) -> Outcome {
        let (mut moved, mut left) = (self.rounds, MOST_ITEMS);
        while let Some(stimulus) = next(self).filter(|_| self.rounds - moved <= patience) {
            let before = self.inside();
            let edge = self.step(stimulus)?;
            if self.inside() > before && self.is_swamped() {
                break;
            }
            left = left.saturating_sub(edge.accepted.count());
            // Under a waiver, a block may deliver for ever what it never took.
            if left > 0 && (edge.accepted.any() || self.inside() < before) {
                moved = self.rounds;
            }
        }
        Ok(())
    }

    /// Repeats a stimulus until `done`, or until nothing has moved for more than `patience` rounds.
    pub fn until(
        &mut self,
        stimulus: Stimulus,
        patience: u32,
        mut done: impl FnMut(&Self) -> bool,
    ) -> Outcome {
        self.follow(patience, |run| (!done(run)).then_some(stimulus))
    }

    /// Repeats a stimulus until an edge is `wanted`, for as long as the block may only be slow.
    /// Returns whether one was.
    pub fn wait_for(
        &mut self,
        stimulus: Stimulus,
        wanted: impl Fn(&Edge) -> bool,
    ) -> Outcome<bool> {
        let limit = (LONG_WAIT / self.testbench.setup.sizing.weight).max(SHORTEST_LONG_WAIT);
        let least =
            if self.testbench.simulator.ports.can_snapshot() { 64 } else { SHORTEST_LONG_WAIT };
        for waited in 0..limit {
            let before = (waited >= least && waited.is_power_of_two())
                .then(|| self.testbench.simulator.ports.snapshot());
            if wanted(&self.step(stimulus)?) {
                return Ok(true);
            }
            // If no register changed on this edge, none ever will.
            let ports = &self.testbench.simulator.ports;
            if self.is_swamped() || before.is_some_and(|before| before == ports.snapshot()) {
                break;
            }
        }
        Ok(false)
    }

    /// Stalls the sinks until the block takes no more, or takes two more than it should.
    pub fn fill(&mut self) -> Outcome {
        let (interface, sizing) = (&self.testbench.setup.interface, self.testbench.setup.sizing);
        // What several streams hold depends on where their items go.
        let patience =
            if interface.has_many_streams() { sizing.settling() } else { sizing.patience };
        // A faulty block may lose an item for each one that it takes.
        let mut left = 2 * sizing.depth + 8;
        let mut has = |run: &Self, items| {
            left = left.saturating_sub(run.last.accepted.count());
            run.inside() >= items || left == 0
        };
        self.until(Stimulus::FILL, patience, |run| has(run, sizing.depth))?;
        self.until(Stimulus::FILL, sizing.delay + 2, |run| has(run, sizing.depth + 2))?;
        // A credit that the DUT has lost shows only once it has spent the rest, and then waits.
        self.until(Stimulus::FILL, patience + 1, |run| !run.testbench.has_unspent_credit())
    }

    /// Has these sources send this many items in all.
    pub fn send(&mut self, sources: Sources, stimulus: Stimulus, items: u32) -> Outcome {
        let (mut left, start) = (items, self.stimuli.len());
        self.until(stimulus.offering(sources), self.testbench.setup.sizing.patience, |run| {
            left = left.saturating_sub(if run.stimuli.len() > start {
                run.last.accepted.count()
            } else {
                0
            });
            left == 0
        })
    }

    /// Sends this many items with the sinks ready.
    pub fn stream(&mut self, items: u32) -> Outcome {
        self.send(Sources::ALL, Stimulus::STREAM, items)
    }

    /// Ends each packet, takes everything out, and watches the empty block for a moment.
    pub fn drain(&mut self) -> Outcome {
        let (sources, sizing) =
            (self.testbench.setup.interface.sources.all(), self.testbench.setup.sizing);
        // A faulty block may take for ever from one source, while another waits.
        let traffic = self.testbench.simulator.traffic().sources.iter();
        let mut left: u32 = traffic.map(|items| 2 * (items.len() + sizing.depth) + 64).sum();
        self.follow(sizing.patience, |run| {
            left = left.saturating_sub(run.last.accepted.count());
            let scoreboard = &run.testbench.scoreboard;
            let offer = scoreboard.unfinished() - scoreboard.offering();
            let is_done =
                left == 0 || scoreboard.is_drained() && !run.testbench.sequencer.is_busy();
            (!is_done).then(|| {
                Stimulus::DRAIN.offering(if offer == sources { Sources::ALL } else { offer })
            })
        })?;
        self.hold(Stimulus::DRAIN, sizing.delay + 2)?;
        // A credit that the DUT never returns shows only in a long enough rest.
        let end = self.rounds + sizing.patience + sizing.depth;
        self.until(Stimulus::DRAIN, u32::MAX, |run| {
            run.rounds > end || sources.iter().all(|id| run.testbench.credits_owed(id) == 0)
        })
    }

    /// Shows that the block is empty and working: fills it under stall, wraps it and drains it.
    pub fn probe(&mut self) -> Outcome {
        self.fill()?;
        self.stream(self.testbench.setup.sizing.depth + 2)?;
        self.drain()
    }

    /// What the run broke, if anything: the property that ended it, or else its timing.
    pub fn violation(&mut self, outcome: Outcome) -> Option<Violation> {
        outcome.err().or(self.testbench.mistimed.take()).map(|violation| *violation)
    }
}
