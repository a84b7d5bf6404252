//! The flow controls that look at the ports just like the one that was assumed.

use crate::design::{Behaviour, MaxRate, PerSide, Rule};
use crate::interface::Flow;
use crate::testbench::Setup;

/// The ready latencies that are tried, on both sides and on each alone.
const MOST_READY_LATENCY: u32 = 4;
/// The edges from one item to the next that are tried.
const SPACINGS: [u32; 14] = [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 32, 40, 64, 128];

/// Each such setup, with the end of a sentence that says how to declare it.
pub fn of(setup: &Setup, broken: Rule) -> impl Iterator<Item = (Setup, String)> {
    let interface = &setup.interface;
    let may_explain = broken.is_property() && !matches!(broken, Rule::Status | Rule::Crossing);
    let has_ready = [&*interface.sources, &*interface.sinks]
        .map(|side| may_explain && side.iter().any(|stream| stream.flow == Flow::ReadyValid));
    let sides = [[true, true], [true, false], [false, true]].into_iter();
    let sides = sides.filter(move |sides| (0..2).all(|side| has_ready[side] || !sides[side]));
    let latencies = sides.flat_map(|sides| {
        (1..=MOST_READY_LATENCY).map(move |edges| PerSide(sides.map(|is| is.then_some(edges))))
    });
    let latencies = latencies.map(|edges| {
        let mut other = setup.clone();
        other.interface.set_ready_latency(edges);
        (other, format!("if the block has a ready latency, pass --ready-latency {edges}"))
    });

    let is_unlimited = |flow: Flow| flow == Flow::ValidAlone(None);
    let may_slow = may_explain
        && !setup.environment.has(Behaviour::Overflow)
        && interface.sources.iter().any(|source| is_unlimited(source.flow));
    let rates = SPACINGS.into_iter().filter(move |_| may_slow).map(move |edges| {
        let (mut other, rate) = (setup.clone(), MaxRate { items: 1, edges });
        let sources = other.interface.sources.iter_mut().filter(|it| is_unlimited(it.flow));
        sources.for_each(|source| source.flow = Flow::ValidAlone(Some(rate)));
        (other, format!("if its items are meant to come slowly, pass --max-rate {rate}"))
    });
    rates.chain(latencies)
}
