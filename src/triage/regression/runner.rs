//! Runs a night's designs and seeds, and records each as it finishes.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use stallproof_support::{Error, Result, refuse};

use super::{Folder, History, RunResult};
use crate::check::Options;
use crate::triage::gate::{Gate, GateRun};
use crate::triage::ledger::Ledger;

/// Hears how far a regression has come.
pub trait Progress: Sync {
    fn runs(&self, done: usize, total: usize);
    fn status(&self, text: &str);
}

pub struct Runner<'a> {
    pub gate: Gate<'a>,
    pub folder: Folder,
    /// A shard has none.
    pub ledger: Option<Mutex<Ledger>>,
    /// `jobs` is the number of runs at once.
    pub options: Options<'a>,
    pub progress: &'a dyn Progress,
}

impl Runner<'_> {
    /// Makes every run that the folder has no result for.
    pub fn regress(&self) -> Result<Vec<RunResult>> {
        self.complete(|design, seed, options| self.gate.run(design, seed, options))
    }

    /// Gets each missing result from `run`, and writes the outputs.
    pub(super) fn complete(
        &self,
        run: impl Fn(&str, u64, &Options) -> Result<GateRun> + Sync,
    ) -> Result<Vec<RunResult>> {
        let runs = self.folder.suite.runs(self.folder.shard);
        // A run that reached no class is tried again, since its cause may have been mended.
        let mut lines: Vec<_> =
            self.folder.results()?.into_iter().filter(|line| line.outcome().is_some()).collect();
        self.require_same_pins(&lines, "--resume")?;
        let done: std::collections::HashSet<_> = lines.iter().map(RunResult::run).collect();
        let mut missing: Vec<_> = runs.iter().copied().filter(|run| !done.contains(run)).collect();
        // A seed of every design comes first, so that jobs build different models, not wait for one.
        missing.sort_by_key(|(_, seed)| *seed);
        self.progress.runs(lines.len(), runs.len());

        let finished = Mutex::new(lines.len());
        let new = in_parallel(self.options.jobs, &missing, |&(design, seed), jobs| {
            let options = Options {
                out: self.folder.run_directory(design, seed),
                jobs,
                ..self.options.clone()
            };
            let line = self.one(design, seed, &options, &run)?;
            let mut finished = finished.lock().unwrap_or_else(PoisonError::into_inner);
            *finished += 1;
            self.progress.runs(*finished, runs.len());
            self.folder.append(&line).map(|()| line)
        })?;
        lines.extend(new);

        let order: HashMap<_, _> = runs.iter().zip(0..).collect();
        lines.sort_by_cached_key(|line| order.get(&line.run()).copied().unwrap_or(usize::MAX));
        let history = self.with_ledger(|ledger| History::read(ledger, &self.folder))?;
        self.folder.finish(&lines, &history.unwrap_or_default())?;
        Ok(lines)
    }

    fn one(
        &self,
        design: &str,
        seed: u64,
        options: &Options,
        run: impl Fn(&str, u64, &Options) -> Result<GateRun>,
    ) -> Result<RunResult> {
        // A kill may have come between the ledger's row and the folder's line.
        if let Some(recorded) =
            self.with_ledger(|ledger| ledger.recorded(&self.folder.id, design, seed))?.flatten()
        {
            let line = RunResult::Gated(recorded.into());
            return self.require_same_pins(std::slice::from_ref(&line), "--resume").map(|()| line);
        }
        match run(design, seed, options) {
            Ok(mut outcome) => {
                outcome.night = Some(self.folder.id.clone());
                self.with_ledger(|ledger| ledger.record(&mut outcome))?;
                Ok(RunResult::Gated(outcome.into()))
            }
            Err(error) => Ok(RunResult::Failed {
                design: design.to_owned(),
                seed,
                is_machine_fault: !error.is_input(),
                error: error.to_string(),
                reproduce: self.gate.command(design, seed, options),
            }),
        }
    }

    fn with_ledger<T>(&self, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<Option<T>> {
        self.ledger
            .as_ref()
            .map(|ledger| work(&mut ledger.lock().unwrap_or_else(PoisonError::into_inner)))
            .transpose()
    }

    /// Refuses results that are of other files than this checkout's. `context` starts the message.
    pub(super) fn require_same_pins(&self, lines: &[RunResult], context: &str) -> Result<()> {
        let mut by_design: HashMap<_, Vec<_>> = HashMap::new();
        lines.iter().filter_map(RunResult::outcome).for_each(|outcome| {
            by_design.entry(&outcome.design).or_default().push(&outcome.record)
        });
        let compare = |(design, records): &(&String, Vec<&crate::Record>), _| {
            let here =
                self.gate.pin(design, self.gate.pinned(design, &self.options)?.as_ref(), 0)?;
            let pins = |record: &crate::Record| {
                [record.patch_id.clone(), record.oracle_hash.clone(), record.fixture_epoch.clone()]
            };
            if records.iter().any(|record| pins(record) != pins(&here)) {
                refuse!(
                    "{context}: a result for {design} is foreign: it has other pins than this checkout gives, so its files differ"
                );
            }
            Ok(())
        };
        in_parallel(self.options.jobs, &Vec::from_iter(by_design), compare).map(drop)
    }
}

/// Does `work` on at most `jobs` items at once, taking them in order. `work` is told how many
/// threads it may use itself.
pub fn in_parallel<T: Sync, U: Send>(
    jobs: usize,
    items: &[T],
    work: impl Fn(&T, usize) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let at_once = jobs.min(items.len()).max(1);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(at_once).build();
    let pool = pool.map_err(|error| {
        Error::Machine(format!("cannot start {at_once} threads: {error}; lower --jobs"))
    })?;
    let numbered = |(index, item)| Ok((index, work(item, jobs / at_once)?));
    let mut results: Vec<(usize, U)> = pool
        .install(|| items.iter().enumerate().par_bridge().map(numbered).collect::<Result<_>>())?;
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
