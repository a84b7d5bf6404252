//! Turns a counterexample of the monitor into a script, and runs that. Only what breaks there is believed.

use stallproof_sim::PowerUp;
use stallproof_sim::formal::{Lanes, System, Trace};

use super::monitor::{Choice, Monitor};
use crate::design::Value;
use crate::interface::{Bus, Channel, Interface, Part};
use crate::model::bus::{BusScript, Habits, Transaction};
use crate::protocol::bus::Request;
use crate::testbench::Setup;
use crate::trial::bus::{Player, Rigour, shrink};
use crate::trial::{Context, Finding, Search};

/// A script says nothing of the power-up state or the idle payloads, so this many of those are tried.
const TRIES: u64 = 64;

/// The value of each part of one offer, as bytes.
type Offer = Vec<(Part, Vec<u8>)>;

pub fn confirm(
    context: &Context,
    setup: &Setup,
    system: &System,
    monitor: &Monitor,
    trace: &Trace,
) -> Option<Finding> {
    let script = script(&setup.interface, system, monitor, trace);
    (0..TRIES).find_map(|seed| {
        let habits =
            Habits { scrambles: seed % 4 > 1, waits_for_valid: seed % 2 == 1, ..Habits::default() };
        // A ready that waits for valid would rise for an earlier response, and so end a deadlock.
        let script = match seed % 8 {
            7 => BusScript::one_at_a_time(
                script.transactions.iter().chain(script.transactions.last()).cloned(),
            ),
            _ => script.clone(),
        };
        let script = BusScript { habits, seed, ..script };
        let player = Player { model: context.dut, setup, power_up: PowerUp::Random(seed) };
        let violation = player.judge(&script, Rigour::Sure).violation?;
        Some(shrink(&player, Some(Search::Prove), script, violation))
    })
}

fn script(interface: &Interface, system: &System, monitor: &Monitor, trace: &Trace) -> BusScript {
    let buses = &interface.buses;
    let nets = |choice: &Choice| -> Vec<_> {
        choice
            .acts
            .into_iter()
            .chain(choice.payload.iter().flat_map(|(_, word)| word.clone()))
            .collect()
    };
    let free = monitor.free.iter().flat_map(|(_, word)| word.clone());
    let observed: Vec<_> = monitor
        .choices
        .iter()
        .flatten()
        .flat_map(nets)
        .chain(free)
        .chain([monitor.is_running])
        .collect();
    let (mut script, mut was_running) = (BusScript::default(), false);
    let mut offers = vec![[const { Vec::<Offer>::new() }; 5]; buses.len()];
    let flush = |script: &mut BusScript, offers: &mut [[Vec<Offer>; 5]]| {
        for (index, offers) in offers.iter_mut().enumerate() {
            script.transactions.extend(transactions(index, &buses[index], std::mem::take(offers)));
        }
    };
    Lanes::new(system, &observed, &[]).replay(trace, |lanes| {
        let is_high = |net| lanes.get(net) != 0;
        let is_running = is_high(monitor.is_running);
        if std::mem::replace(&mut was_running, is_running) && !is_running {
            flush(&mut script, &mut offers);
            script.pace.extend(buses.iter().map(|_| BusScript::RESET));
        }
        for (choices, offers) in monitor.choices.iter().zip(&mut offers).filter(|_| is_running) {
            let acting = Channel::ALL
                .into_iter()
                .filter(|&it| choices[it as usize].acts.is_some_and(is_high));
            let mut pace = 0;
            for channel in acting {
                let byte = |bits: &[_]| {
                    (0..).zip(bits).map(|(bit, &net)| u8::from(is_high(net)) << bit).sum()
                };
                let values = choices[channel as usize].payload.iter();
                offers[channel as usize].push(
                    values
                        .map(|(part, word)| (*part, word.chunks(8).map(byte).collect()))
                        .collect(),
                );
                pace |= channel.bit();
            }
            script.pace.push(pace);
        }
        for (input, word) in &monitor.free {
            let limb = |bits: &[_]| {
                (0..).zip(bits).map(|(bit, &net)| u64::from(is_high(net)) << bit).sum()
            };
            let value = Value::from_words(&word.chunks(64).map(limb).collect::<Vec<_>>());
            let values = script.free.entry(interface.port_name(*input).into()).or_default();
            values.resize(script.pace.len() / buses.len(), value);
        }
    });
    flush(&mut script, &mut offers);
    script
}

/// The transactions that one port's offers began. A write that lacks a half gets zeros for it.
fn transactions(
    index: usize,
    bus: &Bus,
    [addresses, data, _, reads, _]: [Vec<Offer>; 5],
) -> Vec<Transaction> {
    let bytes = |offer: Option<&Offer>, part| {
        offer?.iter().find(|(other, _)| *other == part).map(|(_, bytes)| bytes.clone())
    };
    let number = |offer, part| {
        Some(bytes(offer, part)?.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte)))
    };
    let request = |offer| Request {
        prot: number(offer, Part::Prot).unwrap_or(0) as u8,
        ..Request::single(number(offer, Part::Address).unwrap_or(0), bus.bytes)
    };
    let write = |nth| {
        let mut word = bytes(data.get(nth), Part::Data).unwrap_or_default().into_iter();
        let mut write = Transaction::write(index, request(addresses.get(nth)), bus.bytes, || {
            word.next().unwrap_or(0)
        });
        write.strobes[0] &= number(data.get(nth), Part::Strobes).unwrap_or(u64::MAX);
        write
    };
    let reads = reads.iter().map(|offer| Transaction::read(index, request(Some(offer))));
    (0..addresses.len().max(data.len())).map(write).chain(reads).collect()
}
