//! Checks every stream module under some folders, each at its default parameters.

mod candidates;

use std::path::PathBuf;

use serde::Serialize;
use stallproof_sim::{Toolchain, is_about_parameters};
use stallproof_support::{Error, Result};

use self::candidates::Candidate;
pub use self::candidates::Survey;
use super::out::require_free_for;
use super::parallel::in_parallel;
use crate::check::{Compiled, Options, Report, Verdict};
use crate::design::{Design, Kind};
use crate::interface::{Interface, has_handshake};
use crate::testbench::REJECTS_PARAMETERS;

/// One module's line of the table.
pub struct Surveyed {
    pub design: Design,
    pub file: PathBuf,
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
    NeedsParameters,
    NotSupported,
    /// A fault of the machine or of this program, which says nothing about the module.
    Error,
}

impl Surveyed {
    pub fn status(&self) -> Status {
        match &self.outcome {
            Ok(report) => match report.verdict() {
                Verdict::Proved => Status::Proved,
                Verdict::Passed => Status::Passed,
                Verdict::Failed => Status::Failed,
            },
            Err(error @ Error::Input(cause))
                if is_about_parameters(error) || cause.starts_with(REJECTS_PARAMETERS) =>
            {
                Status::NeedsParameters
            }
            Err(Error::Input(_)) => Status::NotSupported,
            Err(_) => Status::Error,
        }
    }
}

impl Survey {
    /// Checks a module on each thread, and returns them by name. `hear` is told of each as it ends,
    /// or with `None` that it had no stream after all.
    pub fn run(
        self,
        options: &Options,
        hear: &(dyn Fn(Option<&Surveyed>) + Sync),
    ) -> Result<Vec<Surveyed>> {
        Toolchain::find()?;
        let mut designs = self.candidates.iter().map(|candidate| &candidate.design);
        designs.try_for_each(|design| require_free_for(&options.out, &design.name))?;
        let rows = in_parallel(options.jobs, &self.candidates, |candidate, jobs| {
            let row = check(candidate, &Options { jobs, is_survey: true, ..options.clone() });
            hear(row.as_ref());
            Ok(row)
        })?;
        let mut rows: Vec<_> = rows.into_iter().flatten().collect();
        rows.sort_by(|a, b| a.design.name.cmp(&b.design.name));
        Ok(rows)
    }
}

fn check(candidate: &Candidate, options: &Options) -> Option<Surveyed> {
    let Candidate { design, file, vectors, are_ports_hidden } = candidate;
    let progress = |line: &str| (options.progress)(&format!("{}: {line}", design.name));
    let mut trivial = None;
    let outcome = match Compiled::new(design, &progress) {
        Ok(built) if *are_ports_hidden && !has_handshake(&built.manifest, &design.settings) => {
            return None;
        }
        Ok(built) => built.interface(design).and_then(|interface| {
            let report =
                built.check(design, &Options { progress: &progress, ..options.clone() })?;
            trivial = triviality(&interface, &report, vectors);
            Ok(report)
        }),
        Err(error) => Err(error),
    };
    Some(Surveyed { design: design.clone(), file: file.clone(), outcome, trivial })
}

/// `vectors` has the ports that are declared with a range.
fn triviality(interface: &Interface, report: &Report, vectors: &[String]) -> Option<&'static str> {
    let is_buffer = report.kind() == Kind::Buffer;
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
