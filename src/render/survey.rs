//! The table and the JSON of a folder's checks. The alternate format, `{:#}`, adds colour.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use anstyle::Style;
use serde::Serialize;
use stallproof_support::text::{count, list, printable, some_of};

use super::terminal::{BAD, BOLD, GOOD, cut, fact, paint};
use crate::check::Report;
use crate::check::survey::{ModuleRow, Status};

/// The most that a row says about a module without a verdict.
const REASON: usize = 200;

pub struct SurveyTable<'a>(pub &'a [ModuleRow]);

impl Display for Status {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Proved => "proved",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::ChangesData => "changes data",
            Self::DoesNotBuild => "does not build",
            Self::NeedsParameters => "needs parameters",
            Self::NotSupported => "not supported",
            Self::Error => "error",
        })
    }
}

impl Display for SurveyTable<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|row| row.status);
        let names = rows.iter().map(|row| row.design.name.chars().count());
        let names = names.max().unwrap_or(0).clamp("module".len(), 40);
        let results = rows.iter().map(|row| row.status.to_string().len()).max().unwrap_or(0);
        let titles = format!("{:names$}  {:results$}  {:8}  notes", "module", "result", "kind");
        writeln!(f, "{}", paint(f, BOLD, titles))?;
        for row in &rows {
            let style = match row.status {
                Status::Proved | Status::Passed => GOOD,
                Status::Failed | Status::ChangesData | Status::DoesNotBuild | Status::Error => BAD,
                Status::NeedsParameters | Status::NotSupported => Style::new(),
            };
            let status = paint(f, style, format!("{:results$}", row.status));
            let kind =
                row.outcome.as_ref().map(|report| report.kind().to_string()).unwrap_or_default();
            let (name, notes) = (printable(&row.design.name), printable(&notes(row)));
            writeln!(f, "{}", format!("{name:names$}  {status}  {kind:8}  {notes}").trim_end())?;
        }

        for row in &rows {
            let failure = row.outcome.as_ref().ok().and_then(Report::failure);
            if let Some(failure) = failure.filter(|_| row.status != Status::ChangesData) {
                let name = paint(f, BAD, &row.design.name);
                writeln!(f, "\n{name}: {}", printable(&failure.to_string()))?;
                if !failure.replay.is_empty() {
                    fact(f, "replay", &failure.replay)?;
                }
            }
        }

        let changing = rows.iter().filter(|row| row.status == Status::ChangesData);
        if let Some(names) = some_of(changing.map(|row| printable(&row.design.name))) {
            writeln!(
                f,
                "\nWhat comes out of {names} is not what went in, and does not depend on timing. If each is meant to compute or reframe, pass --kind transform."
            )?;
        }

        use Status::*;
        let all = [
            Proved,
            Passed,
            Failed,
            ChangesData,
            NeedsParameters,
            NotSupported,
            DoesNotBuild,
            Error,
        ];
        let tallies = all.into_iter().filter_map(|status| {
            let number = rows.iter().filter(|row| row.status == status).count();
            let is_rare = matches!(status, ChangesData | DoesNotBuild | Error);
            (number > 0 || !is_rare).then(|| format!("{number} {status}"))
        });
        writeln!(f, "\n{}: {}", count(rows.len(), "module"), list(tallies))
    }
}

/// The names of a module's gaps and conditions, or else why it has no verdict.
pub(super) fn notes(row: &ModuleRow) -> String {
    let report = match &row.outcome {
        Ok(report) => report,
        Err(error) => return cut(first_cause(&error.to_string()), REASON),
    };
    let named = |label: &str, mut names: Vec<&str>| {
        names.dedup();
        (!names.is_empty()).then(|| format!("{label} {}", list(names)))
    };
    let given = |is_unsettled| {
        let notes = report.given().iter().filter(|note| note.is_unsettled() == is_unsettled);
        notes.map(|note| note.name()).collect()
    };
    let parts = [
        report.failure().map(|failure| format!("breaks {}", failure.rule())),
        row.trivial.map(|why| format!("trivial: {why}")),
        named("gaps:", report.gaps().iter().map(|gap| gap.name()).collect()),
        named("given:", given(false)),
        named("not settled:", given(true)),
        (!report.unjudged().is_empty())
            .then(|| format!("{} unjudged", count(report.unjudged().len(), "port"))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// The first line of an error, after any heading such as `Verilator rejects the RTL:`.
pub(super) fn first_cause(error: &str) -> &str {
    error.lines().find(|line| !line.ends_with(':')).unwrap_or(error)
}

/// A module's line of JSON: its report or its error, with `status`, `file` and `trivial` added.
pub fn json(row: &ModuleRow) -> impl Serialize {
    #[derive(Serialize)]
    struct ModuleJson<'a> {
        #[serde(flatten)]
        report: Option<&'a Report>,
        #[serde(flatten)]
        refusal: Option<serde_json::Value>,
        status: Status,
        file: &'a Path,
        trivial: Option<&'a str>,
    }
    let refusal = row.outcome.as_ref().err().map(|error| {
        serde_json::json!({"design": row.design.name, "verdict": null, "error": error.to_string()})
    });
    ModuleJson {
        report: row.outcome.as_ref().ok(),
        refusal,
        status: row.status,
        file: &row.file,
        trivial: row.trivial,
    }
}
