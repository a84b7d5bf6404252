//! A regression's results as text. `{:#}` adds colour.

use std::fmt::{self, Display, Formatter};

use stallproof_support::text::{count, printable, some_of};

use super::terminal::{BAD, GOOD, fact, paint};
use super::triage::mark;
use crate::triage::regression::{Judged, Overview, RunResult};

impl RunResult {
    /// Why it is red, as it was written.
    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Gated(run) => run.first_error.clone().or(some_of(&run.changes)),
            Self::Failed { error, .. } => Some(error.clone()),
        }
    }
}

/// A paragraph for each symptom, with the error and the command of its first run, and the totals.
impl Display for Overview<'_, RunResult> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for group in &self.groups {
            let style = if group.is_red { BAD } else { GOOD };
            writeln!(f, "{} {}", paint(f, style, mark(!group.is_red)), printable(&group.symptom))?;
            let designs = group.findings.iter().map(|finding| {
                format!(
                    "{}{}",
                    finding.runs[0].design(),
                    if finding.is_new { " (new)" } else { "" }
                )
            });
            let first = group.findings[0].runs[0];
            fact(f, "in", some_of(designs).unwrap_or_default())?;
            first.reason().iter().try_for_each(|reason| fact(f, "error", reason))?;
            fact(f, &count(group.runs(), "run"), format!("such as: {}", first.reproduce()))?;
        }
        let runs = || self.designs.iter().flatten();
        let first_attempts = runs().filter_map(|result| result.gated()?.attempts.first());
        let skipped: usize = first_attempts.map(|attempt| attempt.command.skipped).sum();
        if skipped > 0 {
            writeln!(f, "{} skipped", count(skipped, "test"))?;
        }
        let (all, red) = (runs().count(), runs().filter(|result| result.is_red()).count());
        writeln!(f, "{}: {} green, {red} red", count(all, "run"), all - red)
    }
}
