//! One design's failure: its first run in full, and a line for each other seed with the same symptom.

use super::diagram::Diagram;
use super::excerpt::LogExcerpt;
use super::links::{Anchors, Href, PageFiles};
use super::map::StallMap;
use super::run_view::{OnPage, RunView};
use super::text::Mark;
use super::wide::WrongValue;
use crate::render::ledger::FlakeLines;
use crate::triage::regression::{DesignFailure, History};

pub struct Card {
    pub id: String,
    pub design: Href,
    pub symptom: String,
    pub is_new: bool,
    pub run: RunView,
    /// On a bus, a line for each of the last few transactions.
    pub transactions: Vec<String>,
    pub diagram: Option<Diagram>,
    /// The diagram cut into pieces for printing. Empty if the whole diagram fits the paper.
    pub printed_diagram: Vec<Diagram>,
    /// When the failing edge is in the waveform, in the design's time unit.
    pub time: Option<u64>,
    /// The first error in its log, with the attempt's label.
    pub excerpt: Option<(String, LogExcerpt)>,
    pub mismatches: Vec<WrongValue>,
    pub map: Option<StallMap>,
    /// What the ledger knows of each signature.
    pub figures: Vec<(String, Vec<(&'static str, String)>)>,
    pub others: Vec<RunView>,
}

impl Card {
    pub fn new<T: OnPage>(
        finding: &DesignFailure<T>,
        history: &History,
        files: &PageFiles,
        anchors: &mut Anchors,
    ) -> Self {
        let first = finding.runs[0];
        let (design, signatures) = (first.design(), first.signatures());
        let trace = first.results().and_then(|results| Some(&results.failure.as_ref()?.trace));
        let flakes = history.flakes.iter();
        let figures = flakes
            .filter(|flake| flake.design == design && signatures.contains(&flake.signature))
            .map(|flake| {
                (flake.signature.clone(), FlakeLines::new(flake, &history.freezes).facts())
            })
            .collect();
        let show = |run: &T| run.show(files, &history.freezes);
        let run = show(first);
        let mut logs = run.logs.iter();
        let excerpt =
            logs.find_map(|(label, log)| Some((label.clone(), LogExcerpt::find(log, &run.error)?)));
        Self {
            id: anchors.failure(design, signatures),
            design: Href::to_design(design),
            symptom: first.symptom().unwrap_or_default(),
            is_new: finding.is_new,
            run,
            excerpt,
            time: trace.and_then(|trace| Some(trace.rows.last()?.time)),
            transactions: trace.map(|trace| trace.transactions.clone()).unwrap_or_default(),
            diagram: trace.and_then(Diagram::whole),
            printed_diagram: trace.map(Diagram::in_pieces).unwrap_or_default(),
            mismatches: trace.map(WrongValue::all).unwrap_or_default(),
            map: first.results().and_then(StallMap::new),
            figures,
            others: finding.runs[1..].iter().map(|run| show(run)).collect(),
        }
    }

    /// The text that the filter searches.
    pub fn words(&self) -> String {
        format!("{} {} {}", self.run.design, self.symptom, self.run.sentence())
    }

    pub fn tags(&self) -> String {
        tags(self.run.mark, &[self])
    }
}

/// The words that the filter takes as states, and does not look for within names and errors.
pub fn tags(mark: Mark, cards: &[&Card]) -> String {
    let tags = [
        (true, mark.name()),
        (mark == Mark::Red, "failed"),
        (cards.iter().any(|card| card.is_new), "new"),
        (cards.iter().any(|card| card.run.is_flaky), "flaky"),
    ];
    Vec::from_iter(tags.into_iter().filter_map(|(has, tag)| has.then_some(tag))).join(" ")
}
