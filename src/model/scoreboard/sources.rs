//! How items enter the model, and how they leave it.

use std::ops::Range;

use super::Source;
use super::{Scoreboard, Sink};
use crate::interface::{Sinks, SourceId, Sources};
use crate::model::fairness::Wait;
use crate::model::payloads::Payloads;
use crate::model::queue::{Entry, Fate};

impl Scoreboard<'_> {
    /// Puts the source's next item on offer, unless one is on offer already or it has no more.
    #[inline]
    pub fn offer(&mut self, id: SourceId, payloads: &mut impl Payloads) {
        let source = &mut self.sources[id];
        let is_unasked = self.shape.responders.has(id) && source.asked == 0;
        if source.is_offering || is_unasked || !payloads.has_more(id) {
            return;
        }
        payloads.offer(id);
        source.is_offering = true;
        let mut entry = Entry {
            due: self.shape.sinks[id],
            fate: source.packet.1,
            is_undecided: false,
            items: 1,
        };
        let is_routed = self.interface.sources[id].routes.is_some();
        if (is_routed || self.shape.picks_sinks) && source.sent > 0 {
            entry.due = source.packet.0;
        } else if is_routed {
            entry.due = payloads.destination(id, source.queue.len()).map_or(entry.due, Sinks::only);
            source.packet.0 = if self.shape.with_packets.has(id) { entry.due } else { Sinks::NONE };
        } else if self.shape.picks_sinks {
            entry.is_undecided = true;
            source.packet.0 = if self.shape.with_packets.has(id) { entry.due } else { Sinks::NONE };
        }
        source.queue.push(entry);
    }

    #[inline]
    pub(super) fn accept(&mut self, id: SourceId, payloads: &mut impl Payloads) {
        let source = &mut self.sources[id];
        let len = source.queue.len();
        let ends_packet = !self.shape.with_packets.has(id) || payloads.ends_packet(id, len - 1);
        payloads.accept(id);
        source.is_offering = false;
        source.unfinished += 1;
        source.sent = self.shape.most_sent.min(source.sent + 1);

        // A packet of which a part has come out can no longer be dropped whole.
        let is_too_long = self.contract.droppable_above == Some(source.sent - 1);
        if self.recovering > 0 {
            source.queue.edit(len - 1..len, |entry| entry.fate = Fate::Losable);
        } else if is_too_long && source.unfinished == source.sent {
            source.queue.edit(len - source.sent..len, |entry| {
                (entry.fate, entry.is_undecided) = (Fate::Droppable, true)
            });
            source.packet.1 = Fate::Droppable;
        }
        if ends_packet {
            (source.unfinished, source.sent, source.packet) = Default::default();
        }
        if self.shape.may_serve_early {
            self.retire_served(id, payloads);
        }
    }

    /// Forgets the accepted items that are due nowhere.
    pub(super) fn retire_served(&mut self, id: SourceId, payloads: &mut impl Payloads) {
        let served = |board: &Self| {
            let source = &board.sources[id];
            let (ranks, _) = source.queue.spans().find(|(_, entry)| !entry.due.any())?;
            (ranks.start < source.inside()).then_some(ranks.start)
        };
        while let Some(rank) = served(self) {
            self.forget(id, rank, payloads);
        }
    }

    /// Forgets the droppable items that the DUT no longer holds, which keeps the proof's states
    /// few. A packet counts as dropped once its first item is gone.
    pub fn forget_lost<P: Payloads>(
        &mut self,
        payloads: &mut P,
        is_lost: impl Fn(&P, SourceId, u32) -> bool,
    ) {
        for id in self.sources.ids() {
            let source = &self.sources[id];
            let (inside, finished) = (source.inside(), source.inside() - source.unfinished);
            let lost = |(ranks, entry): (Range<u32>, &Entry)| {
                let (first, fate, is_finished) = (ranks.start, entry.fate, ranks.end <= finished);
                ranks.filter(move |&rank| rank < inside).filter_map(move |rank| match fate {
                    Fate::Due => None,
                    Fate::Droppable => (is_finished || rank > first).then_some((rank, first)),
                    Fate::Losable | Fate::Flushed => Some((rank, rank)),
                })
            };
            let lost: Vec<_> = source
                .queue
                .spans()
                .flat_map(lost)
                .filter(|&(_, telling)| is_lost(payloads, id, telling))
                .collect();
            lost.into_iter().rev().for_each(|(rank, _)| self.forget(id, rank, payloads));
        }
    }

    /// Forgets an item that has been accepted.
    pub fn forget(&mut self, id: SourceId, rank: u32, payloads: &mut impl Payloads) {
        let source = &mut self.sources[id];
        source.unfinished -= u32::from(rank + source.unfinished >= source.inside());
        source.queue.edit(rank..rank + 1, |entry| entry.items = 0);
        payloads.retire(id, rank);
    }

    /// Call before an edge with a flush. What is inside must be gone once the block has recovered.
    pub fn flush(&mut self, payloads: &mut impl Payloads) {
        self.upset(if self.contract.may_keep_flushed { Fate::Losable } else { Fate::Flushed });
        (self.in_packet() - self.offering())
            .iter()
            .for_each(|id| self.abandon_packet(id, payloads));
    }

    /// Call before each edge of a reset of only some domains, with the sources that it resets.
    pub fn reset_one_side(&mut self, sources: Sources, payloads: &mut impl Payloads) {
        for id in sources.iter() {
            // The DUT may already have shown the item on offer, so it counts as accepted and is not
            // offered again.
            if std::mem::take(&mut self.sources[id].is_offering) {
                payloads.accept(id);
                self.retire_served(id, payloads);
            }
            self.abandon_packet(id, payloads);
        }
        self.upset(Fate::Losable);
    }

    fn abandon_packet(&mut self, id: SourceId, payloads: &mut impl Payloads) {
        let source = &mut self.sources[id];
        (source.unfinished, source.sent, source.packet) = Default::default();
        payloads.restart(id);
    }

    fn upset(&mut self, fate: Fate) {
        self.recovering = self.contract.recovery + 1;
        // Every field is named, so that the compiler asks whether a new one survives.
        for source in self.sources.iter_mut() {
            let inside = source.inside();
            let Source {
                queue,
                wait,
                is_offering: _,
                unfinished: _,
                sent: _,
                packet: _,
                lanes_out: _,
                lead: _,
                asked: _,
            } = source;
            queue.edit(0..inside, |entry| (entry.fate, entry.is_undecided) = (fate, false));
            *wait = Wait::default();
        }
        for Sink { hold, owner, is_reading: _ } in self.sinks.iter_mut() {
            (*hold, *owner) = Default::default();
        }
    }

    /// Counts a round of recovery. At its end, what was flushed is gone.
    pub(super) fn recover(&mut self, payloads: &mut impl Payloads) {
        self.recovering -= 1;
        for id in self.sources.ids().filter(|_| self.recovering == 0).collect::<Vec<_>>() {
            let source = &mut self.sources[id];
            source.lanes_out = 0;
            source.queue.edit(0..source.inside(), |entry| {
                if entry.fate == Fate::Flushed {
                    entry.due = Sinks::NONE;
                }
            });
            self.retire_served(id, payloads);
        }
    }
}
