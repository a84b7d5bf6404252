//! The rules for a transform, whose outputs are compared with those of a reference.
//!
//! The scoreboard cannot tell which inputs an output comes from. So an output is owed only once the
//! sources can do no more: each has an item on offer, or has sent its last.

use super::{Scoreboard, waits::count};
use crate::design::Rule;
use crate::interface::{SinkId, SourceId};
use crate::model::breach::Breach;
use crate::model::payloads::{Comparison, Payloads};
use crate::protocol::{Hold, Sample, Waits};

impl Scoreboard<'_> {
    #[inline(always)]
    pub(super) fn judge_transform(
        &mut self,
        sample: &Sample,
        payloads: &mut impl Payloads,
    ) -> Result<Waits, Breach> {
        for id in sample.accepted.iter() {
            let source = &mut self.sources[id];
            source.queue.clear();
            source.is_offering = false;
            source.lead = source.lead.saturating_add(1);
            source.asked = source.asked.saturating_sub(1);
            payloads.accept(id);
            payloads.retire(id, 0);
        }
        for sink in sample.watched.iter() {
            self.watch_output(sink, sample, payloads)?;
        }
        let delivered = sample.valid & sample.ready;
        for id in self.shape.responders.iter() {
            let requests = self.interface.sources[id].answers;
            self.sources[id].asked += u32::from(requests.is_some_and(|sink| delivered.has(sink)));
        }
        if delivered.has(SinkId::FIRST) {
            self.sources.iter_mut().for_each(|source| source.lead = source.lead.saturating_sub(1));
        }
        self.is_owing =
            self.offering().any() || self.sinks.ids().any(|it| payloads.is_known_to_owe(it));
        self.count_stall(sample, payloads)
    }

    #[inline(always)]
    fn watch_output(
        &mut self,
        sink: SinkId,
        sample: &Sample,
        payloads: &mut impl Payloads,
    ) -> Result<(), Breach> {
        let hold = std::mem::take(&mut self.sinks[sink].hold);
        if !sample.valid.has(sink) {
            let judged = hold.judge_idle(&self.interface.sinks[sink]);
            return judged.or_else(|misstep| self.blame(Breach::Protocol(misstep)));
        }
        let (is_taken, was_stalled) = (sample.ready.has(sink), hold.source.is_some());
        let must_hold = !is_taken && !self.contract.waived.contains(Rule::Hold);
        let mut digest = 0;
        match (is_taken || must_hold).then(|| payloads.compare(sink)) {
            None | Some(Comparison::Same) => {}
            Some(Comparison::Differs(rule)) => {
                self.blame(Breach::Differs(sink, if was_stalled { Rule::Hold } else { rule }))?
            }
            Some(Comparison::Surplus(rule)) => self.blame(Breach::Surplus(sink, rule))?,
            Some(Comparison::Unknown) if must_hold || was_stalled => {
                digest = payloads.digest(sink);
                if hold.has_changed(digest) {
                    self.blame(Breach::Changed { sink, due: None })?;
                }
            }
            Some(Comparison::Unknown) => {}
        }
        if is_taken {
            payloads.deliver(sink);
        } else if must_hold {
            self.sinks[sink].hold = Hold { source: Some(SourceId::FIRST), digest, ..hold };
        }
        Ok(())
    }

    /// Whether a sink of a transform has yet to show an item that its reference gave.
    fn owed_output(&self, payloads: &mut impl Payloads) -> Option<SinkId> {
        self.sinks.ids().find(|&sink| payloads.is_owed(sink))
    }

    #[inline(always)]
    fn count_stall(
        &mut self,
        sample: &Sample,
        payloads: &mut impl Payloads,
    ) -> Result<Waits, Breach> {
        let (offering, stalled) = (self.offering(), sample.watched - sample.ready);
        // A source may be waiting for room, or for a credit that a sink has yet to hand back.
        let is_held_back =
            sample.is_held_back && (sample.uncredited.any() || self.interface.can_overflow());
        let is_still = !sample.accepted.any()
            && !sample.valid.any()
            && !sample.is_stirred
            && !is_held_back
            && !(stalled & sample.shows_when_ready).any();
        let is_fed = |payloads: &_| {
            let waiting = offering | self.unasked();
            let has_ended = |id| waiting.has(id) || Payloads::has_ended(payloads, id);
            self.sources.ids().all(has_ended)
        };
        let is_refusing = is_still && self.is_refusing();
        let may_owe = is_still && !is_refusing && is_fed(&*payloads);
        let owed = may_owe.then(|| self.owed_output(payloads)).flatten();
        // Once all is out, every credit must be back.
        let is_at_rest = may_owe && owed.is_none() && !offering.any();
        let unreturned = sample.uncredited.iter().next().filter(|_| is_at_rest);
        let is_judged = |rule| !self.contract.waived.contains(rule);
        let rule = if owed.is_some() { Rule::Drain } else { Rule::Progress };
        let is_stuck = is_refusing || owed.is_some();
        let unreturned = unreturned.filter(|_| is_judged(Rule::Credit));
        let blocked = (is_stuck && is_judged(rule) || unreturned.is_some()) && !stalled.any();
        let unshown = is_stuck && stalled.any() && is_judged(Rule::Progress);

        if let (Some(bound), waited) = (self.contract.bound, &mut self.waited[0]) {
            let overdue = [(&mut waited.blocked, blocked), (&mut waited.unshown, unshown)]
                .map(|(rounds, goes_on)| count(rounds, goes_on, sample, bound));
            match (overdue, owed) {
                ([false, false], _) => {}
                ([is_ready, _], Some(sink)) => return Err(Breach::Missing { sink, is_ready }),
                ([true, _], None) => {
                    return Err(
                        unreturned.map_or(Breach::Unaccepted(SourceId::FIRST), Breach::Unreturned)
                    );
                }
                _ => return Err(Breach::Unshown { source: SourceId::FIRST, is_inside: false }),
            }
        }
        Ok(Waits { blocked: blocked.into(), unshown: unshown.into(), ..Waits::default() })
    }
}
