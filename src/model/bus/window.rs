//! A block of addresses that traffic is aimed at.

use serde::{Deserialize, Serialize};

use super::script::Fate;

/// Every word of it was seen to fare alike. It never crosses a 4 KiB boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    /// The index of the subordinate port that it is seen from.
    pub bus: usize,
    /// A multiple of `span`, which is a power of two.
    pub base: u64,
    pub span: u64,
    /// The `prot` that it was measured with.
    pub prot: u8,
    /// What becomes of a read and of a write. Without a fate, none is made.
    pub fates: [Option<Fate>; 2],
}

impl Window {
    pub fn fate(&self, is_write: bool) -> Option<Fate> {
        self.fates[usize::from(is_write)]
    }

    pub fn is_forwarded(&self) -> bool {
        self.fates.iter().any(|fate| matches!(fate, Some(Fate::Forwarded(_))))
    }

    pub fn is_stored(&self) -> bool {
        self.fates.contains(&Some(Fate::Stored))
    }
}
