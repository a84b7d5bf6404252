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
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
