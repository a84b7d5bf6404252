//! Latency, capacity, throughput and waits. Each probe runs with no rule judged, and is judged later.

use super::journal::Journal;
use crate::design::{MAX_CAPACITY, Rate};
use crate::interface::{Interface, List, SinkId, Sinks, SourceId, Sources};
use crate::model::{Paces, Profile};
use crate::testbench::{Edge, Outcome, Setup, Stimulus};
use crate::trial::Run;

/// Synchronisers need a moment after a reset, which is no part of the latency.
const SETTLING: u32 = 32;
/// The least patience while a block fills.
const FILL_PATIENCE: u32 = 256;
/// The most edges that a fill may take.
const FILL_EDGES: usize = 8 << 20;
/// Throughput is taken over this many transfers, or fewer in a large design, after some to settle.
const TRANSFERS: usize = 8192;
const FEWEST_TRANSFERS: usize = 512;
const SETTLING_TRANSFERS: usize = 128;
/// A slow block gets fewer, to stay near this many edges.
const THROUGHPUT_EDGES: u32 = 1 << 16;

fn moves(edge: &Edge) -> bool {
    edge.accepted.any() || edge.delivered.any()
}

/// The most rounds between transfers, from the reset on, with nothing stalling.
pub fn longest_pause(run: &mut Run) -> u32 {
    let pauses = (0..32).map_while(|_| {
        let start = run.rounds;
        run.wait_for(Stimulus::STREAM, moves).ok()?.then(|| run.rounds - start)
    });
    pauses.max().unwrap_or(0)
}

/// The sources that must offer for one item to pass.
fn lone_sources(interface: &Interface) -> Sources {
    if interface.sources.len() == 1 || Profile::of(interface.kind).needs_every_source() {
        Sources::ALL
    } else {
        Sources::only(SourceId::FIRST)
    }
}

/// The edges from accepting one item to showing it, in an empty block with the sinks ready.
pub fn latency(run: &mut Run) -> Outcome<Option<u32>> {
    let Setup { interface, contract, .. } = run.testbench.setup;
    run.hold(Stimulus::DRAIN, SETTLING)?;
    // One item may be dropped, or be too little for a wide word.
    let tries = interface.lanes.map_or(1, |lanes| lanes.to)
        + if contract.droppable_above.is_some() { 15 } else { 0 };
    for left in (0..tries).rev() {
        let has_begun = |edge: &Edge| edge.accepted.any() || edge.valid.any();
        if !has_begun(&run.step(Stimulus::DRAIN.offering(lone_sources(interface)))?)
            && !run.wait_for(Stimulus::DRAIN, has_begun)?
        {
            break;
        }
        let accepted = run.rounds;
        if !run.last.valid.any() && left > 0 {
            run.until(Stimulus::DRAIN, FILL_PATIENCE, |run| run.last.valid.any())?;
        } else if !run.last.valid.any() {
            run.wait_for(Stimulus::DRAIN, |edge| edge.valid.any())?;
        }
        if run.last.valid.any() {
            return Ok(Some(run.rounds - accepted));
        }
    }
    Ok(None)
}

/// A latency other than `usual` that a buffer has once it is empty again, if it is seen to have one.
pub fn other_latency(run: &mut Run, usual: u32) -> Outcome<Option<u32>> {
    let setup = run.testbench.setup;
    if !setup.profile().is_one_queue || setup.contract.droppable_above.is_some() {
        return Ok(None);
    }
    for fills in [false, true, false] {
        if fills { run.probe() } else { run.stream(1).and_then(|()| run.drain()) }?;
        if let Some(other) = latency(run)?.filter(|found| *found != usual) {
            return Ok(Some(other));
        }
    }
    Ok(None)
}

/// How many items are inside once no more go in with the sinks stalled. If they never stop, it is
/// one past the limit.
pub fn fill(run: &mut Run) -> Outcome<u32> {
    let (Setup { interface, sizing, .. }, ports) =
        (run.testbench.setup, &run.testbench.simulator.ports);
    if !interface.can_stall() {
        return most_in_flight(run);
    }
    // A design cannot hold more items than it has bits, unless it only counts them.
    let is_bounded =
        ports.can_snapshot() && interface.sources.iter().all(|source| source.data().is_some());
    let most = if is_bounded {
        (8 * ports.snapshot_size()).min(MAX_CAPACITY as usize) as u32
    } else {
        MAX_CAPACITY
    };
    if run.inside() == 0 {
        run.wait_for(Stimulus::FILL, |edge| edge.valid.any() || edge.accepted.any())?;
    }
    let (mut held, start) = (run.inside(), run.stimuli.len());
    let is_endless =
        |run: &Run, held| held > most || run.stimuli.len() - start > FILL_EDGES || run.is_swamped();
    run.until(Stimulus::FILL, sizing.patience.max(FILL_PATIENCE + 2 * sizing.delay), |run| {
        held += if run.stimuli.len() > start { run.last.accepted.count() } else { 0 };
        // Items go on leaving until the last credit is spent, or the last ready has had its effect.
        held = if run.last.delivered.any() { run.inside() } else { held };
        is_endless(run, held)
    })?;
    Ok(if is_endless(run, held) { MAX_CAPACITY + 1 } else { held })
}

/// The most items inside a block whose sinks cannot stall, with its sources sending all they can.
fn most_in_flight(run: &mut Run) -> Outcome<u32> {
    let mut most = 0;
    for _ in 0..2 * run.testbench.setup.sizing.settling() + SETTLING {
        run.hold(Stimulus::STREAM, 1)?;
        most = most.max(run.inside());
    }
    Ok(most)
}

/// The least and the most that a buffer holds after other histories, if they differ.
pub fn capacity_range(run: &mut Run, capacity: u32) -> Outcome<Option<(u32, u32)>> {
    let (mut least, mut most) = (capacity, capacity);
    for (items, drains) in
        [(1, true), (capacity / 2 + 2, true), (1, false), (capacity + 3, false), (2, true)]
    {
        run.stream(items)?;
        if drains {
            run.drain()?;
        }
        let held = fill(run)?;
        (least, most) = (least.min(held), most.max(held));
        run.drain()?;
    }
    // A pipeline that stalls as a whole keeps the bubbles behind a lone item.
    if capacity > 1 {
        run.wait_for(Stimulus::FILL, |edge| edge.accepted.any())?;
        run.hold(Stimulus::IDLE, run.testbench.setup.sizing.settling())?;
        least = least.min(fill(run)?);
        run.drain()?;
    }
    Ok((least < most).then_some((least, most)))
}

/// The steady rate on the narrow side, or of the slowest channel. It is the lower of that from
/// reset and that after a stall.
pub fn throughput(run: &mut Run) -> Outcome<Option<Rate>> {
    let interface = &run.testbench.setup.interface;
    let paces = run.testbench.setup.profile().paces;
    let watched: Vec<_> = match paces {
        Paces::SlowestSink => interface.sinks.ids().map(Sinks::only).collect(),
        _ => vec![Sinks::ALL],
    };
    let offer = if paces == Paces::LoneSource { lone_sources(interface) } else { Sources::ALL };
    let counts_input = interface.lanes.is_some_and(|lanes| lanes.from < lanes.to);
    let transfers = (TRANSFERS / run.testbench.setup.sizing.weight as usize).max(FEWEST_TRANSFERS);
    let mut rates = Vec::new();
    // After a stall, a source with no ready would be slowed by the testbench and not by the DUT.
    let stalls = run.testbench.setup.environment.room.is_none();
    for has_stalled in [false].into_iter().chain(stalls.then_some(true)) {
        if has_stalled {
            run.hold(Stimulus::FILL.offering(offer), run.testbench.setup.sizing.depth + 2)?;
        }
        let mut times = vec![Vec::new(); watched.len()];
        let (start, patience) = (run.rounds, run.testbench.setup.sizing.patience);
        // After a stall, stored items may leave faster than the steady rate, so they are skipped.
        let skipped = SETTLING_TRANSFERS
            + if has_stalled { 4 * run.testbench.setup.sizing.depth as usize } else { 0 };
        let limit = THROUGHPUT_EDGES.max(16 * patience);
        while times.iter().any(|times| times.len() < skipped + transfers)
            && run.rounds - start < limit
        {
            let edge = run.step(Stimulus::DRAIN.offering(offer))?;
            for (sinks, times) in watched.iter().zip(&mut times) {
                times.extend(
                    (if counts_input {
                        edge.accepted.any()
                    } else {
                        (edge.delivered & *sinks).any()
                    })
                    .then_some(run.rounds),
                );
            }
            let has_stopped =
                |times: &Vec<u32>| run.rounds - times.last().unwrap_or(&start) > patience;
            if times.iter().any(has_stopped) || run.is_swamped() {
                return Ok(None);
            }
        }
        rates.extend(times.iter().map(|times| {
            steady_rate(
                &times[times
                    .len()
                    .saturating_sub(transfers)
                    .max((times.len() / 5).min(SETTLING_TRANSFERS))..],
            )
        }));
    }
    Ok(rates
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .and_then(|rates| rates.into_iter().min_by(|a, b| a.per_edge().total_cmp(&b.per_edge()))))
}

/// The rate over one period of the pauses, or over all of them if they do not repeat.
fn steady_rate(times: &[u32]) -> Option<Rate> {
    let pauses: Vec<_> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let repeats = |period: &usize| pauses.iter().zip(&pauses[*period..]).all(|(a, b)| a == b);
    let period = (1..=pauses.len() / 2).find(repeats).unwrap_or(pauses.len());
    (period > 0).then(|| Rate { items: period as u32, edges: pauses[..period].iter().sum() })
}

/// With every source offering to this sink, the most edges that one waits. `None` if one starves.
pub fn longest_wait(journal: &Journal, setup: &Setup, sink: SinkId) -> Option<u32> {
    let mut setup = setup.clone();
    for routes in setup.interface.sources.iter_mut().flat_map(|source| &mut source.routes) {
        let first = routes.table.iter().find(|(_, to)| *to == sink).unwrap_or(&routes.table[0]);
        routes.table = vec![*first];
    }
    let sources = &setup.interface.sources;
    let rounds = setup.sizing.patience + 16 * sources.len() as u32 * (setup.sizing.delay + 2);
    journal.run(&setup, &journal.context.singles(&setup), |run| {
        let mut waits: List<SourceId, u32> = sources.ids().map(|_| 0).collect();
        let mut longest = 0;
        run.hold(Stimulus::STREAM, rounds).ok()?;
        for _ in 0..2 * rounds {
            let edge = run.step(Stimulus::STREAM).ok()?;
            sources
                .ids()
                .for_each(|id| waits[id] = if edge.accepted.has(id) { 0 } else { waits[id] + 1 });
            longest = waits.iter().copied().fold(longest, u32::max);
        }
        (longest < rounds).then_some(longest)
    })
}
