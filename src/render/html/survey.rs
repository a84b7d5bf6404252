//! The modules of `check DIR` as the page shows them, those with no verdict included.

use std::collections::{BTreeMap, BTreeSet};

use stallproof_support::text::{count, list};

use super::links::PageFiles;
use super::run_view::{OnPage, RunView};
use super::text::Mark;
use crate::check::Results;
use crate::check::survey::{ModuleRow, Status};
use crate::render::survey::notes;
use crate::triage::gate::check_signature;
use crate::triage::ledger::Freeze;
use crate::triage::regression::Judged;

/// Such as `3 stream modules: 1 failed, 2 proved`.
pub fn headline(rows: &[ModuleRow]) -> String {
    let mut tally = BTreeMap::<_, usize>::new();
    rows.iter().for_each(|row| *tally.entry((mark(row), row.status)).or_default() += 1);
    let tally = tally.into_iter().map(|((_, status), number)| match (status, number) {
        (Status::ChangesData, 2..) => format!("{number} change data"),
        (Status::DoesNotBuild, 2..) => format!("{number} do not build"),
        (Status::NeedsParameters, 2..) => format!("{number} need parameters"),
        (Status::Error, _) => count(number, "error"),
        _ => format!("{number} {status}"),
    });
    format!("{}: {}", count(rows.len(), "stream module"), list(tally))
}

fn mark(row: &ModuleRow) -> Mark {
    match (&row.outcome, row.status) {
        (Ok(report), _) => Mark::of(!report.is_ok()),
        (_, Status::NeedsParameters | Status::NotSupported) => Mark::NoVerdict,
        _ => Mark::Red,
    }
}

impl Judged for ModuleRow {
    fn design(&self) -> &str {
        &self.design.name
    }

    fn is_red(&self) -> bool {
        mark(self) == Mark::Red
    }

    fn symptom(&self) -> Option<String> {
        self.results().map_or_else(|| Some(self.status.to_string()), check_signature)
    }

    fn signatures(&self) -> BTreeSet<String> {
        self.symptom().into_iter().collect()
    }
}

impl OnPage for ModuleRow {
    fn show(&self, files: &PageFiles, _: &[Freeze]) -> RunView {
        let mut run = RunView::of_check(&self.design.name, &self.outcome, files);
        match self.status {
            Status::DoesNotBuild => {
                run.action = "fix the error, or leave it out with `--skip`".into()
            }
            Status::ChangesData => {
                run.action = "if it computes or reframes, pass `--kind transform`".into()
            }
            Status::NeedsParameters => run.action = "set them with `-G NAME=VALUE`".into(),
            Status::NotSupported => {
                run.action = "see whether its message names a flag to add".into()
            }
            _ => {}
        }
        run.evidence.push(("file", self.file.display().to_string()));
        RunView {
            mark: mark(self),
            status: self.status.to_string(),
            remarks: Some(notes(self)),
            ..run
        }
    }

    fn results(&self) -> Option<&Results> {
        self.outcome.as_ref().ok().map(|report| &report.results)
    }
}
