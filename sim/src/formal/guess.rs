//! Guesses an invariant from simulated states, and keeps what is inductive.
//!
//! The solver is asked for a state from which a goal, or a guess, breaks in one step. The shortest
//! clause that no simulated state breaks, and that rules this one out, is the next guess. If there is
//! none, the state counts as reachable, and every guess that it leads to breaking is dropped. So only
//! the clauses that the goals need are ever made.

mod ladder;
mod samples;

use std::collections::BTreeSet;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxHashMap, FxHashSet};

pub use ladder::Ladder;

use super::invariant::{Checker, Clause, Flaw, Invariant};
use super::lanes::{Lanes, Program, everywhere};
use super::sat::{Effort, Query, When};
use super::system::System;
use crate::netlist::Net;
use ladder::Range;
use samples::{Samples, Separator};

/// A guess that the solver cannot break in so many conflicts is left to the final check.
const QUICK: u64 = 300;
/// The conflicts for a first look, with the anchors at 0.
const ANCHORED: u64 = 300;
/// How often a goal is tried again without the states that were only taken to be reachable.
const MOST_RESTARTS: u32 = 3;
/// A clause with less merit than this is more likely to fit the samples by chance than to hold.
const LEAST_MERIT: i32 = -20;
/// One with this much is taken with no look at the ladders that are not about the cause.
const LIKELY: i32 = 12;
/// The steps of a run that tries to break the guesses.
const BURST: usize = 6;
/// How many operations on a word of lanes cost as much as one propagation.
const OPERATIONS: u64 = 150;

/// Why a goal was not proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unproved {
    /// No clause on the ladders rules out some state that leads to it.
    NoInvariant,
    OutOfEffort,
}

/// What makes guessing faster. None of it can change what is proved.
pub struct Hints {
    /// The inputs that a random run should seldom raise.
    pub rare: Vec<Net>,
    /// Latches that may as well be 0 in a state that breaks a guess, as one pointer of a ring may.
    /// The solver finds such a state far sooner if it need not add and subtract to do so.
    pub anchors: Vec<Net>,
}

/// A goal, or a guess that one rests on.
struct Claim {
    /// A goal has none.
    ranges: Vec<Range>,
    clause: Clause,
    is_refuted: bool,
    /// The guesses that it rests on.
    support: Vec<usize>,
    /// The solver has found no state that breaks it, given its support.
    is_supported: bool,
    conflicts: u64,
}

pub struct Guesser<'a> {
    system: &'a System,
    ladders: &'a [Ladder],
    lanes: Lanes,
    measure: Program,
    hints: Hints,
    random: ChaCha8Rng,
    samples: Samples,
    claims: Vec<Claim>,
    /// How many samples there were when a state was first taken to be reachable without a run to it.
    sure_samples: Option<usize>,
    /// The guesses that were dropped for such a state.
    banned: Vec<Vec<Range>>,
    checker: Checker<'a>,
    /// The guesses that the proofs so far rest on.
    used: BTreeSet<usize>,
    pub effort: &'a mut Effort,
}

impl<'a> Guesser<'a> {
    /// `lanes` keeps every latch behind the goals and the ladders.
    pub fn new(
        system: &'a System,
        ladders: &'a [Ladder],
        mut lanes: Lanes,
        (hints, random): (Hints, ChaCha8Rng),
        effort: &'a mut Effort,
    ) -> Self {
        let rungs: Vec<_> = ladders.iter().flat_map(|ladder| &ladder.rungs).copied().collect();
        let (measure, samples) = (lanes.program(system, &rungs), Samples::new(ladders));
        Self {
            system,
            ladders,
            lanes,
            measure,
            hints,
            random,
            samples,
            claims: Vec::new(),
            sure_samples: None,
            banned: Vec::new(),
            checker: Checker::new(system),
            used: BTreeSet::new(),
            effort,
        }
    }

    /// Adds 64 reachable states, as [`Lanes::save`] gives them.
    pub fn observe(&mut self, states: &[u64]) {
        self.lanes.load(states);
        self.evaluate();
        self.samples.add(self.ladders, &self.lanes, u64::MAX);
        self.effort.spend(self.ladders.len() as u64 * 4);
    }

    /// Proves that `net` is never 1. What was guessed for earlier goals is used again.
    pub fn prove(&mut self, net: Net) -> Result<(), Unproved> {
        self.claims.push(Claim::new(Vec::new(), vec![!net]));
        let goal = self.claims.len() - 1;
        let behind = self.system.latches_behind(&[net, self.system.assumption()]);
        let wide = self.ladders_about(&behind.into_iter().collect());
        self.banned.clear();
        let mut restarts = 0..MOST_RESTARTS;
        loop {
            let result = self.prove_from_samples(goal, &wide);
            // A state that was taken to be reachable may not be, least of all in what this goal ignores.
            let has_guessed =
                self.sure_samples.take().map(|count| self.samples.truncate(count)).is_some();
            if result != Err(Unproved::NoInvariant) || !has_guessed || restarts.next().is_none() {
                return result;
            }
        }
    }

    fn prove_from_samples(&mut self, goal: usize, wide: &[bool]) -> Result<(), Unproved> {
        loop {
            let mut needed = self.needed(goal);
            if let Some(&claim) = needed.iter().filter(|&&it| !self.claims[it].is_supported).max() {
                self.support(claim, wide)?;
                continue;
            }
            needed.remove(0);
            let (invariant, net) = (self.invariant(goal, &needed), !self.claims[goal].clause[0]);
            let flawed = match self.checker.check(&invariant, net, self.effort) {
                Ok(()) => break self.used.extend(needed),
                Err(_) if self.effort.is_spent() => return Err(Unproved::OutOfEffort),
                Err(Flaw::AtPowerUp) if self.refute_at_power_up(&needed) => continue,
                Err(Flaw::AtPowerUp) => return Err(Unproved::NoInvariant),
                Err(Flaw::Goal) => &mut self.claims[goal],
                Err(Flaw::Clause(index)) => &mut self.claims[needed[index]],
            };
            (flawed.is_supported, flawed.conflicts) = (false, u64::MAX);
        }
        Ok(())
    }

    /// The clauses that the proofs so far rest on, in words.
    pub fn invariant_in_words(&self) -> Vec<String> {
        self.used.iter().map(|&claim| self.describe(claim)).collect()
    }

    fn describe(&self, claim: usize) -> String {
        let ranges = self.claims[claim].ranges.iter().map(|range| range.describe(self.ladders));
        ranges.collect::<Vec<_>>().join(" or ")
    }

    /// A goal, and then all that it rests on, nearest first.
    fn needed(&self, goal: usize) -> Vec<usize> {
        let (mut needed, mut is_needed, mut done) = (vec![goal], vec![false; self.claims.len()], 0);
        while let Some(&claim) = needed.get(done) {
            let support = self.claims[claim].support.iter();
            needed.extend(support.filter(|&&it| !std::mem::replace(&mut is_needed[it], true)));
            done += 1;
        }
        needed
    }

    fn invariant(&self, goal: usize, needed: &[usize]) -> Invariant {
        let places: FxHashMap<_, _> = needed.iter().copied().zip(0..).collect();
        let place = |claim: &usize| places.get(claim).copied();
        let support = |claim: usize| {
            self.claims[claim].support.iter().chain([&claim]).flat_map(place).collect()
        };
        Invariant {
            clauses: needed.iter().map(|&claim| self.claims[claim].clause.clone()).collect(),
            supports: Some(needed.iter().chain([&goal]).map(|&claim| support(claim)).collect()),
        }
    }

    /// Adds guesses to a claim's support until the solver cannot break it, or it is refuted. `wide` has
    /// the ladders that are tried where those about the cause give no likely guess.
    fn support(&mut self, claim: usize, wide: &[bool]) -> Result<(), Unproved> {
        let Claim { ranges, clause, support, conflicts, .. } = &self.claims[claim];
        let (is_goal, conflicts) = (ranges.is_empty(), *conflicts);
        let (clause, mut pending) = (clause.clone(), support.clone());
        let (mut query, when) =
            (Query::new(self.system), if is_goal { When::Now } else { When::Next });
        clause.iter().for_each(|&net| query.require(&[!net], when));
        if !is_goal {
            query.require(&clause, When::Now);
            query.require(&[self.system.assumption()], When::Now);
        }
        let (mut given, mut switches) = (Vec::new(), Vec::new());
        loop {
            for guess in pending.drain(..) {
                switches.push(query.switched(&self.claims[guess].clause));
                given.push(guess);
            }
            let mut standing: Vec<_> =
                given.iter().copied().zip(switches.iter().copied()).collect();
            standing.retain(|&(guess, _)| !self.claims[guess].is_refuted);
            let assumed: Vec<_> = standing.iter().map(|it| it.1).collect();
            let anchors = self.hints.anchors.iter().filter_map(|&it| query.encoded(!it, When::Now));
            let anchored: Vec<_> = anchors.chain(assumed.iter().copied()).collect();
            let is_near = anchored.len() > assumed.len()
                && query.is_possible_within(&anchored, ANCHORED, self.effort) == Some(true);
            let answer = match is_near {
                true => Some(true),
                false => query.is_possible_within(&assumed, conflicts, self.effort),
            };
            match answer {
                None if self.effort.is_spent() || conflicts == u64::MAX => {
                    return Err(Unproved::OutOfEffort);
                }
                Some(true) => {}
                answer => {
                    standing.retain(|it| answer.is_none() || query.was_needed(it.1));
                    self.claims[claim].support = standing.into_iter().map(|it| it.0).collect();
                    self.claims[claim].is_supported = true;
                    return Ok(());
                }
            }
            match self.rule_out(&query, (claim, when), wide) {
                _ if self.claims[claim].is_refuted => return Ok(()),
                Some(guess) => pending.push(guess),
                None if is_goal => return Err(Unproved::NoInvariant),
                None => {
                    self.banned.push(self.claims[claim].ranges.clone());
                    self.accept(&query);
                    self.refute(claim);
                    return Ok(());
                }
            }
        }
    }

    /// A guess that rules out the state that the solver has found. A new one must first survive some
    /// runs from the samples that are most like that state.
    fn rule_out(
        &mut self,
        query: &Query,
        (claim, when): (usize, When),
        wide: &[bool],
    ) -> Option<usize> {
        self.enter(query);
        let levels: Vec<_> = self.ladders.iter().map(|it| it.level(&self.lanes, 0)).collect();
        let mut causes = query.causes(&self.claims[claim].clause, when);
        let own = self.claims[claim].ranges.iter().flat_map(|it| &self.ladders[it.ladder].about);
        causes.extend(own.flatten());
        let narrow = self.ladders_about(&causes);

        while !self.claims[claim].is_refuted && !self.effort.is_spent() {
            // A new clause that follows from known ones would only be a harder thing to prove.
            if let Some(known) = self.known(&levels, &narrow).or_else(|| self.known(&levels, wide))
            {
                return Some(known);
            }
            let (mut best, nearest) = self.separate(&levels, &narrow);
            if best.as_ref().is_none_or(|it| it.merit < LIKELY) {
                let rival = self.separate(&levels, wide).0;
                best = rival.into_iter().chain(best).max_by_key(|it| it.merit);
            }
            best = best.filter(|it| when == When::Now || it.merit >= LEAST_MERIT);
            let guess = best.map(|Separator { ranges, .. }| {
                let clause = ranges.iter().map(|it| it.net(self.ladders, self.system)).collect();
                self.claims.push(Claim::new(ranges, clause));
                self.claims.len() - 1
            });
            for (lane, &sample) in (0..64).zip(nearest.iter().cycle()) {
                self.lanes.set_lane(lane, self.samples.state(sample));
            }
            self.burst(query);
            if guess.is_none_or(|guess| !self.claims[guess].is_refuted) {
                return guess;
            }
        }
        None
    }

    fn ladders_about(&self, latches: &FxHashSet<Net>) -> Vec<bool> {
        let is_about = |set: &Vec<Net>| set.iter().any(|latch| latches.contains(latch));
        self.ladders.iter().map(|ladder| ladder.about.iter().all(is_about)).collect()
    }

    /// A standing guess, on the ladders that matter, that rules out a state with these levels.
    fn known(&self, levels: &[u8], matters: &[bool]) -> Option<usize> {
        let is_out = |range: &Range| !range.has(levels) && matters[range.ladder];
        let rules_out =
            |it: &Claim| !it.is_refuted && !it.ranges.is_empty() && it.ranges.iter().all(is_out);
        let known = self.claims.iter().enumerate().filter(|it| rules_out(it.1));
        known.min_by_key(|(_, claim)| (!claim.is_supported, claim.ranges.len())).map(|it| it.0)
    }

    /// Also returns the samples that are most like the state.
    fn separate(&mut self, levels: &[u8], matters: &[bool]) -> (Option<Separator>, Vec<usize>) {
        let mut comparison = self.samples.compare(levels, self.ladders, matters);
        let found = (comparison.separate(&self.banned), comparison.nearest(64));
        self.effort.spend(comparison.work / OPERATIONS);
        found
    }

    /// Takes the solver's state to be reachable.
    fn accept(&mut self, query: &Query) {
        self.sure_samples.get_or_insert(self.samples.len());
        self.enter(query);
        self.samples.add(self.ladders, &self.lanes, 1);
        self.burst(query);
    }

    /// Puts every lane in the solver's state.
    fn enter(&mut self, query: &Query) {
        let state = self.lanes.latches.iter().map(|&it| everywhere(query.value(it) == Some(true)));
        self.lanes.load(&state.collect::<Vec<_>>());
        self.evaluate();
    }

    fn evaluate(&mut self) {
        self.lanes.run(&self.measure);
        self.effort.spend((self.measure.gates() + self.lanes.size()) as u64 * 2 / OPERATIONS);
    }

    /// Runs on from the lanes' states. Half of them start with the solver's inputs.
    fn burst(&mut self, query: &Query) {
        for step in 0..BURST {
            for index in 0..self.lanes.inputs.len() {
                let input = self.lanes.inputs[index];
                let [a, b, c]: [u64; 3] = self.random.random();
                let value = match query.value(input) {
                    Some(value) if step == 0 => a & LOW_LANES | everywhere(value) & !LOW_LANES,
                    _ if self.hints.rare.contains(&input) => a & b & c & LOW_LANES,
                    Some(value) => everywhere(value) ^ a & (b | LOW_LANES),
                    None => a,
                };
                self.lanes.set(input, value);
            }
            self.lanes.settle();
            self.lanes.advance();
            self.drop_broken();
        }
    }

    /// Refutes each guess that some lane breaks, and keeps those lanes as samples.
    fn drop_broken(&mut self) -> bool {
        self.evaluate();
        let mut telling = 0;
        for claim in 0..self.claims.len() {
            let Claim { ranges, is_refuted: false, .. } = &self.claims[claim] else { continue };
            let holds = ranges.iter().fold(0, |any, it| any | it.lanes(self.ladders, &self.lanes));
            if holds != u64::MAX && !ranges.is_empty() {
                telling |= !holds;
                self.refute(claim);
            }
        }
        if telling != 0 {
            self.samples.add(self.ladders, &self.lanes, telling);
        }
        telling != 0
    }

    /// Looks for a power-up state that breaks one of these guesses, and returns whether it found one.
    fn refute_at_power_up(&mut self, guesses: &[usize]) -> bool {
        guesses.iter().any(|&guess| {
            let clause = &self.claims[guess].clause;
            let mut query = Query::at_power_up(self.system, clause);
            clause.iter().for_each(|&net| query.require(&[!net], When::Now));
            query.is_possible(&[], self.effort) == Some(true) && {
                self.lanes.power_up(|latch| everywhere(query.value(latch) == Some(true)));
                self.drop_broken()
            }
        })
    }

    fn refute(&mut self, guess: usize) {
        self.claims[guess].is_refuted = true;
        for claim in self.claims.iter_mut().filter(|claim| claim.support.contains(&guess)) {
            claim.support.retain(|&other| other != guess);
            claim.is_supported = false;
        }
    }
}

const LOW_LANES: u64 = u32::MAX as u64;

impl Claim {
    fn new(ranges: Vec<Range>, clause: Clause) -> Self {
        let support = Vec::new();
        Self { ranges, clause, is_refuted: false, support, is_supported: false, conflicts: QUICK }
    }
}
