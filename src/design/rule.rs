//! The rules, by name.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a block can be blamed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// A stalled item stays on the output, unchanged.
    Hold,
    /// The output shows the oldest item inside, in every bit.
    Order,
    /// Nothing comes out that did not go in, and no more is inside than a declared capacity.
    Occupancy,
    /// With the sink ready, everything comes out.
    Drain,
    /// An empty block accepts an item, and valid never waits for ready.
    Progress,
    /// No item is sent without a credit or the ready that allows it, and each credit comes back once.
    Credit,
    /// Each request on a bus gets one response, after it is whole, and the block's own are legal.
    Response,
    /// Each byte that is written on a bus arrives once, and each read and each error comes back.
    Readback,
    /// What comes out does not depend on gaps, stalls, idle junk or power-up state.
    Invariance,
    /// The output is that of the reference, the vectors or the function that the user gave.
    Equivalence,
    /// A level or a flag agrees with what is inside.
    Status,
    /// A flush leaves the block empty and working.
    Flush,
    /// The block works at any ratio of its clocks, however a changing bit is captured.
    Crossing,
    /// A reset at any moment leaves the block empty and working.
    Reset,
    /// The RTL's own assertions stay quiet, and its logic settles.
    Assertion,
    /// The block keeps to its declared data sheet.
    Timing,
    /// The simulation neither crashes nor runs out of time.
    Halt,
}

impl Rule {
    /// Whether one breach convicts the design, however many other attempts are green.
    pub fn is_property(self) -> bool {
        use Rule::*;
        match self {
            Hold | Order | Occupancy | Drain | Progress | Credit | Status => true,
            Response | Readback | Invariance | Equivalence => true,
            Flush | Crossing | Reset | Assertion => true,
            Timing | Halt => false,
        }
    }

    /// Whether it names what went wrong at the ports, and not why. A breach of such a rule that
    /// needs a reset or a flush is reported as that.
    pub(crate) fn is_symptom(self) -> bool {
        use Rule::*;
        match self {
            Hold | Order | Occupancy | Drain | Progress | Credit | Status => true,
            Response | Readback | Invariance | Equivalence => true,
            Flush | Crossing | Reset | Assertion | Timing | Halt => false,
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A set of rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules(u32);

impl Rules {
    pub const ALL: Self = Self(u32::MAX);

    #[inline]
    pub fn contains(self, rule: Rule) -> bool {
        self.0 & (1 << rule as u32) != 0
    }

    pub fn with(self, rule: Rule) -> Self {
        Self(self.0 | 1 << rule as u32)
    }

    pub fn without(self, rule: Rule) -> Self {
        Self(self.0 & !(1 << rule as u32))
    }
}

impl FromIterator<Rule> for Rules {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        rules.into_iter().fold(Self::default(), Self::with)
    }
}
