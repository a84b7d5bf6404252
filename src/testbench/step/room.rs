//! Holds back each source that has no ready while the DUT has no room for its items.

use crate::design::Behaviour;
use crate::interface::{Sinks, SourceId, Sources};
use crate::model::Scoreboard;
use crate::protocol::{Codec, Occupancy, Room, Sample};
use crate::testbench::setup::Setup;

pub struct RoomGuard {
    room: Room,
    /// Each source that has no ready, with the items that it had inside before this edge.
    sources: Vec<(SourceId, Occupancy, u32)>,
    /// The sinks that have a ready.
    stalling: Sinks,
    /// Nothing waits inside the DUT while those are all ready, so it then needs no limit.
    can_flow: bool,
    /// They are all ready on this edge.
    flows: bool,
}

impl RoomGuard {
    /// `None` if the setup sets no limit.
    pub fn new(Setup { interface, environment, contract, .. }: &Setup) -> Option<Self> {
        let room = environment.room.filter(|_| !environment.has(Behaviour::Overflow))?;
        let sources = interface.sources.matching(|source| source.ready.is_none()).iter();
        Some(Self {
            room,
            sources: sources.map(|id| (id, Occupancy::default(), 0)).collect(),
            stalling: interface.sinks.matching(|sink| sink.ready.is_some()),
            can_flow: interface.sources.len() == 1
                && interface.lanes.is_none_or(|lanes| {
                    lanes.from < lanes.to && lanes.to.is_multiple_of(lanes.from)
                })
                && !interface.has_many_clocks()
                && !interface.sinks.iter().any(|sink| sink.flow.needs_permission())
                && contract.max_packet.is_none(),
            flows: false,
        })
    }

    /// The sources that may send on this edge, and the sinks that must be ready for that to be safe.
    #[inline]
    pub fn limit(
        &mut self,
        scoreboard: &Scoreboard,
        mut offer: Sources,
        ready: Sinks,
    ) -> (Sources, Sinks) {
        let is_ready = self.can_flow && !(self.stalling - ready).any();
        let mut is_past_room = false;
        for (id, occupancy, inside) in &mut self.sources {
            *inside = scoreboard.inside_from(*id);
            is_past_room |= *inside > self.room.items;
            if !occupancy.may_send(self.room, *inside, is_ready) {
                offer = offer - Sources::only(*id);
            }
        }
        self.flows = is_ready || self.can_flow && is_past_room;
        (offer, if self.flows { ready | self.stalling } else { ready })
    }

    #[inline]
    pub fn update(&mut self, scoreboard: &Scoreboard, sample: &Sample) {
        for (id, occupancy, before) in &mut self.sources {
            let inside = scoreboard.inside_from(*id);
            let left = (*before + u32::from(sample.accepted.has(*id))).saturating_sub(inside);
            occupancy.update(self.room, (inside, left), self.flows, sample.ends_round);
        }
    }

    #[inline]
    pub fn code(&mut self, codec: &mut impl Codec) {
        self.sources.iter_mut().for_each(|(_, occupancy, _)| occupancy.code(codec));
    }
}
