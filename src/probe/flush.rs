//! Confirms that an input named as a flush discards items, and measures how long that takes.

use stallproof_support::text::quote;

use super::journal::Journal;
use crate::catalogue::{Caveat, Gap};
use crate::design::Rule;
use crate::interface::{Sources, Stated};
use crate::testbench::{Outcome, Setup, Stimulus};
use crate::trial::{Context, Run};

/// The most edges after its last item has left for which a pipeline's flush may still be acting.
const MOST_LATE: u32 = 4;

/// Returns a gap for each flush that was not seen to act.
pub fn learn(journal: &Journal, setup: &mut Setup) -> Vec<Caveat<Gap>> {
    let (context, mut longest, mut gaps) = (journal.context, 0, Vec::new());
    for index in 0..setup.interface.controls.len() {
        let control = &setup.interface.controls[index];
        if !control.is_flush {
            continue;
        }
        let mut trial = setup.judging(&[]);
        trial.environment.stirred = vec![index];
        let (traffic, depth) = (context.singles(&trial), trial.sizing.depth);
        let mut discards = false;
        for (streamed, held) in loads(depth) {
            let probe =
                |flushes| journal.run(&trial, &traffic, |run| probe(run, streamed, held, flushes));
            if let (Ok((kept, _)), Ok((left, shown))) = (probe(false), probe(true)) {
                discards |= left < kept;
                longest = longest.max(shown);
            }
        }
        explain!(
            context,
            "pulsed {} at several levels; it discards items: {discards}, and valid falls within {longest} edges",
            setup.interface.name(control.signal)
        );
        let is_flush = discards || control.stated == Some(Stated::Flush);
        let (name, rest) = (setup.interface.name(control.signal), control.rest.clone());
        setup.interface.controls[index].is_flush = is_flush;
        if setup.contract.waived.contains(Rule::Flush) {
            continue;
        } else if is_flush {
            setup.environment.stirred.push(index);
        } else if depth > 0 {
            let sign = if rest == Default::default() { "" } else { "!" };
            let message = format!(
                "{name} was never seen to discard an item; give --port {} to make that a failure, or --free {} if it is no flush",
                quote(format!("flush={sign}{name}")),
                quote(&name)
            );
            gaps.push(Caveat::new(Gap::IdleFlush, message));
        }
    }
    // A registered flush acts an edge late, and one across clocks reaches the other side later still.
    let crossing = if setup.interface.has_many_clocks() { 2 * setup.sizing.delay + 2 } else { 0 };
    // With no back-pressure every item soon leaves anyway, so any margin would hide a survivor.
    let margin = if setup.interface.can_stall() { longest + 2 } else { 0 };
    setup.contract.recovery = longest + margin + crossing;
    if !setup.interface.can_stall() && setup.flushes() != 0 {
        let waits = setup.contract.recovery..=setup.contract.recovery + MOST_LATE;
        let enough = waits.clone().find(|&wait| keeps_item_after(context, setup, wait));
        setup.contract.recovery = enough.unwrap_or(*waits.start());
    }
    gaps
}

/// Whether items come out that are sent this many edges after a flush.
fn keeps_item_after(context: &Context, setup: &Setup, wait: u32) -> bool {
    let mut trial = setup.judging(&[]);
    trial.contract.recovery = wait;
    let deliveries = |stirs| {
        context.run(&trial, &context.singles(&trial), |run| {
            run.step(Stimulus { stirs, ..Stimulus::IDLE }).ok()?;
            run.hold(Stimulus::IDLE, wait).ok()?;
            run.stream(setup.interface.lanes.map_or(1, |lanes| lanes.to)).ok()?;
            run.hold(Stimulus::IDLE, trial.sizing.settling()).ok().map(|()| run.deliveries)
        })
    };
    deliveries(trial.flushes()) == deliveries(0)
}

/// The states in which a flush is tried: the items that have passed, and those that are inside.
pub fn loads(depth: u32) -> [(u32, u32); 5] {
    let one = depth.min(1);
    [(0, one), (0, depth), (1, one), (depth / 2 + 1, depth), (2, depth.div_ceil(2))]
}

/// Brings the block to one of those states, with the source idle.
pub fn load(run: &mut Run, streamed: u32, held: u32) -> Outcome {
    let sizing = run.testbench.setup.sizing;
    run.stream(streamed)?;
    run.drain()?;
    let interface = &run.testbench.setup.interface;
    if !interface.can_stall() {
        // Items stay inside only while they are in flight.
        return run.stream(held);
    }
    let first = Sources::first(1);
    run.send(
        if interface.sources.len() == 1 { Sources::ALL } else { first },
        Stimulus::IDLE,
        1.min(held),
    )?;
    // Stop before an offer is refused. It would have to be held, and the source must be idle in a
    // flush.
    let credits = interface.sinks.iter().filter_map(|sink| sink.flow.credits()).map(|it| it.count);
    let most = run.accepts + 2 * held + credits.sum::<u32>();
    while run.inside() < held
        && !run.testbench.scoreboard.offering().any()
        && run.last.accepted.any()
        && run.accepts < most
    {
        run.hold(Stimulus::IDLE, if held - run.inside() <= 2 { sizing.delay + 1 } else { 0 })?;
        run.send(first, Stimulus::IDLE, 1)?;
    }
    run.hold(Stimulus::IDLE, sizing.delay + 1)
}

/// Returns the items that come out after the flush, and the rounds for which valid stayed high if
/// it fell in the end.
fn probe(run: &mut Run, streamed: u32, held: u32, flushes: bool) -> Outcome<(u32, u32)> {
    let sizing = run.testbench.setup.sizing;
    load(run, streamed, held)?;
    run.step(Stimulus { stirs: flushes.into(), ..Stimulus::IDLE })?;
    let (start, before) = (run.rounds, run.deliveries);
    let mut shown = 0;
    for _ in 0..4 * sizing.delay + sizing.depth + 32 {
        // An item that leaves a pipeline after a gap has survived, and is no sign of a slow flush.
        let counts = run.testbench.setup.interface.can_stall() || shown == run.rounds - start;
        shown = if run.step(Stimulus::IDLE)?.valid.any() && counts {
            run.rounds - start
        } else {
            shown
        };
    }
    let shown = if run.last.valid.any() { 0 } else { shown };
    run.hold(Stimulus::DRAIN, (sizing.depth + 8) * (sizing.delay + 2).min(8) + sizing.delay)?;
    Ok((run.deliveries - before, shown))
}
