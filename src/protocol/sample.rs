//! What the scoreboard is told of one edge, and what it says of waiting.

use crate::interface::{Sinks, Sources};

/// The handshakes just before the clock rises. A stream whose clock does not tick is in no set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub accepted: Sources,
    /// The sinks whose clock ticks.
    pub watched: Sinks,
    pub valid: Sinks,
    pub ready: Sinks,
    /// The sources that a multiplexer's select passes over.
    pub unselected: Sources,
    /// The sinks that may show an item only once they are ready for it.
    pub shows_when_ready: Sinks,
    /// The sources that the DUT owes a credit, and to which it returns none on this edge.
    pub uncredited: Sources,
    /// A sink keeps back a credit that it owes the DUT, or a source waits so as not to overflow it.
    pub is_held_back: bool,
    /// A free input is away from its resting value, so progress is not demanded.
    pub is_stirred: bool,
    /// Some clock does not tick on this step.
    pub skips_a_clock: bool,
    /// Every clock has now ticked since the last round ended.
    pub ends_round: bool,
    /// The source's ready, which is read only under the elastic model.
    pub slot_is_ready: bool,
}

/// What made no progress on an edge. The masks have a bit for each group of streams. A block is
/// stuck if one bit can stay set for ever while every clock ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waits {
    /// There is work to do and every sink is ready, but nothing was transferred.
    pub blocked: u32,
    /// There is work to do and a sink is stalled, but no valid is high.
    pub unshown: u32,
    /// A block that is filling from empty refused an item short of its declared capacity.
    pub underfull: bool,
    /// With a declared throughput and nothing stalling, a bit for each sink that passed no item.
    pub idle: Option<u32>,
}
