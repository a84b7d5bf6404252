//! What a block does with its items.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a block does with each item that it accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// It comes out once, in order.
    #[default]
    Buffer,
    /// Several inputs share one output.
    Merge,
    /// It comes out on one of several outputs.
    Route,
    /// It comes from one of several inputs, and out on one of several outputs.
    Switch,
    /// It comes out on every output.
    Fork,
    /// It comes out beside an item from each other input.
    Join,
    /// Its lanes come out in order, in wider or narrower words.
    Resize,
    /// It is in one of several independent buffers.
    Channels,
    /// It is computed with or reframed, and what comes out does not depend on timing.
    Transform,
    /// It is a request on AXI4, AXI4-Lite or APB, and gets a response.
    Bus,
}

impl Kind {
    /// Whether what leaves is not what went in, so that only a reference can judge it.
    pub(crate) fn changes_data(self) -> bool {
        self == Self::Transform
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
