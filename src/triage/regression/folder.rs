//! A night's output folder: what it is of, and its results so far.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stallproof_support::files::{self, JSON_VERSION, versioned};
use stallproof_support::{Error, IoContext, Result, digest, refuse};

use super::{History, Shard, Suite};
use crate::render::{html, junit};
use crate::triage::gate::GateRun;

const NIGHT: &str = "night.json";
const RESULTS: &str = "results.jsonl";
const HISTORY: &str = "history.json";
const JUNIT: &str = "junit.xml";
const RUNS: &str = "runs";

/// One design with one seed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RunResult {
    Gated(Box<GateRun>),
    /// The run reached no class.
    Failed {
        design: String,
        seed: u64,
        error: String,
        is_machine_fault: bool,
        reproduce: String,
    },
}

impl RunResult {
    pub fn run(&self) -> (&str, u64) {
        match self {
            Self::Gated(outcome) => (&outcome.design, outcome.record.seed),
            Self::Failed { design, seed, .. } => (design, *seed),
        }
    }

    pub fn outcome(&self) -> Option<&GateRun> {
        match self {
            Self::Gated(outcome) => Some(outcome),
            Self::Failed { .. } => None,
        }
    }

    pub fn is_green(&self) -> bool {
        self.outcome().is_some_and(GateRun::is_green)
    }

    fn text(&self) -> String {
        serde_json::to_string(&versioned(self)).unwrap_or_default() + "\n"
    }
}

#[derive(Serialize, Deserialize)]
pub struct Folder {
    /// Where it is now.
    #[serde(skip)]
    pub path: PathBuf,
    /// Where it was written, which is what the paths in its results start with.
    pub origin: PathBuf,
    /// Tells this night's rows in the ledger from any other's.
    pub id: String,
    pub started: Timestamp,
    pub shard: Option<Shard>,
    pub suite: Suite,
    /// The ids of the shards that it was merged from.
    pub merged: Vec<String>,
    /// The results file, locked against a second run into the same folder.
    #[serde(skip)]
    results: Option<File>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        if !path.join(NIGHT).is_file() {
            refuse!("{} is not the --out folder of a `regress`: it has no {NIGHT}", path.display());
        }
        let mut folder: Self =
            files::read_json(&path.join(NIGHT), "description of a night", JSON_VERSION)?;
        folder.path = path.to_owned();
        Ok(folder)
    }

    /// Takes a folder for a night. With `resume`, the one that is there goes on. Otherwise its
    /// outputs are removed at once, so that none can pass for tonight's.
    pub fn start(path: &Path, suite: Suite, shard: Option<Shard>, resume: bool) -> Result<Self> {
        files::create_output_directory(path)?;
        let results_path = path.join(RESULTS);
        let is_ours = path.join(NIGHT).exists();
        let is_taken = |name: &&str| path.join(name).metadata().is_ok_and(|file| file.len() > 0);
        if let Some(name) =
            [RESULTS, RUNS, super::slurm::SHARDS].iter().find(|name| !is_ours && is_taken(name))
        {
            refuse!(
                "{} has a {name} that no `regress` wrote; give --out another folder",
                path.display()
            );
        }
        let results = File::options()
            .create(true)
            .append(true)
            .open(&results_path)
            .cannot("write", &results_path)?;
        if matches!(results.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            refuse!(
                "another stallproof is writing to {}; wait for it, or give --out another folder",
                path.display()
            );
        }
        let mut folder = if resume && is_ours {
            let folder = Self::open(path)?;
            if let Some(difference) = suite
                .difference(&folder.suite)
                .or((shard != folder.shard).then_some("another --shard"))
            {
                refuse!(
                    "--resume: the night in {} has {difference}; give the same options, or start afresh without --resume",
                    path.display()
                );
            }
            folder
        } else {
            results.set_len(0).cannot("write", &results_path)?;
            remove(path, &[RUNS, super::slurm::SHARDS])?;
            let started = Timestamp::now();
            let id = digest(format!(
                "{started} {} {path:?} {:?}",
                std::process::id(),
                gethostname::gethostname()
            ))[..16]
                .to_owned();
            Self {
                path: path.to_owned(),
                origin: path.to_owned(),
                id,
                started,
                shard,
                suite,
                merged: Vec::new(),
                results: None,
            }
        };
        remove(path, &[JUNIT, html::FILE, HISTORY])?;
        folder.results = Some(results);
        folder.describe()?;
        Ok(folder)
    }

    /// Whether the folder at `path` is a merge of these shards, which can then be resumed.
    pub fn is_merge_of(path: &Path, shards: &[Self]) -> bool {
        Self::open(path)
            .is_ok_and(|folder| folder.merged.iter().eq(shards.iter().map(|shard| &shard.id)))
    }

    pub fn describe(&self) -> Result<()> {
        files::write_json(&self.path.join(NIGHT), &versioned(self))
    }

    /// Where one run's case, waveform and logs go.
    pub fn run_directory(&self, design: &str, seed: u64) -> PathBuf {
        self.path.join(RUNS).join(files::stem(design)).join(seed.to_string())
    }

    /// The results so far. A last line that a kill cut short is no result, and if this process
    /// has the folder it is removed.
    pub fn results(&self) -> Result<Vec<RunResult>> {
        let path = self.path.join(RESULTS);
        let mut reader = BufReader::new(File::open(&path).cannot_read(&path)?);
        let (mut lines, mut text, mut whole) = (Vec::new(), Vec::new(), 0);
        while reader.read_until(b'\n', &mut text).cannot_read(&path)? > 0 && text.ends_with(b"\n") {
            let invalid = |error| {
                Error::Input(format!(
                    "{}:{}: this is not a result: {error}",
                    path.display(),
                    lines.len() + 1
                ))
            };
            if !text.trim_ascii().is_empty() {
                lines.push(serde_json::from_slice(&text).map_err(invalid)?);
            }
            whole += text.len() as u64;
            text.clear();
        }
        self.results
            .iter()
            .try_for_each(|results| results.set_len(whole))
            .cannot("write", &path)?;
        Ok(lines)
    }

    /// How many results a folder has, for a progress bar.
    pub fn count(path: &Path) -> usize {
        File::open(path.join(RESULTS)).map_or(0, |file| BufReader::new(file).split(b'\n').count())
    }

    pub fn append(&self, line: &RunResult) -> Result<()> {
        self.results
            .iter()
            .try_for_each(|mut results| results.write_all(line.text().as_bytes()))
            .cannot("write", self.path.join(RESULTS))
    }

    /// Puts the results in order, and writes the JUnit file and the page.
    pub fn finish(&self, lines: &[RunResult], history: &History) -> Result<()> {
        files::write(
            &self.path.join(RESULTS),
            lines.iter().map(RunResult::text).collect::<String>(),
        )?;
        files::write(
            &self.path.join(JUNIT),
            junit::render(lines).map_err(std::io::Error::other).cannot("write", JUNIT)?,
        )?;
        files::write(&self.path.join(HISTORY), serde_json::json!(versioned(history)).to_string())?;
        html::Page::of_night(self, lines, history).write(&self.path)
    }

    /// Writes the page again, from what the folder holds.
    pub fn write_page(&self) -> Result<()> {
        let path = self.path.join(HISTORY);
        let history = match File::open(&path) {
            Ok(file) => serde_json::from_reader(BufReader::new(file)).cannot_read(&path)?,
            Err(_) => History::default(),
        };
        html::Page::of_night(self, &self.results()?, &history).write(&self.path)
    }
}

/// Whether starting a night in `out` would destroy `other`.
pub fn would_remove(out: &Path, other: &Path) -> bool {
    other == out
        || [RUNS, super::slurm::SHARDS].iter().any(|name| other.starts_with(out.join(name)))
}

fn remove(folder: &Path, names: &[&str]) -> Result<()> {
    for path in names.iter().map(|name| folder.join(name)) {
        match if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) } {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.cannot("remove", &path)?,
        }
    }
    Ok(())
}
