//! The roles that a user can give a port.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A job that a port does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A clock. Several are driven together.
    Clock,
    /// A reset. Several are driven together.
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
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
