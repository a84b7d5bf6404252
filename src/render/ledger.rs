//! What the ledger holds, in words: its rows, its freezes and how often each failure is seen.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use stallproof_support::text::{count, list, printable};

use super::terminal::{BOLD, fact, paint};
use super::triage::{mark, minute};
use crate::triage::gate::GateRun;
use crate::triage::ledger::{Flake, Freeze};

pub const RENEWAL: &str =
    "needs renewal: signatures now include the error's text, so freeze a new row of this flake";

/// One line, and a second for the first error if there is one.
pub fn row_line(run: &GateRun) -> String {
    let marks: String = run.record.owner_results.iter().map(|&green| mark(green)).collect();
    let (id, record) = (run.row.unwrap_or(0), &run.record);
    let line = format!(
        "{id:>7}  {}  {}  seed {:<10}  patch {:.8}  {marks:3}  {}",
        minute(run.time),
        record.host_id,
        record.seed,
        record.patch_id,
        run.symptom()
    );
    let error = run.first_error.as_ref().and_then(|error| error.lines().next());
    line.replace('\n', " ") + &error.map(|error| format!("\n{:9}{error}", "")).unwrap_or_default()
}

pub fn freeze_line(lead: &str, freeze: &Freeze) -> String {
    let Freeze { id, design, host_id, signatures, expires, reason, needs_renewal, .. } = freeze;
    let renewal = if *needs_renewal { format!("\n  {RENEWAL}") } else { String::new() };
    printable(&format!(
        "{lead} {id}: {design} on {host_id}, for {}, until {}: {reason}{renewal}",
        list(signatures),
        minute(*expires)
    ))
}

/// A signature's figures, with the freeze that covers it.
#[derive(Serialize)]
pub struct FlakeLines<'a> {
    #[serde(flatten)]
    flake: &'a Flake,
    freeze: Option<&'a Freeze>,
}

impl<'a> FlakeLines<'a> {
    pub fn new(flake: &'a Flake, freezes: &'a [Freeze]) -> Self {
        Self { flake, freeze: flake.freeze_among(freezes) }
    }

    /// Labelled lines, for the terminal and the page alike.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Flake { red_attempts, attempts, first_seen, last_seen, .. } = *self.flake;
        let percent = 100.0 * red_attempts as f64 / attempts.max(1) as f64;
        let kind = if self.flake.is_intermittent { ", and green on a replay" } else { "" };
        let commits = self.flake.first_red_commit.as_ref().map(|red| {
            let green = self.flake.last_green_commit.as_deref().map_or("unknown".into(), short);
            format!("last green {green}, first red {}", short(red))
        });
        let freeze = self.freeze.map(|freeze| {
            let renewal = if freeze.needs_renewal { format!("; {RENEWAL}") } else { String::new() };
            format!("{}, until {}: {}{renewal}", freeze.id, minute(freeze.expires), freeze.reason)
        });
        let lines = [
            (
                "red in",
                Some(format!(
                    "{red_attempts} of {} ({percent:.1}%){kind}",
                    count(attempts, "attempt")
                )),
            ),
            ("seen", Some(format!("first {}, last {}", minute(first_seen), minute(last_seen)))),
            ("commits", commits),
            ("freeze", freeze),
        ];
        lines.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }
}

impl Display for FlakeLines<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Flake { design, signature, first_error, row, .. } = self.flake;
        writeln!(f, "{}: {}", paint(f, BOLD, design), printable(signature))?;
        self.facts().iter().try_for_each(|(label, text)| fact(f, label, text))?;
        first_error.iter().try_for_each(|error| fact(f, "error", error))?;
        row.iter().try_for_each(|row| fact(f, "last row", row))
    }
}

/// A commit's first digits, with its `-dirty` if it has one.
pub fn short(commit: &str) -> String {
    format!("{commit:.12}{}", commit.find('-').map_or("", |dash| &commit[dash..]))
}
