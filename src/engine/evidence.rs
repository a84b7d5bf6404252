//! What an engine hands back: what it covered, what it left open, and what broke.

use serde::{Deserialize, Serialize};

use crate::catalogue::{Caveat, Condition, Gap};
use crate::design::Rule;
use crate::trial::{Finding, Soaked};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub coverage: Coverage,
    /// What it could not cover, although no rule broke.
    pub gaps: Vec<Caveat<Gap>>,
    /// What it took for granted.
    pub given: Vec<Caveat<Condition>>,
    pub finding: Option<Finding>,
}

impl Evidence {
    pub fn new(coverage: Coverage, finding: Option<Finding>) -> Self {
        Self { coverage, gaps: Vec::new(), given: Vec::new(), finding }
    }

    /// Whether the engine covered all handshakes, data and power-up states.
    pub fn is_proof(&self) -> bool {
        matches!(self.coverage, Coverage::Proved(Proved { closed: true, .. }))
    }

    /// Whether it covered all handshakes, at least for one sequence of items.
    pub fn is_closed(&self) -> bool {
        self.is_proof()
            || matches!(self.coverage, Coverage::Explored(Explored { closed: true, .. }))
    }
}

/// How a setup with harsher surroundings fared.
#[derive(Debug, Serialize, Deserialize)]
pub enum Settled {
    Holds,
    Breaks(Box<Finding>),
    /// Nothing broke, but the search did not close.
    Open,
}

/// An engine's own figures, as the JSON report has them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Coverage {
    Swept(Swept),
    Explored(Explored),
    Soaked(Soaked),
    Proved(Proved),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Swept {
    pub patterns: u32,
    pub failed: u32,
    pub deliveries: u64,
    /// Hex. Byte `i` holds patterns `8i` to `8i+7`, lowest bit first, and 1 is a pass.
    pub vector: String,
}

#[cfg(feature = "cli")]
impl Swept {
    pub fn passes(&self) -> bitvec::vec::BitVec<u8> {
        let mut passes =
            bitvec::vec::BitVec::from_vec(hex::decode(&self.vector).unwrap_or_default());
        passes.truncate(self.patterns as usize);
        passes
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explored {
    pub states: u32,
    /// No new state could be reached.
    pub closed: bool,
    /// The length of the repeating payload sequence.
    pub period: u32,
    /// The distinct states after a reset in flight that were probed.
    pub resets: u32,
    /// Why it did not cover every sequence of handshakes, although no rule broke.
    pub unproved: Option<Unclosed>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unclosed {
    /// Why a snapshot would miss some of the state.
    HiddenState(String),
    StateBudget,
    MemoryBudget,
    /// The states after a reset are too many to probe.
    ResetBudget,
    /// The items inside cannot all be told apart.
    NarrowPayload,
    /// A counterexample did not recur from power-up.
    Unrepeatable,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proved {
    pub states: u32,
    /// Every state was reached, and nothing that the rules need was unknown.
    pub closed: bool,
    /// Which Yosys read the design, and with which front end.
    pub netlist: Option<String>,
    /// The rules that were proved of a bus block. Its others are only simulated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// The engine that gave the answer.
    pub engine: Prover,
    /// The size of the invariant, if induction closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clauses: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prover {
    /// The search of every state.
    #[default]
    Tokens,
    Induction,
}
