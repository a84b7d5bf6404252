//! A run through the gate in words: its evidence and the next action. `{:#}` adds colour.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use bitvec::vec::BitVec;
use stallproof_support::files::from_here;
use stallproof_support::text::{list, printable, quote};

use super::terminal::{self, BAD, BOLD, GOOD, fact, paint};
use crate::triage::classifier::Class;
use crate::triage::gate::GateRun;

/// How many names a line lists before it counts the rest.
const LISTED: usize = 12;

pub fn mark(green: bool) -> char {
    if green { '✓' } else { '✗' }
}

impl Class {
    pub(crate) fn next_action(self) -> &'static str {
        match self {
            Self::OracleTamper => {
                "restore the oracle, or review the change and run `stallproof lock` again"
            }
            Self::FixtureDrift => "restore the fixtures, or run `stallproof lock` again",
            Self::PropertyFail => "fix the design; replay the counterexample",
            Self::Pass => "nothing to do",
            Self::ReplayIncomplete => {
                "finish the replays, as `stallproof merge` does for a shard; leave host B alone"
            }
            Self::FlakeCandidate => "look for an input that is missing from the manifest",
            Self::Environment => "compare the two hosts",
            Self::Regression => "fix the patch",
        }
    }
}

impl GateRun {
    /// The class, and whether it is frozen.
    pub fn label(&self) -> String {
        format!("{}{}", self.class, if self.frozen { " (frozen)" } else { "" })
    }

    /// Whether it is red, or green with a red attempt behind it.
    pub fn is_notable(&self) -> bool {
        self.class != Class::Pass || self.shard.is_some()
    }

    /// The class with its signatures, which is what runs are grouped by.
    pub fn symptom(&self) -> String {
        match (&self.shard, some_of(self.signatures())) {
            (_, Some(signatures)) => format!("{}: {signatures}", self.label()),
            (Some(shard), None) => {
                format!("{}, after a red shard: {}", self.label(), list(&shard.signatures))
            }
            (None, None) => self.label(),
        }
    }

    pub fn next_action(&self) -> String {
        let action = self.class.next_action();
        match (self.class, &self.owner_host) {
            _ if self.frozen => {
                "this is a known flake; fix it before its freeze runs out".to_owned()
            }
            (Class::OracleTamper | Class::FixtureDrift, _)
                if self.base.is_some() && self.record.unreviewed =>
            {
                format!(
                    "restore what changed, or have it reviewed and pass --accept-lock {}",
                    self.lock_digest
                )
            }
            (Class::OracleTamper | Class::FixtureDrift, _) if self.base.is_some() => {
                format!(
                    "{action}; the lock as it is now would be let in by --accept-lock {}",
                    self.lock_digest
                )
            }
            (Class::Pass, _) if self.shard.is_some() => {
                "compare the shard's host with this one".to_owned()
            }
            (Class::PropertyFail, _) if self.results.failure.is_none() => {
                "fix the design; the failing tests are in the log".to_owned()
            }
            (Class::FlakeCandidate, _) if self.freeze_allowed => {
                format!(
                    "{action}; if there is none, run `stallproof freeze --design {} --reason TEXT`",
                    quote(&self.design)
                )
            }
            (Class::FlakeCandidate, Some(owner)) => {
                format!("{action}; only a run on {owner} can be frozen")
            }
            (Class::FlakeCandidate, None) => {
                format!("{action}; with no owner_host there are no freezes")
            }
            _ => action.to_owned(),
        }
    }

    pub fn pins(&self) -> Vec<(&'static str, String)> {
        let record = &self.record;
        vec![
            ("patch_id", record.patch_id.clone()),
            ("oracle_hash", record.oracle_hash.clone()),
            ("fixture_epoch", record.fixture_epoch.clone()),
            ("seed", record.seed.to_string()),
            ("host_id", record.host_id.clone()),
            ("replay_budget", record.replay_budget.to_string()),
        ]
    }

    /// Labelled lines on why it has its class.
    pub fn evidence(&self) -> Vec<(&'static str, String)> {
        let record = &self.record;
        let host = |id: &str, verilator: &Option<String>| match verilator {
            Some(version) => format!("{id}, Verilator {version}"),
            None => id.to_owned(),
        };
        let marks: Vec<_> =
            record.owner_results.iter().map(|&green| mark(green).to_string()).collect();
        let logs = self
            .attempts
            .iter()
            .filter(|attempt| !attempt.is_green())
            .filter_map(|attempt| attempt.log.as_ref());
        let lines = [
            ("changed", some_of(&self.changes)),
            (
                "attempts",
                (!marks.is_empty()).then(|| {
                    format!("{}  on {}", marks.join(" "), host(&record.host_id, &self.verilator))
                }),
            ),
            (
                "host B",
                record
                    .host_b
                    .as_ref()
                    .map(|b| format!("{}  on {}", mark(b.passed), host(&b.host_id, &b.verilator))),
            ),
            ("failing", some_of(self.signatures())),
            ("flipped", some_of(self.flipped())),
            (
                "shard",
                self.shard.as_ref().map(|shard| {
                    format!(
                        "{}  on {}, which has no vote: {}",
                        mark(false),
                        shard.host_id,
                        list(&shard.signatures)
                    )
                }),
            ),
            ("logs", some_of(logs.map(|log| from_here(log).display().to_string()))),
            (
                "new",
                self.new.then(|| {
                    "the base has no lock for this design, so it is judged by its own".to_owned()
                }),
            ),
            ("accepted", self.accepted_lock.clone()),
            (
                "digest",
                (record.unreviewed && self.class > Class::FixtureDrift)
                    .then(|| format!("{}, for --accept-lock", self.lock_digest)),
            ),
        ];
        let notes = self.notes.iter().map(|note| ("note", note.clone()));
        lines.into_iter().filter_map(|(label, text)| Some((label, text?))).chain(notes).collect()
    }

    /// The signatures and patterns that were red in some attempts and green in others.
    fn flipped(&self) -> Vec<String> {
        let in_all = |signature: &String| {
            self.attempts.iter().all(|attempt| attempt.signatures.contains(signature))
        };
        let vectors: BTreeSet<_> = self
            .attempts
            .iter()
            .filter_map(|attempt| hex::decode(attempt.vector.as_ref()?).ok())
            .collect();
        let mut differing = BitVec::<u8>::new();
        for vector in vectors.iter().skip(1) {
            let changes = BitVec::<u8>::from_slice(vector)
                ^ BitVec::<u8>::from_slice(vectors.first().unwrap_or(vector));
            differing = changes | differing;
        }
        let patterns = differing.iter_ones().map(|pattern| format!("pattern {pattern}"));
        self.signatures()
            .into_iter()
            .filter(|signature| !in_all(signature))
            .chain(patterns)
            .collect()
    }
}

fn some_of(items: impl IntoIterator<Item = impl Display>) -> Option<String> {
    let mut items = items.into_iter();
    let listed = list(items.by_ref().take(LISTED));
    match items.count() {
        0 => Some(listed).filter(|listed| !listed.is_empty()),
        more => Some(format!("{listed} and {more} more")),
    }
}

impl Display for GateRun {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.results.verdict {
            Some(_) => terminal::results(f, &self.design, &self.results)?,
            None => writeln!(f, "{}", paint(f, BOLD, &self.design))?,
        }
        let pins: Vec<_> = self
            .pins()
            .iter()
            .map(|(name, value)| {
                format!(
                    "{name} {value:.0$}",
                    if *name == "host_id" || *name == "seed" { 255 } else { 12 }
                )
            })
            .collect();
        fact(f, "pins", format!("{}\n{}", list(&pins[..3]), list(&pins[3..])))?;
        self.evidence().iter().try_for_each(|(label, text)| fact(f, label, text))?;
        if let Some(row) = self.row {
            fact(f, "row", row)?;
        }
        let label = paint(f, if self.is_green() { GOOD } else { BAD }, self.label());
        match self.class {
            Class::Pass => writeln!(f, "class: {label}"),
            _ => writeln!(f, "class: {label}: {}", printable(&self.next_action())),
        }
    }
}

pub fn minute(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
