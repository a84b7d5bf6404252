//! What the ledger knows of a night's designs, kept beside its results for the page.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stallproof_support::Result;

use super::Folder;
use crate::triage::gate::GateRun;
use crate::triage::ledger::{Freeze, Ledger};

/// How many earlier nights and gates are kept for each design.
const KEPT: usize = 10;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// Oldest first, without tonight.
    pub past: BTreeMap<String, Vec<Past>>,
    pub freezes: Vec<Freeze>,
}

/// One design in one earlier night, or in one `gate`.
#[derive(Serialize, Deserialize)]
pub struct Past {
    pub time: Timestamp,
    /// Each way in which it was red, as [`GateRun::symptom`] puts it.
    pub symptoms: BTreeSet<String>,
}

impl History {
    pub fn read(ledger: &Ledger, folder: &Folder) -> Result<Self> {
        let mut history = Self::default();
        // Enough rows for every seed of a few nights, and bounded for a night of very many seeds.
        let seeds = folder.suite.seeds.len();
        let limit = ((KEPT + 1) * seeds).min(3 * seeds + 100);
        for design in &folder.suite.designs {
            let mut runs = ledger.latest(design, limit as u32)?;
            runs.retain(|run| run.night.as_ref() != Some(&folder.id));
            let nights = runs.chunk_by(|a, b| a.night.is_some() && a.night == b.night).take(KEPT);
            let past = |runs: &[GateRun]| Past {
                time: runs[0].time,
                symptoms: runs.iter().filter(|run| !run.is_green()).map(GateRun::symptom).collect(),
            };
            let mut past: Vec<_> = nights.map(past).collect();
            past.reverse();
            history.past.insert(design.clone(), past);
            history.freezes.extend(ledger.open_freezes(design)?);
        }
        Ok(history)
    }
}
