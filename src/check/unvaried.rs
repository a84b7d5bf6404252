//! What the stimulus never varies for a block of this shape, as conditions of its verdict.

use stallproof_sim::Manifest;
use stallproof_support::text::{count, list, quote};

use crate::catalogue::{Caveat, Condition, Gap};
use crate::design::Role;
use crate::interface::{Id, Interface, Signal, Stated, Stream};
use crate::probe::Measured;
use crate::protocol::{Room, framing};
use crate::testbench::Setup;

pub fn conditions(setup: &Setup) -> impl Iterator<Item = Caveat<Condition>> {
    let interface = &setup.interface;
    let resets = setup.ties_resets_together().then(|| {
        let names = interface.resets.iter().map(|reset| interface.name(reset.pin.signal));
        Caveat::new(Condition::OneSidedReset, format!("{} come together", list(names)))
    });
    let map = || {
        Caveat::new(
            Condition::SelectMap,
            format!(
                "the streams are meant to be picked so: {}",
                interface.describe_selects().join("; ")
            ),
        )
    };
    let null_beats = interface.sources.iter().any(|source| source.drops_null_beats).then(|| {
        Caveat::new(
            Condition::NullBeats,
            "every beat but a last has a byte; the block drops one that has none",
        )
    });
    let is_late = !interface.can_stall() && setup.flushes() != 0 && setup.contract.recovery > 0;
    let late_flush = is_late.then(|| {
        let edges = count(setup.contract.recovery, "edge");
        let message = format!(
            "a flush may act {edges} late, so that an item which was inside still comes out"
        );
        Caveat::new(Condition::LateFlush, message)
    });
    // A stream is tried with traffic in that time, and a bus is not.
    let idle = stretch(setup).filter(|_| interface.is_bus()).map(|after| {
        Caveat::new(Condition::IdleCycles, format!("each bus is idle in a reset and {after}"))
    });
    let others = [
        idle,
        late_flush,
        null_beats,
        (!interface.has_plain_selects()).then(map),
        select_ranges(interface),
    ];
    resets.into_iter().chain(others.into_iter().flatten()).chain(held_settings(interface))
}

pub fn architectures(
    Manifest { unchecked_architectures: others, .. }: &Manifest,
) -> Option<Caveat<Condition>> {
    let message =
        format!("an entity has its last architecture, and {} went unchecked", list(others));
    (!others.is_empty()).then(|| Caveat::new(Condition::Architecture, message))
}

/// How long the block's partners are idle after a reset that it stretches.
pub fn stretch(Setup { interface, sizing, .. }: &Setup) -> Option<String> {
    let outputs = list(interface.reset_outputs().map(|output| interface.name(output)));
    let edges = count(sizing.stretch, "edge");
    (sizing.stretch > 0).then(|| format!("for {edges} after it, which covers {outputs}"))
}

/// The inputs of a transform that do not move with its items.
fn held_settings(interface: &Interface) -> Option<Caveat<Condition>> {
    let settings = interface.controls.iter().filter(|control| control.is_setting);
    let settings = list(settings.map(|control| interface.name(control.signal)));
    let message = format!("no run has a change in {settings}");
    (!settings.is_empty()).then(|| Caveat::new(Condition::HeldSetting, message))
}

/// A transform's flush is never raised, since nothing says which of its state it should clear.
pub fn held_flushes(setup: &Setup) -> impl Iterator<Item = Caveat<Gap>> {
    let flushes = setup
        .interface
        .controls
        .iter()
        .filter(|it| it.is_flush || it.is_named_flush && it.stated.is_none());
    flushes.filter(|_| setup.profile().has_reference()).map(|flush| {
        let (name, rest) = (setup.interface.name(flush.signal), &flush.rest);
        let tie = quote(format!("{name}={rest}"));
        let message = format!("{name} was held at {rest}, since a transform's flush is not judged; give --tie {tie} to accept that");
        Caveat::new(Gap::IdleFlush, message)
    })
}

/// A transform need not give all of its output, if its undisturbed run does not either.
pub fn held_back(setup: &Setup, measured: &Measured) -> Option<Caveat<Condition>> {
    let message = "an item that was sent alone gave no output, so a result may stay inside until more items come";
    (setup.profile().has_reference() && measured.latency.is_none())
        .then(|| Caveat::new(Condition::MoreInput, message))
}

/// The payload that pairs with no input and is no tag, so that its value was never judged.
/// If a second pass has `compared` it, only what does not hold is left.
pub fn uncompared_payload(interface: &Interface, compared: bool) -> Option<Caveat<Gap>> {
    let ports = |signals: Vec<Signal>| {
        let mut names: Vec<_> = signals.iter().map(|it| interface.port_name(*it)).collect();
        names.dedup();
        names
    };
    let held =
        ports(interface.sinks.iter().flat_map(Stream::uncompared).filter(|_| !compared).collect());
    let unsteady = ports(interface.unsteady_outputs.clone());
    let sentences = [
        (&held, "only hold was judged of what pairs with no input"),
        (
            &unsteady,
            "nothing was judged of what depends on the data and may move under back-pressure",
        ),
    ];
    let sentences = sentences.iter().filter(|(names, _)| !names.is_empty());
    let said: Vec<_> =
        sentences.map(|(names, what)| format!("{what} ({})", list(*names))).collect();
    let flag = quote([held, unsteady].concat().join(","));
    let mut message =
        format!("{}; if that is no payload, pass --ignore {flag}", said.join(", and "));
    if interface.kind.changes_data() {
        message += &format!(", and otherwise --port {}={flag}", Role::OutData);
    }
    (!said.is_empty()).then(|| Caveat::new(Gap::UncomparedOutput, message))
}

/// The end of a sentence that gives the value at which each ignored input is held.
pub fn ignored_inputs(Setup { interface, .. }: &Setup) -> String {
    let held = interface.controls.iter().filter(|it| it.stated == Some(Stated::Ignored));
    held.map(|it| format!(", and {} = {}", interface.name(it.signal), it.rest)).collect()
}

/// The outputs that no value of any select was seen to pick, so that nothing was due on them.
pub fn unreached_sinks(interface: &Interface) -> Option<Caveat<Gap>> {
    let tables: Option<Vec<_>> = interface.sources.iter().map(|it| it.routes.as_ref()).collect();
    let routes: Vec<_> = tables?.into_iter().flat_map(|routes| &routes.table).collect();
    let unreached =
        interface.sinks.entries().filter(|(id, _)| routes.iter().all(|(_, to)| to != id));
    let names: Vec<_> = unreached.map(|(_, sink)| interface.name(sink.valid.signal)).collect();
    let message = format!("no destination leads to {}; check how they are decoded", list(&names));
    (!names.is_empty()).then(|| Caveat::new(Gap::UnreachedOutput, message))
}

/// What is assumed if a sideband may not change within a packet.
pub fn held_sidebands(interface: &Interface) -> String {
    let held = framing::held_sidebands(interface).map(|it| interface.name(it.signal));
    let span = if interface.has_packets() { "packet" } else { "wide word" };
    format!("no {span} has a change in {}", list(held))
}

/// What is assumed if a source with no ready never overflows the block.
pub fn no_overflow(Setup { interface, environment, .. }: &Setup) -> String {
    let Room { items, lag } = environment.room.unwrap_or(Room { items: 0, lag: 0 });
    let unit = if interface.has_many_clocks() { "round" } else { "edge" };
    let leaving = format!(", counting any that left in the last {}", count(lag, unit));
    format!(
        "no item comes while the block holds {} from that source{}",
        count(items, "item"),
        if lag > 0 { &leaving } else { "" }
    )
}

/// A destination that leads nowhere may be dropped by design, or be lost by a fault.
fn select_ranges(interface: &Interface) -> Option<Caveat<Condition>> {
    let mut limits: Vec<_> = (interface.sources.entries())
        .filter_map(|(id, source)| {
            let routes = source.routes.as_ref().filter(|routes| !routes.is_sampled)?;
            let select = source.fields[routes.field].signal;
            let is_whole = routes.table.len() as u128 == 1 << select.width;
            (!is_whole && !routes.table.is_empty())
                .then(|| (vec![id.index()], interface.port_name(select), routes.values(None)))
        })
        .collect();
    limits.dedup_by(|next, kept| {
        let is_alike = (kept.1, &kept.2) == (next.1, &next.2);
        kept.0.extend(next.0.iter().filter(|_| is_alike));
        is_alike
    });
    let spell = |(sources, name, values): &(Vec<usize>, &str, String)| match sources.len() {
        count if count == interface.sources.len() => format!("{name} is always {values}"),
        _ => format!("{name} of in {} is always {values}", list(sources)),
    };
    (!limits.is_empty())
        .then(|| Caveat::new(Condition::SelectRange, list(limits.iter().map(spell))))
}
