//! What the ports alone say of a block's kind, and of what picks its streams.

use crate::catalogue::{Refusable, refuse_as};
use stallproof_sim::Direction;
use stallproof_support::text::count;

use super::members::Candidate;
use super::pool::Pool;
use crate::design::{Kind, Role};
use crate::interface::ids::{List, SourceId};
use crate::interface::name::{AFFIXES, Name, SELECT, SIDES};
use crate::interface::signal::Signal;

/// The words for what picks a sink, likeliest first.
const DESTINATIONS: [&[&str]; 3] = [
    SELECT,
    &["dest", "destination"],
    &[
        "dst", "idx", "index", "route", "port", "target", "chan", "channel", "addr", "tag", "id",
        "tid",
    ],
];
/// A select is one word.
const MAX_SELECT_BITS: u32 = 64;

/// The kinds that so many streams allow.
fn possible(sources: usize, sinks: usize) -> &'static [Kind] {
    match (sources, sinks) {
        (1, 1) => &[Kind::Buffer, Kind::Resize],
        (_, 1) => &[Kind::Merge, Kind::Join],
        (1, _) => &[Kind::Fork, Kind::Route],
        _ if sources == sinks => &[Kind::Channels, Kind::Switch],
        _ => &[Kind::Switch],
    }
}

/// The stated kind, or else the first that the streams allow. Payload and probes may correct that.
pub fn first_guess(pool: &Pool, sources: &[Candidate], sinks: &[Candidate]) -> Refusable<Kind> {
    let (ins, outs) = (sources.len(), sinks.len());
    let is_trivial = |kind| (ins, outs) == (1, 1) && kind != Kind::Resize;
    match pool.settings.ports.kind {
        Some(Kind::Transform) => Ok(Kind::Transform),
        Some(kind) if is_trivial(kind) => Ok(Kind::Buffer),
        Some(kind) if possible(ins, outs).contains(&kind) => Ok(kind),
        Some(Kind::Switch) if ins == 1 => Ok(Kind::Route),
        Some(Kind::Switch) if outs == 1 => Ok(Kind::Merge),
        Some(kind) => refuse_as!(
            BadFlag,
            "{} has {} and {}, so it is no {kind}; leave --kind out",
            pool.top,
            count(ins, "input stream"),
            count(outs, "output stream")
        ),
        None if ins == outs && ins > 1 && are_named_channels(sources, sinks) => Ok(Kind::Channels),
        None if ins > 1 && outs > 1 && !possible_selects(pool, sources, 2)?.is_empty() => {
            Ok(Kind::Switch)
        }
        None => Ok(possible(ins, outs)[0]),
    }
}

/// What names a channel on both sides, such as the `aw` of `s_axi_awvalid`.
fn channel(stream: &Candidate) -> Name {
    stream.stem.without(&[AFFIXES, SIDES])
}

fn are_named_channels(sources: &[Candidate], sinks: &[Candidate]) -> bool {
    let has_number =
        |source: &Candidate| channel(source).0.iter().any(|word| word.parse::<u32>().is_ok());
    partners(sources, sinks).is_some() && !sources.iter().all(has_number)
}

/// For each source, the one sink of the same name.
pub fn partners(sources: &[Candidate], sinks: &[Candidate]) -> Option<Vec<usize>> {
    let alike = |streams: &[Candidate], source| {
        (0..streams.len())
            .filter(|&index| channel(&streams[index]) == channel(source))
            .collect::<Vec<_>>()
    };
    let partner = |source| match (&alike(sources, source)[..], &alike(sinks, source)[..]) {
        ([_], [sink]) => Some(*sink),
        _ => None,
    };
    sources.iter().map(partner).collect()
}

/// The inputs that may pick a sink, by the first `tiers` lists of words.
pub fn possible_selects(
    pool: &Pool,
    sources: &[Candidate],
    tiers: usize,
) -> Refusable<Vec<List<SourceId, Signal>>> {
    let given = pool.given_ports(Role::Select)?;
    let across = |test: &dyn Fn(usize) -> bool| {
        let found = |source: &Candidate| {
            let signals = source.members.iter().map(|member| member.signal);
            signals
                .filter(|signal| test(signal.port) && signal.width <= MAX_SELECT_BITS)
                .collect::<Vec<_>>()
        };
        let found: Vec<_> = sources.iter().map(found).collect();
        let common = found.iter().map(Vec::len).min().unwrap_or(0);
        (0..common)
            .map(|nth| found.iter().map(|signals| signals[nth]).collect())
            .collect::<Vec<_>>()
    };
    if !given.is_empty() {
        return Ok(across(&|port| given.contains(&port)));
    }
    let is_driven = |port| !pool.is_tied(port) && !pool.freed.contains(&port);
    let named = |words: &&[&str]| across(&|port| is_driven(port) && pool.names[port].has(words));
    Ok(DESTINATIONS.iter().take(tiers).flat_map(named).collect())
}

/// The input that picks one of `sources`, in binary or with a bit for each.
pub fn selector(pool: &Pool, sources: usize) -> Refusable<Option<Signal>> {
    let fits =
        |width: u32| width as usize == sources || width == sources.next_power_of_two().ilog2();
    let named = pool
        .unclaimed(Direction::Input)
        .filter(|&port| pool.names[port].has(SELECT) && fits(pool.ports[port].width));
    let found = pool.given_ports(Role::Select)?.into_iter().chain(named).next();
    Ok(found.map(|port| pool.whole(port)).filter(|signal| signal.width <= MAX_SELECT_BITS))
}
