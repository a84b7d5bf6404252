//! Makes a long counterexample short, by cutting stretches out while the same rule still breaks.

use std::ops::Range;

use super::crew::TestbenchPool;
use super::{Finding, Script, Trial, Violation};
use crate::scoreboard::{Stimulus, Transactions};

/// The work that shrinking may take, in edges.
const BUDGET: u64 = 8 << 20;
/// What a power-up costs, in edges.
const POWER_UP: u64 = 256;

/// A run that fails: each choice, with the item that it had accepted.
struct Candidate {
    edges: Vec<(Stimulus, Option<u32>)>,
    /// The item that was next when it failed.
    pending: Option<u32>,
    traffic: Transactions,
    violation: Violation,
}

struct Shrinker<'s, 'a> {
    crew: &'s TestbenchPool<'a>,
    finding: &'s Finding,
    spent: u64,
}

pub fn shrink(crew: &TestbenchPool, finding: Finding) -> Finding {
    let Script::Choices(choices) = &finding.trial.script else { return finding };
    let mut shrinker = Shrinker { crew, finding: &finding, spent: 0 };
    let Some(mut best) = shrinker.attempt(choices, finding.trial.traffic.clone()) else {
        return finding;
    };

    // What came before a reset is the likeliest to be beside the point, and the reset with it.
    if let Some(reset) = best.edges.iter().rposition(|(choice, _)| choice.reset) {
        best = shrinker.without(&best, 0..reset + 1, true).unwrap_or(best);
    }
    let mut span = best.edges.len().div_ceil(2);
    while shrinker.spent < BUDGET {
        let before = best.edges.len();
        let mut start = 0;
        while start < best.edges.len() && shrinker.spent < BUDGET {
            let cut = start..best.edges.len().min(start + span);
            match shrinker
                .without(&best, cut.clone(), true)
                .or_else(|| shrinker.without(&best, cut, false))
            {
                Some(shorter) => best = shorter,
                None => start += span,
            }
        }
        if span == 1 && best.edges.len() == before {
            break;
        }
        span = span.div_ceil(2);
    }
    let script = Script::Choices(best.edges.iter().map(|(choice, _)| *choice).collect());
    Finding {
        trial: Trial { traffic: best.traffic, script, ..finding.trial },
        violation: best.violation,
        ..finding
    }
}

impl Shrinker<'_, '_> {
    /// The run without these edges, and with or without the items that went in on them.
    fn without(
        &mut self,
        best: &Candidate,
        cut: Range<usize>,
        drops_items: bool,
    ) -> Option<Candidate> {
        if !drops_items && best.edges[cut.clone()].iter().all(|(_, item)| item.is_none()) {
            return None;
        }
        let edges = || best.edges.iter().enumerate();
        let choices: Vec<_> = edges()
            .filter(|(index, _)| !cut.contains(index))
            .map(|(_, (choice, _))| *choice)
            .collect();
        let kept = edges()
            .filter(|(index, _)| !drops_items || !cut.contains(index))
            .filter_map(|(_, (_, item))| *item);
        let traffic = best.traffic.select(
            &self.crew.setup.interface.layout,
            &kept.chain(best.pending).collect::<Vec<_>>(),
        );
        self.spent += best.edges.len() as u64 / 4
            + u64::from(traffic.len()) * self.crew.setup.interface.layout.input_words() as u64 / 4;
        // Joining two packets could make one that the block may rightly drop.
        let is_legal = traffic.longest_packet() <= self.crew.setup.terms.max_packet as usize;
        is_legal.then(|| self.attempt(&choices, traffic))?
    }

    fn attempt(&mut self, choices: &[Stimulus], traffic: Transactions) -> Option<Candidate> {
        let wanted = self.finding.violation.rule;
        let mut edges = Vec::new();
        let (violation, next) = self.crew.with_new_rig(self.finding.trial.power_up, |testbench| {
            let violation = choices.iter().find_map(|&choice| {
                let next = testbench.reference.next();
                let outcome = testbench.step(&traffic, choice);
                edges.push((choice, (testbench.reference.next() != next).then_some(next)));
                outcome.err().or(testbench.mistimed.take().filter(|_| !wanted.is_property()))
            });
            (violation, testbench.reference.next())
        });
        self.spent += POWER_UP + edges.len() as u64;
        let violation = *violation.filter(|violation| violation.rule == wanted)?;
        Some(Candidate {
            edges,
            pending: (next < traffic.len()).then_some(next),
            traffic,
            violation,
        })
    }
}
