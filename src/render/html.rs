//! `report.html`: one file that needs no network. The template escapes every value.

mod diagram;
mod run;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use askama::Template;
use stallproof_support::text::{count, list, printable};
use stallproof_support::{IoContext, Result, files};

use self::diagram::Diagram;
use self::run::Run;
use super::triage::minute;
use crate::check::{Report, Results};
use crate::triage::ledger::Freeze;
use crate::triage::regression::{Folder, History, Past, RunResult};

pub const FILE: &str = "report.html";
/// The map has a cell for each setting of this many edges.
const MAP_EDGES: u32 = 10;

#[derive(Template)]
#[template(path = "report.html")]
pub struct Page {
    subtitle: String,
    runs: usize,
    red: usize,
    /// Runs of the suite that have no result.
    missing: usize,
    has_history: bool,
    groups: Vec<Group>,
    /// Designs that were red last time and are green now.
    fixed: Vec<String>,
    designs: Vec<DesignRow>,
    freezes: Vec<Freeze>,
}

/// The runs that have one symptom.
struct Group {
    symptom: String,
    is_red: bool,
    is_new: bool,
    action: String,
    runs: usize,
    cards: Vec<Card>,
}

/// One design's first run with a symptom, and the commands for its other seeds.
struct Card {
    number: usize,
    run: Run,
    is_new: bool,
    diagram: Option<Diagram>,
    map: Option<Map>,
    others: Vec<String>,
}

struct Map {
    /// A `1` for each cell that passed, and a `0` for each that did not.
    cells: String,
    edges: u32,
    caption: String,
}

struct DesignRow {
    name: String,
    is_red: bool,
    status: String,
    verdict: String,
    red: usize,
    runs: usize,
    results: Results,
    seconds: Option<f64>,
    /// Whether each earlier night was green, with its date and symptoms.
    history: Vec<(bool, String)>,
    freezes: usize,
    card: Option<usize>,
}

impl Page {
    pub fn of_night(folder: &Folder, lines: &[RunResult], history: &History) -> Self {
        let run = |line: &RunResult| match line {
            RunResult::Gated(outcome) => Run::gated(outcome, &folder.origin),
            RunResult::Failed { design, error, reproduce, .. } => Run {
                commands: vec![("Reproduce", reproduce.clone())],
                ..Run::refused(design, error)
            },
        };
        let suite = &folder.suite;
        let shard = folder.shard.map(|shard| format!(", shard {shard} only")).unwrap_or_default();
        let subtitle = format!(
            "{} × {}{shard}, started {}",
            count(suite.designs.len(), "design"),
            count(suite.seeds.len(), "seed"),
            minute(folder.started)
        );
        let mut lines: Vec<_> = lines.iter().collect();
        lines.sort_by_key(|line| line.run().0);
        let missing = suite.runs(folder.shard).len().saturating_sub(lines.len());
        Self { missing, ..Self::new(subtitle, lines.into_iter().map(run).collect(), history) }
    }

    /// `out` is where the page and the checks' files are.
    pub fn of_checks(checks: &[(String, Result<Report>)], out: &Path) -> Self {
        let run = |(design, check): &(String, Result<Report>)| match check {
            Ok(report) => Run::checked(report, out),
            Err(error) => Run::refused(design, &error.to_string()),
        };
        let subtitle = format!(
            "{}, checked {}",
            count(checks.len(), "design"),
            minute(jiff::Timestamp::now())
        );
        Self::new(subtitle, checks.iter().map(run).collect(), &History::default())
    }

    /// A design's runs are neighbours.
    fn new(subtitle: String, runs: Vec<Run>, history: &History) -> Self {
        let (mut groups, mut designs, mut fixed) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut cards = 0;
        for runs in runs.chunk_by(|a, b| a.design == b.design) {
            let name = &runs[0].design;
            let past = history.past.get(name).map_or(&[][..], Vec::as_slice);
            let mut row = DesignRow::new(
                runs,
                past,
                history.freezes.iter().filter(|freeze| freeze.design == *name).count(),
            );
            if !row.is_red && past.last().is_some_and(|last| !last.symptoms.is_empty()) {
                fixed.push(name.clone());
            }
            let symptoms: BTreeSet<_> =
                runs.iter().filter_map(|run| Some((!run.is_red, run.symptom.as_ref()?))).collect();
            for (is_green, symptom) in symptoms {
                let alike: Vec<_> =
                    runs.iter().filter(|run| run.symptom.as_ref() == Some(symptom)).collect();
                // A run that reached no class has no row in the ledger to compare with.
                let is_new = !is_green
                    && alike[0].seconds.is_some()
                    && past.last().is_none_or(|last| !last.symptoms.contains(symptom));
                cards += 1;
                row.card.get_or_insert(cards);
                let group = groups
                    .entry((is_green, symptom.clone()))
                    .or_insert_with(|| Group::new(symptom, alike[0]));
                group.is_new |= is_new;
                group.runs += alike.len();
                group.cards.push(Card::new(cards, &alike, is_new));
            }
            designs.push(row);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| (!group.is_red, !group.is_new, std::cmp::Reverse(group.runs)));
        designs.sort_by_key(|design| !design.is_red);
        let (red, has_history) = (
            runs.iter().filter(|run| run.is_red).count(),
            history.past.values().any(|past| !past.is_empty()),
        );
        Self {
            subtitle,
            runs: runs.len(),
            red,
            missing: 0,
            has_history,
            groups,
            fixed,
            designs,
            freezes: history.freezes.clone(),
        }
    }

    fn headline(&self) -> String {
        match (self.red, self.missing) {
            (0, 0) if self.runs == 1 => "The run is green".to_owned(),
            (0, 0) => format!("All {} runs are green", self.runs),
            (red, 0) => format!(
                "{red} of {} {} red",
                count(self.runs, "run"),
                if red == 1 { "is" } else { "are" }
            ),
            (red, missing) => format!(
                "Unfinished: {missing} of {} runs have no result, and {red} are red",
                self.runs + missing
            ),
        }
    }

    fn news(&self) -> String {
        let cards = self.groups.iter().filter(|group| group.is_red).flat_map(|group| &group.cards);
        let (new, known): (Vec<_>, Vec<_>) = cards.partition(|card| card.is_new);
        format!("{}, {} as before", count(new.len(), "new failure"), known.len())
    }

    pub fn write(&self, directory: &Path) -> Result<()> {
        let path = directory.join(FILE);
        // Escaping leaves control characters as they are, and HTML has no place for them.
        files::write(
            &path,
            printable(&self.render().map_err(std::io::Error::other).cannot("write", &path)?),
        )
    }
}

impl Group {
    fn new(symptom: &str, first: &Run) -> Self {
        Self {
            symptom: symptom.to_owned(),
            is_red: first.is_red,
            is_new: false,
            action: first.action.clone(),
            runs: 0,
            cards: Vec::new(),
        }
    }

    fn designs(&self) -> String {
        let more = self.cards.len().saturating_sub(3);
        list(self.cards.iter().take(3).map(|card| &card.run.design))
            + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }
}

impl Card {
    fn new(number: usize, alike: &[&Run], is_new: bool) -> Self {
        let results = &alike[0].results;
        Self {
            number,
            run: alike[0].clone(),
            is_new,
            diagram: results.failure.as_ref().and_then(|failure| Diagram::new(&failure.trace)),
            map: results.failure.as_ref().and_then(|_| Map::new(results)),
            others: alike[1..]
                .iter()
                .filter_map(|run| Some(run.commands.last()?.1.clone()))
                .collect(),
        }
    }
}

impl Map {
    fn new(results: &Results) -> Option<Self> {
        let sweep = results.sweep.as_ref()?;
        let edges = sweep.patterns.max(1).ilog2().min(MAP_EDGES);
        let mut cells = vec!['1'; 1 << edges];
        sweep.passes().iter_zeros().for_each(|pattern| cells[pattern % (1 << edges)] = '0');
        let folded = if sweep.patterns > 1 << edges {
            format!(" A cell stands for all that start with the same {edges} edges.")
        } else {
            String::new()
        };
        let caption = format!(
            "{} of {} failed.{folded}",
            sweep.failed,
            count(sweep.patterns, "stall pattern")
        );
        Some(Self { cells: cells.into_iter().collect(), edges, caption })
    }
}

impl DesignRow {
    fn new(runs: &[Run], past: &[Past], freezes: usize) -> Self {
        let worst =
            runs.iter().min_by_key(|run| (!run.is_red, run.symptom.is_none())).unwrap_or(&runs[0]);
        let verdicts: BTreeSet<_> =
            runs.iter().filter_map(|run| Some(run.results.verdict?.to_string())).collect();
        let night = |past: &Past| {
            let symptoms =
                if past.symptoms.is_empty() { "green".to_owned() } else { list(&past.symptoms) };
            (past.symptoms.is_empty(), format!("{}: {symptoms}", minute(past.time)))
        };
        Self {
            name: worst.design.clone(),
            is_red: worst.is_red,
            status: worst.status.clone(),
            verdict: list(verdicts),
            red: runs.iter().filter(|run| run.is_red).count(),
            runs: runs.len(),
            results: worst.results.clone(),
            seconds: runs.iter().map(|run| run.seconds).sum(),
            history: past.iter().map(night).collect(),
            freezes,
            card: None,
        }
    }
}
