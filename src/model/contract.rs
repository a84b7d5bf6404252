//! What a block is held to.

use serde::{Deserialize, Serialize};

use super::bus::Window;
use crate::design::{Rate, Rules};
use crate::interface::Signal;

/// The user's settings, completed by measurement. Time is counted in rounds, in each of which every
/// clock ticks, so with one clock a round is an edge.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contract {
    pub waived: Rules,
    /// The most rounds that anything may wait. Without it, waits are reported but not counted.
    pub bound: Option<u32>,
    /// The most items that a buffer may hold.
    pub capacity: Option<u32>,
    /// It must also take that many from every empty state.
    pub must_fill: bool,
    /// Compare every edge with a single slot.
    pub is_elastic: bool,
    /// An item's payload shows on the edge after its delivery.
    pub has_registered_read: bool,
    /// The block has no latency. This only names the rule for a wrong payload while it is empty.
    pub falls_through: bool,
    /// No rival may be served twice while a source waits.
    pub is_fair: bool,
    /// The longest packet that is sent, if there is a limit.
    pub max_packet: Option<u32>,
    /// A packet of more items than this may vanish whole.
    pub droppable_above: Option<u32>,
    /// The rounds after a flush or a one-sided reset in which items may still be lost.
    pub recovery: u32,
    /// A flushed item may stay. Only the probe that tells a survivor from other damage sets this.
    pub may_keep_flushed: bool,
    /// The least that the block must pass in the long run, with nothing stalling.
    pub throughput: Option<Rate>,
    pub statuses: Vec<StatusCheck>,
    /// The same checks with each measured lag demanded on every edge, unless they are so already.
    pub statuses_in_motion: Vec<StatusCheck>,
    /// Those have taken the place of `statuses`.
    pub tries_lags: bool,
    /// The rounds without a transfer after which a status has settled.
    pub status_delay: u32,
    /// The rounds after a reset in which a status may still show that the block is starting up.
    pub status_startup: u32,
    /// A bus block may show a response on the edge that accepts its request.
    pub allows_early_response: bool,
    /// The addresses that traffic to a bus block is aimed at, and what must become of each.
    pub windows: Vec<Window>,
}

impl Contract {
    /// Holds each status to its measured lag.
    pub fn try_lags(&mut self) {
        if !self.statuses_in_motion.is_empty() {
            (self.statuses, self.tries_lags) = (std::mem::take(&mut self.statuses_in_motion), true);
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatusCheck {
    pub signal: Signal,
    pub expectation: Expectation,
    /// What it must show with each number of items inside, where nothing else decides that.
    pub by_items: Vec<Option<u32>>,
    /// It may count packets, so `by_items` holds only while each packet has one item.
    pub may_count_packets: bool,
    /// It counts items, so it is never above this on any edge.
    pub most: Option<u32>,
    /// Without this, its value is compared only at rest.
    pub tracking: Option<Tracking>,
}

impl StatusCheck {
    /// A check at rest, of nothing but the expectation.
    pub fn new(signal: Signal, expectation: Expectation) -> Self {
        Self {
            signal,
            expectation,
            by_items: Vec::new(),
            may_count_packets: false,
            most: None,
            tracking: None,
        }
    }
}

/// How closely a status must follow the contents on every edge.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tracking {
    /// The rounds after a transfer in which it may still be out of date.
    pub lag: u32,
    pub view: View,
    /// The items that it leaves out once they have reached an output register, and counts before.
    pub hidden: u32,
    /// It depends on the handshake inputs, so it may already show this edge's transfers.
    pub is_early: bool,
}

/// What a status that is out of date may show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    /// A number of items that the block held within the lag.
    Delayed,
    /// It sees one side's transfers later than the other's, so it may be off by one for each edge
    /// of the lag.
    Skewed,
    /// The same across clocks, where any number of items may move in a round.
    AcrossClocks,
}

/// What a status output shows at rest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Expectation {
    /// The items inside.
    ExactLevel,
    /// The capacity, less the items inside.
    ExactSpace { capacity: u32 },
    /// This when the block is empty, and it never falls as the block fills.
    Rises { when_empty: u32 },
    /// This when the block is empty, and it never rises as the block fills.
    Falls { when_empty: u32 },
    /// This when the block is empty.
    Flag { when_empty: u32 },
}
