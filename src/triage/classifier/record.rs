//! The record of one run: all that the classifier knows.

use serde::{Deserialize, Serialize};

/// One run's pins and results. Its JSON is what `stallproof classify` reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The hash of the change under test.
    pub patch_id: String,
    /// The hash of the RTL, the contract and the `oracle` files.
    pub oracle_hash: String,
    /// The hash of the `fixtures`.
    pub fixture_epoch: String,
    /// The seed that the checks used.
    pub seed: u64,
    /// The host that ran the attempts.
    pub host_id: String,
    /// The number of attempts allowed, the first included.
    pub replay_budget: u32,
    /// What the lock says.
    pub locked: Locked,
    /// Whether a property failed in any attempt.
    pub property_failed: bool,
    /// Whether each attempt was green.
    pub owner_results: Vec<bool>,
    /// A second host's attempt, if one was asked and answered.
    #[serde(default)]
    pub host_b: Option<HostB>,
    /// Whether the patch changes the lock or `[gate]` without review, which no green run excuses.
    #[serde(default)]
    pub unreviewed: bool,
    /// The host on which a shard's attempt at this run was red, if one was. Such a run is no pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub red_shard_host: Option<String>,
}

/// The two pins that `stallproof lock` fixes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locked {
    /// As [`Record::oracle_hash`].
    pub oracle_hash: String,
    /// As [`Record::fixture_epoch`].
    pub fixture_epoch: String,
}

/// One attempt on a second host, which must have the record's pins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostB {
    /// Not the record's own.
    pub host_id: String,
    /// As [`Record::patch_id`].
    pub patch_id: String,
    /// As [`Record::oracle_hash`].
    pub oracle_hash: String,
    /// As [`Record::fixture_epoch`].
    pub fixture_epoch: String,
    /// As [`Record::seed`].
    pub seed: u64,
    /// Whether its attempt was green.
    pub passed: bool,
    /// Its Verilator's version, for comparing the hosts.
    #[serde(default)]
    pub verilator: Option<String>,
}
