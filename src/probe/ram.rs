//! Finds the read latency that a FIFO controller expects of its RAM, and what it expects to read
//! from a word as that is written.

use std::cmp::Reverse;

use stallproof_sim::Ram;
use stallproof_support::text::list;

use crate::catalogue::{Refusable, refuse_as};
use crate::design::{RamCollision, Rule};
use crate::testbench::{Outcome, Setup, Stimulus};
use crate::trial::{Context, Run, random};

/// The items in each burst of the run that compares the readings.
const BURSTS: [u32; 6] = [1, 1, 2, 5, 40, 3];
/// The rounds that this run waits for anything.
const PATIENCE: u32 = 256;

/// Settles on a RAM with which items pass, for the probes that come before [`learn`].
pub fn guess(context: &Context, setup: &mut Setup) {
    choose(context, setup);
}

pub fn learn(context: &Context, setup: &mut Setup) -> Refusable<()> {
    let working = choose(context, setup);
    if working.len() > 1 {
        refuse_as!(
            UndeclaredProtocol,
            "{} works with a RAM of several read latencies ({}); say which it has with --ram-latency N",
            setup.interface.top,
            list(working)
        );
    }
    // A controller may meet a write too seldom for the one run to show what it needs.
    let can_collide = setup.interface.ram.as_ref().filter(|ram| ram.can_collide());
    if let Some(ram) =
        can_collide.filter(|_| context.plan.settings.contract.ram_collision.is_none())
        && ram.collision == Some(RamCollision::Old)
        && random::glance(context, setup).is_some()
    {
        let mut other = setup.clone();
        other.interface.set_ram(ram.latency, Some(RamCollision::New));
        if random::glance(context, &other).is_none() {
            *setup = other;
        }
    }
    Ok(())
}

/// Takes the RAM with which the most items come out right, and of those the plainest. A faulty
/// controller thus fails with the RAM that it was meant for. Returns each latency that works.
fn choose(context: &Context, setup: &mut Setup) -> Vec<u32> {
    let stated = &context.plan.settings.contract;
    if setup.interface.ram.is_none() {
        return Vec::new();
    }
    let mut trial = setup.judging(&[Rule::Order, Rule::Occupancy, Rule::Drain]);
    trial.sizing.patience = trial.sizing.patience.max(PATIENCE);
    (trial.contract.bound, trial.contract.capacity) = (Some(trial.sizing.patience), None);
    let traffic = context.singles(&trial);

    let mut readings = Vec::new();
    for latency in stated.ram_latency.map_or(0..=Ram::MAX_LATENCY, |edges| edges..=edges) {
        for collision in [RamCollision::Old, RamCollision::New] {
            trial.interface.set_ram(Some(latency), Some(collision));
            let (works, items) = context.run(&trial, &traffic, |run| {
                (exercise(run).is_ok() && run.deliveries > 0, run.deliveries)
            });
            explain!(
                context,
                "with a read latency of {latency} and the {collision} word on a collision, {items} items came out right; no rule broke: {works}"
            );
            readings.push((works, if works { 0 } else { items }, latency, collision));
        }
    }
    let best = readings.iter().min_by_key(|(works, items, ..)| Reverse((*works, *items)));
    best.into_iter().for_each(|&(.., latency, collision)| {
        setup.interface.set_ram(Some(latency), stated.ram_collision.or(Some(collision)));
    });
    let mut working: Vec<_> = readings.iter().filter(|it| it.0).map(|it| it.2).collect();
    working.dedup();
    let is_guessed = working.is_empty() && stated.ram_latency.is_none();
    setup.interface.ram.iter_mut().for_each(|ram| ram.is_latency_guessed = is_guessed);
    working
}

/// Stalls each burst, so that no bypass can carry it, and then streams through what is left.
fn exercise(run: &mut Run) -> Outcome {
    for items in BURSTS {
        run.hold(Stimulus::FILL, items)?;
        run.hold(Stimulus::IDLE, 2 * Ram::MAX_LATENCY)?;
        run.stream(items - 1)?;
        run.drain()?;
    }
    run.stream(16)?;
    run.drain()
}
