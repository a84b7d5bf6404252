//! The tables of the config that only the gate reads.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stallproof_support::{Result, refuse};

pub const DEFAULT_SEED: u64 = 1;
pub const MAX_REPLAY_BUDGET: u32 = 1000;

/// The `[gate]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub owner_host: Option<String>,
    pub replay_budget: u32,
    pub seed: u64,
    pub probe_command: Option<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { owner_host: None, replay_budget: 3, seed: DEFAULT_SEED, probe_command: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RtlRole {
    Oracle,
    Patch,
}

#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Regression {
    pub command: String,
    pub clean: Option<String>,
    /// In seconds.
    pub timeout: Option<f64>,
    pub junit: Option<PathBuf>,
    pub properties: Vec<String>,
}

impl Regression {
    pub fn validate(&self) -> Result<()> {
        validate_timeout(self.timeout)?;
        if self.command.trim().is_empty() {
            refuse!("regression.command is empty, and would always pass");
        }
        if !self.properties.is_empty() && self.junit.is_none() {
            refuse!(
                "regression.properties names JUnit tests, so regression.junit must name their file"
            );
        }
        Ok(())
    }
}

pub(super) fn validate_timeout(seconds: Option<f64>) -> Result<()> {
    match seconds {
        Some(seconds) if !(seconds > 0.0 && seconds <= 1e7) => {
            refuse!("timeout is {seconds}; give a number of seconds above 0 and up to 10000000")
        }
        _ => Ok(()),
    }
}
