//! What a block's surroundings may do beyond the common conventions.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A harsher behaviour of the surroundings. Each is tried, and one that the block does not
/// withstand is a condition of the verdict, or a failure if it was to be tolerated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Behaviour {
    /// A reset of one edge.
    ShortReset,
    /// Valid and ready are free in a reset, and there is no idle edge after it.
    TrafficInReset,
    /// A write enable while the block is full, which must do nothing.
    WriteWhenFull,
    /// A read enable while the block is empty, which must do nothing.
    ReadWhenEmpty,
    /// A packet too long to store, which must pass or be dropped whole.
    LongPacket,
    /// An offer during a flush, whose item may be kept or lost.
    TrafficInFlush,
    /// A reset of one clock domain, which may lose items but not repeat or invent one.
    OneSidedReset,
    /// Any value of `keep` on any beat into a width converter.
    SparseKeep,
    /// A select that changes within a packet, which must stay on the stream that it started on.
    HeldSelect,
    /// A sideband that changes within a packet, or within a converter's wide word.
    HeldSideband,
    /// Bytes with `keep` high and `strb` low into a width converter.
    PositionBytes,
    /// A write on a bus with some of its strobes low.
    PartialWrite,
    /// An access outside a bridge's map among other traffic. A write's error must wait for its data.
    UnmappedAccess,
    /// A burst of more than 16 beats.
    LongBurst,
    /// A burst whose beats are narrower than the bus.
    NarrowBurst,
    /// An address that is not a multiple of the size of its beats.
    UnalignedBurst,
    /// A burst that wraps around.
    WrapBurst,
    /// A burst whose beats all have one address.
    FixedBurst,
    /// An item from a source with no ready, when the block has no room for it.
    Overflow,
    /// An unknown word from a RAM outside the block, for a read that meets a write.
    RamCollision,
    /// A response into a transform before the request that it answers has been taken.
    UnaskedResponse,
    /// Junk in the bytes that `keep` or `empty` marks absent, which must not change a transform's output.
    AbsentBytes,
}

impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
