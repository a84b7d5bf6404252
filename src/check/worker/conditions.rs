//! Tries the DUT with harsher surroundings than the base ones: each change alone, and then together
//! those that it withstood.

use std::collections::BTreeSet;

use super::event::{Challenge, Event};
use crate::catalogue::{Refusable, refuse_as};
use crate::design::{Behaviour, Settings};
use crate::engine::{Engine, Settled};
use crate::interface::{FieldKind, Stated, Stream};
use crate::probe::Measured;
use crate::protocol::{End, FlowControl, framing};
use crate::testbench::Setup;
use crate::trial::{self, Context, random};

/// A stimulus has a bit for each.
const MAX_STIRRED: usize = 32;

/// The behaviours that mean something for this block.
fn applicable(setup: &Setup, measured: &Measured) -> BTreeSet<Behaviour> {
    let interface = &setup.interface;
    if interface.is_bus() {
        return trial::bus::behaviours(setup);
    }
    let has_keep = interface.sources.iter().any(|source| source.field(FieldKind::Keep).is_some());
    let has_strobe = |stream: &Stream| stream.field(FieldKind::Strobe).is_some();
    let is_transform = setup.profile().has_reference();
    let all = [
        (Behaviour::ShortReset, setup.checks_reset() && setup.environment.reset_cycles > 1),
        (Behaviour::TrafficInReset, setup.checks_reset()),
        (Behaviour::LongPacket, measured.longest_stored_packet.is_some()),
        (Behaviour::TrafficInFlush, setup.flushes() != 0),
        (Behaviour::OneSidedReset, setup.checks_reset() && setup.resettable().count() > 1),
        (Behaviour::Overflow, setup.environment.room.is_some()),
        (Behaviour::RamCollision, interface.ram.as_ref().is_some_and(|ram| ram.can_collide())),
        (Behaviour::UnaskedResponse, interface.responses().next().is_some()),
        (
            Behaviour::AbsentBytes,
            is_transform && interface.sources.iter().any(framing::has_absent_bytes),
        ),
        (Behaviour::HeldSelect, !interface.packet_selects().is_empty()),
        (Behaviour::HeldSideband, framing::held_sidebands(interface).next().is_some()),
        (
            Behaviour::PositionBytes,
            interface.lanes.is_some() && interface.sinks.iter().any(has_strobe)
                || is_transform && interface.sources.iter().any(has_strobe),
        ),
        (
            Behaviour::SparseKeep,
            has_keep && (is_transform || interface.lanes.is_some() && interface.has_packets()),
        ),
    ];
    let general = all.into_iter().filter_map(|(behaviour, applies)| applies.then_some(behaviour));
    let of_flows = interface.streams().filter_map(|stream| End::of(stream).misbehaviour(stream));
    general.chain(of_flows).collect()
}

fn allow(setup: &mut Setup, behaviour: Behaviour, measured: &Measured) {
    let may_drop = setup.profile().may_drop;
    let Setup { interface, environment, contract, sizing } = setup;
    environment.behaviours.push(behaviour);
    match behaviour {
        Behaviour::ShortReset => environment.reset_cycles = 1,
        // Idle edges that the user stated are kept.
        Behaviour::TrafficInReset if environment.judges_idle => environment.idle_cycles = 0,
        Behaviour::LongPacket => {
            let stored = measured.longest_stored_packet.max(contract.max_packet).unwrap_or(1);

            contract.droppable_above = contract.droppable_above.or(may_drop.then_some(stored));
            contract.max_packet = Some(2 * stored.max(sizing.depth) + 4);
        }
        Behaviour::RamCollision => interface.spoil_ram_collisions(),
        Behaviour::UnaskedResponse => interface.allow_unasked_responses(),
        Behaviour::OneSidedReset => contract.recovery = contract.recovery.max(2 * sizing.delay + 4),
        _ => {}
    }
}

/// Adds to the base environment what the user declared that the block withstands.
pub fn tolerate(setup: &mut Setup, settings: &Settings, measured: &Measured) -> Refusable<()> {
    for behaviour in applicable(setup, measured) {
        if settings.contract.tolerate.contains(&behaviour) {
            allow(setup, behaviour, measured);
        }
    }
    if settings.contract.tolerate.contains(&Behaviour::OneSidedReset)
        && setup.ties_resets_together()
    {
        refuse_as!(
            BadFlag,
            "the resets of {} are on one clock, and are never tried apart; leave out --tolerate one_sided_reset, or let its clocks be independent",
            setup.interface.top
        );
    }
    if setup.may_lose_items() && !setup.profile().follows_losses() {
        refuse_as!(
            BadFlag,
            "a {} that loses items cannot be judged; leave traffic_in_flush and one_sided_reset out of --tolerate",
            setup.interface.kind
        );
    }
    let controls = setup.interface.controls.iter().enumerate();
    setup.environment.stirred.extend(
        controls
            .filter(|(_, control)| control.stated == Some(Stated::Free))
            .map(|(index, _)| index),
    );
    if setup.environment.stirred.len() >= MAX_STIRRED {
        refuse_as!(
            TooLarge,
            "at most {} inputs can be free or a flush; --tie the others",
            MAX_STIRRED - 1
        );
    }
    Ok(())
}

/// `closer` is the first engine that closed on the base setup. If none did, none would on a harsher one.
pub fn try_all(
    context: &Context,
    base: &Setup,
    measured: &Measured,
    closer: Option<&dyn Engine>,
    tell: &dyn Fn(Event),
) {
    let stated = &context.plan.settings.contract;
    let is_stated = |behaviour| match behaviour {
        Behaviour::ShortReset => stated.reset_cycles.is_some(),
        Behaviour::LongPacket => stated.max_packet.is_some(),
        _ => false,
    };
    let behaviours = applicable(base, measured)
        .into_iter()
        .filter(|&behaviour| !base.environment.has(behaviour) && !is_stated(behaviour));
    let controls = base.interface.controls.iter().enumerate().filter(|(_, control)| {
        control.stated.is_none() && !control.is_flush && !control.is_setting
    });
    let behaviours: Vec<_> = behaviours.map(Challenge::Behaviour).collect();
    let controls: Vec<_> = controls.map(|(index, _)| index).collect();
    let shares = (behaviours.len() + controls.len()) as u32;
    let tries = Tries { context, base, measured, closer, shares, tell };
    tries.behaviours(behaviours);
    if !base.contract.statuses_in_motion.is_empty() {
        Tries { shares: shares.max(1), ..tries }.attempt(Challenge::Lags);
    }

    let mut harmless = controls;
    harmless.retain(|&index| tries.attempt(Challenge::Controls(vec![index])).is_some());
    // Inputs that do no harm alone may do some together.
    if harmless.len() > 1 {
        harmless.truncate(MAX_STIRRED - base.environment.stirred.len());
        tries.attempt(Challenge::Controls(harmless));
    }
}

struct Tries<'a> {
    context: &'a Context<'a>,
    base: &'a Setup,
    measured: &'a Measured,
    closer: Option<&'a dyn Engine>,
    /// How many tries share the budget of one base search.
    shares: u32,
    tell: &'a dyn Fn(Event),
}

impl Tries<'_> {
    fn behaviours(&self, all: Vec<Challenge>) {
        // Most DUTs withstand both kinds of reset, and one search then covers each alone too.
        let resets = [Behaviour::ShortReset, Behaviour::TrafficInReset].map(Challenge::Behaviour);
        let both = Challenge::Together(resets.to_vec());
        if all == resets && self.closer.is_some() && matches!(self.settle(&both), Settled::Holds) {
            return;
        }
        let (mut withstood, mut are_settled) = (Vec::new(), true);
        for challenge in all {
            // The shortest reset that is enough is found by trying each length in turn.
            let longer = (2..self.base.environment.reset_cycles).filter(|_| challenge == resets[0]);
            let mut tries = [challenge.clone()].into_iter().chain(longer.map(Challenge::ResetOf));
            if let Some((found, is_settled)) =
                tries.find_map(|it| Some((it.clone(), self.attempt(it)?)))
            {
                // What absent bytes hold is a matter of data alone, which no other behaviour bears on.
                if found != Challenge::Behaviour(Behaviour::AbsentBytes) {
                    withstood.push(found);
                    are_settled &= is_settled;
                }
            }
        }
        while withstood.len() > 1 {
            let (needed, settled) = self.together(withstood.clone(), are_settled);
            let has_broken = matches!(settled, Settled::Breaks(_));
            withstood.retain(|challenge| has_broken && *challenge != needed[0]);
            // A behaviour that was not settled alone is listed already.
            if has_broken || are_settled {
                (self.tell)(Event::Tried(Challenge::Together(needed), settled));
            }
        }
    }

    /// Tries these together. If a rule breaks, the list is cut down to those that it needs.
    fn together(&self, mut parts: Vec<Challenge>, may_close: bool) -> (Vec<Challenge>, Settled) {
        let tries = Tries { closer: self.closer.filter(|_| may_close), ..*self };
        let mut settled = tries.settle(&Challenge::Together(parts.clone()));
        for index in (0..parts.len()).rev() {
            if parts.len() > 2 && matches!(settled, Settled::Breaks(_)) {
                let fewer = [&parts[..index], &parts[index + 1..]].concat();
                if let broken @ Settled::Breaks(_) =
                    tries.settle(&Challenge::Together(fewer.clone()))
                {
                    (parts, settled) = (fewer, broken);
                }
            }
        }
        (parts, settled)
    }

    /// Reports how a challenge fared. Unless a rule broke, returns whether the search closed.
    fn attempt(&self, challenge: Challenge) -> Option<bool> {
        let settled = self.settle(&challenge);
        let is_settled = match settled {
            Settled::Holds => Some(true),
            Settled::Open => Some(false),
            Settled::Breaks(_) => None,
        };
        (self.tell)(Event::Tried(challenge, settled));
        is_settled
    }

    fn apply(&self, challenge: &Challenge, setup: &mut Setup) {
        match challenge {
            Challenge::Behaviour(behaviour) => allow(setup, *behaviour, self.measured),
            Challenge::ResetOf(edges) => setup.environment.reset_cycles = *edges,
            Challenge::Together(parts) => parts.iter().for_each(|part| self.apply(part, setup)),
            Challenge::Controls(controls) => setup.environment.stirred.extend(controls),
            Challenge::Lags => setup.contract.try_lags(),
        }
    }

    fn settle(&self, challenge: &Challenge) -> Settled {
        self.context.client.progress("conditions".into());
        let mut setup = self.base.clone();
        self.apply(challenge, &mut setup);
        settle(self.context, &setup, self.closer, self.shares)
    }
}

fn settle(context: &Context, setup: &Setup, closer: Option<&dyn Engine>, shares: u32) -> Settled {
    if setup.may_lose_items() && !setup.profile().follows_losses() {
        return Settled::Open;
    }
    let glance = if setup.interface.is_bus() { trial::bus::glance } else { random::glance };
    if let Some(finding) = glance(context, setup) {
        return Settled::Breaks(Box::new(finding));
    }
    closer.map_or(Settled::Open, |engine| engine.settle(context, setup, shares))
}
