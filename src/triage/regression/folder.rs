//! A regression's output folder: what it is a regression of, and its results so far.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use stallproof_support::files::{self, JSON_VERSION, versioned};
use stallproof_support::{Error, IoContext, Result, digest, refuse};

use super::result::RunResult;
use super::suite::{Shard, Suite};
use crate::triage::out::{self, HISTORY, JUNIT, MANIFEST, PAGE, RESULTS, RUNS, SHARDS};
use crate::triage::stored::stored;

stored! {
    /// `night.json`.
    pub struct Manifest {
        /// Where the folder was written, which is what the paths in its results start with.
        "origin" => origin: PathBuf,
        /// Tells this regression's rows in the ledger from any other's.
        "id" => id: String,
        "started" => started: Timestamp,
        "shard" => shard: Option<Shard>,
        "suite" => suite: Suite,
        /// The ids of the shards that it was merged from.
        "merged" => merged: Vec<String>,
        /// The command that finishes it.
        "resume" => resume_command: Option<String>,
    }
}

/// What a regression is asked to be.
pub struct Start {
    pub suite: Suite,
    pub shard: Option<Shard>,
    /// Whether to go on with the regression that is in the folder.
    pub resume: bool,
    pub resume_command: String,
}

pub struct Folder {
    /// Where it is now.
    pub path: PathBuf,
    manifest: Manifest,
    /// The results file, if this process is writing to it. Its lock keeps a second one out.
    results: Option<File>,
}

impl Deref for Folder {
    type Target = Manifest;

    fn deref(&self) -> &Manifest {
        &self.manifest
    }
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let manifest = path.join(MANIFEST);
        if !manifest.is_file() {
            refuse!(
                "{} is not the --out folder of a `regress`: it has no {MANIFEST}",
                path.display()
            );
        }
        let manifest = files::read_json(&manifest, "description of a regression", JSON_VERSION)?;
        Ok(Self { path: path.to_owned(), manifest, results: None })
    }

    /// Takes a folder for a regression. Unless it is resumed, the one that was there is removed at
    /// once, so that none of its files can pass for a result of this one.
    pub fn start(path: &Path, start: Start) -> Result<Self> {
        out::require_replaceable(path, &[MANIFEST, RESULTS, RUNS, SHARDS, HISTORY, JUNIT, PAGE])?;
        files::create_output_directory(path)?;
        let Some(results) = out::lock_for_append(&path.join(RESULTS))? else {
            refuse!(
                "another stallproof is writing to {}; wait for it, or give --out another folder",
                path.display()
            );
        };
        require_known_version(&path.join(RESULTS))?;
        let before = path.join(MANIFEST).exists().then(|| Self::open(path)).transpose()?;
        let manifest = match before {
            Some(before) if start.resume => before.resumed_as(&start)?,
            before => {
                results.set_len(0).cannot("write", path.join(RESULTS))?;
                before.iter().try_for_each(Self::remove_runs)?;
                Manifest::new(path, start)
            }
        };
        [JUNIT, PAGE, HISTORY].iter().try_for_each(|name| out::remove_file(&path.join(name)))?;
        let folder = Self { path: path.to_owned(), manifest, results: Some(results) };
        folder.write_manifest().map(|()| folder)
    }

    fn resumed_as(self, start: &Start) -> Result<Manifest> {
        let other_shard = (start.shard != self.shard).then_some("another --shard");
        if let Some(difference) = start.suite.difference(&self.suite).or(other_shard) {
            refuse!(
                "--resume: the regression in {} has {difference}; give the same options, or start afresh without --resume",
                self.path.display()
            );
        }
        Ok(self.manifest)
    }

    /// Removes what its runs and its Slurm tasks wrote. A file that the user put among them stays.
    fn remove_runs(&self) -> Result<()> {
        for design in &self.suite.designs {
            let of_design = self.path.join(RUNS).join(files::stem(design));
            if of_design.is_dir() {
                for &seed in &self.suite.seeds {
                    out::remove_run(&self.run_directory(design, seed), design)?;
                }
                out::remove_if_empty(&of_design)?;
            }
        }
        let shards = self.path.join(SHARDS);
        for entry in fs::read_dir(&shards).into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let is_number = |name: &str| name.parse::<u32>().is_ok();
            if name == "task.sh" || name.strip_suffix(".log").is_some_and(is_number) {
                out::remove_file(&path)?;
            } else if let (true, Ok(shard)) = (is_number(&name), Self::open(&path)) {
                shard.remove_runs()?;
                let names = [RESULTS, JUNIT, PAGE, HISTORY, MANIFEST];
                names.iter().try_for_each(|name| out::remove_file(&path.join(name)))?;
                out::remove_if_empty(&path)?;
            }
        }
        [self.path.join(RUNS), shards].iter().try_for_each(|folder| out::remove_if_empty(folder))
    }

    pub(super) fn set_merged(&mut self, shards: &[Self]) -> Result<()> {
        self.manifest.merged = shards.iter().map(|shard| shard.id.clone()).collect();
        self.write_manifest()
    }

    fn write_manifest(&self) -> Result<()> {
        files::write_json(&self.path.join(MANIFEST), &versioned(&self.manifest))
    }

    /// Where one run's case, waveform and logs go.
    pub fn run_directory(&self, design: &str, seed: u64) -> PathBuf {
        self.path.join(RUNS).join(files::stem(design)).join(seed.to_string())
    }

    /// The results so far. A last line that a kill cut short is no result, and if this process is
    /// writing to the folder it is removed.
    pub fn results(&self) -> Result<Vec<RunResult>> {
        let path = self.path.join(RESULTS);
        require_known_version(&path)?;
        let mut reader = BufReader::new(File::open(&path).cannot_read(&path)?);
        let (mut results, mut line, mut whole) = (Vec::<RunResult>::new(), Vec::new(), 0);
        while reader.read_until(b'\n', &mut line).cannot_read(&path)? > 0 && line.ends_with(b"\n") {
            if !line.trim_ascii().is_empty() {
                let place = format!("{}:{}", path.display(), results.len() + 1);
                let invalid =
                    |error| Error::Input(format!("{place}: this is not a result: {error}"));
                results.push(serde_json::from_slice(&line).map_err(invalid)?);
            }
            whole += line.len() as u64;
            line.clear();
        }
        if let Some(file) = &self.results {
            file.set_len(whole).cannot("write", &path)?;
        }
        // A run that ended in an error and was made again has two lines until the regression ends.
        let last: HashMap<_, _> = results.iter().map(RunResult::run).zip(0..).collect();
        let stands = |(result, index): &(&RunResult, usize)| {
            result.gated().is_some() || last[&result.run()] == *index
        };
        Ok(results.iter().zip(0..).filter(stands).map(|(result, _)| result.clone()).collect())
    }

    /// The designs and seeds that `results` lack.
    pub fn missing(&self, results: &[RunResult]) -> Vec<(&str, u64)> {
        let done: std::collections::HashSet<_> = results.iter().map(RunResult::run).collect();
        self.suite.runs(self.shard).into_iter().filter(|run| !done.contains(run)).collect()
    }

    /// How many results a folder has, for a progress bar.
    pub fn count(path: &Path) -> usize {
        File::open(path.join(RESULTS)).map_or(0, |file| BufReader::new(file).split(b'\n').count())
    }

    pub(super) fn append(&self, result: &RunResult) -> Result<()> {
        let line = self.line(result)?;
        let written = self.results.iter().try_for_each(|mut file| file.write_all(line.as_bytes()));
        written.cannot("write", self.path.join(RESULTS))
    }

    /// Writes the results again, in this order.
    pub(super) fn replace_results(&self, results: &[RunResult]) -> Result<()> {
        let lines = results.iter().map(|result| self.line(result));
        files::write(&self.path.join(RESULTS), lines.collect::<Result<String>>()?)
    }

    fn line(&self, result: &RunResult) -> Result<String> {
        Ok(serde_json::to_string(&versioned(result)).cannot("write", self.path.join(RESULTS))?
            + "\n")
    }
}

impl Manifest {
    fn new(path: &Path, Start { suite, shard, resume_command, .. }: Start) -> Self {
        let (started, host) = (Timestamp::now(), gethostname::gethostname());
        let id =
            digest(format!("{started} {} {path:?} {host:?}", std::process::id()))[..16].to_owned();
        let (origin, resume_command) = (path.to_owned(), Some(resume_command));
        Self { origin, id, started, shard, suite, merged: Vec::new(), resume_command }
    }
}

/// Refuses a results file that has a line in a newer format, whatever else the line holds.
fn require_known_version(path: &Path) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u64,
    }
    for line in BufReader::new(File::open(path).cannot_read(path)?).split(b'\n') {
        let found = serde_json::from_slice::<Versioned>(&line.cannot_read(path)?);
        files::check_version(path, found.ok().map(|found| found.version), JSON_VERSION)?;
    }
    Ok(())
}
