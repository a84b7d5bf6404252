//! A survey checks every stream module under some folders, each at its default parameters.

mod candidates;

use std::path::PathBuf;

use serde::Serialize;
use stallproof_sim::{Toolchain, is_about_parameters};
use stallproof_support::{Error, Result};

use self::candidates::StreamModule;
pub use self::candidates::Survey;
use super::compiled::Compiled;
use super::options::Options;
use super::parallel::in_parallel;
use super::report::{Report, Verdict};
use crate::catalogue::Refusal;
use crate::design::Design;
use crate::interface::{Interface, has_handshake};
use crate::model::Profile;

/// What became of every module in the folders.
pub struct SurveyReport {
    /// The modules that were checked, in order of name.
    pub rows: Vec<ModuleRow>,
    /// The modules whose ports are not named like a stream.
    pub passed_over: Vec<String>,
    /// The modules that `--skip` left out.
    pub skipped: Vec<String>,
}

/// One module's line of the table.
pub struct ModuleRow {
    pub design: Design,
    pub file: PathBuf,
    pub status: Status,
    pub outcome: Result<Report>,
    /// Why its default parameters leave little to check.
    pub trivial: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Proved,
    Passed,
    Failed,
    /// It does not hand its items on, and would pass with `--kind transform`.
    ChangesData,
    DoesNotBuild,
    NeedsParameters,
    NotSupported,
    /// A fault of the machine or of this program, which says nothing about the module.
    Error,
}

impl Status {
    /// `otherwise` is the status of a module that has an error in its input.
    fn of(outcome: &Result<Report>, otherwise: Self) -> Self {
        match outcome {
            Ok(report) => match report.verdict() {
                Verdict::Proved => Self::Proved,
                Verdict::Passed => Self::Passed,
                Verdict::Failed if report.results.changes_data => Self::ChangesData,
                Verdict::Failed => Self::Failed,
            },
            Err(error @ Error::Input(_)) if is_about_parameters(error) => Self::NeedsParameters,
            Err(Error::Input(_)) => otherwise,
            Err(_) => Self::Error,
        }
    }
}

impl Survey {
    /// Checks the modules in parallel. `hear` gets each one's row as soon as it is known, or `None`
    /// if its build showed that it has no stream.
    pub fn run(
        self,
        options: &Options,
        hear: &(dyn Fn(Option<&ModuleRow>) -> Result<()> + Sync),
    ) -> Result<SurveyReport> {
        Toolchain::find()?;
        let checked = in_parallel(options.jobs, &self.candidates, |candidate, jobs| {
            let row = check(
                candidate,
                &Options { jobs, is_survey: true, is_folder: true, ..options.clone() },
            );
            hear(row.as_ref()).map(|()| row)
        })?;
        let (mut rows, mut passed_over) = (Vec::new(), self.passed_over);
        for (row, candidate) in checked.into_iter().zip(self.candidates) {
            match row {
                Some(row) => rows.push(row),
                None => passed_over.push(candidate.design.name),
            }
        }
        rows.sort_by(|a, b| a.design.name.cmp(&b.design.name));
        Ok(SurveyReport { rows, passed_over, skipped: self.skipped })
    }
}

fn check(candidate: &StreamModule, options: &Options) -> Option<ModuleRow> {
    let StreamModule { design, file, vectors, are_ports_hidden } = candidate;
    let progress = |line: &str| (options.progress)(&format!("{}: {line}", design.name));
    let mut trivial = None;
    let built = Compiled::new(design, &progress);
    let mut otherwise = if built.is_ok() { Status::NotSupported } else { Status::DoesNotBuild };
    let outcome = match built {
        Ok(built) if *are_ports_hidden && !has_handshake(&built.manifest, &design.settings) => {
            return None;
        }
        Ok(built) => built
            .judge(design, &Options { progress: &progress, ..options.clone() })
            .and_then(|report| {
                match &report {
                    Err(refused) if refused.reason == Refusal::NeedsParameters => {
                        otherwise = Status::NeedsParameters
                    }
                    Err(refused) if refused.changes_data => otherwise = Status::ChangesData,
                    _ => {}
                }
                let report = report?;
                let interface = built.interface(&design.as_plain()).ok();
                trivial = interface.and_then(|interface| triviality(&interface, &report, vectors));
                Ok(report)
            }),
        Err(error) => Err(error),
    };
    let status = Status::of(&outcome, otherwise);
    Some(ModuleRow { design: design.clone(), file: file.clone(), status, outcome, trivial })
}

/// Why a module's default parameters leave little to check, if they do. `vectors` has the ports that
/// are declared with a range.
fn triviality(interface: &Interface, report: &Report, vectors: &[String]) -> Option<&'static str> {
    let is_buffer = Profile::of(report.kind()).is_one_queue;
    let could_be_many = interface.streams().any(|stream| {
        let mut name = interface.port_name(stream.valid.signal).split(['[', '.']);
        name.next().is_some_and(|port| vectors.iter().any(|vector| vector == port))
    });
    let fields = interface.sources.iter().map(|source| &source.fields);
    let widest =
        fields.map(|fields| fields.iter().map(|field| field.signal.width).sum::<u32>()).max();
    if is_buffer && could_be_many {
        Some("it has one stream where it can have several")
    } else if is_buffer && (report.capacity(), report.latency()) == (Some(0), Some(0)) {
        Some("it stores nothing")
    } else {
        (widest == Some(1)).then_some("its payload is one bit")
    }
}
