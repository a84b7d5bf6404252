//! The reference model: what is inside the block, and so what its ports may show.
//!
//! Every rule is judged one edge at a time, `drain` and `progress` by counting the edges that
//! something has been waiting. So any search checks them all, and any breach is a list of choices.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{Stimulus, Transactions};
use crate::design::{Rule, Rules};

/// What the block is held to.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Contract {
    pub waived: Rules,
    /// The most edges that anything may wait.
    pub bound: u32,
    pub capacity: Option<u32>,
    /// Compare every edge with a single slot.
    pub elastic: bool,
    /// An item's payload shows on the edge after its delivery.
    pub registered_read: bool,
    /// The block has no latency. This only names the rule for a wrong payload while it is empty.
    pub falls_through: bool,
}

/// What the block's ports showed just before the clock rose.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub in_ready: bool,
    pub out_valid: bool,
    pub payload: &'a [u64],
}

/// A way to break a rule. A number is the index of the item that should have been shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    Withdrawn,
    Changed(Option<u32>),
    WrongItem(u32),
    Phantom,
    DeliveredEarly,
    Overfull,
    /// Under the elastic model, valid is not the number of items inside.
    NotOneSlot,
    Undrained,
    Unaccepted,
    Unshown,
    /// Under the elastic model, ready should have been this.
    WrongReady(bool),
}

impl Breach {
    pub fn rule(self) -> Rule {
        match self {
            Self::Withdrawn | Self::Changed(_) => Rule::Hold,
            Self::WrongItem(_) => Rule::Order,
            Self::Phantom | Self::DeliveredEarly | Self::Overfull | Self::NotOneSlot => {
                Rule::Occupancy
            }
            Self::Undrained => Rule::Drain,
            Self::Unaccepted | Self::Unshown => Rule::Progress,
            Self::WrongReady(_) => Rule::Timing,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Judgement {
    pub accepted: bool,
    pub delivered: bool,
    /// Of the first broken rule that is not waived.
    pub breach: Option<Breach>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scoreboard {
    /// The item that the source offers next.
    next: u32,
    /// The item that must come out next.
    oldest: u32,
    /// Accepted − delivered.
    inside: u32,
    /// How many of those belong to packets that have ended.
    ended: u32,
    /// The source has offered `next`, and must hold it.
    offering: bool,
    /// A digest of the payload that the sink stalled on the edge before.
    stalled: Option<u64>,
    /// The item whose registered read was on the edge before.
    read: Option<u32>,
    /// Edges in a row with the sink ready, work to do and no transfer.
    blocked: u32,
    /// Edges in a row with the sink stalled, work to do and valid low.
    unshown: u32,
}

impl Scoreboard {
    pub fn next(&self) -> u32 {
        self.next
    }

    pub fn inside(&self) -> u32 {
        self.inside
    }

    pub fn is_offering(&self) -> bool {
        self.offering
    }

    /// Whether an item has gone in whose packet has yet to end.
    pub fn is_mid_packet(&self) -> bool {
        self.ended < self.inside
    }

    /// Whether everything offered has come out and been compared.
    pub fn is_drained(&self) -> bool {
        self.inside == 0 && !self.offering && self.read.is_none()
    }

    /// Whether a legal source has valid high on this edge.
    #[inline]
    pub fn offers(&self, traffic: &Transactions, choice: Stimulus) -> bool {
        self.offering || choice.offer && self.next < traffic.len()
    }

    /// Empties the model and withdraws the offer.
    pub fn reset(&mut self) {
        *self = Self { next: self.next, oldest: self.next, ..Self::default() };
    }

    /// Judges one edge, and moves past it.
    #[inline]
    pub fn judge(
        &mut self,
        contract: &Contract,
        traffic: &Transactions,
        choice: Stimulus,
        sample: Sample,
    ) -> Judgement {
        let before = *self;
        let offered = self.offers(traffic, choice);
        let accepted = offered && sample.in_ready;
        let delivered = sample.out_valid && choice.ready;
        self.advance(contract, traffic, offered, accepted, delivered);
        self.stalled =
            (sample.out_valid && !choice.ready).then(|| digest(contract, sample.payload));

        let refused = offered && !accepted;
        let waiting = before.ended > 0 || refused;
        let count =
            |edges: u32, goes_on: bool| if goes_on { edges.min(contract.bound) + 1 } else { 0 };
        self.blocked = count(self.blocked, waiting && choice.ready && !accepted && !delivered);
        self.unshown = count(self.unshown, waiting && !choice.ready && !sample.out_valid);

        let mut breach = None;
        let mut blame = |broken: bool, how: Breach| {
            if broken && breach.is_none() && !contract.waived.contains(how.rule()) {
                breach = Some(how);
            }
        };
        let empty = before.inside == 0;
        // A block without latency may show the item on offer, which is then the oldest too.
        let due = (!empty || offered).then_some(before.oldest);
        let differs = |item| !traffic.output(item).iter().eq(sample.payload);

        if let Some(stalled) = before.stalled {
            blame(!sample.out_valid, Breach::Withdrawn);
            blame(stalled != digest(contract, sample.payload), Breach::Changed(due));
        }
        if let Some(item) = before.read {
            blame(differs(item), Breach::WrongItem(item));
        }
        if sample.out_valid {
            match due {
                None => blame(true, Breach::Phantom),
                Some(item) if !contract.registered_read && differs(item) => {
                    blame(empty && !contract.falls_through, Breach::Phantom);
                    blame(true, Breach::WrongItem(item));
                }
                Some(_) => {}
            }
        }
        blame(delivered && empty && !accepted, Breach::DeliveredEarly);
        blame(contract.capacity.is_some_and(|capacity| self.inside > capacity), Breach::Overfull);
        blame(contract.elastic && before.inside != u32::from(sample.out_valid), Breach::NotOneSlot);
        if self.blocked > contract.bound {
            blame(true, if before.ended > 0 { Breach::Undrained } else { Breach::Unaccepted });
        }
        blame(self.unshown > contract.bound, Breach::Unshown);
        let slot_is_free = empty || choice.ready;
        blame(
            contract.elastic && sample.in_ready != slot_is_free,
            Breach::WrongReady(slot_is_free),
        );

        Judgement { accepted, delivered, breach }
    }

    #[inline]
    fn advance(
        &mut self,
        contract: &Contract,
        traffic: &Transactions,
        offered: bool,
        accepted: bool,
        delivered: bool,
    ) {
        self.offering = offered && !accepted;
        if accepted {
            self.inside += 1;
            if traffic.ends_packet(self.next) {
                self.ended = self.inside;
            }
            self.next = traffic.after(self.next);
        }
        self.read = None;
        if delivered && self.inside > 0 {
            self.read = contract.registered_read.then_some(self.oldest);
            self.oldest = traffic.after(self.oldest);
            self.inside -= 1;
            self.ended = self.ended.saturating_sub(1);
        }
    }
}

/// What `hold` compares. With registered reads it covers only the flag.
#[inline]
fn digest(contract: &Contract, payload: &[u64]) -> u64 {
    match payload {
        _ if contract.registered_read => 0,
        [word] => *word,
        _ => FxBuildHasher.hash_one(payload),
    }
}

#[cfg(test)]
mod tests;
