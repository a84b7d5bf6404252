//! The roles that a user can give a port.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A job that a port does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A clock.
    Clock,
    /// A reset.
    Reset,
    /// The input that offers an item.
    InValid,
    /// In place of `InValid`: an input that may rise only while the block is ready.
    InEnable,
    /// The output that says there is room.
    InReady,
    /// An input that carries the payload.
    InData,
    /// The input that ends a packet.
    InLast,
    /// The output that says there is an item.
    OutValid,
    /// The input that takes an item.
    OutReady,
    /// In place of `OutReady`: an input that may rise only while there is an item.
    OutEnable,
    /// An output that carries the payload.
    OutData,
    /// The output that ends a packet.
    OutLast,
    /// The input that marks which lanes of the data are present.
    InKeep,
    /// The output that marks which lanes of the data are present.
    OutKeep,
    /// An output that counts exactly the items inside.
    Level,
    /// An output that counts exactly the items that there is room for.
    Space,
    /// An input that discards what is inside.
    Flush,
    /// The input that picks a stream.
    Select,
    /// Of two clocks, the input side's.
    InClock,
    /// Of two clocks, the output side's.
    OutClock,
    /// Of two resets, the input side's.
    InReset,
    /// Of two resets, the output side's.
    OutReset,
    /// In place of `InReady`: the output whose pulse returns a credit.
    InCredit,
    /// In place of `OutReady`: the input whose pulse grants a credit.
    OutCredit,
    /// The output that writes a RAM outside the block.
    RamWriteEnable,
    /// The output that has the address to write.
    RamWriteAddress,
    /// The output that has the word to write.
    RamWriteData,
    /// The output that reads that RAM, if it is not read on every edge.
    RamReadEnable,
    /// The output that has the address to read.
    RamReadAddress,
    /// The input that has the word that was read.
    RamReadData,
    /// The input that marks that word.
    RamReadValid,
}

impl Role {
    /// The roles of a RAM's ports. The two that it may lack come last.
    pub(crate) const OF_RAM: [Self; 7] = [
        Self::RamWriteEnable,
        Self::RamWriteAddress,
        Self::RamWriteData,
        Self::RamReadAddress,
        Self::RamReadData,
        Self::RamReadEnable,
        Self::RamReadValid,
    ];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
