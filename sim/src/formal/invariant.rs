//! Checks an invariant, whoever guessed it. Every proof rests on this file, and on no guess.

use rustc_hash::FxHashSet;

use super::sat::{Effort, Query, When};
use super::system::System;
use crate::netlist::Net;

/// At least one of its nets is 1.
pub(super) type Clause = Vec<Net>;

/// Clauses that are claimed to hold in every reachable state, and to rule out a goal there.
pub(super) struct Invariant {
    pub clauses: Vec<Clause>,
    /// Which clauses the proof of each takes for granted, and then that of the goal. Small questions
    /// are much faster to answer. Without this, each takes all.
    pub supports: Option<Vec<Vec<usize>>>,
}

/// What could not be shown, whether it is false or the effort ran out.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    AtPowerUp,
    Clause(usize),
    Goal,
}

pub(super) struct Checker<'a> {
    system: &'a System,
    /// The steps that have been shown: what was given before each, and what held after it.
    shown: FxHashSet<(Vec<Clause>, Clause)>,
    hold_at_power_up: FxHashSet<Clause>,
}

impl<'a> Checker<'a> {
    pub fn new(system: &'a System) -> Self {
        Self { system, shown: FxHashSet::default(), hold_at_power_up: FxHashSet::default() }
    }

    /// Shows that the clauses hold at power-up, hold after any step from a state in which they do,
    /// and keep `goal` at 0.
    pub fn check(&mut self, claim: &Invariant, goal: Net, effort: &mut Effort) -> Result<(), Flaw> {
        let Invariant { clauses, supports } = claim;
        let given = |index: usize| match supports {
            Some(supports) => supports[index].iter().map(|&it| clauses[it].clone()).collect(),
            None => clauses.clone(),
        };
        if !self.hold_at_first(clauses, effort) {
            return Err(Flaw::AtPowerUp);
        } else if !holds(&mut self.assuming(&given(clauses.len())), &[!goal], When::Now, effort) {
            return Err(Flaw::Goal);
        }
        let mut shared = supports.is_none().then(|| self.stepping(clauses));
        for (index, clause) in clauses.iter().enumerate() {
            let is_shown = match &mut shared {
                Some(query) => holds(query, clause, When::Next, effort),
                None => self.carries_over(given(index), clause, effort),
            };
            if !is_shown {
                return Err(Flaw::Clause(index));
            }
        }
        Ok(())
    }

    fn hold_at_first(&mut self, clauses: &[Clause], effort: &mut Effort) -> bool {
        let new: Vec<_> =
            clauses.iter().filter(|it| !self.hold_at_power_up.contains(*it)).cloned().collect();
        let mut query = Query::at_power_up(self.system, &new.concat());
        new.into_iter().all(|clause| {
            let is_held = holds(&mut query, &clause, When::Now, effort);
            self.hold_at_power_up.extend(is_held.then_some(clause));
            is_held
        })
    }

    fn carries_over(&mut self, given: Vec<Clause>, clause: &Clause, effort: &mut Effort) -> bool {
        let step = (given, clause.clone());
        self.shown.contains(&step)
            || holds(&mut self.stepping(&step.0), clause, When::Next, effort)
                && self.shown.insert(step)
    }

    fn assuming(&self, clauses: &[Clause]) -> Query<'a> {
        let mut query = Query::new(self.system);
        clauses.iter().for_each(|clause| query.require(clause, When::Now));
        query
    }

    fn stepping(&self, clauses: &[Clause]) -> Query<'a> {
        self.assuming(&[clauses, &[vec![self.system.assumption()]]].concat())
    }
}

fn holds(query: &mut Query, clause: &[Net], when: When, effort: &mut Effort) -> bool {
    let denied: Vec<_> = clause.iter().map(|&net| query.literal(!net, when)).collect();
    query.is_possible(&denied, effort) == Some(false)
}
