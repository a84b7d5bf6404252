//! The liveness rules `drain` and `progress`, which find deadlocks, and the declared figures that
//! are judged in the same way.

use super::{Scoreboard, Source};
use crate::design::{Rate, Rule};
use crate::interface::{SourceId, Sources};
use crate::model::breach::Breach;
use crate::model::kinds::Paces;
use crate::model::rate::{most_shortfall, shortfall};
use crate::protocol::{Sample, Waits};

impl Scoreboard<'_> {
    /// The sources with something inside that must come out, even if nothing more goes in.
    #[inline]
    pub(super) fn owed(&self) -> Sources {
        let owes = |source: &Source| source.queue.owes_any_of(source.inside() - source.unfinished);
        let owed = self.sources.matching(owes);
        match self.interface.lanes {
            _ if self.shape.profile.needs_every_source()
                && owed != self.interface.sources.all() =>
            {
                Sources::NONE
            }
            // Without packets, a part of a word waits for the rest.
            Some(lanes) if !self.shape.with_packets.any() => {
                owed & self
                    .sources
                    .matching(|source| source.inside() * lanes.from >= source.lanes_out + lanes.to)
            }
            _ => owed,
        }
    }

    /// `owed` is as it was before this edge.
    #[inline]
    pub(super) fn count_waits(
        &mut self,
        sample: &Sample,
        mut owed: Sources,
    ) -> Result<Waits, Breach> {
        let mut refused = self.offering() - sample.unselected;
        if self.interface.selector.as_ref().is_some_and(|selector| !selector.is_exclusive) {
            owed = owed - sample.unselected;
        }
        let mut unreturned = self.unreturned(sample);
        if sample.is_held_back {
            // The DUT may be waiting for a credit from a sink, to pass it on.
            (refused, unreturned) = (refused - sample.uncredited, Sources::NONE);
        }
        if self.is_excused(sample) {
            (owed, refused, unreturned) = (Sources::NONE, Sources::NONE, Sources::NONE);
        }
        let delivered = sample.valid & sample.ready;
        let mut waits = Waits::default();
        for group in 0..self.shape.groups.len() {
            let (sources, sinks) = self.shape.groups[group];
            let (owed, refused, watched) =
                (owed & sources, refused & sources, sample.watched & sinks);
            let is_stalled = (watched - sample.ready).any();
            let is_waiting = (owed | refused).any();
            let has_moved = (sample.accepted & sources).any() || (delivered & sinks).any();
            let rule = if owed.any() { Rule::Drain } else { Rule::Progress };
            let is_due = is_waiting && !self.contract.waived.contains(rule);
            let blocked = (is_due || (unreturned & sources).any()) && !is_stalled && !has_moved;
            let unshown = is_waiting
                && (is_stalled || !watched.any())
                && !(sample.valid & sinks).any()
                && !((watched - sample.ready) & sample.shows_when_ready).any()
                && !self.contract.waived.contains(Rule::Progress);
            waits.blocked |= u32::from(blocked) << group;
            waits.unshown |= u32::from(unshown) << group;

            let (Some(bound), waited) = (self.contract.bound, &mut self.waited[group]) else {
                continue;
            };
            let overdue = [(&mut waited.blocked, blocked), (&mut waited.unshown, unshown)]
                .map(|(rounds, goes_on)| count(rounds, goes_on, sample, bound));
            if let Some(source) = (unreturned & sources).iter().find(|_| overdue[0] && !is_due) {
                return Err(Breach::Unreturned(source));
            }
            let Some(source) = owed.iter().chain(refused.iter()).next() else { continue };
            match overdue {
                [true, _] if owed.any() => {
                    return Err(Breach::Undrained {
                        source,
                        inside: self.sources[source].inside(),
                    });
                }
                [true, _] => return Err(Breach::Unaccepted(source)),
                [_, true] => return Err(Breach::Unshown { source, is_inside: owed.any() }),
                _ => {}
            }
        }
        if self.contract.must_fill {
            waits.underfull = self.watch_filling(sample, refused)?;
        }
        if let Some(rate) = self.contract.throughput {
            waits.idle = self.idle_sinks(sample);
            self.count_shortfalls(rate, waits.idle)?;
        }
        Ok(waits)
    }

    /// The sources that have nothing on offer or inside, and are still owed a credit.
    #[inline]
    fn unreturned(&self, sample: &Sample) -> Sources {
        match sample.uncredited.any() && !self.contract.waived.contains(Rule::Credit) {
            true => sample.uncredited - self.busy(),
            false => Sources::NONE,
        }
    }

    /// With nothing stalling, a bit for each sink that passed no item. Where the throughput is that
    /// of the whole block, bit 0 stands for all.
    fn idle_sinks(&self, sample: &Sample) -> Option<u32> {
        let (interface, paces) = (self.interface, self.shape.profile.paces);
        let offers = match paces {
            Paces::LoneSource => Sources::only(SourceId::FIRST),
            _ => interface.sources.all(),
        };
        let is_flowing = self.offering() | sample.accepted == offers
            && sample.ready == interface.sinks.all()
            && !sample.is_held_back
            && !(sample.skips_a_clock || sample.is_stirred || self.is_recovering())
            && self.contract.droppable_above.is_none();
        let counts_input = interface.lanes.is_some_and(|lanes| lanes.from < lanes.to);
        is_flowing.then(|| match paces {
            Paces::SlowestSink => (sample.ready - sample.valid).0,
            _ if counts_input => u32::from(!sample.accepted.any()),
            _ => u32::from(!sample.valid.any()),
        })
    }

    /// Without a bound nothing is counted, and the proof looks for a cycle that falls behind.
    fn count_shortfalls(&mut self, rate: Rate, idle: Option<u32>) -> Result<(), Breach> {
        let Some((idle, bound)) = idle.zip(self.contract.bound) else {
            self.shortfalls.clear();
            return Ok(());
        };
        let most = most_shortfall(rate, bound);
        self.shortfalls.resize(self.sinks.len(), 0);
        for (sink, total) in self.shortfalls.iter_mut().enumerate() {
            let sum = i64::from(*total) + shortfall(rate, idle >> sink & 1 == 1);
            *total = sum.clamp(0, most.saturating_add(1).into()) as u32;
        }
        match self.shortfalls.iter().any(|total| *total > most) {
            true => self.blame(Breach::Slow { rate, edges: most / rate.items }),
            false => Ok(()),
        }
    }

    /// Whether the stimulus, and not the DUT, is the reason that nothing moves.
    #[inline]
    fn is_excused(&self, sample: &Sample) -> bool {
        sample.is_stirred
            || self.is_recovering()
            || self.shape.has_rivals && (self.in_packet() - self.offering()).any()
            || self.shape.profile.needs_every_source()
                && self.busy() != self.interface.sources.all()
    }

    /// Whether a block that is filling from empty refuses an item short of its declared capacity.
    fn watch_filling(&mut self, sample: &Sample, refused: Sources) -> Result<bool, Breach> {
        let inside = self.inside();
        let is_upset = (sample.valid & sample.ready).any() || sample.is_stirred || self.has_doubt();
        self.is_filling = inside == 0 || self.is_filling && !is_upset;
        let is_short = self.is_filling && refused.any() && Some(inside) < self.contract.capacity;
        if self
            .contract
            .bound
            .is_some_and(|bound| count(&mut self.refused, is_short, sample, bound))
        {
            self.blame(Breach::Underfull { inside })?;
        }
        Ok(is_short)
    }
}

/// Counts the rounds for which something goes on, and returns whether they are past the bound.
#[inline]
pub(super) fn count(rounds: &mut u32, goes_on: bool, sample: &Sample, bound: u32) -> bool {
    *rounds = if goes_on { (*rounds).min(bound) + u32::from(sample.ends_round) } else { 0 };
    *rounds > bound
}
