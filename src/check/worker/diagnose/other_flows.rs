//! The flow controls that look at the ports just like the one that was assumed.

use crate::design::{MaxRate, PerSide, Rule};
use crate::interface::Flow;
use crate::testbench::Setup;
use crate::trial::{Context, Run};

/// The longest ready latency that is tried on each side.
const MOST_READY_LATENCY: u32 = 4;
/// The edges from one item to the next that are tried.
const SPACINGS: [u32; 14] = [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 32, 40, 64, 128];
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
    rates.chain(latencies)
}
