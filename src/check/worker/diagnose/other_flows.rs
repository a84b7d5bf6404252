//! The flow controls that look at the ports just like the one that was assumed.

use crate::design::{FirstCredits, MaxRate, PerSide, Rule};
use crate::interface::{Credits, Flow, Side};
use crate::testbench::Setup;
use crate::trial::{Context, Run};

/// The longest ready latency that is tried on each side.
const MOST_READY_LATENCY: u32 = 4;
/// The edges from one item to the next that are tried.
const SPACINGS: [u32; 14] = [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 32, 40, 64, 128];
/// The credits to a pulse that are tried.
const BATCHES: [u32; 4] = [2, 4, 8, 16];
/// The items that are streamed to see whether full rate alone breaks a block.
const FULL_RATE_ITEMS: u32 = 256;

/// Each such setup, with the end of a sentence that says how to declare it.
pub fn of(context: &Context, setup: &Setup, broken: Rule) -> impl Iterator<Item = (Setup, String)> {
    let interface = &setup.interface;
    let may_explain = broken.is_property() && !matches!(broken, Rule::Status | Rule::Crossing);
    let has_ready = [&*interface.sources, &*interface.sinks]
        .map(|side| may_explain && side.iter().any(|stream| stream.flow == Flow::ReadyValid));
    let [inward, outward] = has_ready.map(|has| 0..=MOST_READY_LATENCY * u32::from(has));
    let mut latencies: Vec<_> = inward
        .flat_map(|inward| outward.clone().map(move |outward| [inward, outward]))
        .skip(1)
        .collect();
    latencies.sort_by_key(|[inward, outward]| (inward != outward, inward + outward));
    let latencies =
        latencies.into_iter().map(|edges| PerSide(edges.map(|it| Some(it).filter(|it| *it > 0))));
    let latencies = latencies.map(|edges| {
        let mut other = setup.clone();
        other.interface.set_ready_latency(edges);
        (other, format!("if the block has a ready latency, pass --ready-latency {edges}"))
    });

    let is_unlimited = |flow: Flow| flow == Flow::ValidAlone(None);
    // Slower traffic would also make a rare fault rarer, so plain streaming must break the block.
    // Behind a stall, items meet however slowly they come.
    let breaks_at_full_rate = || {
        let stream = |run: &mut Run| run.stream(FULL_RATE_ITEMS).and_then(|()| run.drain());
        context.run(setup, &context.singles(setup), stream).is_err()
    };
    let may_slow = may_explain
        && interface.sources.iter().any(|source| is_unlimited(source.flow))
        && !interface.can_stall()
        && breaks_at_full_rate();
    let rates = SPACINGS.into_iter().filter(move |_| may_slow).map(move |edges| {
        let (mut other, rate) = (setup.clone(), MaxRate { items: 1, edges });
        let sources = other.interface.sources.iter_mut().filter(|it| is_unlimited(it.flow));
        sources.for_each(|source| source.flow = Flow::ValidAlone(Some(rate)));
        (other, format!("if its items are meant to come slowly, pass --max-rate {rate}"))
    });
    let batches = BATCHES.into_iter().filter(move |_| may_explain).filter_map(|batch| {
        let mut other = setup.clone();
        let streams = other.interface.sources.iter_mut().chain(other.interface.sinks.iter_mut());
        let mut has_changed = false;
        for stream in streams {
            if let Flow::Credit(credits @ Credits { batch: 1, .. }) = &mut stream.flow {
                // Grants that were counted as one credit each were worth more too.
                let are_counted =
                    stream.side == Side::Source && credits.first == FirstCredits::Granted;
                let count = if are_counted { credits.count * batch } else { credits.count };
                (credits.count, credits.batch, has_changed) = (count, batch, true);
                count.is_multiple_of(batch).then_some(())?;
            }
        }
        let hint = format!("if one pulse is worth {batch} credits, pass --credit-batch {batch}");
        has_changed.then_some((other, hint))
    });
    rates.chain(latencies).chain(batches)
}
