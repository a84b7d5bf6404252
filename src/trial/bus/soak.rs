//! Seeded random runs on a bus block: many for the engine `soak`, and a few to try out a setup.

use rayon::prelude::*;
use stallproof_sim::PowerUp;

use super::generator::Generator;
use super::pace::random_pace;
use super::play::{Player, Rigour, STARVATION};
use super::shrink::shrink;
use crate::design::Rule;
use crate::model::bus::{BusScript, Fate, Judges, Transaction, Window};
use crate::protocol::bus::Request;
use crate::testbench::Setup;
use crate::trial::context::Context;
use crate::trial::finding::{Finding, Search};
use crate::trial::generator::random_numbers;

/// Runs are made this many at a time, so that the outcome is the same for any number of jobs.
const BATCH: u32 = 8;
const FIRST_STREAM: u64 = 1 << 20;
/// One run in this many has stalls that are long enough for a timeout.
const LONG_STALLS: u32 = 32;

/// Where reads have side effects, this many short runs with a single race are added for each long one.
const RACES: u32 = 8;

#[derive(Default)]
pub struct BusSoak {
    pub runs: u32,
    pub edges: u64,
    pub transactions: u64,
    /// The transactions that were completed on each port.
    pub completed: Vec<u64>,
    /// The addresses whose answers change with time alone.
    pub varying: Vec<u64>,
    pub finding: Option<Finding>,
}

/// What the runs of this setup judge, in turn.
fn purposes(setup: &Setup) -> Vec<Judges> {
    let (contract, windows) = (&setup.contract, &setup.contract.windows);
    let is_bridge = windows.iter().any(Window::is_forwarded);
    let reads_back = (is_bridge || windows.iter().any(Window::is_stored))
        && !contract.waived.contains(Rule::Readback);
    let is_repeatable = !is_bridge && !contract.waived.contains(Rule::Invariance);
    let purposes = [
        (Judges::Protocol, true),
        (Judges::Readback, reads_back),
        (Judges::Invariance, is_repeatable),
        (Judges::Readback, reads_back && is_bridge),
    ];
    purposes.into_iter().filter_map(|(judges, applies)| applies.then_some(judges)).collect()
}

/// Makes `runs` runs of about `beats` beats each, and stops at the first that breaks a rule.
pub fn soak(context: &Context, setup: &Setup, runs: u32, beats: u32) -> BusSoak {
    let (purposes, seed) = (purposes(setup), context.plan.seed);
    let mut soak =
        BusSoak { completed: vec![0; setup.interface.buses.len()], ..BusSoak::default() };
    let mut all_runs = runs;
    while soak.runs < all_runs && soak.finding.is_none() {
        let run = |number: u32| {
            let stalls_long = number % LONG_STALLS == LONG_STALLS - 1;
            // The first batch has no resets, so that a fault which needs none is shown with none.
            let resets = number / BATCH % 2 == 1 && number % 4 != 3;
            let judges = purposes[if stalls_long { 0 } else { number as usize % purposes.len() }];
            let generator =
                Generator::new(setup, random_numbers(seed, FIRST_STREAM + u64::from(number)));
            let script = match number < runs {
                true => generator.script(judges, beats, stalls_long, resets),
                false => generator.one_race(),
            };
            let script = BusScript { varying: soak.varying.clone(), ..script };
            let power_up = PowerUp::Random(seed.wrapping_add(number.into()));
            let player = Player { model: context.dut, setup, power_up };
            (player, player.judge(&script, Rigour::Sure), script)
        };
        let batch: Vec<_> =
            (soak.runs..all_runs.min(soak.runs + BATCH)).into_par_iter().map(run).collect();
        for (player, played, script) in batch {
            (soak.runs, soak.edges) = (soak.runs + 1, soak.edges + played.work);
            soak.completed
                .iter_mut()
                .zip(played.completed)
                .for_each(|(all, more)| *all += u64::from(more));
            soak.transactions += played.transactions;
            all_runs = all_runs.max(u32::from(played.has_harmful_reads) * (1 + RACES) * runs);

            soak.varying.extend(&played.varying);
            if let Some(violation) = played.violation.filter(|_| soak.finding.is_none()) {
                let script = BusScript { varying: played.varying, ..script };
                soak.finding = Some(shrink(&player, Some(Search::Soak), script, violation));
            }
        }
        soak.varying.sort_unstable();
        soak.varying.dedup();
    }
    soak
}

/// A few runs, to try out a variation of a setup.
pub fn glance(context: &Context, setup: &Setup) -> Option<Finding> {
    let is_simple = setup.interface.buses.iter().all(|bus| bus.is_simple());
    soak(context, setup, 2 * BATCH, if is_simple { 128 } else { 512 }).finding
}

/// Every manager reads and writes one place without a break. Variant 0 has no stalls, and in the
/// others the memories stall at random. Returns nothing if there are no rivals.
pub fn saturation(setup: &Setup, variant: u64) -> Option<BusScript> {
    let (buses, windows) = (&setup.interface.buses, &setup.contract.windows);
    let target = windows.iter().find(|window| window.is_forwarded()).or(windows.first())?.base;
    let rivals = windows.iter().filter(|window| window.base == target).flat_map(|window| {
        let bytes = buses[window.bus].bytes;
        let request = Request { prot: window.prot, ..Request::single(target, bytes) };
        let both = [
            Transaction::read(window.bus, request),
            Transaction::write(window.bus, request, bytes, || 0),
        ];
        both.into_iter()
            .filter(|it| window.fate(it.is_write).is_some_and(|fate| fate != Fate::Refused))
    });
    let mut rivals: Vec<_> = rivals.collect();
    rivals.sort_by_key(|it| (it.bus, it.is_write));
    rivals.dedup_by_key(|it| (it.bus, it.is_write));
    let each = (rivals.len() > 1).then_some(STARVATION + 64)?;
    let edges = if variant == 0 { 0 } else { 8 * each * rivals.len() };
    let mut pace = random_pace(&mut random_numbers(variant, FIRST_STREAM), buses.len(), edges, 4);
    let ports = pace.iter_mut().zip(buses.iter().cycle());
    ports.filter(|(_, bus)| bus.is_subordinate).for_each(|(pace, _)| *pace = BusScript::WILLING);
    let transactions = rivals.iter().cycle().take(each * rivals.len()).cloned().collect();
    Some(BusScript { transactions, pace, judges: Judges::Fairness, ..BusScript::default() })
}
