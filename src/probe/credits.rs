//! Finds how many credits each stream has, and whether its sender starts with them or is granted them.
//!
//! The DUT shows the number when it grants credits, or spends those that it starts with. In the other
//! two cases the number is a promise of its surroundings, which only the user can state.

use stallproof_support::text::some_of;

use crate::catalogue::{Refusable, refuse_as};
use crate::design::{FirstCredits, MAX_CREDITS, PerSide};
use crate::interface::{Credits, Flow, Side, SinkId, Sinks, SourceId, Stream};
use crate::testbench::{Setup, Stimulus};
use crate::trial::{Context, Run};

/// More credits than any stream may have.
const ENDLESS: u32 = MAX_CREDITS + 1;
/// The edges for which the DUT is watched for one more credit, or one more item.
const PATIENCE: u32 = 1 << 12;

/// Settles on credits with which items can pass, for the probes that come before [`learn`].
pub fn guess(context: &Context, setup: &mut Setup) {
    measure(context, setup);
}

pub fn learn(context: &Context, setup: &mut Setup) -> Refusable<()> {
    let Some(why) = measure(context, setup) else { return Ok(()) };
    let interface = &setup.interface;
    let buses = interface.controls.iter().filter(|it| it.stated.is_none() && it.signal.width > 1);
    let settings = some_of(buses.map(|bus| interface.name(bus.signal)));
    refuse_as!(
        UndeclaredProtocol,
        "{} uses credits, and {why}; say how many there are with --credits N{}",
        interface.top,
        settings
            .map(|it| format!(", or --tie the input that sets them ({it})"))
            .unwrap_or_default()
    )
}

/// Gives every stream its credits. Returns why their number is not known, if it is not.
fn measure(context: &Context, setup: &mut Setup) -> Option<String> {
    let has_credits = |stream: &Stream| stream.flow.credits().is_some();
    let sources = setup.interface.sources.matching(has_credits);
    let sinks = setup.interface.sinks.matching(has_credits);
    if !sources.any() && !sinks.any() {
        return None;
    }
    let make_endless = |stream: &mut Stream, first| {
        let batch = batch_of(stream);
        stream.flow =
            Flow::Credit(Credits { count: ENDLESS.next_multiple_of(batch), batch, first });
    };
    let mut trial = setup.judging(&[]);
    sources
        .iter()
        .for_each(|id| make_endless(&mut trial.interface.sources[id], FirstCredits::Granted));
    sinks.iter().for_each(|id| make_endless(&mut trial.interface.sinks[id], FirstCredits::Held));
    let (traffic, mut unknown) = (context.singles(&trial), None);

    for id in sources.iter() {
        let granted = context.run(&trial, &traffic, |run| count_grants(run, id));
        let (credits, why) = settle(context, setup, &setup.interface.sources[id], granted);
        (setup.interface.sources[id].flow, unknown) = (Flow::Credit(credits), unknown.or(why));
    }
    trial.interface.sources.clone_from(&setup.interface.sources);
    for id in sinks.iter() {
        let spent = context.run(&trial, &traffic, |run| count_spending(run, id));
        let (credits, why) = settle(context, setup, &setup.interface.sinks[id], spent);
        (setup.interface.sinks[id].flow, unknown) = (Flow::Credit(credits), unknown.or(why));
    }
    unknown
}

/// A stream's credits, from what the user stated and how many the DUT `showed` on its own. If that
/// leaves their number open, there is one batch, and the reason comes with it.
fn settle(
    context: &Context,
    setup: &Setup,
    stream: &Stream,
    showed: u32,
) -> (Credits, Option<String>) {
    fn of_side<T: Copy>(value: Option<PerSide<T>>, side: Side) -> Option<T> {
        value?.0[side as usize]
    }
    let (stated, side) = (&context.plan.settings.contract, stream.side);
    let port = setup.interface.name(stream.ready.unwrap_or(stream.valid).signal);
    explain!(context, "from reset, the DUT granted or spent {showed} credits of {port} unprompted");
    let (seen_first, why) = match (side, showed) {
        (Side::Source, 0) => (FirstCredits::Held, format!("grants none on `{port}` after a reset")),
        (Side::Source, _) => {
            (FirstCredits::Granted, format!("grants them without end on `{port}`"))
        }
        (Side::Sink, 0) => {
            (FirstCredits::Granted, format!("sends nothing until `{port}` grants one"))
        }
        (Side::Sink, _) => {
            (FirstCredits::Held, format!("sends without end while `{port}` grants none"))
        }
    };
    let count = of_side(stated.credits, side).or((1..ENDLESS).contains(&showed).then_some(showed));
    let first = of_side(stated.first_credits, side).unwrap_or(seen_first);
    let batch = batch_of(stream);
    match count {
        Some(count) if count.is_multiple_of(batch) => (Credits { count, batch, first }, None),
        Some(count) => {
            let why =
                format!("`{port}` has {count}, which is no whole number of batches of {batch}");
            (Credits { count: batch, batch, first }, Some(why))
        }
        None => (Credits { count: batch, batch, first }, Some(why)),
    }
}

fn batch_of(stream: &Stream) -> u32 {
    stream.flow.credits().map_or(1, |credits| credits.batch)
}

/// The credits that the DUT grants a source that sends nothing.
fn count_grants(run: &mut Run, source: SourceId) -> u32 {
    let owed = |run: &Run| run.testbench.credits_owed(source);
    let (mut before, mut quiet) = (owed(run), 0);
    while quiet < PATIENCE && before > 0 && run.step(Stimulus::IDLE).is_ok() {
        quiet = if owed(run) < before { 0 } else { quiet + 1 };
        before = owed(run);
    }
    ENDLESS.next_multiple_of(batch_of(&run.testbench.setup.interface.sources[source])) - before
}

/// The items that the DUT sends to a sink that grants it nothing.
fn count_spending(run: &mut Run, sink: SinkId) -> u32 {
    let others = Sinks::ALL - Sinks::only(sink);
    let (mut spent, mut quiet) = (0, 0);
    while quiet < PATIENCE && spent < ENDLESS && !run.is_swamped() {
        let Ok(edge) = run.step(Stimulus { ready: others, ..Stimulus::FILL }) else { break };
        (spent, quiet) = if edge.delivered.has(sink) { (spent + 1, 0) } else { (spent, quiet + 1) };
    }
    spent
}
