//! One check, from a [`Design`] to its [`Report`]: compile, infer, search, and write up what failed.

mod case;
mod compiled;
mod failure_report;
mod report;

use std::path::{Path, PathBuf};

use stallproof_support::{Result, files};

pub use crate::search::Row;
pub use compiled::Compiled;
pub use report::{Failure, Report, Results, Trace, Verdict};
#[cfg(feature = "cli")]
pub use {
    case::{Replay, replay},
    compiled::bundled_model,
};

use stallproof_support::text::quote;

use crate::design::{Design, Rule};
use crate::search::{Event, Plan, Search};
use crate::worker::Request;

/// What is not part of a design: where results go, and how the run is watched.
#[derive(Clone)]
pub struct Options<'a> {
    /// Absolute. It is created only if there is something to put in it.
    pub out: PathBuf,
    /// The folder of the whole command's results, of which `out` may be one run's part.
    #[cfg(feature = "cli")]
    pub results: PathBuf,
    pub jobs: usize,
    pub only: Option<Search>,
    /// What the printed commands call this program.
    pub program: String,
    /// Where the design runs, if not in its own folder.
    pub directory: Option<PathBuf>,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl Options<'_> {
    pub fn new(out: PathBuf) -> Self {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            #[cfg(feature = "cli")]
            results: out.clone(),
            out,
            jobs,
            only: None,
            program: "stallproof".into(),
            directory: None,
            progress: &|_| (),
        }
    }

    pub fn replay_command(&self, case: &Path) -> String {
        format!("{} replay {}", quote(&self.program), quote(files::from_here(case).display()))
    }

    /// Where one of a design's files goes.
    pub fn path(&self, design: &str, extension: &str) -> PathBuf {
        self.out.join(format!("{}.{extension}", files::stem(design)))
    }
}

impl Compiled {
    fn plan(&self, design: &Design, options: &Options) -> Result<Plan> {
        Ok(Plan {
            interface: self.interface(design)?,
            settings: design.settings.clone(),
            seed: design.seed,
            jobs: options.jobs,
            only: options.only,
        })
    }

    /// The edges of the sweep's first pattern.
    #[cfg(feature = "cli")]
    pub fn pattern_zero(&self, design: &Design, options: &Options) -> Result<Trace> {
        let plan = self.plan(design, options)?;
        match self
            .run(
                design,
                &plan.interface,
                options,
                &Request::PatternZero(Box::new(plan.clone())),
                drop,
            )?
            .0
        {
            Ok(crate::worker::Reply::Replayed(run)) => {
                Ok(Trace { columns: run.columns, rows: run.rows, expected: Vec::new() })
            }
            // The check that follows says what is wrong.
            _ => Ok(Default::default()),
        }
    }

    pub fn check(&self, design: &Design, options: &Options) -> Result<Report> {
        let plan = self.plan(design, options)?;
        let mut results = Results { ports: plan.interface.describe(), ..Results::default() };
        let (mut terms, mut finding, mut stage, mut loaded) =
            (None, None, String::new(), Vec::new());

        let request = Request::Search(Box::new(plan.clone()));
        let (ending, mut printed) =
            self.run(design, &plan.interface, options, &request, |event| match event {
                Event::Progress(line) => {
                    (options.progress)(&line);
                    stage = line;
                }
                Event::Measured(measured, found) => {
                    (results.measured, terms) = (measured, Some(found))
                }
                Event::Swept(swept) => results.sweep = Some(swept),
                Event::Explored(explored) => results.explore = Some(explored),
                Event::Soaked(soaked) => results.soak = Some(soaked),
                Event::Found(found) => finding = Some(*found),
                Event::Loaded(files) => loaded = files,
            })?;

        // A broken property is worth more than a crash that came after it.
        let finding =
            finding.filter(|finding| ending.is_ok() || finding.violation.rule.is_property());
        results.failure = match (finding.zip(terms), ending) {
            (Some((finding, terms)), _) => Some(self.report_failure(
                design,
                options,
                &plan.interface,
                terms,
                finding,
                &mut printed,
            )?),
            (None, Err(halt)) => Some(self.report_halt(design, options, halt, &stage)?),
            (None, Ok(_)) => None,
        };
        let is_proof = results
            .explore
            .as_ref()
            .is_some_and(|explored| explored.closed && explored.unproved.is_none());
        results.verdict = Some(match results.failure {
            Some(_) => Verdict::Failed,
            None if is_proof => Verdict::Proved,
            None => Verdict::Passed,
        });
        results.waived = design.settings.contract.waive.clone();
        results.unchecked.extend(plan.interface.resets.is_empty().then_some(Rule::Reset));
        results.max_packet =
            terms.filter(|_| plan.interface.layout.last().is_some()).map(|terms| terms.max_packet);

        // If none was a finding, the failed assertions are those that tripped over power-up junk.
        let is_excused = |line: &&str| {
            results.failure.is_none()
                && results.waived.is_empty()
                && line.contains("%Error")
                && line.contains("Assertion failed")
        };
        let log = self.manifest.warnings.clone()
            + &printed.split_inclusive('\n').filter(|line| !is_excused(line)).collect::<String>();
        if !log.is_empty() {
            let path = options.path(&design.name, "log");
            files::write(&path, log)?;
            results.log = Some(path);
        }
        Ok(Report {
            design: design.name.clone(),
            seed: design.seed,
            verilator: self.manifest.verilator.clone(),
            results,
            loaded,
        })
    }
}
