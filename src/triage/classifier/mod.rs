//! The classifier: a pure function of one record.

mod record;

use std::fmt;

use serde::{Deserialize, Serialize};
use stallproof_support::{Result, refuse};

pub use self::record::{HostB, Locked, Record};
use crate::design::MAX_REPLAY_BUDGET;

/// What a red or green run means. The first that fits decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// The oracle hash differs from the lock.
    OracleTamper,
    /// The fixture epoch differs from the lock.
    FixtureDrift,
    /// A property failed.
    PropertyFail,
    /// The first attempt is green, and no shard was red.
    Pass,
    /// There are fewer results than the budget.
    ReplayIncomplete,
    /// Red and green are mixed.
    FlakeCandidate,
    /// Every attempt is red and host B is green, or a shard was red and this host is green.
    Environment,
    /// Every attempt is red, and host B is red or was not asked.
    Regression,
}

impl Class {
    /// Whether a run of this class, made on `host_id`, may be set aside as a known flake.
    pub fn freeze_allowed(self, host_id: &str, owner_host: Option<&str>) -> bool {
        self == Self::FlakeCandidate && owner_host == Some(host_id)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// Gives a record its class.
///
/// ```
/// use stallproof::{Class, Locked, Record, classify};
///
/// let record = Record {
///     patch_id: "9f2c".into(),
///     oracle_hash: "aa".into(),
///     fixture_epoch: "bb".into(),
///     host_id: "ci-a".into(),
///     replay_budget: 3,
///     locked: Locked { oracle_hash: "aa".into(), fixture_epoch: "bb".into() },
///     owner_results: vec![false, true, false],
///     ..Record::default()
/// };
/// assert_eq!(classify(&record), Ok(Class::FlakeCandidate));
/// ```
///
/// # Errors
/// With the field's name, if the record could not have come from an honest run: an empty pin, a
/// budget of 0, more results than the budget, results after a green first attempt, or a host B
/// with other pins or the record's own id.
pub fn classify(record: &Record) -> Result<Class> {
    vet(record)?;
    let results = &record.owner_results;
    Ok(if record.oracle_hash != record.locked.oracle_hash {
        Class::OracleTamper
    } else if record.fixture_epoch != record.locked.fixture_epoch {
        Class::FixtureDrift
    } else if record.property_failed {
        Class::PropertyFail
    } else if results.first() == Some(&true) {
        match &record.red_shard_host {
            _ if record.unreviewed => Class::OracleTamper,
            Some(host) if *host == record.host_id => Class::FlakeCandidate,
            Some(_) => Class::Environment,
            None => Class::Pass,
        }
    } else if results.len() < record.replay_budget as usize {
        Class::ReplayIncomplete
    } else if results.contains(&true) {
        Class::FlakeCandidate
    } else if record.host_b.as_ref().is_some_and(|host_b| host_b.passed) {
        Class::Environment
    } else {
        Class::Regression
    })
}

fn vet(record: &Record) -> Result<()> {
    let pins = [
        ("patch_id", &record.patch_id),
        ("oracle_hash", &record.oracle_hash),
        ("fixture_epoch", &record.fixture_epoch),
        ("host_id", &record.host_id),
        ("locked.oracle_hash", &record.locked.oracle_hash),
        ("locked.fixture_epoch", &record.locked.fixture_epoch),
    ];
    if let Some((field, _)) = pins.iter().find(|(_, pin)| pin.trim().is_empty()) {
        refuse!("{field} is empty, and a run without all of its pins cannot be classified");
    }
    let (budget, results) = (record.replay_budget, &record.owner_results);
    if !(1..=MAX_REPLAY_BUDGET).contains(&budget) {
        refuse!("replay_budget is {budget}, and its limits are 1 and {MAX_REPLAY_BUDGET}");
    }
    if results.len() > budget as usize {
        refuse!(
            "owner_results has {} results, which is more than the replay_budget of {budget}",
            results.len()
        );
    }
    if let [true, _, ..] = results[..] {
        refuse!("owner_results goes on after a green first attempt, which ends a run");
    }
    record.host_b.as_ref().map_or(Ok(()), |host_b| vet_host_b(record, host_b))
}

/// Refuses an answer that is not another host's, or is not for the same experiment.
pub fn vet_host_b(record: &Record, host_b: &HostB) -> Result<()> {
    if host_b.host_id.trim().is_empty() || host_b.host_id == record.host_id {
        refuse!(
            "host_b.host_id is `{}`, and must name a host other than the record's own",
            host_b.host_id
        );
    }
    let agreements = [
        ("patch_id", host_b.patch_id == record.patch_id),
        ("oracle_hash", host_b.oracle_hash == record.oracle_hash),
        ("fixture_epoch", host_b.fixture_epoch == record.fixture_epoch),
        ("seed", host_b.seed == record.seed),
    ];
    match agreements.iter().find(|(_, agrees)| !agrees) {
        Some((field, _)) => {
            refuse!("host_b.{field} differs from the record's, so host B ran another experiment")
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests;
