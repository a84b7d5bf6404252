//! Everything that one run through the gate established. It is a ledger row, a line of
//! `results.jsonl` and the output of `gate --json`.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Attempt;
use crate::check::Results;
use crate::triage::classifier::{Class, Record};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GateRun {
    pub design: String,
    pub class: Class,
    /// A flake that an open freeze covers.
    pub frozen: bool,
    pub freeze_allowed: bool,
    #[serde(flatten)]
    pub record: Record,
    pub owner_host: Option<String>,
    pub verilator: Option<String>,
    /// The check's, from the attempt that decided.
    #[serde(flatten)]
    pub results: Results,
    pub attempts: Vec<Attempt>,
    /// What differs from the lock.
    pub changes: Vec<String>,
    pub notes: Vec<String>,

    /// The merge base.
    pub base: Option<String>,
    /// The base has no lock for this design.
    pub new: bool,
    /// What `--accept-lock` would take.
    pub lock_digest: String,
    pub accepted_lock: Option<String>,

    /// The command that makes this run alone.
    pub reproduce: String,
    pub time: Timestamp,
    pub seconds: f64,
    /// The `regress` that it was part of.
    pub night: Option<String>,
    /// A shard's red attempt, which has no vote.
    pub shard: Option<ShardResult>,
    /// Its row in the ledger.
    pub row: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardResult {
    pub host_id: String,
    pub signatures: BTreeSet<String>,
    pub log: Option<std::path::PathBuf>,
}

impl GateRun {
    /// Whether it lets the gate exit 0.
    pub fn is_green(&self) -> bool {
        self.class == Class::Pass || self.frozen
    }

    /// Every way in which an attempt failed.
    pub fn signatures(&self) -> BTreeSet<String> {
        self.attempts.iter().flat_map(|attempt| attempt.signatures.iter().cloned()).collect()
    }

    /// The outcome without its bulk, for a file that goes into a pull request.
    pub fn brief(&self) -> Self {
        let mut brief = self.clone();
        brief.attempts.iter_mut().for_each(|attempt| attempt.vector = None);
        brief
    }
}
