//! The ways to break a rule.

use crate::design::{Rate, Rule};
use crate::interface::{DomainId, Signal, SinkId, SourceId};
use crate::protocol::Misstep;

/// `link` indexes the interface's links, and `rank` names the item that was due on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    /// A rule of a stream's flow control.
    Protocol(Misstep),
    /// A stalled payload changed. The item is known unless `order` is waived.
    Changed {
        sink: SinkId,
        due: Option<(usize, u32)>,
    },
    /// Payload that pairs with no input changed under back-pressure.
    Unheld(Signal),
    /// The strobe beside late read data should have been this.
    WrongStrobe(SinkId, bool),
    WrongItem {
        link: usize,
        rank: u32,
    },
    /// Lane `from` of the item was due in the sink's lane `to`.
    WrongLane {
        rank: u32,
        from: u32,
        to: u32,
    },
    /// This pair of a converter is not where its policy puts it.
    WrongSideband(usize),
    /// A converter's `last` should have been this.
    WrongLast(bool),
    /// A converter marks this lane as present, and the packet has ended.
    ExtraLane(u32),
    /// An item of `rival` came in the middle of a packet of `owner`.
    Interleaved {
        sink: SinkId,
        owner: SourceId,
        rival: SourceId,
    },
    /// A multiplexer took an item from a source that its select does not pick.
    Unselected(SourceId),
    Phantom(SinkId),
    /// A transform shows another item than its reference gave, or one past the last.
    Differs(SinkId, Rule),
    Surplus(SinkId, Rule),
    /// It does not show an item that its reference gave. `is_ready` says that no sink stalls.
    Missing {
        sink: SinkId,
        is_ready: bool,
    },
    /// Valid is high in the idle time after a reset.
    ValidAfterReset(SinkId),
    /// An AXI valid is still high at the end of a reset.
    ValidInReset(SinkId),
    DeliveredEarly(SourceId),
    Overfull {
        inside: u32,
    },
    /// Under the elastic model, valid is not the number of items inside.
    NotOneSlot {
        inside: u32,
    },
    Undrained {
        source: SourceId,
        inside: u32,
    },
    Unaccepted(SourceId),
    /// The DUT is at rest, and has not returned all of this source's credits.
    Unreturned(SourceId),
    /// Nothing shows while a sink stalls. `is_inside` is false if the item is only on offer.
    Unshown {
        source: SourceId,
        is_inside: bool,
    },
    WrongStatus {
        signal: Signal,
        shown: u32,
        due: u32,
        inside: u32,
    },
    /// A status shows nothing that the block held within the last `lag` rounds.
    LateStatus {
        signal: Signal,
        shown: u32,
        due: u32,
        inside: u32,
        lag: u32,
    },
    /// A status counts more items than the block can hold.
    StatusTooHigh {
        signal: Signal,
        shown: u32,
        inside: u32,
    },
    /// A status moved the wrong way, from `before`, as one more item went in.
    StatusTurned {
        signal: Signal,
        shown: u32,
        before: u32,
    },
    /// An output moved with a clock that is not its own.
    Moved(Signal),
    /// An output of this domain can be caught changing on that domain's edge.
    Unsteady(Signal, DomainId),
    /// Under the elastic model, ready should have been this.
    WrongReady(bool),
    Underfull {
        inside: u32,
    },
    /// The block has fallen more than this many edges behind its declared throughput.
    Slow {
        rate: Rate,
        edges: u32,
    },
    Unfair {
        waiting: SourceId,
        rival: SourceId,
    },
}

impl Breach {
    pub fn rule(self) -> Rule {
        use Breach::*;
        match self {
            Protocol(misstep) => misstep.rule,
            Changed { .. } | Unheld(_) => Rule::Hold,
            WrongItem { .. }
            | WrongLane { .. }
            | WrongSideband(_)
            | WrongLast(_)
            | ExtraLane(_) => Rule::Order,
            Interleaved { .. } | Unselected(_) => Rule::Order,
            WrongStrobe(..)
            | Phantom(_)
            | DeliveredEarly(_)
            | Overfull { .. }
            | NotOneSlot { .. } => Rule::Occupancy,
            Unreturned(_) => Rule::Credit,
            Differs(_, rule) | Surplus(_, rule) => rule,
            Undrained { .. } | Missing { is_ready: true, .. } => Rule::Drain,
            Missing { .. } | Unaccepted(_) | Unshown { .. } => Rule::Progress,
            WrongStatus { .. } | LateStatus { .. } | StatusTooHigh { .. } | StatusTurned { .. } => {
                Rule::Status
            }
            Moved(_) | Unsteady(..) => Rule::Crossing,
            ValidAfterReset(_) | ValidInReset(_) => Rule::Reset,
            WrongReady(_) | Underfull { .. } | Slow { .. } | Unfair { .. } => Rule::Timing,
        }
    }

    /// Whether the block only took longer than the bound, so that it may be slow and not stuck.
    pub fn is_timeout(self) -> bool {
        matches!(
            self,
            Self::Undrained { .. }
                | Self::Missing { .. }
                | Self::Unaccepted(_)
                | Self::Unreturned(_)
                | Self::Unshown { .. }
                | Self::Underfull { .. }
        )
    }
}

#[cfg(test)]
mod tests;
