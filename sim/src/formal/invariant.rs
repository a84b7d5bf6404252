//! Checks an invariant, whoever guessed it. Every proof rests on this file, and on no guess.

use super::sat::{Effort, Query, When};
use super::system::{Gate, System};
use crate::netlist::Net;

/// Clauses that are claimed to hold in every reachable state, and to rule out a goal there.
#[derive(Clone, Debug, Default)]
pub(super) struct Invariant {
    /// In each, at least one net is 1.
    pub clauses: Vec<Vec<Net>>,
    /// Which clauses the proof of each takes for granted, where that is fewer than all of them.
    /// Small questions are much faster to answer.
    pub supports: Option<Vec<Vec<usize>>>,
}

impl Invariant {
    /// Whether the clauses hold at power-up, hold after any step from a state in which they do, and
    /// keep each of `goals` at 0. It is false too if the effort runs out.
    pub fn proves(&self, system: &System, goals: &[Net], effort: &mut Effort) -> bool {
        let all: Vec<_> = (0..self.clauses.len()).collect();
        let is_inductive = |effort: &mut Effort| match &self.supports {
            None => self.carries_over(system, &all, &all, effort),
            Some(supports) => all.iter().all(|&clause| {
                let support = supports.get(clause);
                support.is_some_and(|it| self.carries_over(system, it, &[clause], effort))
            }),
        };
        let mut query = self.assuming(system, &all);
        let is_ruled_out = |&goal: &Net| {
            let goal = query.literal(goal, When::Now);
            query.is_possible(&[goal], effort) == Some(false)
        };
        goals.iter().all(is_ruled_out)
            && self.holds_at_first(system, effort)
            && is_inductive(effort)
    }

    fn assuming<'a>(&self, system: &'a System, clauses: &[usize]) -> Query<'a> {
        let mut query = Query::new(system);
        for &clause in clauses {
            let literals = query.literals(&self.clauses[clause], When::Now);
            query.add(literals);
        }
        query
    }

    fn holds_at_first(&self, system: &System, effort: &mut Effort) -> bool {
        let mut query = Query::new(system);
        for node in system.cone(&self.clauses.concat(), false) {
            if let Gate::Latch(latch) = system.gate(node)
                && let Some(initial) = latch.initial
            {
                let literal = query.literal(latch.net.invert_if(!initial), When::Now);
                query.add(vec![literal]);
            }
        }
        self.clauses.iter().all(|clause| holds(&mut query, clause, When::Now, effort))
    }

    fn carries_over(
        &self,
        system: &System,
        given: &[usize],
        shown: &[usize],
        effort: &mut Effort,
    ) -> bool {
        let mut query = self.assuming(system, given);
        let assumption = query.literal(system.assumption(), When::Now);
        query.add(vec![assumption]);
        shown.iter().all(|&clause| holds(&mut query, &self.clauses[clause], When::Next, effort))
    }
}

fn holds(query: &mut Query, clause: &[Net], when: When, effort: &mut Effort) -> bool {
    let denied: Vec<_> = clause.iter().map(|&net| query.literal(!net, when)).collect();
    query.is_possible(&denied, effort) == Some(false)
}
