//! Keeps a source that cannot be refused from overflowing the DUT.
//!
//! Such a source waits while the DUT holds all that it has room for. A pipeline may have more than
//! that in flight, so there is no limit for as long as the sinks have taken every item at once.

use serde::{Deserialize, Serialize};

use super::codec::Codec;
use super::recent::Recent;

/// What the DUT can store for each source that has no ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Room {
    pub items: u32,
    /// The rounds for which an item that has left still takes up its place.
    pub lag: u32,
}

/// Follows one source's use of its room.
#[derive(Default)]
pub struct Occupancy {
    /// The items that have left, and whose places are not yet free.
    leaving: Recent,
    /// A sink has stalled since the DUT last held none of this source's items.
    has_backlog: bool,
}

impl Occupancy {
    /// `flows` says that every sink is sure to take an item on this edge.
    #[inline]
    pub fn may_send(&self, room: Room, inside: u32, flows: bool) -> bool {
        inside + self.leaving.count() < room.items || flows && !self.has_backlog
    }

    /// Moves past an edge on which `left` items left, and after which `inside` remain.
    #[inline]
    pub fn update(
        &mut self,
        room: Room,
        (inside, left): (u32, u32),
        flows: bool,
        ends_round: bool,
    ) {
        if ends_round {
            self.leaving.age();
        }
        self.has_backlog |= !flows;
        if room.lag > 0 && self.has_backlog {
            self.leaving.add(left, room.lag);
        }
        self.has_backlog &= inside + self.leaving.count() > 0;
    }

    #[inline]
    pub fn code(&mut self, codec: &mut impl Codec) {
        self.leaving.code(codec);
        codec.flag(&mut self.has_backlog);
    }
}
