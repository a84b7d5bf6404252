//! `regress`, `merge` and `report`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use clap::Args;
use stallproof_support::files::from_here;
use stallproof_support::text::{count, printable};
use stallproof_support::{Result, refuse};

use super::Exit;
use super::console::Console;
use super::flags::{DesignFlags, HostFlags, LedgerFlags, ReviewFlags, RunFlags};
use crate::render::html;
use crate::render::triage::mark;
use crate::triage::gate::{Gate, Project};
use crate::triage::regression::{self, Folder, RunResult, Runner, Shard, Suite};

const DEFAULT_SHARDS: usize = 16;

#[derive(Args)]
pub struct Regress {
    #[command(flatten)]
    designs: DesignFlags,
    /// How many seeds to run each design with
    #[arg(long, value_name = "N", default_value_t = 1)]
    seeds: usize,
    /// The first seed, from which the others derive [default: the one in [gate]]
    #[arg(long)]
    seed: Option<u64>,
    /// Go on with the night in --out, repeating nothing
    #[arg(long)]
    resume: bool,
    /// Only measure part I of N, for `merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run the shards as a Slurm job array, and merge them
    #[arg(long, conflicts_with = "shard")]
    slurm: bool,
    /// How many tasks the array has [default: 16, or one for each run if that is fewer]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    shards: Option<u32>,
    /// Options for sbatch
    #[arg(last = true, value_name = "SBATCH_OPTIONS", requires = "slurm")]
    sbatch_options: Vec<String>,
    #[command(flatten)]
    review: ReviewFlags,
    #[command(flatten)]
    flags: RunnerFlags,
}

impl Regress {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let project = Project::open(&console.here, &self.review.review())?;
        let suite = Suite::new(
            &project,
            &self.designs.wanted,
            self.seed.unwrap_or(project.policy().seed),
            self.seeds,
        )?;
        let shards = self.shards.unwrap_or(suite.runs(None).len().min(DEFAULT_SHARDS) as u32);
        self.flags.run(console, &project, (suite, self.shard, self.resume), |runner| {
            match self.slurm {
                true => regression::run_on_slurm(runner, shards, &self.sbatch_options),
                false => runner.regress(),
            }
        })
    }
}

#[derive(Args)]
pub struct Merge {
    /// The --out folder of every shard
    #[arg(required = true, value_name = "DIRS")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    flags: RunnerFlags,
}

impl Merge {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let paths: Vec<_> = self.shards.iter().map(|path| console.path(path)).collect();
        let shards = regression::open_shards(&paths)?;
        let suite = shards[0].suite.clone();
        let project = Project::open(&console.here, &suite.review)?;
        if project.lock_digest != suite.lock_digest {
            refuse!(
                "{} is foreign to this checkout: it has another lock, [gate] or list of designs",
                paths[0].display()
            );
        }
        let out = self.flags.run.options(console, &project.config.root).out.canonicalize().ok();
        if paths.iter().any(|shard| {
            shard.canonicalize().is_ok_and(|shard| {
                out.as_ref().is_some_and(|out| regression::would_remove(out, &shard))
            })
        }) {
            refuse!("--out would overwrite a shard; give it a folder of its own");
        }
        // Merging the same shards again repeats no replay, and adds no row.
        let resume = out.is_some_and(|out| Folder::is_merge_of(&out, &shards));
        self.flags.run(console, &project, (suite, None, resume), |runner| {
            regression::merge(runner, &shards)
        })
    }
}

#[derive(Args)]
struct RunnerFlags {
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    ledger: LedgerFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl RunnerFlags {
    /// Sets a night up, has `work` get its results, and sums them up.
    fn run(
        &self,
        console: &Console,
        project: &Project,
        (suite, shard, resume): (Suite, Option<Shard>, bool),
        work: impl FnOnce(&mut Runner) -> Result<Vec<RunResult>>,
    ) -> Result<Exit> {
        let (options, host_id) = (self.run.options(console, &project.config.root), self.host.id()?);
        let ledger = if shard.is_some() { None } else { self.ledger.open(console, project)? };
        console.set_style("{wide_bar} {pos}/{len} runs, {eta} left {msg}");
        let mut runner = Runner {
            gate: Gate { project, host_id: &host_id, only_measures: shard.is_some() },
            folder: Folder::start(&options.out, suite, shard, resume)?,
            ledger: ledger.map(Mutex::new),
            options,
            progress: console,
        };
        let lines = work(&mut runner)?;
        console.bar.finish_and_clear();

        if console.json {
            lines.iter().try_for_each(|line| console.print_json(line))?;
        }
        console.say(printable(&summary(&lines)))?;
        console.say(format!(
            "report: {}",
            from_here(&runner.folder.path.join(html::FILE)).display()
        ))?;
        let exit = |line: &RunResult| match line {
            RunResult::Gated(outcome) => Exit::of(outcome.is_green()),
            RunResult::Failed { is_machine_fault: true, .. } => Exit::Machine,
            RunResult::Failed { .. } => Exit::Input,
        };
        Ok(lines.iter().map(exit).max().unwrap_or(Exit::Success))
    }
}

/// A paragraph for each symptom, with a command for its first run, and the totals.
fn summary(lines: &[RunResult]) -> String {
    let mut groups: BTreeMap<String, Vec<(&RunResult, &str)>> = BTreeMap::new();
    for line in lines {
        let (symptom, reproduce) = match line {
            RunResult::Gated(outcome) if !outcome.is_notable() => continue,
            RunResult::Gated(outcome) => (outcome.symptom(), &outcome.reproduce),
            RunResult::Failed { design, error, reproduce, .. } => {
                (format!("error: {design}: {error}"), reproduce)
            }
        };
        groups.entry(symptom).or_default().push((line, reproduce));
    }
    let paragraph = |(symptom, runs): (&String, &Vec<(&RunResult, &str)>)| {
        format!(
            "{} {symptom}\n    {}, such as: {}\n",
            mark(runs[0].0.is_green()),
            count(runs.len(), "run"),
            runs[0].1
        )
    };
    let red = lines.iter().filter(|line| !line.is_green()).count();
    format!(
        "{}{}: {} green, {red} red",
        groups.iter().map(paragraph).collect::<String>(),
        count(lines.len(), "run"),
        lines.len() - red
    )
}

#[derive(Args)]
pub struct Report {
    /// The --out folder of a `regress` or `merge`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Report {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let folder = Folder::open(&console.path(&self.folder))?;
        folder.write_page()?;
        let page = folder.path.join(html::FILE);
        console
            .show(
                serde_json::json!({"report": page}),
                format!("report: {}", from_here(&page).display()),
            )
            .map(|()| Exit::Success)
    }
}
