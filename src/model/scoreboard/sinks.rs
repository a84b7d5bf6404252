//! The rules `hold`, `order` and `occupancy`, at one sink.

use super::Scoreboard;
use crate::design::Rule;
use crate::interface::{Pin, SinkId, Sinks, SourceId, Sources};
use crate::model::breach::Breach;
use crate::model::kinds::Compares;
use crate::model::payloads::Payloads;
use crate::model::queue::{Entry, Fate};
use crate::protocol::{Hold, Sample};

/// The item that a sink shows, or else the one that it most likely should.
#[derive(Clone, Copy)]
struct Shown {
    link: usize,
    source: SourceId,
    rank: u32,
    is_right: bool,
}

impl Scoreboard<'_> {
    /// `was_empty` has the sources that had nothing inside before this edge.
    #[inline]
    pub(super) fn watch(
        &mut self,
        sink: SinkId,
        sample: &Sample,
        was_empty: Sources,
        payloads: &mut impl Payloads,
    ) -> Result<(), Breach> {
        let hold = std::mem::take(&mut self.sinks[sink].hold);
        if !sample.valid.has(sink) {
            let judged = hold.judge_idle(&self.interface.sinks[sink]);
            return judged.or_else(|misstep| self.blame(Breach::Protocol(misstep)));
        }
        let stalled = hold.source;
        let is_taken = sample.ready.has(sink);
        let must_hold =
            !is_taken && !self.is_recovering() && !self.contract.waived.contains(Rule::Hold);
        let mut digest = 0;
        if self.contract.waived.contains(Rule::Order)
            && (must_hold || stalled.is_some())
            && !self.contract.has_registered_read
        {
            digest = payloads.digest(sink);
            if hold.has_changed(digest) {
                self.blame(Breach::Changed { sink, due: None })?;
            }
        }
        let source = match self.shape.profile.compares {
            _ if self.contract.has_registered_read => self.watch_read(sink, is_taken)?,
            // During a flush there is no way to tell which parts or lanes are left, so nothing is
            // compared.
            Compares::Parts | Compares::Lanes if self.is_recovering() => SourceId::FIRST,
            Compares::Parts => self.watch_join(sink, stalled.is_some(), is_taken, payloads)?,
            Compares::Lanes => {
                let framing = self.watch_lanes(&hold, is_taken, payloads)?;
                digest = if self.contract.waived.contains(Rule::Order) { digest } else { framing };
                SourceId::FIRST
            }
            Compares::Items | Compares::Reference => {
                self.watch_item(sink, stalled, (is_taken, must_hold), was_empty, payloads)?
            }
        };
        let is_held = (must_hold || stalled.is_some()) && !self.contract.has_registered_read;
        let uncompared = self.interface.sinks[sink].uncompared().filter(|_| is_held);
        let mut unpaired = Vec::new();
        for (index, signal) in uncompared.enumerate() {
            unpaired.push(payloads.hash(signal));
            if hold.unpaired.get(index).is_some_and(|before| *before != unpaired[index]) {
                self.blame(Breach::Unheld(signal))?;
            }
        }
        if must_hold {
            self.sinks[sink].hold = Hold { source: Some(source), digest, unpaired };
        }
        Ok(())
    }

    /// Whether the source offers an item that does not end its packet.
    pub fn opens_packet(&self, id: SourceId, payloads: &mut impl Payloads) -> bool {
        let source = &self.sources[id];
        source.is_offering && !payloads.ends_packet(id, source.queue.len() - 1)
    }

    /// Returns the source of the item that is shown.
    #[inline]
    fn watch_item(
        &mut self,
        sink: SinkId,
        stalled: Option<SourceId>,
        (is_taken, must_hold): (bool, bool),
        was_empty: Sources,
        payloads: &mut impl Payloads,
    ) -> Result<SourceId, Breach> {
        let found = self.find(sink, stalled.or(self.sinks[sink].owner), payloads);
        if let Some(stalled) = stalled
            .filter(|&stalled| found.is_none_or(|shown| !shown.is_right || shown.source != stalled))
        {
            self.compare_stalled(sink, stalled, payloads)?;
        }
        let Some(shown @ Shown { link, source, rank, is_right }) = found else {
            return self.blame(Breach::Phantom(sink)).map(|()| SourceId::FIRST);
        };
        if !is_right {
            if was_empty == self.interface.sources.all() && !self.contract.falls_through {
                self.blame(Breach::Phantom(sink))?;
            }
            self.blame(Breach::WrongItem { link, rank })?;
        }
        if let Some(owner) = self.sinks[sink]
            .owner
            .filter(|owner| *owner != source && !self.interface.may_interleave)
        {
            self.blame(Breach::Interleaved { sink, owner, rival: source })?;
        }
        if is_taken {
            self.deliver(sink, shown, payloads)?;
        } else if must_hold && (self.shape.picks_sinks || self.sources[source].queue.has_doubt()) {
            self.decide(sink, source, rank);
            // Once an item that survived a flush or a reset is shown and stalled, it must be
            // delivered.
            self.sources[source].queue.edit(rank..rank + 1, |entry| {
                if entry.fate == Fate::Losable && entry.due == Sinks::only(sink) {
                    entry.fate = Fate::Due;
                }
            });
            self.retire_served(source, payloads);
        }
        Ok(source)
    }

    /// The item that the sink shows. Among equal payloads, an accepted item is preferred to one on
    /// offer, and then one from `expected`.
    #[inline]
    fn find(
        &self,
        sink: SinkId,
        expected: Option<SourceId>,
        payloads: &mut impl Payloads,
    ) -> Option<Shown> {
        let mut best: Option<(Shown, [bool; 3])> = None;
        for &link in &self.shape.links[sink] {
            let source = self.interface.links[link].source;
            let state = &self.sources[source];
            for rank in state.queue.candidates(sink, self.shape.picks_sinks) {
                let is_right = payloads.shows(&self.interface.links[link], rank);
                let (is_inside, is_expected) = (rank < state.inside(), expected == Some(source));
                let merit = if is_right {
                    [true, is_inside, is_expected]
                } else {
                    [false, is_expected, is_inside]
                };
                if best.is_none_or(|(_, best)| merit > best) {
                    best = Some((Shown { link, source, rank, is_right }, merit));
                }
                if is_right {
                    break;
                }
            }
        }
        best.map(|(shown, _)| shown)
    }

    #[cold]
    fn compare_stalled(
        &mut self,
        sink: SinkId,
        source: SourceId,
        payloads: &mut impl Payloads,
    ) -> Result<(), Breach> {
        let links = &self.interface.links;
        let link =
            self.shape.links[sink].iter().copied().find(|&link| links[link].source == source);
        let due = link.zip(self.sources[source].queue.candidates(sink, false).next());
        match due {
            Some((link, rank))
                if !self.contract.waived.contains(Rule::Order)
                    && !payloads.shows(&links[link], rank) =>
            {
                self.blame(Breach::Changed { sink, due })
            }
            _ => Ok(()),
        }
    }

    /// Commits a shown item's packet to this sink. Older items that were skipped are no longer
    /// expected on it.
    fn decide(&mut self, sink: SinkId, id: SourceId, rank: u32) {
        let (source, picks_sinks) = (&mut self.sources[id], self.shape.picks_sinks);
        let Some((ranks, entry)) = source.queue.span_of(rank) else { return };
        let due = if picks_sinks { Sinks::only(sink) } else { entry.due };
        match entry.fate {
            // It may still be lost before the DUT has recovered, so its fate stays open.
            Fate::Flushed | Fate::Losable => {
                source.queue.edit(rank..rank + 1, |entry| entry.due = due)
            }
            Fate::Due | Fate::Droppable => {
                if ranks.end == source.queue.len()
                    && self.shape.with_packets.has(id)
                    && (source.unfinished > 0 || source.is_offering)
                {
                    source.packet = (if picks_sinks { due } else { source.packet.0 }, Fate::Due);
                }
                source.queue.edit(ranks, |entry| {
                    (entry.due, entry.fate, entry.is_undecided) = (due, Fate::Due, false)
                });
            }
        }
        source.queue.edit(0..rank, |entry| entry.due = entry.due - Sinks::only(sink));
    }

    #[inline]
    fn deliver(
        &mut self,
        sink: SinkId,
        Shown { source, rank, .. }: Shown,
        payloads: &mut impl Payloads,
    ) -> Result<(), Breach> {
        let is_inside = rank < self.sources[source].inside();
        if !is_inside && !self.shape.may_serve_early {
            self.blame(Breach::DeliveredEarly(source))?;
        }
        if self.shape.has_rivals {
            self.pass_turn(sink, source, rank, payloads)?;
        }
        let state = &mut self.sources[source];
        if rank == 0 && is_inside && state.queue.pop_if_only_for(sink) {
            state.unfinished = state.unfinished.min(state.inside());
            payloads.retire(source, 0);
            return Ok(());
        }
        if self.shape.picks_sinks || state.queue.has_doubt() {
            self.decide(sink, source, rank);
        }
        self.sources[source]
            .queue
            .edit(rank..rank + 1, |entry| entry.due = entry.due - Sinks::only(sink));
        self.retire_served(source, payloads);
        Ok(())
    }

    /// Records which source's packet the sink is in, and for `--fair` which sources were passed
    /// over.
    fn pass_turn(
        &mut self,
        sink: SinkId,
        source: SourceId,
        rank: u32,
        payloads: &mut impl Payloads,
    ) -> Result<(), Breach> {
        let starts_packet = self.sinks[sink].owner.is_none();
        let may_be_cut =
            |(_, entry): (_, Entry)| matches!(entry.fate, Fate::Losable | Fate::Flushed);
        let goes_on = self.shape.with_packets.has(source)
            && !self.sources[source].queue.span_of(rank).is_some_and(may_be_cut)
            && !payloads.ends_packet(source, rank);
        self.sinks[sink].owner = goes_on.then_some(source);
        if !self.contract.is_fair {
            return Ok(());
        }
        self.sources[source].wait.end();
        for id in self.sources.ids() {
            let rival = &mut self.sources[id];
            let competes = starts_packet
                && rival.queue.span_of(0).is_some_and(|(_, entry)| entry.due.has(sink));
            rival.wait.note(id, source, competes).or_else(|breach| self.blame(breach))?;
        }
        Ok(())
    }

    pub(super) fn start_waits(&mut self) {
        let inside: Vec<_> = self.sources.iter().map(|source| source.inside()).collect();
        let is_calm = !self.is_recovering();
        for source in self
            .sources
            .iter_mut()
            .filter(|source| is_calm && source.queue.len() > 0 && !source.wait.is_on())
        {
            source.wait.start(inside.iter().copied());
        }
    }

    /// A join shows the oldest item of every source.
    fn watch_join(
        &mut self,
        sink: SinkId,
        was_stalled: bool,
        is_taken: bool,
        payloads: &mut impl Payloads,
    ) -> Result<SourceId, Breach> {
        let links = self.interface.links.iter().enumerate();
        if self.busy() != self.interface.sources.all() {
            self.blame(Breach::Phantom(sink))?;
        }
        for (index, link) in links.clone() {
            if self.busy().has(link.source) && !payloads.shows(link, 0) {
                if was_stalled && !self.contract.waived.contains(Rule::Order) {
                    self.blame(Breach::Changed { sink, due: Some((index, 0)) })?;
                }
                self.blame(Breach::WrongItem { link: index, rank: 0 })?;
            }
        }
        for (index, link) in links.filter(|_| is_taken) {
            if self.busy().has(link.source) {
                self.deliver(
                    sink,
                    Shown { link: index, source: link.source, rank: 0, is_right: true },
                    payloads,
                )?;
            }
        }
        Ok(SourceId::FIRST)
    }

    /// With a registered read, valid only means "not empty". The data is compared on the next edge.
    fn watch_read(&mut self, sink: SinkId, is_taken: bool) -> Result<SourceId, Breach> {
        let id = self.interface.links[self.shape.links[sink][0]].source;
        match (self.sources[id].queue.len(), self.sources[id].inside()) {
            (0, _) => self.blame(Breach::Phantom(sink))?,
            (_, 0) if is_taken => self.blame(Breach::DeliveredEarly(id))?,
            _ => self.sinks[sink].is_reading = is_taken,
        }
        Ok(id)
    }

    /// Compares the payloads that were read on each sink's edge before.
    pub(super) fn compare_reads(
        &mut self,
        watched: Sinks,
        payloads: &mut impl Payloads,
    ) -> Result<(), Breach> {
        for sink in watched.iter().filter(|_| !self.is_recovering()).collect::<Sinks>().iter() {
            let (strobe, is_due) =
                (self.interface.sinks[sink].read_strobe, self.sinks[sink].is_reading);
            let is_wrong = |strobe: Pin| {
                payloads.output(strobe.signal) == Some((is_due == strobe.inverted).into())
            };
            if strobe.is_some_and(is_wrong) {
                self.blame(Breach::WrongStrobe(sink, is_due))?;
            }
        }
        for sink in (watched & self.sinks.matching(|sink| sink.is_reading)).iter() {
            self.sinks[sink].is_reading = false;
            match self.find(sink, None, payloads) {
                // A flush may clear the read register too.
                Some(Shown { is_right: false, .. }) if self.is_recovering() => {}
                Some(shown @ Shown { link, rank, is_right, .. }) => {
                    if !is_right {
                        self.blame(Breach::WrongItem { link, rank })?;
                    }
                    self.deliver(sink, shown, payloads)?;
                }
                None => {}
            }
        }
        Ok(())
    }
}
