//! Tells a faulty buffer from a transform, where no names pair its ports.

use std::collections::HashSet;
use std::sync::Arc;

use crate::interface::bits;
use crate::testbench::{Items, Setup, Stimulus, Traffic};
use crate::trial::Context;

/// The different items in each run.
const COPIED_ITEMS: u32 = 4;

/// Whether most bits of some output copy an input, or its inverse, as those of a faulty buffer do.
/// Any of a run's items will do. They differ, since the sum of an item and itself copies its bits too.
pub fn copies_an_input(context: &Context, setup: &Setup) -> bool {
    let (trial, interface) = (setup.judging(&[]), &setup.interface);
    let runs = (0..u64::BITS).filter_map(|number| {
        let traffic = unrelated_items(context, &trial, number);
        let shown = context.run(&trial, &traffic, |run| {
            run.testbench.simulator.sampled = Some(Vec::new());
            let mut shown = Vec::new();
            while shown.len() < COPIED_ITEMS as usize
                && run.rounds < COPIED_ITEMS * trial.sizing.patience
            {
                if run.step(Stimulus::STREAM).ok()?.valid.any() {
                    shown.push(run.testbench.simulator.sampled.clone()?);
                }
            }
            // The first sum of a filter has only one term.
            shown.drain(..usize::from(shown.len() > 1));
            Some(shown).filter(|shown| !shown.is_empty())
        })?;
        Some((traffic, shown))
    });
    let runs: Vec<_> = runs.collect();
    // A bit's value in each run, inverted so that the first is 0.
    let signature = |value: &dyn Fn(usize) -> bool| {
        (0..runs.len()).fold(0, |so_far, run| so_far << 1 | u64::from(value(run) != value(0)))
    };
    let mut inputs = HashSet::new();
    for (id, source) in interface.sources.entries() {
        for (item, bit) in
            (0..COPIED_ITEMS).flat_map(|item| (0..64 * source.words()).map(move |bit| (item, bit)))
        {
            inputs.insert(signature(&|run| {
                bits(runs[run].0.sources[id].row(item), bit as u32, 1)[0]
            }));
        }
    }
    inputs.remove(&0);
    let shown = runs.iter().map(|(_, shown)| shown.len()).min().unwrap_or(0);
    interface.sinks.iter().flat_map(|sink| &sink.fields).any(|field| {
        (0..shown).any(|nth| {
            let copies = field.signal.bits().filter(|at| {
                inputs.contains(&signature(&|run| bits(&runs[run].1[nth][at.port], at.bit, 1)[0]))
            });
            2 * copies.count() > field.signal.width as usize
        })
    })
}

/// A few items that are sent over and over. Each is drawn alone, so that no bit of it is an id.
fn unrelated_items(context: &Context, setup: &Setup, run: u32) -> Arc<Traffic> {
    let seeds = run * COPIED_ITEMS..(run + 1) * COPIED_ITEMS;
    let singles: Vec<_> =
        seeds.map(|seed| context.generator(setup).distinct(1, &[1], seed.into())).collect();
    let mut traffic = (*singles[0]).clone();
    for (id, source) in setup.interface.sources.entries() {
        let rows = singles.iter().flat_map(|single| single.sources[id].row(0)).copied();
        traffic.sources[id] = Items::new(source, COPIED_ITEMS, rows.collect(), true);
    }
    Arc::new(traffic)
}
