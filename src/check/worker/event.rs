//! What the worker tells its parent during a check. The verdict is made from that alone.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::catalogue::{Caveat, Gap};
use crate::design::Behaviour;
use crate::engine::{Evidence, Settled};
use crate::probe::Measured;
use crate::testbench::Setup;
use crate::trial::Finding;

/// Each is sent as soon as it is known, so that it survives a crash of the DUT.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// A line for a progress display, which starts with the search's name.
    Progress(String),

    Measured(Box<(Measured, Setup)>),
    /// What a probe tried, saw and concluded, for `--verbose`.
    Explained(String),
    /// An engine has finished. Its finding, if any, is sent as `Found`.
    Searched(Box<Evidence>),
    Found(Box<Finding>),
    /// Whether the items of that finding, and random ones, come out unchanged with no gaps and no stalls.
    HandsOn(bool),
    Uncovered(Caveat<Gap>),
    Tried(Challenge, Settled),
    /// Files that `$readmem` was given.
    Loaded(Vec<PathBuf>),
}

/// One thing beyond the base environment that the block was tried with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Challenge {
    Behaviour(Behaviour),
    /// A reset of this many edges, once a shorter one has broken a rule.
    ResetOf(u32),
    /// Behaviours that each did no harm alone.
    Together(Vec<Challenge>),
    /// These controls, at every value on every edge.
    Controls(Vec<usize>),
    /// Each status is held to its measured lag on every edge.
    Lags,
}
