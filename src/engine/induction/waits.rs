//! The rules `drain` and `progress` as bounded waits, and the declared capacity and throughput.
//!
//! A wait that is always over within a few rounds is no deadlock. The bound is short, since a short
//! one is easier to prove, and a block that needs a longer one is left to the other searches.

use stallproof_sim::formal::{Word, constant, resize};
use stallproof_sim::netlist::Net;

use super::links::{Contents, Step};
use super::parts::{Parts, bits};
use crate::design::{Rate, Rule};
use crate::interface::{Id, SourceId};
use crate::model::Paces;

/// The items inside the whole block, before the step and after it.
pub fn totals(parts: &Parts, contents: &[Contents]) -> [Word; 2] {
    let (system, spare) = (parts.system, bits(contents.len().saturating_sub(1) as u32));
    let width = contents.iter().map(|it| it.inside.len()).max().unwrap_or(0) + spare;
    let add = |total: Word, word: &Word| system.add(&total, &resize(word, width), Net::ZERO);
    let words = |after: bool| {
        contents.iter().map(move |it| if after { &it.inside_after } else { &it.inside })
    };
    [false, true].map(|after| words(after).fold(constant(0, width), add))
}

/// The rounds that anything may wait.
fn bound(parts: &Parts) -> u32 {
    let (sizing, stated) = (parts.setup.sizing, parts.setup.contract.bound);
    (sizing.settling() + 2 * sizing.pause).min(stated.unwrap_or(u32::MAX))
}

impl Step<'_, '_> {
    /// `in_packet` has the sources whose packet is open after the step.
    pub fn judge_waits(&self, parts: &mut Parts, contents: &[Contents], in_packet: &[Net]) {
        let (system, ports, setup) = (parts.system, self.ports, parts.setup);
        let (interface, contract) = (&setup.interface, &setup.contract);
        let refused = |id: SourceId| system.and(self.sources[id].is_offering, !ports.accepted[id]);
        let pauses =
            interface.sources.ids().map(|id| system.and(in_packet[id.index()], !refused(id)));
        let holds_up_rivals = system.and(interface.has_rivals().into(), system.any(pauses));
        let counts = system.all([!self.timing.is_resetting, !ports.is_stirred, !holds_up_rivals]);

        let groups = interface.sources.ids().map(|id| interface.group(id) + 1).max().unwrap_or(0);
        for group in 0..groups {
            let sources = || interface.sources.ids().filter(|&id| interface.group(id) == group);
            let links = || {
                interface
                    .links
                    .iter()
                    .zip(contents)
                    .filter(|it| interface.group(it.0.source) == group)
            };
            let sinks = || interface.sinks.ids().filter(|&id| links().any(|it| it.0.sink == id));
            let is_owed = system.any(links().map(|it| it.1.is_owed));
            let is_stalled =
                system.any(sinks().map(|id| system.and(ports.watched[id], !ports.ready[id])));
            let moves = sources()
                .map(|id| ports.accepted[id])
                .chain(sinks().map(|id| ports.delivers(parts, id)));
            let [drains, progresses] =
                [Rule::Drain, Rule::Progress].map(|it| Net::from(!contract.waived.contains(it)));
            let is_judged = system.mux(is_owed, progresses, drains);
            let is_blocked = system.all([counts, is_judged, !is_stalled, !system.any(moves)]);
            let is_unwatched = !system.any(sinks().map(|id| ports.watched[id]));
            let is_shown = system.any(sinks().map(|id| ports.valid[id]));
            let is_unshown = system.all([counts, system.or(is_stalled, is_unwatched), !is_shown]);

            // Nothing is delivered in a deadlock, so one link or one source waits all through it. Each
            // can then be proved alone, unless a stated bound applies to their waits taken together.
            let mut waiters: Vec<_> =
                links().map(|it| it.1.is_owed).chain(sources().map(refused)).collect();
            if contract.bound.is_some() || links().count() == 1 {
                waiters = vec![system.any(waiters)];
            }
            for waits in waiters {
                let is_stuck =
                    self.outlasts(parts, "rounds blocked", system.and(waits, is_blocked));
                parts.demand(Rule::Drain, is_stuck);
                let is_hidden = self.outlasts(
                    parts,
                    "rounds with nothing shown",
                    system.and(waits, is_unshown),
                );
                parts.forbid(Rule::Progress, is_hidden);
            }
        }

        let [_, inside] = totals(parts, contents);
        if let Some(capacity) = contract.capacity {
            let is_overfull = system.reaches(&inside, u64::from(capacity) + 1);
            parts.forbid(Rule::Occupancy, system.and(!self.timing.is_resetting, is_overfull));
        }
        if let Some(capacity) = contract.capacity.filter(|_| contract.must_fill) {
            let delivers = system.any(interface.sinks.ids().map(|id| ports.delivers(parts, id)));
            let was_upset = parts.flag("something left since it was empty");
            let is_upset = system
                .and(!system.is(&inside, 0), system.any([was_upset, delivers, ports.is_stirred]));
            self.timing.connect(parts, &[was_upset], &[is_upset]);
            let is_refused = system.any(interface.sources.ids().map(refused));
            let is_short = system.all([
                counts,
                !is_upset,
                is_refused,
                !system.reaches(&inside, capacity.into()),
            ]);
            let is_underfull =
                self.outlasts(parts, "rounds refused short of the capacity", is_short);
            parts.forbid(Rule::Timing, is_underfull);
        }
        contract.throughput.into_iter().for_each(|rate| self.judge_throughput(parts, rate));
    }

    /// Whether something has gone on for more rounds than the bound.
    fn outlasts(&self, parts: &mut Parts, name: &str, goes_on: Net) -> Net {
        let (system, bound, ends_round) = (parts.system, bound(parts), self.timing.ends_round);
        let rounds = parts.timer(name, bound);
        system.connect_word(
            &rounds,
            &system.mask(goes_on, &system.count(&rounds, ends_round, Net::ZERO)),
        );
        system.all([goes_on, ends_round, system.reaches(&rounds, bound.into())])
    }

    /// With nothing stalling, the block never falls more than the bound's edges behind its rate.
    fn judge_throughput(&self, parts: &mut Parts, Rate { items, edges }: Rate) {
        let (system, ports, paces) = (parts.system, self.ports, parts.setup.profile().paces);
        let offers = self.sources.iter().zip(0..).map(|(source, index)| {
            source.is_offering.invert_if(paces == Paces::LoneSource && index > 0)
        });
        let all =
            offers.chain(ports.ready.iter().copied()).chain(self.timing.ticks.iter().copied());
        let is_flowing = system.and(system.all(all), !ports.is_stirred);
        let passing: Vec<_> = match paces {
            Paces::SlowestSink => ports.valid.iter().copied().collect(),
            Paces::Together | Paces::LoneSource => vec![system.any(ports.valid.iter().copied())],
        };
        let most = bound(parts).saturating_mul(items);
        for passes in passing {
            let shortfall = parts.timer("shortfall", most);
            let width = bits(most.saturating_add(items).max(edges)) + 1;
            let more = system.plus(&resize(&shortfall, width), items.into());
            let less = system
                .mask(system.reaches(&more, edges.into()), &system.plus(&more, -i64::from(edges)));
            let next = system.mask(is_flowing, &system.choose(passes, &more, &less));
            system.connect_word(&shortfall, &next);
            parts.forbid(Rule::Timing, system.reaches(&next, u64::from(most) + 1));
        }
    }
}
