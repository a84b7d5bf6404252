//! Seeded random runs of a transform. Each sends a finite list of items under random gaps and stalls,
//! and compares what comes out with a reference.

use std::sync::Arc;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use stallproof_sim::PowerUp;

use super::context::Context;
use super::finding::{Finding, Search};
use super::generator::random_numbers;
use super::reference;
use super::run::{Oscillators, Run};
use super::weather::Weather;
use crate::interface::SourceId;
use crate::testbench::{Outcome, Reference, Setup, Stimulus, Traffic};

/// The seed's first streams belong to the other searches.
const FIRST_STREAM: u64 = 1 << 16;
/// One run in this many is long. The end of a run shows whether all that is owed comes out.
const LONG_EVERY: u32 = 4;
/// The runs that are made side by side before any is looked at. Each later batch doubles the total.
const FIRST_BATCH: u32 = 16;

/// A run's setup, with its own values on the settings, and its items.
pub fn draw(
    context: &Context,
    setup: &Setup,
    number: u32,
    items: u32,
) -> (Setup, Arc<Traffic>, ChaCha8Rng) {
    let mut random = random_numbers(context.plan.seed, FIRST_STREAM + u64::from(number));
    let mut setup = setup.clone();
    // Some runs keep the values with which the block was seen to work.
    if !number.is_multiple_of(8) {
        setup.interface.controls = context.generator(&setup).settings(context.hints(), &mut random);
    }
    let items = if number.is_multiple_of(LONG_EVERY) { items } else { random.random_range(1..=24) };
    let traffic = context.generator(&setup).biased(items, context.hints(), &mut random);
    (setup, traffic, random)
}

/// What some runs did.
#[derive(Default)]
pub struct Tally {
    pub runs: u32,
    pub edges: u64,
    pub deliveries: u64,

    pub longest_packet: u32,
    pub finding: Option<Finding>,
}

/// Makes so many runs, of which the long ones have about `items` from each source, and stops after
/// the first that breaks a rule, or once they have taken `most_edges`.
pub fn search(
    context: &Context,
    setup: &Setup,
    references: &[Reference],
    (runs, items): (u32, u32),
    most_edges: u64,
) -> Tally {
    let one = |number: u32| {
        let (setup, mut traffic, random) = draw(context, setup, number, items);
        // Each long run and the short ones after it have one reference.
        if let Some(reference) = references.iter().cycle().nth((number / LONG_EVERY) as usize) {
            traffic = reference::expect(context, &setup, traffic, reference);
        }
        // A fault that needs no reset is found without one, by the earlier runs.
        let resets = u32::from(setup.checks_reset() && 2 * number >= runs) * (1 + number % 3);
        let tally = once(context, &setup, &traffic, random, resets);
        let simulated = traffic.expected.iter().filter(|it| !it.is_per_item);
        let given = simulated.flat_map(|it| it.sinks.iter()).map(|it| u64::from(it.len()));
        Tally { deliveries: tally.deliveries + given.sum::<u64>(), ..tally }
    };
    let mut tally = Tally::default();
    while tally.runs < runs && tally.finding.is_none() && tally.edges <= most_edges {
        let batch = tally.runs..runs.min(FIRST_BATCH.max(2 * tally.runs));
        for run in batch.into_par_iter().with_max_len(1).map(one).collect::<Vec<_>>() {
            tally.add(run);
        }
    }
    tally
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        (self.runs, self.edges) = (self.runs + other.runs, self.edges + other.edges);
        self.deliveries += other.deliveries;
        self.longest_packet = self.longest_packet.max(other.longest_packet);
        self.finding =
            self.finding.take().into_iter().chain(other.finding).min_by_key(Finding::rank);
    }
}

/// One run of this traffic, with up to so many resets in flight.
pub fn once(
    context: &Context,
    setup: &Setup,
    traffic: &Arc<Traffic>,
    mut random: ChaCha8Rng,
    resets: u32,
) -> Tally {
    let power_up = PowerUp::Random(random.random());
    context.run_from(power_up, setup, traffic, |run| {
        let mut weather = start(run, random);
        weather.resets = resets;
        let mut steps = 0..16 * size(traffic) + 256;
        let mut outcome = Ok(());
        while outcome.is_ok() && steps.next().is_some() && !is_over(run) {
            outcome = weather.step(run);
        }
        let outcome = outcome.and_then(|()| finish(run));
        let (first, edges) = (SourceId::FIRST, run.stimuli.len() as u64);
        let source = &setup.interface.sources[first];
        let is_sent = source.has_packets()
            && run.testbench.simulator.next(first) == traffic.sources[first].len();
        let finding = run.violation(outcome).map(|violation| {
            let stimuli = std::mem::take(&mut run.stimuli);
            Finding::new(Search::Soak, setup, power_up, traffic, stimuli, violation)
        });
        let longest_packet =
            if is_sent { traffic.sources[first].longest_packet(source) } else { 0 };
        Tally { runs: 1, edges, deliveries: run.deliveries.into(), longest_packet, finding }
    })
}

/// Sets the run's clocks going, and returns its weather.
pub fn start(run: &mut Run, mut random: ChaCha8Rng) -> Weather {
    let setup = run.testbench.setup;
    if setup.interface.has_many_clocks() {
        let domains = setup.interface.domains().iter();
        let periods: Vec<_> = domains.map(|_| random.random_range(4..=32)).collect();
        run.oscillators =
            Some(Oscillators::new(periods.into_iter(), random_numbers(random.random(), 0)));
    }
    Weather::new(setup, random)
}

/// The items that go in and that are expected out.
fn size(traffic: &Traffic) -> usize {
    let outputs = traffic.expected.iter().flat_map(|it| it.sinks.iter().map(|it| it.len()));
    traffic.sources.iter().map(|it| it.len()).chain(outputs).sum::<u32>() as usize
}

/// Whether nothing is left to send or to compare.
#[inline]
pub fn is_over(run: &Run) -> bool {
    let simulator = &run.testbench.simulator;
    let Traffic { sources, expected, .. } = &**simulator.traffic();
    let mut sinks = expected.iter().flat_map(|expected| expected.sinks.entries());
    // A join may have no use for the last items of one source.
    let has_sent = |id| simulator.next(id) >= sources[id].len();
    sinks.all(|(id, outputs)| simulator.delivered(id) >= outputs.len())
        && (sources.ids().any(has_sent)
            || expected
                .iter()
                .flat_map(|it| it.sinks.iter())
                .any(|it| !it.is_complete && it.len() > 0))
}

/// Stops disturbing the block, lets all that is left come out, and watches that no more does.
pub fn finish(run: &mut Run) -> Outcome {
    let Setup { sizing, interface, .. } = run.testbench.setup;
    let mut left = 2 * size(run.testbench.simulator.traffic()) + 64;
    let (mut moved, mut ended) = (run.rounds, None);
    // A credit that never comes back shows only once the bound has passed.
    let owes_credits =
        |run: &Run| interface.sources.ids().any(|id| run.testbench.credits_owed(id) > 0);
    while run.rounds - moved <= 2 * sizing.patience && left > 0 {
        let edge = run.step(Stimulus::STREAM)?;
        if edge.accepted.any() || edge.delivered.any() {
            (moved, left) = (run.rounds, left - 1);
        }
        ended = ended.or(is_over(run).then_some(run.rounds));
        let is_refusing = run.testbench.scoreboard.is_refusing();
        let has_rested = |end: u32| run.rounds - end.max(moved) > sizing.settling();
        if ended.is_some_and(has_rested) && !is_refusing && !owes_credits(run) {
            break;
        }
    }
    Ok(())
}
