//! Drives and samples the streams and controls, leaving out what the protocol forbids.

use super::Testbench;
use crate::design::Behaviour;
use crate::interface::{Domains, Id, Interface, Sinks, SourceId, Sources};
use crate::protocol::{End, FlowControl, Misstep, Sample};
use crate::testbench::sequencer::Instant;
use crate::testbench::setup::Setup;
use crate::testbench::simulator::Simulator;
use crate::testbench::stimulus::Stimulus;

/// The stimulus of an edge, less what the protocol forbids.
#[derive(Clone, Copy)]
pub(super) struct Requests {
    /// The streams whose inputs are driven on this step.
    driven: (Sources, Sinks),
    /// Those of them that take part. The rest are in a reset, or idle after one.
    active: (Sources, Sinks),
    /// The domains that tick, and are idle just after a reset.
    idle: Domains,
    offer: Sources,
    ready: Sinks,
}

impl<S: Simulator> Testbench<'_, S> {
    /// Drives the flushes and free inputs. Returns those that really moved, since a flush may have
    /// to wait.
    #[inline(always)]
    pub(super) fn drive_controls(&mut self, stimulus: Stimulus, ticks: Domains) -> u32 {
        let Setup { interface, environment, .. } = self.setup;
        let mut stirs = 0;
        for (bit, &index) in environment.stirred.iter().enumerate() {
            let control = &interface.controls[index];
            if !ticks.has(control.domain) && !self.sequencer.subject().any() {
                continue;
            }
            let may_flush = !self.sequencer.subject().any()
                && (environment.has(Behaviour::TrafficInFlush)
                    || !self.scoreboard.offering().any());
            let is_stirred = stimulus.stirs >> bit & 1 == 1 && (may_flush || !control.is_flush);
            self.simulator.drive_control(index, is_stirred.then_some(stimulus.pick));
            stirs |= u32::from(is_stirred) << bit;
        }
        if stirs & self.flushes != 0 {
            self.scoreboard.flush(&mut self.simulator);
        }
        stirs
    }

    /// Puts new items on offer where that is allowed.
    #[inline(always)]
    pub(super) fn requests(&mut self, stimulus: Stimulus, ticks: Domains) -> Requests {
        let Setup { interface, environment, .. } = self.setup;
        let streams = |domains: Domains| match domains {
            _ if domains == self.domains => (interface.sources.all(), interface.sinks.all()),
            _ => (
                interface.sources.matching(|source| domains.has(source.domain)),
                interface.sinks.matching(|sink| domains.has(sink.domain)),
            ),
        };
        let subject = self.sequencer.subject();
        let (driven, active) = (streams(ticks | subject), streams(ticks - subject));
        // A DUT in recovery may swallow any number of items, and their IDs must stay distinct.
        let may_offer = !self.scoreboard.is_recovering()
            || (self.flushes == 0 || environment.has(Behaviour::TrafficInFlush))
                && self.scoreboard.inside() < self.setup.sizing.depth + 2;
        if may_offer {
            (stimulus.offer & active.0)
                .iter()
                .for_each(|source| self.scoreboard.offer(source, &mut self.simulator));
        }
        let (mut offer, mut ready) =
            (self.scoreboard.offering() & active.0, stimulus.ready & active.1);
        if let Some(room) = &mut self.room {
            (offer, ready) = room.limit(&self.scoreboard, offer, ready);
            ready = ready & active.1;
        }
        if subject.any() && environment.has(Behaviour::TrafficInReset) {
            let free = streams(self.sequencer.in_reset());
            (offer, ready) = (offer | stimulus.offer & free.0, ready | stimulus.ready & free.1);
        }
        let idle = (ticks & subject) - self.sequencer.in_reset();
        Requests { driven, active, idle, offer, ready }
    }

    /// A select is held with an offer and through a packet. Returns the sources that it leaves out.
    #[inline(always)]
    pub(super) fn drive_select(&mut self, wanted: Option<SourceId>, requests: Requests) -> Sources {
        let Setup {
            interface: Interface { selector: Some(selector), sources, .. },
            environment,
            ..
        } = self.setup
        else {
            return Sources::NONE;
        };
        let (before, may_wander) = (self.selected, environment.has(Behaviour::HeldSelect));
        let wanted = wanted.filter(|source| source.index() < sources.len());
        // A registered select still picks the old source on the edge that it moves. If that source
        // starts a packet then, the select has in effect moved within the packet.
        let starts_packet =
            selector.is_registered && self.scoreboard.opens_packet(before, &mut self.simulator);
        if !self.is_select_held && !starts_packet && requests.driven.0.has(before) {
            let with_work = self.scoreboard.busy();
            let after = (1..=sources.len())
                .map(|step| SourceId::new((before.index() + step) % sources.len()));
            self.selected = wanted
                .or(after.into_iter().find(|source| with_work.has(*source)))
                .unwrap_or(before);
        }
        let wanders = may_wander && self.scoreboard.in_packet().has(self.selected);
        let driven = wanted.filter(|_| wanders).unwrap_or(self.selected);
        self.simulator.drive(selector.signal, selector.values[driven]);
        if selector.is_registered && self.selected != before {
            self.left_behind = self.scoreboard.offering() & Sources::only(before);
        }
        sources.all() - Sources::only(self.selected)
    }

    /// Drives each handshake and payload, and lets them settle.
    #[inline(always)]
    pub(super) fn drive_streams(&mut self, requests: Requests, misbehaves: bool) {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let Requests { driven, active, offer, ready, .. } = requests;
        let (source_ends, sink_ends) = self.ends.split_at_mut(sources.len());
        for id in driven.0.iter() {
            self.simulator.drive_payload(id, (offer & active.0).has(id));
            source_ends[id.index()].drive(&mut self.simulator, &sources[id], offer.has(id));
        }
        for id in driven.1.iter() {
            sink_ends[id.index()].drive(&mut self.simulator, &sinks[id], ready.has(id));
        }
        self.simulator.settle(Instant::Inputs);
        // One flag may depend on another stream's enable, as in a FIFO that falls through.
        while self.has_combinational_ends && self.react(requests) {
            self.simulator.settle(Instant::Inputs);
        }
        if misbehaves && self.may_misbehave {
            self.misbehave(active);
        }
    }

    /// Lets the first end that has something to change do so. Returns whether there was one.
    fn react(&mut self, Requests { driven, offer, ready, .. }: Requests) -> bool {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let (source_ends, sink_ends) = self.ends.split_at_mut(sources.len());
        let wires = &mut self.simulator;
        driven.0.iter().any(|id| source_ends[id.index()].react(wires, &sources[id], offer.has(id)))
            || driven
                .1
                .iter()
                .any(|id| sink_ends[id.index()].react(wires, &sinks[id], ready.has(id)))
    }

    /// Has each active end break its convention, where the environment allows that.
    fn misbehave(&mut self, active: (Sources, Sinks)) {
        let Setup { interface: Interface { sources, sinks, .. }, environment, .. } = self.setup;
        let (source_ends, sink_ends) = self.ends.split_at_mut(sources.len());
        let misbehaves = |end: &mut End, wires: &mut S, stream| {
            end.misbehaviour(stream).is_some_and(|it| environment.has(it))
                && end.misbehave(wires, stream)
        };
        for id in active.0.iter() {
            if misbehaves(&mut source_ends[id.index()], &mut self.simulator, &sources[id]) {
                // Junk on the bus shows a write that should have done nothing.
                self.simulator.drive_payload(id, false);
            }
        }
        for id in active.1.iter() {
            misbehaves(&mut sink_ends[id.index()], &mut self.simulator, &sinks[id]);
        }
        self.simulator.settle(Instant::Inputs);
    }

    /// An enable must not stay high against its flag while only other clocks tick.
    pub(super) fn release_combinational_ends(&mut self) {
        let ends = self.ends.iter_mut().zip(self.setup.interface.streams());
        for (end, stream) in ends.filter(|(end, _)| end.is_combinational()) {
            end.drive(&mut self.simulator, stream, false);
        }
        self.simulator.settle(Instant::Inputs);
    }

    /// The transfers of this edge, and the first rule of a flow control that the DUT broke on it.
    #[inline(always)]
    pub(super) fn sample(
        &mut self,
        requests @ Requests { active, offer, ready, .. }: Requests,
    ) -> (Sample, Option<Misstep>) {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let mut sample = Sample { watched: active.1, ..Sample::default() };
        if self.has_permissions {
            self.sample_permissions(requests, &mut sample);
        }
        if self.room.is_some() {
            sample.is_held_back |= ((self.scoreboard.offering() & active.0) - offer).any();
        }
        let (source_ends, sink_ends) = self.ends.split_at_mut(sources.len());
        let (wires, mut misstep) = (&mut self.simulator, None);
        for id in active.0.iter() {
            let end = &mut source_ends[id.index()];
            let owed = end.credits_owed();
            match end.accepts(wires, &sources[id], offer.has(id)) {
                Ok(is_accepted) => sample.accepted.insert_if(id, is_accepted),
                Err(wrong) => misstep = misstep.or(Some(wrong)),
            }
            if end.credits_owed() < owed {
                sample.uncredited = sample.uncredited - Sources::only(id);
            }
        }
        for id in active.1.iter() {
            match sink_ends[id.index()].shows(wires, &sinks[id], ready.has(id)) {
                Ok((is_valid, is_ready)) => {
                    sample.valid.insert_if(id, is_valid);
                    sample.ready.insert_if(id, is_ready);
                }
                Err(wrong) => misstep = misstep.or(Some(wrong)),
            }
        }
        sample.slot_is_ready = self.setup.contract.is_elastic
            && sources[SourceId::FIRST].ready.is_none_or(|ready| wires.is_active(ready));
        (sample, misstep)
    }

    /// Notes who owes a credit before this edge, and lets the sources that idle after a reset see
    /// what the DUT allows them.
    fn sample_permissions(&mut self, requests: Requests, sample: &mut Sample) {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let (source_ends, sink_ends) = self.ends.split_at_mut(sources.len());
        for (id, source) in sources.entries() {
            let end = &mut source_ends[id.index()];
            if requests.idle.has(source.domain) {
                end.idles(&mut self.simulator, source);
            }
            sample.uncredited.insert_if(id, end.credits_owed() > 0);
        }
        sample.shows_when_ready = sinks.matching(|sink| sink.flow.needs_permission());
        let mut unwilling = (requests.active.1 - requests.ready).iter();
        sample.is_held_back = unwilling.any(|id| sink_ends[id.index()].credits_owed() > 0);
    }

    /// Whether the DUT holds a credit of some sink.
    pub fn has_unspent_credit(&self) -> bool {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let mut ends = sinks.iter().zip(&self.ends[sources.len()..]);
        ends.any(|(sink, end)| sink.flow.credits().is_some_and(|it| end.credits_owed() < it.count))
    }

    /// The credits that the DUT has yet to grant or to return to a source.
    pub fn credits_owed(&self, source: SourceId) -> u32 {
        self.ends[source.index()].credits_owed()
    }
}
