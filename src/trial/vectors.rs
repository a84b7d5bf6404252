//! Runs a file of vectors under several timings. The items stream from disk, a window at a time.

mod file;
mod record;

use std::sync::Arc;

use rand::RngExt;
use rayon::prelude::*;
use stallproof_sim::PowerUp;

pub use self::record::record;
use super::context::Context;
use super::disturbed::{self, Tally};
use super::finding::{Finding, Search};
use super::generator::random_numbers;
use super::reference;
use super::spool::{Section, Spool};
use crate::catalogue::Refusable;
use crate::design::Rule;
use crate::interface::{Id, List, SinkId};
use crate::testbench::{Expected, Items, Outputs, Reference, Setup, Stimulus, Traffic};

/// The most items of one stream that are in memory, and the most words.
const WINDOW: (u64, u64) = (1 << 13, 1 << 17);
/// Each section is run under as many timings as this many items allow, within the range.
const ITEMS: u64 = 1 << 15;
const TIMINGS: (u64, u64) = (3, 16);
/// The seed's first streams belong to the other searches.
const FIRST_STREAM: u64 = 1 << 24;

/// Reads the user's file, if there is one, and keeps its items in the context.
pub fn load(context: &Context, setup: &Setup) -> Refusable<()> {
    if let Some((path, name)) = &context.plan.references.vectors {
        let spool = file::read(path, name, &setup.interface, &context.plan.interface)?;
        context.vectors.get_or_init(|| spool);
    }
    Ok(())
}

/// The first items of each section, as stimulus alone.
pub fn openings(context: &Context, setup: &Setup) -> Vec<(Setup, Arc<Traffic>)> {
    let Some(spool) = context.vectors.get() else { return Vec::new() };
    let opening = |section| {
        let setup = with_settings(setup, section);
        let mut traffic = Window::new(spool, section, &setup).traffic();
        traffic.expected = None;
        (setup, traffic.into())
    };
    spool.sections.iter().take(TIMINGS.1 as usize).map(opening).collect()
}

pub fn search(context: &Context, setup: &Setup) -> Tally {
    let mut tally = Tally::default();
    let Some(spool) = context.vectors.get() else { return tally };
    let random = |number| random_numbers(context.plan.seed, FIRST_STREAM + number);
    let timings = (ITEMS / spool.items().max(1)).clamp(TIMINGS.0, TIMINGS.1);
    let runs = spool.sections.iter().flat_map(|it| (0..timings).map(move |timing| (it, timing)));
    let runs: Vec<_> =
        runs.filter(|_| !setup.contract.waived.contains(Rule::Equivalence)).collect();
    let streamed = runs.into_par_iter().with_max_len(1).map(|(section, timing)| {
        let setup = with_settings(setup, section);
        stream(context, Window::new(spool, section, &setup), timing == 0, random(timing))
    });
    streamed.collect::<Vec<_>>().into_iter().for_each(|run| tally.add(run));

    // The outputs that the file leaves out must still not depend on timing.
    for (setup, traffic) in openings(context, setup) {
        for reference in reference::all(context, &setup) {
            let traffic = reference::expect(context, &setup, Arc::clone(&traffic), &reference);
            let resets = |timing| u32::from(setup.checks_reset() && timing % 2 == 1);
            let runs = (0..timings).into_par_iter().map(|timing| {
                disturbed::once(
                    context,
                    &setup,
                    &traffic,
                    random(TIMINGS.1 + timing),
                    resets(timing),
                )
            });
            runs.collect::<Vec<_>>().into_iter().for_each(|run| tally.add(run));
        }
    }
    tally
}

fn with_settings(setup: &Setup, section: &Section) -> Setup {
    let mut setup = setup.clone();
    for control in &mut setup.interface.controls {
        if let Some(value) = section.settings.get(&control.signal.port) {
            control.rest = value.clone();
        }
    }
    setup
}

fn stream(
    context: &Context,
    mut window: Window,
    is_calm: bool,
    mut random: rand_chacha::ChaCha8Rng,
) -> Tally {
    let (setup, first) = (window.setup, Arc::new(window.traffic()));
    let power_up = PowerUp::Random(random.random());
    context.run_from(power_up, setup, &first, |run| {
        let mut weather = disturbed::start(run, random);
        let (mut outcome, mut is_first, mut moved) = (Ok(()), true, run.rounds);
        let mut left = 16 * window.section.items() + 1024;
        while outcome.is_ok() && run.rounds - moved <= 16 * setup.sizing.patience {
            let simulator = &mut run.testbench.simulator;
            let sent = setup.interface.sources.ids().map(|id| simulator.next(id));
            let used = sent.chain(setup.interface.sinks.ids().map(|id| simulator.delivered(id)));
            if window.is_spent(used.clone()) {
                window.advance(used);
                simulator.go_on_with(window.traffic().into());
                run.stimuli.clear();
                is_first = false;
            } else if window.is_last() && (left == 0 || disturbed::is_over(run)) {
                break;
            }
            left = left.saturating_sub(1);
            outcome =
                if is_calm { run.step(Stimulus::STREAM).map(drop) } else { weather.step(run) };
            moved = if run.last.accepted.any() || run.last.delivered.any() {
                run.rounds
            } else {
                moved
            };
        }
        let outcome = outcome.and_then(|()| disturbed::finish(run));
        let edges = run.testbench.edge.into();
        // The items before this window are gone, so such a run cannot be replayed by itself.
        let finding = run.violation(outcome).map(|violation| {
            let stimuli = if is_first { std::mem::take(&mut run.stimuli) } else { Vec::new() };
            Finding::new(Search::Soak, setup, power_up, &first, stimuli, violation)
        });
        Tally { runs: 1, edges, deliveries: run.deliveries.into(), longest_packet: 0, finding }
    })
}

/// The items of a section that are in memory. Streams are numbered with the sources first.
struct Window<'a> {
    spool: &'a Spool,
    section: &'a Section,
    setup: &'a Setup,
    /// Each stream's first item in the window.
    starts: Vec<u64>,
    size: u64,
}

impl<'a> Window<'a> {
    fn new(spool: &'a Spool, section: &'a Section, setup: &'a Setup) -> Self {
        let words = setup.interface.streams().map(|it| it.words() as u64).max().unwrap_or(1);
        let starts = section.streams.iter().map(|items| items.start).collect();
        Self { spool, section, setup, starts, size: (WINDOW.1 / words.max(1)).clamp(16, WINDOW.0) }
    }

    fn has_more(&self, stream: usize) -> bool {
        self.starts[stream] + self.size < self.section.streams[stream].end
    }

    fn is_last(&self) -> bool {
        !(0..self.starts.len()).any(|stream| self.has_more(stream))
    }

    /// Whether some stream has `used` all but the last of its items here, and has more on disk.
    fn is_spent(&self, used: impl Iterator<Item = u32>) -> bool {
        used.enumerate()
            .any(|(stream, used)| u64::from(used) + 1 >= self.size && self.has_more(stream))
    }

    fn advance(&mut self, used: impl Iterator<Item = u32>) {
        for ((start, used), items) in self.starts.iter_mut().zip(used).zip(&self.section.streams) {
            *start = items.end.min(*start + u64::from(used));
        }
    }

    fn read(&self, stream: usize) -> (u32, Vec<u64>) {
        let items = self.starts[stream]
            ..self.section.streams[stream].end.min(self.starts[stream] + self.size);
        ((items.end - items.start) as u32, self.spool.read(stream, items))
    }

    fn traffic(&self) -> Traffic {
        let interface = &self.setup.interface;
        let sources = interface.sources.entries().map(|(id, source)| {
            let (count, rows) = self.read(id.index());
            Items::new(source, count, rows, false)
        });
        let sinks = interface.sinks.entries().map(|(id, sink)| {
            let stream = interface.sources.len() + id.index();
            let mut outputs = Outputs::new(sink);
            for record in self.read(stream).1.chunks(self.spool.words(stream)) {
                let (row, given) = record.split_at(sink.words());
                outputs.push(sink, row, |field| given[field / 64] >> (field % 64) & 1 == 1);
            }
            outputs.is_complete = self.spool.has_items(stream);
            outputs
        });
        let sinks: List<SinkId, _> = sinks.collect();
        let before = self.starts[interface.sources.len()..].to_vec();
        let reference = Reference::Vectors(self.spool.name.clone(), before);
        let expected = Some(Expected { reference, sinks, is_per_item: false });
        Traffic { expected, ..Traffic::new(sources.collect()) }
    }
}
