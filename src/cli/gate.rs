//! `demo`, `lock`, `gate`, `classify` and `probe`.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::Args;
use stallproof_support::files::{self, JSON_VERSION, from_here, versioned};
use stallproof_support::text::printable;
use stallproof_support::{Error, Result};

use super::Exit;
use super::console::Console;
use super::flags::{DesignFlags, HostFlags, LedgerFlags, ReviewFlags, RunFlags, SearchFlags};
use crate::check::{Options, Report, Trace};
use crate::design::{CONFIG_FILE, Config};
use crate::render::terminal;
use crate::triage::classifier::{Class, HostB, Record, classify};
use crate::triage::gate::{self, LOCK_FILE, LockEntry, PinnedDesign, Project, Review};
use crate::triage::regression::in_parallel;

#[derive(Args)]
pub struct Demo {
    /// Chooses the power-up state and the random traffic [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Demo {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let config = Config::parse(
            include_str!("../../rtl/stallproof.toml"),
            CONFIG_FILE.as_ref(),
            &console.here,
        )?;
        let project = Project::of(
            config,
            gate::Lock::parse(include_str!("../../rtl/stallproof.lock"), LOCK_FILE.as_ref())?,
        );
        let mut pinned = PinnedDesign::bundled(&project.config.designs[0])?;
        pinned.design.seed = self.seed.unwrap_or(project.policy().seed);
        self.search.apply(&mut pinned.design.settings);
        pinned.design.settings.validate()?;
        let (design, options) = (
            &pinned.design,
            Options { only: self.search.only, ..self.run.options(console, &console.here) },
        );

        if let Ok(compiled) = &pinned.stream {
            console.say(PatternZero(compiled.pattern_zero(design, &options)?))?;
        }
        let gate =
            gate::Gate { project: &project, host_id: &self.host.id()?, only_measures: false };
        let mut outcome = gate.judge(&design.name, Some(&pinned), design.seed, &options)?;
        outcome.reproduce = format!(
            "{} demo --seed {}",
            stallproof_support::text::quote(&options.program),
            design.seed
        );
        console.show(&outcome, &outcome).map(|()| Exit::of(outcome.is_green()))
    }
}

struct PatternZero(Trace);

impl fmt::Display for PatternZero {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "Pattern 0 of the sweep, in which the sink stalls on every edge that it may:")?;
        terminal::table(f, &self.0, usize::MAX, false)?;
        write!(f, "All the patterns, then explore and soak, then the classifier:")
    }
}

#[derive(Args)]
pub struct Lock {
    #[command(flatten)]
    designs: DesignFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Lock {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let config = Config::find(&console.here)?;
        let mut lock = gate::Lock::read(&config.root)?;
        let (designs, options) =
            (config.select(&self.designs.wanted)?, self.run.options(console, &config.root));
        let results = in_parallel(options.jobs, &designs, |design, jobs| {
            let progress = |line: &str| console.progress(&design.name, line);
            Ok(entry(design, &Options { jobs, progress: &progress, ..options.clone() }))
        })?;

        let before = lock.clone();
        lock.design.retain(|name, _| {
            config.designs.binary_search_by_key(&name, |design| &design.name).is_ok()
        });
        let mut exit = Exit::Success;
        for (name, result) in designs.iter().map(|design| &design.name).zip(results) {
            match result {
                Ok(Ok((entry, how))) => {
                    let json = serde_json::json!({"design": name, "oracle_hash": entry.oracle_hash, "fixture_epoch": entry.fixture_epoch});
                    console.show(json, printable(&format!("{name}: locked; {how}")))?;
                    lock.design.insert(name.clone(), entry);
                }
                Ok(Err(report)) => {
                    console.show(&report, &report)?;
                    console
                        .say(printable(&format!("{name}: not locked, since its check fails")))?;
                    exit = exit.max(Exit::Finding);
                }
                Err(error) => exit = exit.max(console.refuse(name, &error)?),
            }
        }
        if lock != before {
            lock.write(&config.root)?;
        }
        Ok(exit)
    }
}

/// A design's entry for the lock with a word on its check, or else the report of its failure.
fn entry(
    design: &crate::Design,
    options: &Options,
) -> Result<Result<(LockEntry, String), Box<Report>>> {
    let pinned = PinnedDesign::new(design, None, options.progress)?;
    let (loaded, how) = match &pinned.stream {
        Ok(compiled) => match compiled.check(design, options)? {
            report if report.failure().is_some() => return Ok(Err(report.into())),
            report => (report.loaded.clone(), report.verdict().to_string()),
        },
        Err(reason) => (Vec::new(), format!("no stream is checked: {reason}")),
    };
    Ok(Ok((pinned.into_lock_entry(&loaded)?, how)))
}

#[derive(Args)]
pub struct Gate {
    #[command(flatten)]
    designs: DesignFlags,
    /// Use this seed, not the one in [gate]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    review: ReviewFlags,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    ledger: LedgerFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Gate {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let project = Project::open(&console.here, &self.review.review())?;
        let (names, options) =
            (project.names(&self.designs.wanted)?, self.run.options(console, &project.config.root));
        let gate =
            gate::Gate { project: &project, host_id: &self.host.id()?, only_measures: false };
        let mut ledger = self.ledger.open(console, &project)?;
        let mut exit = Exit::Success;
        for name in &names {
            let path = options.path(name, "record.json");
            // An earlier run's record must not pass for that of a run that ends in an error.
            let _ = std::fs::remove_file(&path);
            let progress = |line: &str| console.progress(name, line);
            let seed = self.seed.unwrap_or(project.policy().seed);
            let mut outcome =
                match gate.run(name, seed, &Options { progress: &progress, ..options.clone() }) {
                    Ok(outcome) => outcome,
                    Err(error) => {
                        exit = exit.max(console.refuse(name, &error)?);
                        continue;
                    }
                };
            // Nothing is reported before it is in the ledger.
            ledger.iter_mut().try_for_each(|ledger| ledger.record(&mut outcome))?;
            files::write_json(&path, &versioned(outcome.brief()))?;
            console.show(&outcome, &outcome)?;
            console.say(printable(&format!("record: {}", from_here(&path).display())))?;
            exit = exit.max(Exit::of(outcome.is_green()));
        }
        Ok(exit)
    }
}

#[derive(Args)]
pub struct Classify {
    /// A record, as `gate` writes it
    #[arg(long, value_name = "FILE")]
    record: PathBuf,
    /// The one host whose flakes may be frozen
    #[arg(long, value_name = "NAME")]
    owner_host: Option<String>,
}

impl Classify {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let path: &Path = &console.path(&self.record);
        let record: Record = files::read_json(path, "record", JSON_VERSION)?;
        let class = classify(&record)
            .map_err(|error| Error::Input(format!("{}: {error}", path.display())))?;
        let freeze_allowed = class.freeze_allowed(&record.host_id, self.owner_host.as_deref());
        let json = serde_json::json!({"class": class, "freeze_allowed": freeze_allowed});
        console.write(&if console.json { format!("{json}\n") } else { format!("{class}\n") })?;
        Ok(Exit::of(class == Class::Pass))
    }
}

#[derive(Args)]
pub struct Probe {
    /// The design to run
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    design: String,
    /// The patch that this checkout must have
    #[arg(long, value_name = "HASH")]
    patch_id: String,
    /// The oracle that this checkout must have
    #[arg(long, value_name = "HASH")]
    oracle_hash: String,
    /// The fixtures that this checkout must have
    #[arg(long, value_name = "HASH")]
    fixture_epoch: String,
    /// The seed of the owner's attempts
    #[arg(long)]
    seed: u64,
    /// The commit that the patch is against
    #[arg(long, value_name = "COMMIT")]
    base: Option<String>,
    #[command(flatten)]
    host: HostFlags,
    /// Host B never writes a ledger
    #[arg(long, value_parser = ["none"], default_value = "none")]
    ledger: String,
    #[command(flatten)]
    run: RunFlags,
}

impl Probe {
    pub fn run(self, console: &Console) -> Result<Exit> {
        let Self { design, patch_id, oracle_hash, fixture_epoch, seed, base, host, run, .. } = self;
        let project = Project::open(&console.here, &Review { base, accept_lock: None })?;
        let question = HostB {
            host_id: host.id()?,
            patch_id,
            oracle_hash,
            fixture_epoch,
            seed,
            ..HostB::default()
        };
        let answer =
            gate::probe(&project, &design, question, &run.options(console, &project.config.root))?;
        console.print_json(&answer).map(|()| Exit::of(answer.passed))
    }
}
