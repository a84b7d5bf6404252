//! Freezes: known flakes that are set aside, narrowly and for a while.

use std::collections::{BTreeSet, HashSet};

use jiff::{SignedDuration, Timestamp};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use stallproof_support::{Result, refuse};

use super::Ledger;
use crate::triage::classifier::{Class, classify};
use crate::triage::gate::GateRun;

const FREEZE: &str = "freeze";
const LIFT: &str = "lift";
const MAX_DAYS: f64 = 3650.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Freeze {
    /// Its own row, which is known once it is written.
    pub id: i64,
    /// The run that it was opened from.
    pub row: i64,
    pub design: String,
    pub host_id: String,
    pub oracle_hash: String,
    pub fixture_epoch: String,
    pub verilator: Option<String>,
    pub signatures: BTreeSet<String>,
    pub reason: String,
    pub opened: Timestamp,
    pub expires: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Lift {
    freeze: i64,
    host_id: String,
    time: Timestamp,
}

impl Freeze {
    /// Whether a run is of the experiment that this was opened for.
    fn applies_to(&self, run: &GateRun) -> bool {
        let record = &run.record;
        (&self.design, &self.host_id, &self.oracle_hash, &self.fixture_epoch, &self.verilator)
            == (
                &run.design,
                &record.host_id,
                &record.oracle_hash,
                &record.fixture_epoch,
                &run.verilator,
            )
    }
}

impl Ledger {
    /// The only way to a freeze. `host_id` is this host's, and `owner_host` the config's.
    pub fn freeze(
        &mut self,
        run: &GateRun,
        host_id: &str,
        owner_host: Option<&str>,
        reason: &str,
        days: f64,
    ) -> Result<Freeze> {
        let Some(owner) = owner_host else {
            refuse!("[gate] has no owner_host, so there are no freezes");
        };
        let (row, class) = (run.row.unwrap_or(0), classify(&run.record)?);
        if host_id != owner {
            refuse!("only the owner host, {owner}, can open a freeze, and this is {host_id}");
        }
        if class != Class::FlakeCandidate {
            refuse!(
                "row {row} of {} is {class}, and only a flake_candidate can be frozen",
                run.design
            );
        }
        if !class.freeze_allowed(&run.record.host_id, owner_host) || !run.freeze_allowed {
            refuse!(
                "row {row} was made on {}, which was not the owner host; run the gate on {owner}",
                run.record.host_id
            );
        }
        if reason.trim().is_empty() || !(0.0..=MAX_DAYS).contains(&days) {
            refuse!("a freeze needs a --reason, and --days between 0 and {MAX_DAYS}");
        }
        let opened = Timestamp::now();
        let mut freeze = Freeze {
            id: 0,
            row,
            design: run.design.clone(),
            host_id: host_id.to_owned(),
            oracle_hash: run.record.oracle_hash.clone(),
            fixture_epoch: run.record.fixture_epoch.clone(),
            verilator: run.verilator.clone(),
            signatures: run.signatures(),
            reason: reason.to_owned(),
            opened,
            expires: opened + SignedDuration::from_secs_f64(days * 86_400.0),
        };
        freeze.id = self.append(FREEZE, &run.design, None, &freeze)?;
        Ok(freeze)
    }

    pub fn lift(&mut self, freeze: &Freeze, host_id: &str) -> Result<()> {
        let lift = Lift { freeze: freeze.id, host_id: host_id.to_owned(), time: Timestamp::now() };
        self.append(LIFT, &freeze.design, None, &lift).map(drop)
    }

    /// A design's freezes that have neither been lifted nor run out.
    pub fn freezes(&self, design: &str) -> Result<Vec<Freeze>> {
        const OF_KIND: &str = "WHERE kind = ? AND design = ? ORDER BY id";
        let lifted: HashSet<_> = self
            .bodies::<Lift>(OF_KIND, params![LIFT, design])?
            .into_iter()
            .map(|(_, lift)| lift.freeze)
            .collect();
        let freezes = self
            .bodies::<Freeze>(OF_KIND, params![FREEZE, design])?
            .into_iter()
            .map(|(id, freeze)| Freeze { id, ..freeze });
        Ok(freezes
            .filter(|freeze| !lifted.contains(&freeze.id) && Timestamp::now() < freeze.expires)
            .collect())
    }

    /// Those of its freezes that the latest run on their host has not left behind.
    pub fn open_freezes(&self, design: &str) -> Result<Vec<Freeze>> {
        let mut freezes = self.freezes(design)?;
        let recent = if freezes.is_empty() { Vec::new() } else { self.latest(design, 100)? };
        // A run that does not match its lock says nothing of what the lock is now.
        let latest = |host: &str| {
            recent.iter().find(|run| run.record.host_id == host && !run.attempts.is_empty())
        };
        freezes.retain(|freeze| latest(&freeze.host_id).is_none_or(|run| freeze.applies_to(run)));
        Ok(freezes)
    }

    /// Whether a run is a flake, on the owner host, that fails only in ways that are frozen.
    pub(super) fn covers(&self, run: &GateRun) -> Result<bool> {
        if !run.freeze_allowed || run.record.unreviewed {
            return Ok(false);
        }
        let freezes =
            self.freezes(&run.design)?.into_iter().filter(|freeze| freeze.applies_to(run));
        Ok(run.signatures().is_subset(&freezes.flat_map(|freeze| freeze.signatures).collect()))
    }
}
