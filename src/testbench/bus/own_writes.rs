//! The rule `progress` for a write that the block makes of its own accord, as a DMA does.
//!
//! Such a write may rightly wait for ever for data that nobody sends. It may not wait for our memory,
//! while our memory waits for it.

use super::{BusTestbench, SHOWN_WAIT};
use crate::design::Rule;
use crate::interface::Channel;
use crate::protocol::bus::Link;
use crate::testbench::violation::Violation;

const WRITE: u8 = Channel::Aw.bit() | Channel::W.bit();

/// The channels of a write on which a valid is waiting, ours or the block's.
fn waiting(link: &Link) -> u8 {
    link.stalled() & WRITE | link.offered & Channel::B.bit()
}

impl BusTestbench<'_> {
    /// Call once the script is over.
    pub(super) fn judge_own_writes(&mut self, willing: &[u8]) -> Result<(), Box<Violation>> {
        for memory in 0..self.memories.len() {
            let (bus, since) = (self.managers.len() + memory, self.story.edge);
            let stuck = waiting(&self.links[bus]);
            let has_moved = |link: &Link| waiting(link) != stuck || link.taken & stuck != 0;
            if stuck == 0 || self.idle_until(bus, willing, self.setup.sizing.patience, has_moved)? {
                continue;
            }
            let (edge, port) = (self.story.edge, self.links[bus].bus);
            let name = |channel: Channel, is_ready: bool| {
                let pins = port.pins(channel)?;
                Some(self.setup.interface.name(if is_ready { pins.ready? } else { pins.valid }))
            };
            let [shown, late] = if stuck == Channel::W.bit() {
                [Channel::W, Channel::Aw]
            } else {
                [Channel::Aw, Channel::W]
            };
            let message = if stuck & Channel::B.bit() != 0 {
                name(Channel::B, true)
                    .map(|ready| format!("{ready} stays low, so the block's own write never ends"))
            } else {
                name(late, false).zip(name(shown, true)).map(|(valid, ready)| {
                    format!("{valid} waits for {ready}, so the block's own write deadlocks with a memory that waits for {valid}, as AXI allows")
                })
            };
            self.memories[memory].is_eager = true;
            let is_shown = |link: &Link| link.shown & late.bit() != 0;
            let is_to_blame = edge <= self.last_edge
                && (stuck & Channel::B.bit() != 0
                    || self.idle_until(bus, willing, self.setup.sizing.settling(), is_shown)?);
            if let Some(message) = message.filter(|_| is_to_blame) {
                let violation = Violation::new(Rule::Progress, since + SHOWN_WAIT, message);
                return Err(Box::new(Violation { is_timeout: true, ..violation }));
            }
        }
        Ok(())
    }

    /// Runs for up to so many edges, and returns whether a port's link passed a test on one.
    fn idle_until(
        &mut self,
        bus: usize,
        willing: &[u8],
        edges: u32,
        test: impl Fn(&Link) -> bool,
    ) -> Result<bool, Box<Violation>> {
        for _ in 0..edges.min(self.last_edge.saturating_add(1).saturating_sub(self.story.edge)) {
            self.cycle(willing, false)?;
            self.story.advance();
            if test(&self.links[bus]) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
