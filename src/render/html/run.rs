//! One run through the gate, or one check, as the page tells it.

use stallproof_support::Result;
use stallproof_support::text::some_of;

use super::links::{Files, Link};
use crate::check::{Report, Results};
use crate::render::triage::CLOSE_THE_GAPS;
use crate::triage::classifier::Class;
use crate::triage::gate::{GateRun, check_error};
use crate::triage::regression::{Judged, RunResult};

/// The evidence that the page shows in a form of its own, and not as a labelled line.
const SHOWN_APART: [&str; 4] = ["failing", "error", "logs", "artifacts"];

pub trait Shown: Judged {
    fn show(&self, files: &Files) -> Run;
    fn results(&self) -> Option<&Results>;
    fn seconds(&self) -> Option<f64>;
}

#[derive(Default)]
pub struct Run {
    pub design: String,
    /// Its class, or its verdict if it is only a check.
    pub status: String,
    /// A mark for each attempt.
    pub marks: String,
    /// The first error, with the lines that give its reason.
    pub error: String,
    pub action: String,
    /// Only the command is red.
    pub has_red_command: bool,
    pub tests: Option<String>,
    pub notes: Vec<String>,
    pub evidence: Vec<(&'static str, String)>,
    pub versions: String,
    pub commands: Vec<(&'static str, String)>,
    pub reproduce: Option<String>,
    /// Its files: the check's, and then each red attempt's.
    pub links: Vec<(String, Vec<Link>)>,
}

impl Shown for RunResult {
    fn show(&self, files: &Files) -> Run {
        let run = match self {
            Self::Gated(run) => Run::gated(run, files),
            Self::Failed { design, error, .. } => Run::refused(design, error),
        };
        Run { reproduce: Some(self.reproduce().to_owned()), ..run }
    }

    fn results(&self) -> Option<&Results> {
        self.gated().map(|run| &run.results)
    }

    fn seconds(&self) -> Option<f64> {
        self.gated().map(|run| run.seconds)
    }
}

impl Shown for (String, Result<Report>) {
    fn show(&self, files: &Files) -> Run {
        match &self.1 {
            Ok(report) => Run {
                design: self.0.clone(),
                evidence: vec![("seed", report.seed.to_string())],
                status: report.verdict().to_string(),
                action: report
                    .failure()
                    .map_or(CLOSE_THE_GAPS, |_| Class::PropertyFail.next_action())
                    .to_owned(),
                versions: versions(Some(&report.verilator), Some(env!("CARGO_PKG_VERSION"))),
                ..Run::checked(&report.results, files)
            },
            Err(error) => Run::refused(&self.0, &error.to_string()),
        }
    }

    fn results(&self) -> Option<&Results> {
        self.1.as_ref().ok().map(|report| &report.results)
    }

    fn seconds(&self) -> Option<f64> {
        None
    }
}

impl Run {
    /// The first line of its error.
    pub fn sentence(&self) -> &str {
        self.error.lines().next().unwrap_or("")
    }

    fn checked(results: &Results, files: &Files) -> Self {
        let failure = results.failure.as_ref();
        let links = [
            files.link("waveform", failure.and_then(|failure| failure.waveform())),
            files.link("case", failure.map(|failure| failure.case())),
            files.link("log", results.log.as_deref()),
        ];
        let links: Vec<_> = links.into_iter().flatten().collect();
        Self {
            error: check_error(results).unwrap_or_default(),
            commands: Vec::from_iter(failure.map(|failure| ("Replay", failure.replay.clone()))),
            links: Vec::from_iter((!links.is_empty()).then(|| ("check".to_owned(), links))),
            ..Self::default()
        }
    }

    fn gated(run: &GateRun, files: &Files) -> Self {
        let Self { error, mut commands, mut links, .. } = Self::checked(&run.results, files);
        commands.extend(run.freeze_line().map(|command| ("Freeze", command)));
        let reds = (1..).zip(&run.attempts).filter(|(_, attempt)| attempt.has_red_command());
        let reds = reds
            .map(|(number, red)| (format!("attempt {number}"), &red.log, &red.command.artifacts));
        let of_shard =
            run.shard.iter().map(|shard| ("shard".to_owned(), &shard.log, &shard.artifacts));
        for (label, log, artifacts) in of_shard.chain(reds) {
            let log = files.link("log", log.as_deref());
            links.push((
                label,
                log.into_iter().chain(files.artifacts(artifacts.as_deref())).collect(),
            ));
        }
        let silence = || some_of(run.signatures()).map(|_| "There is no error line.".to_owned());
        let mut evidence = run.evidence();
        // A flake that has one signature and no check flipped in just that.
        let failing = some_of(run.own_signatures());
        evidence
            .retain(|(label, text)| !SHOWN_APART.contains(label) && Some(text) != failing.as_ref());
        evidence.push(("pins", run.pins()));
        Self {
            design: run.design.clone(),
            status: run.label(),
            marks: run.marks(),
            has_red_command: error.is_empty()
                && run.attempts.iter().any(|attempt| attempt.has_red_command()),
            error: Some(error)
                .filter(|error| !error.is_empty())
                .or(run.first_error.clone())
                .or(some_of(&run.changes))
                .or_else(silence)
                .unwrap_or_default(),
            action: run.next_action(),
            tests: run.tests(),
            notes: run.notes.clone(),
            evidence,
            versions: versions(run.verilator.as_deref(), run.release.as_deref()),
            commands,
            links,
            ..Self::default()
        }
    }

    fn refused(design: &str, error: &str) -> Self {
        Self {
            design: design.to_owned(),
            status: "error".into(),
            error: error.to_owned(),
            action: "mend the cause that the message names".into(),
            ..Self::default()
        }
    }
}

fn versions(verilator: Option<&str>, stallproof: Option<&str>) -> String {
    let tools = [("Verilator", verilator), ("stallproof", stallproof)].into_iter();
    some_of(tools.filter_map(|(tool, version)| Some(format!("{tool} {}", version?))))
        .unwrap_or_default()
}
