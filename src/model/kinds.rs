//! What each kind of block is held to. Code outside the model asks a [`Profile`], and never names
//! a kind, so a new kind is one more entry here.

use crate::design::Kind;

/// How a sink's payload is compared with the items that went in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compares {
    /// It is one whole item of one source.
    Items,
    /// It has the oldest item of every source, side by side.
    Parts,
    /// It has the next lanes, which may come from several items or from a part of one.
    Lanes,
    /// It is the next item that a reference gave on that sink.
    Reference,
}

/// Which transfers a throughput counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paces {
    /// All of them, with every source offering.
    Together,
    /// Those of the slowest sink.
    SlowestSink,
    /// Those of one source that offers alone, since contention is no part of the figure.
    LoneSource,
}

#[derive(Clone, Copy)]
pub struct Profile {
    pub compares: Compares,
    pub paces: Paces,
    /// One queue holds everything, so a capacity, a level and a latency each mean one thing.
    pub is_one_queue: bool,
    /// Each sink has one source, whose items it shows whole, so they may be read an edge late.
    pub has_plain_sinks: bool,
    /// An item may come out on some sink before it has been accepted.
    pub serves_early: bool,
    /// The DUT may be declared to drop whole packets.
    pub may_drop: bool,
    /// Where packets end decides where items go, so the proof follows packets from the start.
    pub is_steered: bool,
}

const BUFFER: Profile = Profile {
    compares: Compares::Items,
    paces: Paces::Together,
    is_one_queue: true,
    has_plain_sinks: true,
    serves_early: false,
    may_drop: true,
    is_steered: false,
};
const CHANNELS: Profile = Profile { paces: Paces::SlowestSink, is_one_queue: false, ..BUFFER };
const SEVERAL: Profile = Profile { is_one_queue: false, has_plain_sinks: false, ..BUFFER };
const STEERED: Profile = Profile { is_steered: true, ..SEVERAL };

impl Profile {
    #[inline]
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Buffer => BUFFER,
            // A bus block has no streams, and has a model of its own.
            Kind::Channels | Kind::Bus => CHANNELS,
            Kind::Merge | Kind::Route => STEERED,
            Kind::Switch => Self { paces: Paces::LoneSource, ..STEERED },
            Kind::Fork => {
                Self { paces: Paces::SlowestSink, serves_early: true, may_drop: false, ..SEVERAL }
            }
            Kind::Transform => Self { compares: Compares::Reference, may_drop: false, ..SEVERAL },
            Kind::Join => Self { compares: Compares::Parts, may_drop: false, ..SEVERAL },
            Kind::Resize => {
                Self { compares: Compares::Lanes, serves_early: true, may_drop: false, ..STEERED }
            }
        }
    }

    /// Whether the model can tell which items are left after the DUT has lost some.
    pub fn follows_losses(self) -> bool {
        self.compares == Compares::Items
    }

    /// Whether nothing may come out until every source has an item.
    #[inline]
    pub fn needs_every_source(self) -> bool {
        matches!(self.compares, Compares::Parts | Compares::Reference)
    }

    /// Whether its outputs are compared with a reference's, and not with its own inputs.
    #[inline]
    pub fn has_reference(self) -> bool {
        self.compares == Compares::Reference
    }
}
