//! Settles which of several legal conventions the DUT follows for its sidebands and qualifiers.
//!
//! Each probe first tries the usual reading. It takes another only if the usual one fails and the
//! other passes, so a DUT that fits neither is left for the engines to fail.

use rand::RngExt;
use stallproof_support::nearest;

use crate::catalogue::{Refusable, refuse_as};
use crate::design::{Behaviour, First, Rule, Sideband};
use crate::interface::{FieldKind, Link, Pair, SinkId, SourceId, Sources};
use crate::protocol::framing::unframed_length;
use crate::testbench::{Items, Setup, Stimulus};
use crate::trial::{Context, random_numbers};

/// The random items of one try. About one in ten of them has no bytes.
const ITEMS: u32 = 128;

pub fn learn(context: &Context, setup: &mut Setup) -> Refusable<()> {
    refuse_unknown_sidebands(context, setup)?;
    let stated = context.plan.settings.contract.symbol_order;
    let has =
        |setup: &Setup, kind| setup.interface.sources.iter().any(|it| it.field(kind).is_some());
    if let Some(first) = stated {
        if !has(setup, FieldKind::Empty) {
            refuse_as!(
                BadFlag,
                "--symbol-order does not apply to {}, which has no `empty`; leave it out",
                setup.interface.top
            );
        }
        setup.interface.sources.iter_mut().for_each(|source| source.first_symbol = first);
    } else if has(setup, FieldKind::Empty) {
        prefer(context, setup, "the first symbol in the low bits", |other| {
            other.interface.sources.iter_mut().for_each(|source| source.first_symbol = First::Low)
        });
    }
    if setup.interface.lanes.is_some() {
        learn_policies(context, setup);
        return Ok(());
    }
    if has(setup, FieldKind::Keep) {
        prefer(context, setup, "no beat without bytes", |other| {
            other.interface.sources.iter_mut().for_each(|source| source.drops_null_beats = true)
        });
        // A DUT that hands on such a beat damaged, or hangs on it, has not dropped it.
        let is_dropped = drops_null_beat(context, setup);
        setup.interface.sources.iter_mut().for_each(|source| source.drops_null_beats &= is_dropped);
    }
    if setup.interface.has_packets() && have_one_layout(&setup.interface.links) {
        learn_packet_sidebands(context, setup);
    }
    Ok(())
}

/// Takes the changed setup if it passes and this one does not.
fn prefer(context: &Context, setup: &mut Setup, what: &str, change: impl Fn(&mut Setup)) {
    let mut other = setup.clone();
    change(&mut other);
    if !passes(context, setup) && passes(context, &other) {
        explain!(context, "random items come out wrong as read, and right with {what}");
        *setup = other;
    }
}

/// Whether random items in short packets come out right, with no gaps or stalls.
fn passes(context: &Context, setup: &Setup) -> bool {
    deliveries_before_a_break(context, setup).is_none()
}

fn deliveries_before_a_break(context: &Context, setup: &Setup) -> Option<u64> {
    let trial = setup.judging(&[Rule::Order, Rule::Occupancy]);
    let longest = 2 * unframed_length(&setup.interface);
    let mut random = random_numbers(context.plan.seed, 7);
    let traffic = context.generator(&trial).random(
        ITEMS as usize,
        |it| it.random_range(1..=longest),
        &mut random,
    );
    context.run(&trial, &traffic, |run| {
        let has_broken = run.stream(ITEMS).and_then(|()| run.drain()).is_err();
        has_broken.then_some(run.deliveries.into())
    })
}

/// Whether a packet of a beat with no bytes and then a whole one comes out as just one beat.
fn drops_null_beat(context: &Context, setup: &Setup) -> bool {
    let (trial, source) = (setup.judging(&[]), &setup.interface.sources[SourceId::FIRST]);
    let Some(keep) = source.field(FieldKind::Keep).filter(|_| source.drops_null_beats) else {
        return false;
    };
    let mut traffic = (*context.generator(&trial).distinct(2, &[2], 0)).clone();
    let items = &traffic.sources[SourceId::FIRST];
    let mut rows = [items.row(0), items.row(items.len() - 1)].concat();
    let masks = [keep].into_iter().chain(source.field(FieldKind::Strobe));
    masks.for_each(|mask| rows[mask.words.clone()].fill(0));
    traffic.sources[SourceId::FIRST] = Items::new(source, 2, rows, false);
    context.run(&trial, &traffic.into(), |run| {
        let first = Sources::only(SourceId::FIRST);
        let drain = Stimulus::DRAIN;
        let sent =
            run.send(first, drain, 2).and_then(|()| run.hold(drain, trial.sizing.settling()));
        sent.is_ok() && !run.testbench.scoreboard.offering().any() && run.deliveries == 1
    })
}

/// Whether pair `n` is the same field on every link, as it is in a buffer, a merge or a switch.
fn have_one_layout(links: &[Link]) -> bool {
    let layout = |link: &Link| link.pairs.iter().map(|it| (it.from, it.to)).collect::<Vec<_>>();
    links.iter().all(|link| layout(link) == layout(&links[0]))
}

/// The setup in which the only sidebands that are compared are the pairs that pass a test.
fn comparing(setup: &Setup, mut is_compared: impl FnMut(usize, &mut Pair) -> bool) -> Setup {
    let mut trial = setup.clone();
    for Link { source, pairs, .. } in &mut trial.interface.links {
        let (fields, mut indices) = (&setup.interface.sources[*source].fields, 0..);
        pairs.retain_mut(|pair| {
            indices.next().is_some_and(|index| is_compared(index, pair))
                || fields[pair.from].kind != FieldKind::Sideband
        });
    }
    trial
}

/// The same with only the field of pair `index`, after a change to that pair.
fn comparing_only(setup: &Setup, index: usize, change: impl Fn(&mut Pair)) -> Setup {
    let own = setup.interface.links[0].pairs[index].from;
    comparing(setup, |other, pair| {
        if other == index {
            change(pair);
        }
        pair.from == own
    })
}

/// Whether the data comes out wrong while the sidebands move. To hold them would excuse that.
fn moving_damages_data(context: &Context, setup: &Setup) -> bool {
    !passes(context, &comparing(setup, |_, pair| pair.is_by_lane))
}

fn sidebands(setup: &Setup) -> Vec<usize> {
    let (fields, pairs) =
        (&setup.interface.sources[SourceId::FIRST].fields, &setup.interface.links[0].pairs);
    let is_sideband =
        |pair: &Pair| fields[pair.from].kind == FieldKind::Sideband && !pair.is_by_lane;
    (0..pairs.len()).filter(|&index| is_sideband(&pairs[index])).collect()
}

/// A packet FIFO or a switch may store a sideband once for each packet. That is taken to be so if the sideband
/// comes out right only when it is held.
fn learn_packet_sidebands(context: &Context, setup: &mut Setup) {
    let all = sidebands(setup);
    if all.is_empty() || passes(context, setup) || moving_damages_data(context, setup) {
        return;
    }
    for index in all {
        let passes_if =
            |is_held| passes(context, &comparing_only(setup, index, |it| it.is_held = is_held));
        let is_held = !passes_if(false) && passes_if(true);
        explain!(
            context,
            "sideband {index} comes out right only if it is held through a packet: {is_held}"
        );
        setup.interface.links.iter_mut().for_each(|link| link.pairs[index].is_held = is_held);
    }
}

/// Finds which beats of a converter carry each sideband, unless the user declared that.
fn learn_policies(context: &Context, setup: &mut Setup) {
    let stated = &context.plan.settings.contract.sideband;
    let widens = setup.interface.lanes.is_some_and(|lanes| lanes.from < lanes.to);
    let tried = match widens {
        true => [Sideband::Last, Sideband::First, Sideband::Any],
        false => [Sideband::Every, Sideband::First, Sideband::Last],
    };
    let may_hold = sidebands(setup).is_empty() || !moving_damages_data(context, setup);
    for index in sidebands(setup) {
        let declared = names(setup, index).into_iter().find_map(|name| stated.get(&name).copied());
        let lasts = |policy: &Sideband| {
            let mut trial = comparing_only(setup, index, |pair| pair.policy = *policy);
            trial.environment.behaviours.push(Behaviour::HeldSideband);
            deliveries_before_a_break(context, &trial).unwrap_or(u64::MAX)
        };
        // If none fits, the nearest is taken, so that the failure or the condition shows the fault.
        let policy = declared.or_else(|| tried.into_iter().rev().max_by_key(lasts));
        let policy = policy.unwrap_or(Sideband::Every);
        explain!(
            context,
            "varied {} on every beat; its policy is {policy}",
            names(setup, index)[0]
        );
        let pair = &mut setup.interface.links[0].pairs[index];
        // Going wide, `every` says that the beats of a word agree, so they must be held.
        pair.is_held = declared.map_or(may_hold, |policy| policy == Sideband::Every && widens);
        pair.policy = policy;
    }
}

/// The ports of a pair, by either of which it may be declared.
fn names(Setup { interface, .. }: &Setup, index: usize) -> [String; 2] {
    let pair = interface.links[0].pairs[index];
    let (source, sink) = (&interface.sources[SourceId::FIRST], &interface.sinks[SinkId::FIRST]);
    [source.fields[pair.from].signal, sink.fields[pair.to].signal].map(|it| interface.name(it))
}

fn refuse_unknown_sidebands(context: &Context, setup: &Setup) -> Refusable<()> {
    let of_converter = sidebands(setup).into_iter().filter(|_| setup.interface.lanes.is_some());
    let known: Vec<_> = of_converter.flat_map(|index| names(setup, index)).collect();
    match context.plan.settings.contract.sideband.keys().find(|port| !known.contains(port)) {
        Some(port) => refuse_as!(
            BadFlag,
            "--sideband: `{port}` is no sideband of a width converter{}",
            nearest(port, known.iter().map(String::as_str))
        ),
        None => Ok(()),
    }
}
