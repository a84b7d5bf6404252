//! Learns what each output that is named as a status means, from how it behaves over a fill and a
//! drain. Correct blocks differ a great deal, so only what is wrong under every convention fails.

mod meaning;
mod walk;

use std::collections::BTreeSet;

use stallproof_support::text::quote;

use self::meaning::{Circumstances, Meaning, Reading};
use self::walk::{Series, walk};
use super::data_sheet::Measured;
use super::journal::Journal;
use super::packets;
use crate::catalogue::{Caveat, Gap};
use crate::design::Rule;
use crate::interface::{FieldKind, Interface, SourceId, StatusKind, StatusPort};
use crate::model::{Contract, Expectation, StatusCheck, Tracking, View};
use crate::testbench::Setup;
use crate::trial::{Context, Finding};

/// Up to this lag, the counts of earlier edges are kept. Each edge triples the proof's states.
const MOST_DELAYED: u32 = 3;

/// Adds the checks to the contract, and a gap for each status that is not understood. `items` is how
/// many packets of one item the block holds. Returns a finding if the walk itself breaks a check.
pub fn learn(
    journal: &Journal,
    setup: &mut Setup,
    measured: &mut Measured,
    items: u32,
    gaps: &mut Vec<Caveat<Gap>>,
) -> Option<Finding> {
    let (context, ports) = (journal.context, setup.interface.status_ports.clone());
    if ports.is_empty() || setup.contract.waived.contains(Rule::Status) {
        return None;
    }
    let (trial, traffic) = (setup.judging(&[]), context.singles(setup));
    let rests = (setup.sizing.patience, setup.sizing.settling());
    let seen = journal.run(&trial, &traffic, |run| walk(run, items, rests)).ok()?;
    let power_ups = || context.power_ups().skip(1);
    let others = power_ups().filter_map(|power_up| {
        context.run_from(power_up, &trial, &traffic, |run| walk(run, 0, rests)).ok()
    });
    let others: Vec<_> = others.collect();
    let is_full = measured.capacity.is_some()
        && seen[0].draining.len() == seen[0].filling.len()
        // Under a ready latency, the last places are reached only by a burst.
        && (setup.interface.has_fixed_capacity() || seen[0].filling.len() > items as usize)
        && !packets::holds_more_of_one(journal, setup, items);
    let hidden = hidden_items(setup, &seen);

    for (index, (port, series)) in ports.iter().zip(&seen).enumerate() {
        let behind = Behind::new(context, &setup.interface, port);
        let circumstances = Circumstances {
            is_full,
            hidden,
            is_known: others.iter().all(|other| other[index].filling[0] == series.filling[0]),
            has_threshold: behind.has_threshold(),
            is_driven: behind.inputs.as_ref().is_some_and(|inputs| !inputs.is_empty()),
        };
        let capacity = setup.contract.capacity.or(measured.capacity).unwrap_or(setup.sizing.depth);
        let reading = meaning::read(port, series, circumstances, capacity);
        let name = setup.interface.name(port.signal);
        explain!(
            context,
            "over a fill, {name} showed {:?}, so it is {reading}",
            &series.filling[..series.filling.len().min(64)]
        );
        let mut gap = |why: &str| {
            let message = format!("{name} {why}; if that is intended, --ignore {}", quote(&name));
            gaps.push(Caveat::new(Gap::UnexplainedStatus, message));
        };
        let meaning = match reading {
            Reading::Status(meaning) => meaning,
            Reading::Counter => continue,
            Reading::Unexplained(why) => {
                gap(&format!("{why}, so nothing judged it"));
                continue;
            }
        };
        let status = Status { port, series, meaning: &meaning, behind, circumstances };
        let declared = context.plan.settings.contract.status_lag;
        let check =
            status.check(setup, measured, declared.or(port.is_stated.then(|| series.lag())));
        let has_two_values = is_full && !port.is_stated && series.filling != series.draining;
        if declared.is_none() && has_two_values {
            gap("differs between a fill and a drain, so it was judged only when empty and full");
            setup.contract.statuses_in_motion.push(check.clone());
        } else if declared.is_none() {
            setup.contract.statuses_in_motion.push(status.check(
                setup,
                measured,
                Some(series.lag()),
            ));
        }
        if check.tracking.is_some() && !port.is_stated && check.by_items.is_empty() {
            gap("does not follow from the number of items, so its lag was judged only when empty");
        }
        setup.contract.statuses.push(check);
        let polarity = if port.inverted { ", active low" } else { "" };
        measured.statuses.push((name.clone(), meaning.words + polarity));
        measured.status_lags.push((name, series.lag()));
    }
    let all = || others.iter().chain([&seen]).flatten();
    let startup = all().map(|series| series.startup).max().unwrap_or(0);
    let slowest = all().map(Series::lag).fold(startup, u32::max);
    if startup > 0 {
        let Contract { statuses, statuses_in_motion, .. } = &mut setup.contract;
        statuses.iter_mut().chain(statuses_in_motion).for_each(|check| check.most = None);
    }
    if setup.contract.statuses.iter().all(|check| check.tracking.is_some()) {
        setup.contract.statuses_in_motion.clear();
    }
    let crossing = u32::from(setup.interface.has_many_clocks());
    setup.contract.status_startup = if startup > 0 { startup + crossing } else { 0 };
    // The margin is for items that are still moving inside, and for a round that several clocks cut
    // short.
    setup.contract.status_delay = slowest + slowest.min(1) + setup.sizing.delay + crossing;

    let rest = setup.contract.status_delay + 2;
    let walks = [(context.plan.power_up(), items)].into_iter().chain(power_ups().map(|it| (it, 0)));
    walks.into_iter().find_map(|(power_up, items)| {
        context.run_from(power_up, setup, &traffic, |run| {
            let violation = walk(run, items, (rest, rest)).err()?;
            (violation.rule == Rule::Status).then(|| Finding::of_probe(run, power_up, *violation))
        })
    })
}

/// How many items may wait in output registers that no status counts. A level shows that, and
/// otherwise each edge of latency after the first may be one.
fn hidden_items(Setup { interface, sizing, .. }: &Setup, seen: &[Series]) -> u32 {
    let levels = interface.status_ports.iter().zip(seen).filter_map(|(port, series)| {
        let uncounted = series.filling.iter().position(|value| *value != series.filling[0])? - 1;
        (port.kind == StatusKind::Level).then_some(uncounted as u32)
    });
    let synchroniser = if interface.has_many_clocks() { 2 } else { 0 };
    levels.max().unwrap_or(sizing.delay.saturating_sub(1 + synchroniser))
}

/// What a status can depend on.
struct Behind<'a> {
    interface: &'a Interface,
    /// The input ports that reach it in the netlist. Without a netlist, any may.
    inputs: Option<BTreeSet<usize>>,
}

impl<'a> Behind<'a> {
    fn new(context: &Context, interface: &'a Interface, port: &StatusPort) -> Self {
        let bits: Vec<_> = port.signal.bits().collect();
        let inputs = context.dut.netlist().ok().map(|netlist| netlist.inputs_behind(&bits));
        Self { interface, inputs: inputs.map(|inputs| inputs.iter().map(|at| at.port).collect()) }
    }

    fn has(&self, port: usize) -> bool {
        self.inputs.as_ref().is_none_or(|inputs| inputs.contains(&port))
    }

    fn has_field(&self, kinds: &[FieldKind]) -> bool {
        let mut fields = self.interface.sources[SourceId::FIRST].fields.iter();
        fields.any(|field| kinds.contains(&field.kind) && self.has(field.signal.port))
    }

    /// Whether it reads a bus that is held at a value which the user did not choose.
    fn has_threshold(&self) -> bool {
        let mut held = self.interface.controls.iter().filter(|control| control.stated.is_none());
        held.any(|control| control.signal.width > 1 && self.has(control.signal.port))
    }
}

/// A status whose meaning is known.
struct Status<'a> {
    port: &'a StatusPort,
    series: &'a Series,
    meaning: &'a Meaning,
    behind: Behind<'a>,
    circumstances: Circumstances,
}

impl Status<'_> {
    /// With a `lag`, it is judged on every edge.
    fn check(&self, setup: &Setup, measured: &Measured, lag: Option<u32>) -> StatusCheck {
        let port = self.port;
        let counts_items = self.meaning.is_exact
            && !matches!(self.meaning.expectation, Expectation::Flag { .. })
            && self.circumstances.is_full
            && measured.capacity_range.is_none()
            && !setup.interface.has_many_clocks();
        let is_packet_blind = port.is_stated
            || port.kind == StatusKind::Full && measured.longest_stored_packet.is_none();
        StatusCheck {
            by_items: self.by_items(measured, lag.is_some()),
            // One that sees a side late may overshoot by its lag.
            most: measured.capacity.filter(|_| counts_items).map(|most| most + self.series.lag()),
            may_count_packets: !is_packet_blind
                && self.behind.has_field(&[FieldKind::Last, FieldKind::Start]),
            tracking: lag.map(|lag| self.tracking(setup, measured, lag)),
            ..StatusCheck::new(port.signal, self.meaning.expectation)
        }
    }

    /// A flag may have hysteresis, and an output register may hide an item from a count. Nothing else
    /// explains two values for one number of items.
    fn must_be_single_valued(&self) -> bool {
        let is_flag = matches!(self.meaning.expectation, Expectation::Flag { .. });
        !is_flag && self.circumstances.hidden == 0
    }

    /// What it must show with each number of items inside. All of the walk is demanded again if the
    /// status was exact, if no register can hide an item from it, or if it `is_tracked` in motion.
    /// Otherwise only its value when full is.
    fn by_items(&self, measured: &Measured, is_tracked: bool) -> Vec<Option<u32>> {
        let Series { filling, draining, .. } = self.series;
        let (when_full, capacity) = (self.meaning.when_full, filling.len() - 1);
        let may_count_bytes = self.port.kind != StatusKind::Full
            && self.behind.has_field(&[FieldKind::Keep, FieldKind::Strobe, FieldKind::Empty]);
        let is_wrong = when_full.is_some_and(|due| due != filling[capacity]);
        let is_fixed = self.circumstances.is_full && measured.capacity_range.is_none();
        if self.port.is_stated || !is_fixed || may_count_bytes && !is_wrong {
            return Vec::new();
        }
        let is_plain = match filling == draining {
            true => self.meaning.is_exact || self.circumstances.hidden == 0,
            false => self.must_be_single_valued(),
        };
        let mut table: Vec<_> =
            filling.iter().map(|it| (is_plain || is_tracked).then_some(*it)).collect();
        table[capacity] = when_full.or(Some(filling[capacity]));
        table
    }

    fn tracking(&self, setup: &Setup, measured: &Measured, lag: u32) -> Tracking {
        let (interface, series) = (&setup.interface, self.series);
        let counts_all = match self.meaning.expectation {
            Expectation::Flag { .. } => false,
            _ => self.meaning.is_exact,
        };
        let hidden = if counts_all { 0 } else { self.circumstances.hidden };
        let is_delayed =
            series.accept_lag == series.delivery_lag && lag <= MOST_DELAYED && hidden == 0;
        let (view, lag) = match is_delayed {
            // The round in which the transfer came may be cut short.
            _ if interface.has_many_clocks() => (View::AcrossClocks, lag + 1),
            true => (View::Delayed, lag),
            false => (View::Skewed, lag),
        };
        let name = interface.name(self.port.signal);
        let is_early = measured.paths.iter().any(|(input, output)| {
            *output == name
                && interface.handshake_inputs().any(|it| interface.name(it.signal) == *input)
        });
        Tracking { lag, view, hidden, is_early }
    }
}
