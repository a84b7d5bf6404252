//! The flow controls, as inference and the reports know them. Each has a file in `protocol`.

use serde::{Deserialize, Serialize};
use stallproof_support::text::count;

use super::block::Interface;
use super::stream::{Side, Stream};
use crate::design::{FirstCredits, MaxRate, PerSide, Role};

/// How the two ends of a stream agree on a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flow {
    /// Each end raises its signal when it likes, and an item moves when both are high.
    ReadyValid,
    /// The DUT shows a flag, such as `full`, and its input may rise only while the flag allows.
    Enable,
    /// An item moves whenever valid is high. A source may be limited to a rate.
    ValidAlone(Option<MaxRate>),
    /// Each item spends a credit, and each pulse of the stream's `ready` gives one, or a batch.
    Credit(Credits),
    /// Valid may be high only this many edges after ready was, and an item then moves.
    ReadyLatency(u32),
}

/// The credits of one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credits {
    pub count: u32,
    /// How many of them one pulse gives. It divides `count`.
    pub batch: u32,
    pub first: FirstCredits,
}

impl Flow {
    /// The roles that `--port` gives the stream's valid and its `ready`.
    pub fn roles(self, side: Side) -> [Role; 2] {
        match (self, side) {
            (Self::Enable, Side::Source) => [Role::InEnable, Role::InReady],
            (Self::Enable, Side::Sink) => [Role::OutValid, Role::OutEnable],
            (Self::Credit(_), Side::Source) => [Role::InValid, Role::InCredit],
            (Self::Credit(_), Side::Sink) => [Role::OutValid, Role::OutCredit],
            (_, Side::Source) => [Role::InValid, Role::InReady],
            (_, Side::Sink) => [Role::OutValid, Role::OutReady],
        }
    }

    /// Whether valid must wait for the receiver's permission, so that no item is ever stalled.
    #[inline]
    pub fn needs_permission(self) -> bool {
        matches!(self, Self::Credit(_) | Self::ReadyLatency(_))
    }

    pub fn is_valid_alone(self) -> bool {
        matches!(self, Self::ValidAlone(_))
    }

    pub fn credits(self) -> Option<Credits> {
        if let Self::Credit(credits) = self { Some(credits) } else { None }
    }
}

impl Stream {
    /// What the report prints after the name of its valid, and after that of its `ready`.
    pub(super) fn flow_labels(&self) -> [String; 2] {
        let (of_valid, of_ready) = match self.flow {
            Flow::ReadyValid => (None, None),
            Flow::Enable if self.side == Side::Source => (Some("enable".into()), None),
            Flow::Enable => (None, Some("enable".into())),
            Flow::ValidAlone(_) => (Some("no ready".to_owned()), None),
            Flow::ReadyLatency(edges) => (None, Some(format!("ready latency {edges}"))),
            // Inference does not count them.
            Flow::Credit(Credits { count: 0, .. }) => (None, Some("credits".into())),
            Flow::Credit(Credits { count: credits, batch, first }) => {
                let start = match first {
                    FirstCredits::Held => "held from the reset",
                    FirstCredits::Granted => "granted after the reset",
                };
                let pulse = if batch > 1 { format!(", {batch} to a pulse") } else { String::new() };
                (None, Some(format!("{} {start}{pulse}", count(credits, "credit"))))
            }
        };
        [of_valid, of_ready].map(|label| label.map(|it| format!(" ({it})")).unwrap_or_default())
    }
}

impl Interface {
    /// Gives each side's streams with a plain ready this ready latency.
    pub fn set_ready_latency(&mut self, PerSide(edges): PerSide<u32>) {
        for stream in self.sources.iter_mut().chain(self.sinks.iter_mut()) {
            if let (Flow::ReadyValid, Some(edges @ 1..)) =
                (stream.flow, edges[stream.side as usize])
            {
                stream.flow = Flow::ReadyLatency(edges);
            }
        }
    }

    /// Whether some sink can apply back-pressure.
    pub fn can_stall(&self) -> bool {
        self.sinks.iter().any(|sink| sink.ready.is_some())
    }

    /// Whether the items that it holds under a stall are the most that are ever inside, however it is
    /// filled. Otherwise more may be in flight, or only a burst may fill it.
    pub fn has_fixed_capacity(&self) -> bool {
        !self.can_overflow()
            && self.sinks.iter().all(|sink| !sink.flow.needs_permission())
            && self.sources.iter().all(|source| !matches!(source.flow, Flow::ReadyLatency(_)))
    }

    /// Whether a source that cannot be refused may have to wait: for a sink, for another clock, or
    /// for another source.
    pub fn can_overflow(&self) -> bool {
        let shares_a_sink = self.links.len() > self.sinks.len();
        self.sources.iter().any(|source| source.ready.is_none())
            && (self.can_stall() || self.has_many_clocks() || shares_a_sink)
    }
}
