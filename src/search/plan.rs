//! What a search is asked, and what it finds.

use std::fmt;

use serde::{Deserialize, Serialize};
use stallproof_sim::PowerUp;

use super::Violation;
use crate::design::Settings;
use crate::interface::Interface;
use crate::scoreboard::{Contract, Stimulus, Transactions};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Search {
    /// Every pattern of stalls over the first few edges.
    Sweep,
    /// Every reachable state.
    Explore,
    /// Long random runs with random data.
    Soak,
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub interface: Interface,
    pub settings: Settings,
    pub seed: u64,
    pub jobs: usize,
    pub only: Option<Search>,
}

impl Plan {
    pub fn power_up(&self) -> PowerUp {
        PowerUp::Random(self.seed)
    }
}

/// How the block is driven and judged: the user's settings, completed by measurement.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sizing {
    pub contract: Contract,
    pub reset_cycles: u32,
    pub idle_cycles: u32,
    pub max_packet: u32,
    /// The capacity that the searches are sized for, which is a guess if none could be measured.
    pub depth: u32,
    /// Likewise the latency.
    pub delay: u32,
}

/// A run that can be repeated from power-up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub power_up: PowerUp,
    pub traffic: Transactions,
    pub script: Script,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Script {
    Choices(#[serde(with = "crate::scoreboard::letters")] Vec<Stimulus>),
    /// Measure the latency, and compare it with this.
    Latency(u32),
    /// Measure the capacity, and compare it with this.
    Capacity(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// `None` if it was the measurement's.
    pub search: Option<Search>,
    pub trial: Trial,
    pub violation: Violation,
}

impl Finding {
    pub fn new(
        search: Search,
        power_up: PowerUp,
        traffic: &Transactions,
        mut choices: Vec<Stimulus>,
        violation: Violation,
    ) -> Self {
        choices.truncate(violation.edge as usize + 1);
        let trial = Trial { power_up, traffic: traffic.clone(), script: Script::Choices(choices) };
        Self { search: Some(search), trial, violation }
    }

    /// The finding that ranks lowest is the one shown.
    pub fn rank(&self) -> (bool, u32) {
        self.violation.rank()
    }
}
