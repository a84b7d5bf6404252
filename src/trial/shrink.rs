//! Makes a long counterexample short, by cutting stretches out while the same rule still breaks.

use std::ops::Range;
use std::sync::Arc;

use super::context::Context;
use super::finding::{Finding, Script, Trial};
use super::reference;
use crate::interface::{List, Sinks, SourceId, Sources};
use crate::testbench::{Reference, Stimulus, Traffic, Violation};

/// The work that shrinking may take, in edges of a small design. A condition's case gets less.
const BUDGET: u64 = 2 << 20;
const BRIEF_BUDGET: u64 = 1 << 16;
/// What a power-up costs, in edges.
const POWER_UP: u64 = 256;

/// A run that fails.
struct Candidate {
    stimuli: Vec<Stimulus>,
    /// The items that each source offered, each with the edge on which it moved on from that one.
    offered: List<SourceId, Vec<(usize, u32)>>,
    traffic: Arc<Traffic>,
    violation: Violation,
}

struct Shrinker<'a> {
    context: &'a Context<'a>,
    finding: &'a Finding,
    left: u64,
}

pub fn shrink(context: &Context, finding: Finding) -> Finding {
    within(BUDGET, context, finding)
}

pub fn shrink_briefly(context: &Context, finding: Finding) -> Finding {
    within(BRIEF_BUDGET, context, finding)
}

fn within(budget: u64, context: &Context, finding: Finding) -> Finding {
    let mut shrinker = Shrinker {
        context,
        finding: &finding,
        left: budget / u64::from(finding.trial.setup.sizing.weight),
    };
    let Some(mut best) = shrinker.attempt(finding.stimuli(), Arc::clone(&finding.trial.traffic))
    else {
        return finding;
    };

    // First try without the last reset and all that came before it, which is most often irrelevant.
    if let Some(reset) = best.stimuli.iter().rposition(|stimulus| stimulus.reset.any()) {
        best = shrinker.without(&best, 0..reset + 1, true).unwrap_or(best);
    }
    let cut = |shrinker: &mut Shrinker, best: &Candidate, edges: Range<usize>| {
        shrinker.without(best, edges.clone(), true).or_else(|| shrinker.without(best, edges, false))
    };
    best = shrinker.by_halves(best, cut);
    if finding.trial.setup.profile().has_reference() {
        // What is left of the gaps and stalls is then what the failure needs.
        best = shrinker.by_halves(best, Shrinker::calmed);
        best = shrinker.by_halves(best, cut);
    }
    // The report would blame a flush or a free input that plays no part, so try without them.
    let unstirred: Vec<_> = best.stimuli.iter().map(|stimulus| stimulus.unstirred()).collect();
    if unstirred != best.stimuli {
        best = shrinker.attempt(&unstirred, Arc::clone(&best.traffic)).unwrap_or(best);
    }
    let trial =
        Trial { traffic: best.traffic, script: Script::Stimuli(best.stimuli), ..finding.trial };
    Finding { trial, violation: best.violation, ..finding }
}

impl Shrinker<'_> {
    /// Makes a change to ever shorter stretches of edges, wherever the run then still fails.
    fn by_halves(
        &mut self,
        mut best: Candidate,
        change: impl Fn(&mut Self, &Candidate, Range<usize>) -> Option<Candidate>,
    ) -> Candidate {
        let mut span = best.stimuli.len().div_ceil(2);
        while self.left > 0 {
            let (before, mut start) = (best.stimuli.len(), 0);
            while start < best.stimuli.len() && self.left > 0 {
                match change(self, &best, start..best.stimuli.len().min(start + span)) {
                    Some(better) => best = better,
                    None => start += span,
                }
            }
            if span <= 1 && best.stimuli.len() == before {
                break;
            }
            span = span.div_ceil(2);
        }
        best
    }

    /// The run with no gap, or else with no stall, on these edges.
    fn calmed(&mut self, best: &Candidate, edges: Range<usize>) -> Option<Candidate> {
        let changes: [fn(&mut Stimulus); 2] =
            [|it| it.offer = Sources::ALL, |it| it.ready = Sinks::ALL];
        changes.into_iter().find_map(|change| {
            let mut stimuli = best.stimuli.clone();
            stimuli[edges.clone()].iter_mut().filter(|it| !it.reset.any()).for_each(change);
            (stimuli != best.stimuli).then(|| self.attempt(&stimuli, Arc::clone(&best.traffic)))?
        })
    }

    /// The run without these edges, and with or without the items that went in on them.
    fn without(
        &mut self,
        best: &Candidate,
        cut: Range<usize>,
        drops_items: bool,
    ) -> Option<Candidate> {
        let is_cut = |(edge, _): &(usize, u32)| cut.contains(edge);
        if !drops_items && !best.offered.iter().flatten().any(is_cut) {
            return None;
        }
        let setup = &self.finding.trial.setup;
        let stimuli = [&best.stimuli[..cut.start], &best.stimuli[cut.end..]].concat();
        let compared = best.traffic.expected.as_ref().map(|expected| &expected.reference);
        // Nothing says what other items than those of the vectors should give.
        if let Some(Reference::Vectors(..)) = compared {
            return drops_items.then(|| self.attempt(&stimuli, Arc::clone(&best.traffic)))?;
        }
        let sources = setup.interface.sources.entries().map(|(id, stream)| {
            let kept = best.offered[id].iter().filter(|offered| !drops_items || !is_cut(offered));
            let items = best.traffic.sources[id]
                .select(stream, &kept.map(|(_, item)| *item).collect::<Vec<_>>());
            self.left =
                self.left.saturating_sub(u64::from(items.len()) * (1 + stream.words() as u64) / 4);
            // Joining two packets could make one that the block may rightly drop.
            let is_short =
                setup.contract.max_packet.is_none_or(|most| items.longest_packet(stream) <= most);
            (is_short && items.is_well_framed(stream)).then_some(items)
        });
        let sources = sources.collect::<Option<_>>();
        self.left = self.left.saturating_sub(best.stimuli.len() as u64 / 4 + 1);
        let traffic = Traffic { stirs: best.traffic.stirs.clone(), ..Traffic::new(sources?) };
        let mut traffic = Arc::new(traffic);
        if let Some(compared) = compared {
            traffic = reference::expect(self.context, setup, traffic, compared);
            self.left = self.left.saturating_sub(POWER_UP + best.stimuli.len() as u64);
        }
        self.attempt(&stimuli, traffic)
    }

    fn attempt(&mut self, stimuli: &[Stimulus], traffic: Arc<Traffic>) -> Option<Candidate> {
        let (Trial { setup, power_up, .. }, wanted) =
            (&self.finding.trial, self.finding.violation.rule);
        let ids = setup.interface.sources.ids();
        let mut offered: List<SourceId, Vec<_>> = ids.clone().map(|_| Vec::new()).collect();
        let (violation, edges) = self.context.run_from(*power_up, setup, &traffic, |run| {
            let testbench = &mut *run.testbench;
            let mut next: List<SourceId, _> =
                ids.clone().map(|id| testbench.simulator.next(id)).collect();
            let violation = stimuli.iter().enumerate().find_map(|(edge, &stimulus)| {
                let outcome = testbench.step(stimulus);
                for id in ids.clone() {
                    let before = std::mem::replace(&mut next[id], testbench.simulator.next(id));
                    let has_moved = before != next[id]
                        || outcome.as_ref().is_ok_and(|edge| edge.accepted.has(id));
                    // A reset moves a transform's source back, even from its end.
                    let is_item = before < traffic.sources[id].len();
                    offered[id].extend((has_moved && is_item).then_some((edge, before)));
                }
                outcome.err().or(testbench.mistimed.take().filter(|_| !wanted.is_property()))
            });
            for id in ids.clone().filter(|&id| next[id] < traffic.sources[id].len()) {
                offered[id].push((usize::MAX, next[id]));
            }
            (violation, testbench.edge as usize)
        });
        self.left = self.left.saturating_sub(POWER_UP + edges as u64);
        let violation = *violation.filter(|violation| violation.rule == wanted)?;
        Some(Candidate { stimuli: stimuli[..edges].to_vec(), offered, traffic, violation })
    }
}
