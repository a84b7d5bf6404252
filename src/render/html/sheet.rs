//! One design: its line of the table, and the data sheet that opens under it.

use std::collections::BTreeSet;

use stallproof_support::text::{list, some_of};

use super::card::Card;
use super::links::{Files, Link};
use super::run::{Run, Shown};
use crate::check::Results;
use crate::render::triage::minute;
use crate::triage::regression::{History, Past};

pub struct Sheet {
    pub link: Link,
    pub red: usize,
    pub runs: usize,
    pub seconds: Option<f64>,
    /// Its worst run.
    pub run: Run,
    /// That run's check, if it had one.
    pub results: Results,
    /// The verdicts of all its checks.
    pub verdicts: String,
    pub failures: Vec<Link>,
    pub is_new: bool,
    pub has_freeze: bool,
    /// Whether each earlier regression was red, with its date and symptoms.
    pub history: Vec<(bool, String)>,
    /// What the filter looks in.
    pub words: String,
}

impl Sheet {
    pub fn new<T: Shown>(runs: &[&T], cards: &[&Card], history: &History, files: &Files) -> Self {
        let worst = runs.iter().min_by_key(|run| (!run.is_red(), run.symptom().is_none()));
        let worst = worst.unwrap_or(&runs[0]);
        let (design, run) = (worst.design(), worst.show(files));
        let verdicts: BTreeSet<_> =
            runs.iter().filter_map(|run| Some(run.results()?.verdict?.to_string())).collect();
        let verdicts = list(verdicts);
        let regression = |past: &Past| {
            let symptoms = some_of(&past.symptoms).unwrap_or("green".into());
            (!past.symptoms.is_empty(), format!("{}: {symptoms}", minute(past.time)))
        };
        let of_cards = cards.iter().map(|card| card.words());
        Self {
            link: Link::to_design(design),
            red: runs.iter().filter(|run| run.is_red()).count(),
            runs: runs.len(),
            seconds: runs.iter().filter_map(|run| run.seconds()).reduce(|a, b| a + b),
            results: worst.results().cloned().unwrap_or_default(),
            failures: cards
                .iter()
                .map(|card| Link { label: card.symptom.clone(), target: card.id.clone() })
                .collect(),
            is_new: cards.iter().any(|card| card.is_new),
            has_freeze: history.freezes.iter().any(|freeze| freeze.design == design),
            history: history.past_of(design).iter().map(regression).collect(),
            words: of_cards
                .fold(format!("{design} {} {verdicts}", run.status), |all, more| all + " " + &more),
            verdicts,
            run,
        }
    }

    /// Labelled lines on its check.
    pub fn facts(&self) -> Vec<(String, String)> {
        let Some(verdict) = self.results.verdict else { return Vec::new() };
        let conclusion = (verdict.to_string(), self.results.conclusion());
        std::iter::once(conclusion).chain(self.results.facts()).collect()
    }
}
