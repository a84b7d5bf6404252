//! One run, as the page tells it.

use std::path::{Path, PathBuf};

use stallproof_support::text::list;

use crate::check::{Failure, Report, Results};
use crate::triage::gate::GateRun;

/// A line of a night or a report of a check, as the page needs it.
#[derive(Clone, Default)]
pub struct Run {
    pub design: String,
    pub is_red: bool,
    pub status: String,
    /// Set for a red run, and for a green one that is worth a look.
    pub symptom: Option<String>,
    pub sentence: String,
    pub action: String,
    pub results: Results,
    pub facts: Vec<(String, String)>,
    pub commands: Vec<(&'static str, String)>,
    /// Files, by label, as links from the page.
    pub links: Vec<(String, String)>,
    pub seconds: Option<f64>,
}

impl Run {
    pub fn gated(outcome: &GateRun, origin: &Path) -> Self {
        let mut run = Self {
            design: outcome.design.clone(),
            is_red: !outcome.is_green(),
            status: outcome.label(),
            results: outcome.results.clone(),
            seconds: Some(outcome.seconds),
            ..Self::default()
        };
        if outcome.is_notable() {
            let lines = outcome
                .evidence()
                .into_iter()
                .filter(|(label, _)| *label != "logs")
                .chain(outcome.pins());
            run.symptom = Some(outcome.symptom());
            run.action = outcome.next_action();
            run.facts = lines.map(|(label, text)| (label.to_owned(), text)).collect();
            run.describe(outcome.verilator.as_deref(), origin);
            if run.sentence.is_empty() {
                run.sentence = list(
                    outcome
                        .changes
                        .iter()
                        .take(3)
                        .cloned()
                        .chain(outcome.signatures().into_iter().take(3)),
                );
            }
            let logs = (1..)
                .zip(&outcome.attempts)
                .map(|(number, attempt)| (format!("attempt {number}"), &attempt.log));
            let logs = logs
                .chain(outcome.shard.iter().map(|shard| ("shard's log".to_owned(), &shard.log)));
            run.links.extend(
                logs.filter_map(|(label, log)| Some((label, link(log.as_ref()?, origin)?))),
            );
            run.commands.push(("Reproduce", outcome.reproduce.clone()));
        }
        run
    }

    pub fn checked(report: &Report, out: &Path) -> Self {
        let mut run = Self {
            design: report.design.clone(),
            is_red: report.failure().is_some(),
            status: report.verdict().to_string(),
            symptom: report.failure().map(|failure| format!("rule {}", failure.rule)),
            action: crate::Class::PropertyFail.next_action().to_owned(),
            results: report.results.clone(),
            ..Self::default()
        };
        run.facts.push(("seed".into(), report.seed.to_string()));
        run.describe(Some(&report.verilator), out);
        run
    }

    pub fn refused(design: &str, error: &str) -> Self {
        Self {
            design: design.to_owned(),
            is_red: true,
            status: "error".into(),
            symptom: Some("error: no verdict was reached".into()),
            sentence: error.to_owned(),
            action: "mend the cause that the message names".into(),
            ..Self::default()
        }
    }

    /// Adds what the check found, and the tools that it used.
    fn describe(&mut self, verilator: Option<&str>, origin: &Path) {
        self.facts.extend(verilator.map(|version| ("Verilator".to_owned(), version.to_owned())));
        self.facts.push(("stallproof".into(), env!("CARGO_PKG_VERSION").into()));
        self.facts.extend(self.results.verdict.iter().flat_map(|_| self.results.facts()));
        let mut files: Vec<(&str, Option<&PathBuf>)> = vec![("log", self.results.log.as_ref())];
        if let Some(failure @ Failure { waveform, case, replay, .. }) = &self.results.failure {
            self.sentence = failure.to_string();
            self.commands.push(("Replay", replay.clone()));
            files.extend([("waveform", waveform.as_ref()), ("case", Some(case))]);
        }
        self.links.extend(
            files
                .into_iter()
                .filter_map(|(label, path)| Some((label.to_owned(), link(path?, origin)?))),
        );
    }
}

/// Below the page's own folder, names are made by [`stallproof_support::files::stem`] and need no encoding.
fn link(path: &Path, origin: &Path) -> Option<String> {
    Some(format!("./{}", path.strip_prefix(origin).ok()?.display()))
}
