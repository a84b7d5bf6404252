//! The rule `status` of `model/status.rs`, as logic.

use stallproof_sim::formal::{System, Word, constant, resize};
use stallproof_sim::netlist::Net;

use super::levels::{Stretch, stretches};
use super::links::Step;
use super::parts::{Parts, Role, bits};
use super::ports;
use crate::design::Rule;
use crate::model::{Expectation, StatusCheck, Tracking, View};

/// A status with more straight stretches than this is no level or flag that the guesses could follow.
const MOST_STRETCHES: usize = 32;

/// What happened on the step, as far as a status cares.
struct Activity<'a> {
    inside: &'a [Net],
    is_offered: Net,
    is_accepted: Net,
    is_delivered: Net,
    is_in_packet: Net,
    has_long_packet: Net,
}

/// The recent past, as far back as the longest lag.
struct History {
    longest: u32,
    calm_rounds: Word,
    /// For accepts and for deliveries, the longest lag at each, counted down by the rounds.
    timers: [Word; 2],
    counts: Vec<Word>,
}

struct Status<'a> {
    check: &'a StatusCheck,
    stretches: Vec<Stretch>,
    shown: Word,
}

impl Status<'_> {
    /// Whether it shows something other than what the number of items decides.
    fn is_wrong(
        &self,
        system: &System,
        Activity { inside, has_long_packet, .. }: &Activity,
    ) -> Net {
        let may_differ =
            system.and((self.check.may_count_packets && !self.is_exact()).into(), *has_long_packet);
        system.any(self.stretches.iter().map(|stretch| {
            let is_excused = system.and(may_differ, (stretch.first > 0).into());
            system.and(!is_excused, stretch.forbids(system, inside, &self.shown))
        }))
    }

    fn is_exact(&self) -> bool {
        matches!(self.check.expectation, Expectation::ExactLevel | Expectation::ExactSpace { .. })
    }
}

impl Step<'_, '_> {
    /// An error completes "induction does not cover …".
    pub fn judge_statuses(
        &mut self,
        parts: &mut Parts,
        inside: &[Net],
        in_packet: &[Net],
    ) -> Result<(), String> {
        let (system, setup, ports) = (parts.system, parts.setup, self.ports);
        let mut statuses = Vec::new();
        for check in &setup.contract.statuses {
            let (stretches, shown) = (stretches(check), ports::read(self.dut, check.signal));
            if stretches.len() > MOST_STRETCHES {
                return Err(format!("the many steps of {}", setup.interface.name(check.signal)));
            }
            parts.landmarks.extend(stretches.iter().map(|stretch| stretch.first));
            statuses.push(Status { check, stretches, shown });
        }
        if statuses.is_empty() {
            return Ok(());
        }
        let activity = Activity {
            inside,
            is_offered: system.any(self.sources.iter().map(|source| source.is_offering)),
            is_accepted: system.any(ports.accepted.iter().copied()),
            is_delivered: system.any(ports.valid.ids().map(|sink| ports.delivers(parts, sink))),
            is_in_packet: system.any(in_packet.iter().copied()),
            has_long_packet: parts.flag("a long packet has gone in"),
        };
        self.judge_at_rest(parts, &statuses, &activity);
        let (history, is_recent) = self.remember(parts, &activity);
        statuses.iter().for_each(|status| self.judge_in_motion(parts, status, &activity, &history));

        let goes_on = system.any([activity.is_accepted, !system.is(inside, 0), is_recent]);
        let has_long_packet =
            system.or(activity.is_in_packet, system.and(activity.has_long_packet, goes_on));
        self.timing.connect(parts, &[activity.has_long_packet], &[has_long_packet]);
        Ok(())
    }

    fn judge_at_rest(&self, parts: &mut Parts, statuses: &[Status], activity: &Activity) {
        let (system, timing, delay) =
            (parts.system, self.timing, parts.setup.contract.status_delay);
        let adds = self
            .sources
            .entries()
            .map(|(id, it)| system.and(it.in_packet, self.ports.accepted[id]));
        let may_turn = system.any([self.ports.is_stirred, activity.is_delivered, system.any(adds)]);
        let is_still = system.all([!may_turn, !activity.is_offered, !timing.is_resetting]);
        let still = parts.timer("rounds at rest", delay);
        let has_settled = system.reaches(&still, delay.into());
        let longer = system.count(&still, system.and(!has_settled, timing.ends_round), Net::ZERO);
        system.connect_word(&still, &system.mask(is_still, &longer));
        let is_judged = system.and(is_still, has_settled);

        let [has_before, has_filled] =
            ["a status was noted at rest", "one item went in since"].map(|it| parts.flag(it));
        let keeps =
            system.all([has_before, !may_turn, !system.and(activity.is_accepted, has_filled)]);
        let fills = system.all([keeps, !is_judged, system.or(has_filled, activity.is_accepted)]);
        timing.connect(parts, &[has_before, has_filled], &[system.or(keeps, is_judged), fills]);

        for status @ Status { check, shown, .. } in statuses {
            parts.forbid(Rule::Status, system.and(is_judged, status.is_wrong(system, activity)));
            let rises = match check.expectation {
                Expectation::Rises { .. } => true,
                Expectation::Falls { .. } => false,
                Expectation::ExactLevel
                | Expectation::ExactSpace { .. }
                | Expectation::Flag { .. } => continue,
            };
            if parts.shortcuts.fixes_levels {
                let is_wrong = !counts_its_memory(parts, status, activity.inside);
                parts.forbid(Rule::Status, system.and(is_judged, is_wrong));
                continue;
            }
            let before = system.register(shown.len());
            let name = format!("{} at the last rest", parts.setup.interface.name(check.signal));
            parts.name(name, before.clone(), if rises { Role::Count } else { Role::Unknown });
            system.connect_word(&before, &system.choose(is_judged, &before, shown));
            let has_turned =
                if rises { system.less(shown, &before) } else { system.less(&before, shown) };
            parts.forbid(Rule::Status, system.all([is_judged, has_filled, has_turned]));
        }
    }

    /// Also returns whether a transfer is still within the longest lag after the step.
    fn remember(&self, parts: &mut Parts, activity: &Activity) -> (History, Net) {
        let (system, timing, contract) = (parts.system, self.timing, &parts.setup.contract);
        let trackings = || contract.statuses.iter().filter_map(|check| check.tracking);
        let longest = trackings().map(|it| it.lag).max().unwrap_or(0);

        let calmest = longest.max(contract.status_startup);
        let calm_rounds = parts.timer("calm rounds", calmest);
        let grows = system.and(timing.ends_round, !system.reaches(&calm_rounds, calmest.into()));
        let calmer = system.count(&calm_rounds, grows, Net::ZERO);
        timing.connect(parts, &calm_rounds, &system.mask(!self.ports.is_stirred, &calmer));

        let mut is_recent = Net::ZERO;
        let transfers =
            [("an accept", activity.is_accepted), ("a delivery", activity.is_delivered)];
        let timers = transfers.map(|(what, starts)| {
            let timer = parts.timer(format!("lag left after {what}"), longest);
            let less = system.count(
                &timer,
                Net::ZERO,
                system.and(timing.ends_round, !system.is(&timer, 0)),
            );
            let next = system.choose(starts, &less, &constant(longest.into(), timer.len()));
            timing.connect(parts, &timer, &next);
            is_recent = system.or(is_recent, !system.is(&next, 0));
            timer
        });

        let delayed = trackings().filter(|it| it.view == View::Delayed).map(|it| it.lag).max();
        let mut counts: Vec<Word> = Vec::new();
        for edges in 1..=delayed.unwrap_or(0) {
            let count =
                parts.count(format!("items inside {edges} ago"), (1 << activity.inside.len()) - 1);
            timing.connect(parts, &count, counts.last().map_or(activity.inside, Vec::as_slice));
            counts.push(count);
        }
        (History { longest, calm_rounds, timers, counts }, is_recent)
    }

    fn judge_in_motion(
        &self,
        parts: &mut Parts,
        status: &Status,
        activity: &Activity,
        history: &History,
    ) {
        let (system, Status { check, shown, .. }) = (parts.system, status);
        let is_calm = system.and(!self.timing.is_resetting, !self.ports.is_stirred);
        if let Some(above) = check.most.map(|most| u64::from(most) + 1) {
            let is_too_high =
                system.and(!system.reaches(activity.inside, above), system.reaches(shown, above));
            parts.forbid(Rule::Status, system.and(is_calm, is_too_high));
        }
        let Some(tracking) = check.tracking else { return };
        let has_started = system.reaches(
            &history.calm_rounds,
            tracking.lag.max(parts.setup.contract.status_startup).into(),
        );
        let has_packet = system.or(activity.has_long_packet, activity.is_in_packet);
        let is_blind = system.and(check.may_count_packets.into(), has_packet);

        let mut range = history.counts_shown(system, tracking, activity);
        // An exact status is explained only by its first stretch, and another only by its table.
        let stretches =
            &status.stretches[..if status.is_exact() { 1 } else { status.stretches.len() }];
        if !status.is_exact() {
            let (width, last) = (range[1].len(), check.by_items.len().saturating_sub(1) as i64);
            let inside = resize(activity.inside, width);
            let limit = match last {
                0 => system.plus(&inside, 1),
                _ => larger(system, &constant(last.min((1 << width) - 1), width), &inside),
            };
            range[1] = smaller(system, &range[1], &limit);
        }
        let is_explained =
            system.any(stretches.iter().map(|it| it.allows_within(system, &range, shown)));
        let is_late = system.all([
            is_calm,
            has_started,
            !is_blind,
            status.is_wrong(system, activity),
            !is_explained,
        ]);
        parts.forbid(Rule::Status, is_late);
    }
}

/// Whether a status is its value when empty, moved by the items that the output stages have no room for.
/// One that always is at rest cannot turn as the block fills. Its constant low bits are its scale.
fn counts_its_memory(parts: &Parts, Status { check, shown, .. }: &Status, inside: &[Net]) -> Net {
    let (system, depth) = (parts.system, parts.setup.sizing.depth);
    let stages = depth.saturating_sub(parts.memories().max().unwrap_or(depth));
    let stored = system
        .mask(system.reaches(inside, stages.into()), &system.plus(inside, -i64::from(stages)));
    let scale = shown.iter().take_while(|bit| **bit == Net::ZERO).count();
    let width = shown.len().max(scale + stored.len()) + 1;
    let (moved, shown) =
        (resize(&[constant(0, scale), stored].concat(), width), resize(shown, width));
    match check.expectation {
        Expectation::Rises { when_empty } => {
            system.equal(&shown, &system.plus(&moved, when_empty.into()))
        }
        Expectation::Falls { when_empty } => {
            system.is(&system.add(&shown, &moved, Net::ZERO), when_empty.into())
        }
        _ => Net::ZERO,
    }
}

impl History {
    /// The least and the most items that a status may stand for on this step.
    fn counts_shown(&self, system: &System, tracking: Tracking, activity: &Activity) -> [Word; 2] {
        let Tracking { lag, view, hidden, is_early } = tracking;
        let width = activity.inside.len().max(bits(self.longest + hidden)) + 2;
        let minus = |word: &[Net], less: &[Net]| {
            let [word, less] = [word, less].map(|it| resize(it, width));
            system.mask(!system.less(&word, &less), &system.subtract(&word, &less))
        };
        let number = |value: u32| constant(value.into(), width);
        let inside = resize(activity.inside, width);
        let [accepts, deliveries] =
            self.timers.each_ref().map(|it| minus(it, &number(self.longest - lag)));
        let [has_accepts, has_deliveries] = [&accepts, &deliveries].map(|it| !system.is(it, 0));
        let (least, most) = match view {
            View::Delayed => {
                let counts = self.counts.iter().take(lag as usize).map(|it| resize(it, width));
                counts.fold((inside.clone(), inside), |(least, most), count| {
                    (smaller(system, &least, &count), larger(system, &most, &count))
                })
            }
            View::Skewed => (minus(&inside, &accepts), system.add(&inside, &deliveries, Net::ZERO)),
            View::AcrossClocks => {
                let any = number(1 << (width - 1));
                (system.mask(!has_accepts, &inside), system.choose(has_deliveries, &inside, &any))
            }
        };
        let in_transit = system.mask(system.or(has_accepts, has_deliveries), &number(hidden));
        let [leaves, comes] =
            [activity.is_delivered, activity.is_offered].map(|it| system.and(is_early.into(), it));
        [minus(&least, &[leaves]), system.add(&most, &in_transit, comes)]
    }
}

fn smaller(system: &System, a: &[Net], b: &[Net]) -> Word {
    system.choose(system.less(a, b), b, a)
}

fn larger(system: &System, a: &[Net], b: &[Net]) -> Word {
    system.choose(system.less(a, b), a, b)
}
