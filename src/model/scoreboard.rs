//! The scoreboard: it tracks the items inside the DUT, and judges its ports against them.
//!
//! Every rule is judged one edge at a time, so any search checks them all, and any breach is a
//! list of stimuli. A buffer is the smallest case: one source, whose items are due on one sink.

mod lanes;
mod reference;
mod sinks;
mod sources;
mod waits;

use super::breach::Breach;
use super::contract::Contract;
use super::fairness::Wait;
use super::kinds::{Compares, Profile};
use super::payloads::Payloads;
use super::queue::{Fate, Queue};
use super::status::{Activity, Statuses};
use crate::design::Rule;
use crate::interface::{Interface, List, SinkId, Sinks, SourceId, Sources};
use crate::protocol::{Codec, Hold, Sample, Waits};

#[derive(Clone, Debug, Default)]
struct Source {
    queue: Queue,
    /// The youngest live item is on offer, and must be held.
    is_offering: bool,
    /// The accepted live items whose packet has yet to end.
    unfinished: u32,
    /// The accepted items of the open packet, counted only as far as any limit needs.
    sent: u32,
    /// The sinks that the rest of the open packet may go to, and whether it may be dropped.
    packet: (Sinks, Fate),
    /// In a converter, the lanes of the oldest item that have come out.
    lanes_out: u32,
    /// In a transform, the items that it has sent beyond those that the first sink has delivered.
    lead: u32,
    /// For a source of responses, the requests that it has yet to answer.
    asked: u32,
    wait: Wait,
}

#[derive(Clone, Debug, Default)]
struct Sink {
    hold: Hold,
    /// The source whose packet it is in the middle of.
    owner: Option<SourceId>,
    /// An item was read on the edge before, and its payload is yet to be compared.
    is_reading: bool,
}

/// The rounds for which each kind of [`Waits`] has gone on in one group.
#[derive(Clone, Debug, Default)]
struct Waited {
    blocked: u32,
    unshown: u32,
}

/// What is fixed for a run, worked out once.
#[derive(Clone)]
struct Shape {
    profile: Profile,
    /// The links into each sink.
    links: List<SinkId, Vec<usize>>,
    /// The sinks that each source is linked to.
    sinks: List<SourceId, Sinks>,
    groups: Vec<(Sources, Sinks)>,
    with_packets: Sources,
    responders: Sources,
    picks_sinks: bool,
    has_rivals: bool,
    may_serve_early: bool,
    /// A transform's `Source::lead` limits the stimulus. Otherwise only probes read it.
    needs_lead: bool,
    /// The most that `Source::sent` counts to.
    most_sent: u32,
}

#[derive(Clone)]
pub struct Scoreboard<'a> {
    interface: &'a Interface,
    contract: &'a Contract,
    shape: Shape,
    sources: List<SourceId, Source>,
    sinks: List<SinkId, Sink>,
    waited: Vec<Waited>,
    /// The rounds left in which items may be lost, after a flush or a one-sided reset.
    recovering: u32,
    /// The DUT is filling from empty, with nothing delivered. `refused` counts the rounds that it
    /// has refused an item.
    is_filling: bool,
    refused: u32,
    /// How far each sink has fallen behind the declared throughput since anything last stalled.
    shortfalls: Vec<u32>,
    statuses: Statuses,
    /// A transform's reference gave an item that has yet to come out.
    is_owing: bool,
    /// The first deviation in timing since this was last taken. Judging goes on past it.
    pub deviation: Option<Breach>,
}

impl<'a> Scoreboard<'a> {
    pub fn new(interface: &'a Interface, contract: &'a Contract) -> Self {
        let Interface { sources, sinks, links, .. } = interface;
        let linked = |source| {
            links.iter().filter(|link| link.source == source).map(|link| link.sink).collect()
        };
        let (profile, mut groups) = (Profile::of(interface.kind), Vec::new());
        for source in sources.ids() {
            groups.resize(interface.group(source) + 1, (Sources::NONE, Sinks::NONE));
            groups[interface.group(source)].0 |= Sources::only(source);
            groups[interface.group(source)].1 |= linked(source);
        }
        let limit = contract.max_packet.max(contract.droppable_above.map(|limit| limit + 2));
        Self {
            interface,
            contract,
            sources: sources.ids().map(|_| Source::default()).collect(),
            sinks: sinks.ids().map(|_| Sink::default()).collect(),
            waited: vec![Waited::default(); groups.len()],
            shape: Shape {
                profile,
                links: sinks
                    .ids()
                    .map(|sink| (0..links.len()).filter(|&link| links[link].sink == sink).collect())
                    .collect(),
                sinks: sources.ids().map(linked).collect(),
                groups,
                with_packets: sources.matching(|source| source.has_packets()),
                responders: sources.matching(|source| source.answers.is_some()),
                picks_sinks: interface.picks_sinks(),
                has_rivals: interface.has_rivals(),
                may_serve_early: interface.may_acknowledge_late || profile.serves_early,
                needs_lead: profile.has_reference() && interface.can_overflow(),
                most_sent: limit.unwrap_or(1),
            },
            recovering: 0,
            is_filling: contract.must_fill,
            refused: 0,
            shortfalls: Vec::new(),
            statuses: Statuses::default(),
            is_owing: false,
            deviation: None,
        }
    }

    /// The sources that have an item on offer, and must hold it.
    #[inline]
    pub fn offering(&self) -> Sources {
        self.sources.matching(|source| source.is_offering)
    }

    /// The sources of responses that have no request to answer, and so may not offer.
    #[inline]
    fn unasked(&self) -> Sources {
        self.shape.responders.iter().filter(|&id| self.sources[id].asked == 0).collect()
    }

    /// Whether every source that may offer an item is waiting for the DUT to take one.
    #[inline]
    pub fn is_refusing(&self) -> bool {
        let offering = self.offering();
        offering.any() && offering | self.unasked() == self.interface.sources.all()
    }

    /// The sources that have sent a part of a packet.
    #[inline]
    pub fn in_packet(&self) -> Sources {
        self.sources.matching(|source| source.sent > 0)
    }

    /// The sources that have an item on offer or inside.
    pub fn busy(&self) -> Sources {
        self.sources.matching(|source| source.queue.len() > 0)
    }

    /// The sources that must send more before all that is inside can come out.
    pub fn unfinished(&self) -> Sources {
        match self.shape.profile.compares == Compares::Parts && self.busy().any() {
            true => self.interface.sources.all() - self.busy(),
            false => self.in_packet(),
        }
    }

    /// Accepted − delivered, with the items that may have vanished.
    #[inline]
    pub fn inside(&self) -> u32 {
        let live: u32 = self.sources.iter().map(|source| source.inside()).sum();
        live.saturating_sub(self.sinks.iter().filter(|sink| sink.is_reading).count() as u32)
    }

    /// The same for one source.
    #[inline]
    pub fn inside_from(&self, source: SourceId) -> u32 {
        self.sources[source].inside()
    }

    /// The runs of items that it keeps apart. The work in an edge grows with them.
    #[inline]
    pub fn entries(&self) -> usize {
        self.sources.iter().map(|source| source.queue.entries()).sum()
    }

    /// Whether everything that must come out has done so, and has been compared.
    pub fn is_drained(&self) -> bool {
        if self.shape.profile.has_reference() {
            return !self.is_owing;
        }
        let is_reading = self.sinks.iter().any(|sink| sink.is_reading);
        !(self.offering() | self.unfinished() | self.owed()).any()
            && !is_reading
            && !self.is_recovering()
    }

    pub fn is_recovering(&self) -> bool {
        self.recovering > 0
    }

    /// Whether anything here depends on where a round ends.
    pub fn counts_rounds(&self) -> bool {
        self.contract.bound.is_some() || self.is_recovering() || !self.contract.statuses.is_empty()
    }

    /// Empties the model and withdraws every offer.
    pub fn reset(&mut self, payloads: &mut impl Payloads) {
        payloads.clear();
        self.sources.ids().for_each(|id| payloads.restart(id));
        // Every field is named here and in `code`, so that the compiler asks about a new one.
        let Self {
            sources,
            sinks,
            waited,
            recovering,
            is_filling,
            refused,
            shortfalls,
            statuses,
            contract,
            interface: _,
            shape: _,
            is_owing: _,
            deviation: _,
        } = self;
        for source in sources.iter_mut() {
            let mut queue = std::mem::take(&mut source.queue);
            queue.clear();
            *source = Source { queue, ..Source::default() };
        }
        sinks.fill(Sink::default());
        waited.fill(Waited::default());
        (*recovering, *refused, *is_filling) = (0, 0, contract.must_fill);
        shortfalls.clear();
        *statuses = Statuses::default();
    }

    /// Judges one edge, and moves past it. After a breach the state serves only to describe it.
    #[inline(always)]
    pub fn judge(
        &mut self,
        sample: &Sample,
        payloads: &mut impl Payloads,
    ) -> Result<Waits, Breach> {
        if self.shape.profile.has_reference() {
            return self.judge_transform(sample, payloads);
        }
        let has_statuses = !self.contract.statuses.is_empty();
        let held_before = if self.contract.is_elastic || has_statuses { self.inside() } else { 0 };
        if self.contract.has_registered_read {
            self.compare_reads(sample.watched, payloads)?;
        }
        let owed = self.owed();
        let was_empty = self.sources.matching(|source| source.inside() == 0);
        if self.contract.is_fair {
            self.start_waits();
        }
        let before = has_statuses.then(|| (held_before, self.in_packet(), self.has_doubt()));
        sample.accepted.iter().for_each(|source| self.accept(source, payloads));
        for sink in sample.watched.iter() {
            self.watch(sink, sample, was_empty, payloads)?;
        }
        if self.interface.selector.as_ref().is_some_and(|selector| selector.is_exclusive) {
            (sample.accepted & sample.unselected)
                .iter()
                .try_for_each(|source| self.blame(Breach::Unselected(source)))?;
        }
        if self.contract.capacity.is_some_and(|capacity| self.inside() > capacity)
            && !self.has_doubt()
        {
            self.blame(Breach::Overfull { inside: self.inside() })?;
        }
        let is_one_slot = self.contract.is_elastic && !self.is_recovering() && !self.has_doubt();
        if is_one_slot && held_before != u32::from(sample.valid.any()) {
            self.blame(Breach::NotOneSlot { inside: held_before })?;
        }
        let waits = self.count_waits(sample, owed)?;
        if let Some(before) = before {
            self.judge_statuses(sample, before, payloads)?;
        }
        let slot_is_free = held_before == 0 || sample.ready.any();
        if is_one_slot && sample.slot_is_ready != slot_is_free {
            self.blame(Breach::WrongReady(slot_is_free))?;
        }
        if self.is_recovering() && sample.ends_round {
            self.recover(payloads);
        }
        Ok(waits)
    }

    /// Returns the breach if it ends the run. A waived one is dropped, and one of timing is only
    /// noted.
    #[cold]
    pub fn blame(&mut self, breach: Breach) -> Result<(), Breach> {
        match breach.rule() {
            rule if self.contract.waived.contains(rule) => Ok(()),
            Rule::Timing => {
                self.deviation.get_or_insert(breach);
                Ok(())
            }
            _ => Err(breach),
        }
    }

    /// Whether any item may have vanished, so that what is inside is not known exactly.
    pub fn has_doubt(&self) -> bool {
        self.sources.iter().any(|source| source.queue.has_doubt())
    }

    /// The three values are as they were before this edge.
    fn judge_statuses(
        &mut self,
        sample: &Sample,
        (inside, was_in_packet, had_doubt): (u32, Sources, bool),
        payloads: &mut impl Payloads,
    ) -> Result<(), Breach> {
        let activity = Activity {
            inside,
            is_offered: (sample.accepted | self.offering()).any(),
            is_accepted: sample.accepted.any(),
            is_delivered: (sample.valid & sample.ready).any(),
            adds_to_packet: (was_in_packet & sample.accepted).any(),
            is_in_packet: self.in_packet().any(),
            is_upset: sample.is_stirred || self.is_recovering() || had_doubt || self.has_doubt(),
            ends_round: sample.ends_round,
        };
        self.statuses.judge(self.contract, activity, payloads).or_else(|breach| self.blame(breach))
    }

    /// Packs or unpacks the state. Two states that pack alike judge alike from then on.
    #[inline]
    pub fn code(&mut self, codec: &mut impl Codec) {
        let Self {
            sources,
            sinks,
            waited,
            recovering,
            is_filling,
            refused,
            shortfalls,
            statuses,
            contract,
            interface,
            shape,
            is_owing: _,
            deviation: _,
        } = self;
        for (id, source) in sources.ids().zip(sources.iter_mut()) {
            let Source {
                queue,
                is_offering,
                unfinished,
                sent,
                packet: (due, fate),
                lanes_out,
                lead,
                asked,
                wait,
            } = source;
            queue.code(codec);
            codec.flag(is_offering);
            if shape.with_packets.has(id) {
                [unfinished, sent, &mut due.0].into_iter().for_each(|number| codec.number(number));
                fate.code(codec);
            }
            if interface.lanes.is_some() {
                codec.number(lanes_out);
            }
            if shape.needs_lead {
                codec.number(lead);
            }
            if shape.responders.has(id) {
                codec.number(asked);
            }
            if contract.is_fair {
                wait.code(codec);
            }
        }
        for Sink { hold, owner, is_reading } in sinks.iter_mut() {
            hold.code(codec);
            codec.id(owner);
            codec.flag(is_reading);
        }
        for Waited { blocked, unshown } in waited.iter_mut().filter(|_| contract.bound.is_some()) {
            codec.number(blocked);
            codec.number(unshown);
        }
        codec.number(recovering);
        if contract.must_fill {
            codec.flag(is_filling);
            codec.number(refused);
        }
        if contract.throughput.is_some() {
            codec.length(shortfalls);
            shortfalls.iter_mut().for_each(|shortfall| codec.number(shortfall));
        }
        if !contract.statuses.is_empty() {
            statuses.code(codec);
        }
    }
}

impl Source {
    /// The live items that have been accepted.
    #[inline]
    fn inside(&self) -> u32 {
        self.queue.len() - u32::from(self.is_offering) + self.lead
    }
}

#[cfg(test)]
mod tests;
