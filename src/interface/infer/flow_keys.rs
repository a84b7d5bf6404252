//! Applies the keys that describe flow control, and refuses one that fits no stream.

use super::pool::Pool;
use crate::catalogue::{Refusable, refuse_as};
use crate::design::PerSide;
use crate::interface::block::Interface;
use crate::interface::flow::Flow;
use crate::interface::stream::Stream;

pub fn apply(pool: &Pool, interface: &mut Interface) -> Refusable<()> {
    let stated = &pool.settings.contract;
    let has_ready = |stream: &Stream| stream.flow == Flow::ReadyValid;
    let has_credits = |stream: &Stream| stream.flow.credits().is_some();
    let max_rate = stated.max_rate.map(|rate| PerSide([Some(rate), None]));
    let misfits = [
        misfit(interface, "ready-latency", stated.ready_latency, "a ready", has_ready),
        misfit(interface, "credits", stated.credits, "credits", has_credits),
        misfit(interface, "credit-batch", stated.credit_batch, "credits", has_credits),
        misfit(interface, "first-credits", stated.first_credits, "credits", has_credits),
        misfit(interface, "max-rate", max_rate, "valid alone", |it| it.flow.is_valid_alone()),
    ];
    if let Some(message) = misfits.into_iter().flatten().next() {
        refuse_as!(BadFlag, "{message}");
    }

    for source in interface.sources.iter_mut().filter(|source| source.flow.is_valid_alone()) {
        source.flow = Flow::ValidAlone(stated.max_rate);
    }
    for stream in interface.sources.iter_mut().chain(interface.sinks.iter_mut()) {
        if let (Flow::Credit(credits), Some(PerSide(batches))) =
            (&mut stream.flow, stated.credit_batch)
        {
            credits.batch = batches[stream.side as usize].unwrap_or(1);
        }
    }
    interface.set_ready_latency(stated.ready_latency.unwrap_or(PerSide::both(0)));
    let is_plain = |stream: &Stream| matches!(stream.flow, Flow::ReadyValid | Flow::Enable);
    if stated.model.is_some() && !interface.streams().all(is_plain) {
        refuse_as!(
            BadFlag,
            "--model needs a plain ready on both sides of {}; leave it out",
            pool.top
        );
    }
    Ok(())
}

/// A value for both sides must fit a stream on either, and one for a side must fit a stream there.
fn misfit<T: Copy + PartialEq>(
    interface: &Interface,
    flag: &str,
    value: Option<PerSide<T>>,
    what: &str,
    fits: impl Fn(&Stream) -> bool,
) -> Option<String> {
    let PerSide(values) = value?;
    let fitting = [&*interface.sources, &*interface.sinks].map(|side| side.iter().any(&fits));
    let side = match values[0] == values[1] {
        true => (!fitting.contains(&true)).then_some("")?,
        false => ["input ", "output "][(0..2).find(|&it| values[it].is_some() && !fitting[it])?],
    };
    Some(format!("--{flag}: {} has no {side}stream with {what}; leave it out", interface.top))
}
