//! The breadth-first search. Threads expand states, and one thread merges what they find in a
//! fixed order, so nothing in the result depends on how many there are.

use std::ops::Range;

use rayon::prelude::*;

use super::resets::Resets;
use super::states::{Keys, States};
use super::{Explored, Unproved};
use crate::scoreboard::{Stimulus, Transactions};
use crate::search::crew::TestbenchPool;
use crate::search::key::Key;
use crate::search::testbench::Testbench;
use crate::search::{Client, Event, Violation};

/// The states in one task, and at most in one round of tasks.
const TASK: usize = 32;
const ROUND: usize = 4096;
/// A key in a table that has just doubled, and a link to the parent.
const BYTES_PER_STATE: usize = 72;
const PROGRESS_EVERY: usize = 50_000;

#[derive(Clone, Copy)]
pub struct Budget {
    pub states: u32,
    pub bytes: usize,
}

pub struct Closed {
    pub explored: Explored,
    pub counterexample: Option<(Vec<Stimulus>, Violation)>,
    pub most_inside: u32,
}

/// A choice in a state, by the state's number.
#[derive(Clone, Copy)]
pub struct Link {
    pub state: u32,
    pub choice: Stimulus,
}

/// What one task found.
#[derive(Default)]
struct Expansion {
    successors: States<(Key, Link)>,
    after_reset: States<(Key, Link)>,
    broken: Option<(Link, Violation)>,
    mistimed: Option<(Link, Violation)>,
    broken_by_reset: Option<(Link, Violation)>,
}

pub struct Closure<'c, 'a> {
    crew: &'c TestbenchPool<'a>,
    traffic: &'c Transactions,
    parks: bool,
    seen: Keys,
    /// How each state but the first was reached.
    links: Vec<Link>,
    resets: Resets,
    mistimed: Option<(Link, Violation)>,
    most_inside: u32,
}

/// Why the search ended before it closed.
enum Stop {
    Broken(Link, Violation),
    Spent(Unproved),
}

impl<'c, 'a> Closure<'c, 'a> {
    pub fn run(
        crew: &'c TestbenchPool<'a>,
        client: &dyn Client,
        traffic: &'c Transactions,
        budget: Budget,
        parks: bool,
    ) -> Closed {
        let resets = Resets::new(crew.setup.checks_reset(), budget.states);
        let mut closure = Self {
            crew,
            traffic,
            parks,
            seen: Keys::default(),
            links: Vec::new(),
            resets,
            mistimed: None,
            most_inside: 0,
        };
        let stop = closure.search(client, budget).err();

        let mut explored = Explored {
            states: closure.seen.len() as u32,
            closed: stop.is_none(),
            period: traffic.len(),
            resets: closure.resets.probed,
            unproved: closure.resets.is_spent.then_some(Unproved::ResetBudget),
        };
        // A fault that needs no reset is found by the probes too, and must not be blamed on one.
        let mut broken = closure.resets.broken.take();
        match stop {
            Some(Stop::Broken(link, violation)) => broken = Some((link, Vec::new(), violation)),
            Some(Stop::Spent(reason)) => explored.unproved = Some(reason),
            None => {}
        }
        let broken = broken
            .or(closure.mistimed.take().map(|(link, violation)| (link, Vec::new(), violation)));
        let counterexample = broken
            .map(|(link, after, violation)| ([closure.path(link), after].concat(), violation));
        Closed { explored, counterexample, most_inside: closure.most_inside }
    }

    fn search(&mut self, client: &dyn Client, budget: Budget) -> Result<(), Stop> {
        let mut level = States::default();
        self.crew.with_new_rig(self.crew.power_up, |testbench| {
            if testbench.ruin.is_some() {
                let link = Link { state: 0, choice: Stimulus::IDLE };
                return testbench
                    .step(self.traffic, link.choice)
                    .map(drop)
                    .map_err(|violation| Stop::Broken(link, *violation));
            }
            let mut first = States::default();
            self.rest(testbench);
            first.capture(testbench, &self.seen, |key| key);
            let (snapshot, reference, key) = first.get(0);
            self.seen.insert(key);
            level.push(snapshot, reference, 0);
            Ok(())
        })?;
        // A round's successors are in memory twice over, so it takes a small share of the budget.
        let round = (budget.bytes / 64 / level.bytes()).clamp(1, ROUND);

        for edge in 0.. {
            let mut next = States::default();
            for start in (0..level.len()).step_by(round) {
                let tasks: Vec<_> = (start..level.len().min(start + round)).step_by(TASK).collect();
                let range = |first: usize| first..level.len().min(start + round).min(first + TASK);
                let expand = |&first: &usize| {
                    self.crew
                        .with_rig(|testbench| self.expand(testbench, &level, range(first), edge))
                };
                let expansions: Vec<_> = tasks.par_iter().map(expand).collect();

                let before = self.seen.len();
                expansions
                    .into_iter()
                    .try_for_each(|expansion| self.merge(expansion, &mut next, budget))?;
                self.resets.probe(self.crew, self.traffic, edge + 1);
                if (self.seen.len() + self.resets.seen.len()) * BYTES_PER_STATE
                    + 2 * (level.bytes() + next.bytes())
                    > budget.bytes
                {
                    return Err(Stop::Spent(Unproved::MemoryBudget));
                }
                if before / PROGRESS_EVERY < self.seen.len() / PROGRESS_EVERY {
                    client.tell(Event::Progress(format!(
                        "explore, at {} of at most {} states",
                        self.seen.len(),
                        budget.states
                    )));
                }
            }
            if next.len() == 0 {
                break;
            }
            level = next;
        }
        Ok(())
    }

    fn rest(&self, testbench: &mut Testbench) {
        if self.parks {
            testbench.park();
        }
    }

    /// Tries every choice in each of these states.
    fn expand(
        &self,
        testbench: &mut Testbench,
        level: &States<u32>,
        states: Range<usize>,
        edge: u32,
    ) -> Expansion {
        let mut found = Expansion::default();
        for (snapshot, reference, state) in states.map(|index| level.get(index)) {
            // A pending offer leaves the source no choice.
            let choices = [Stimulus::IDLE, Stimulus::DRAIN, Stimulus::FILL, Stimulus::STREAM];
            let choices = &choices[if reference.is_offering() { 2 } else { 0 }..];
            for &choice in choices.iter().chain(self.resets.is_on().then_some(&Stimulus::RESET)) {
                let link = Link { state, choice };
                testbench.restore(snapshot, reference, edge);
                match testbench.step(self.traffic, choice) {
                    Err(violation) if choice.reset => {
                        found.broken_by_reset.get_or_insert((link, *violation));
                    }
                    Err(violation) => {
                        return Expansion { broken: Some((link, *violation)), ..found };
                    }
                    Ok(_) => {
                        if let Some(violation) = testbench.mistimed.take() {
                            found.mistimed.get_or_insert((link, *violation));
                        }
                        self.rest(testbench);
                        let (states, known) = match choice.reset {
                            true => (&mut found.after_reset, &self.resets.seen),
                            false => (&mut found.successors, &self.seen),
                        };
                        states.capture(testbench, known, |key| (key, link));
                    }
                }
            }
        }
        found
    }

    fn merge(
        &mut self,
        found: Expansion,
        next: &mut States<u32>,
        budget: Budget,
    ) -> Result<(), Stop> {
        for (snapshot, reference, (key, link)) in
            (0..found.successors.len()).map(|index| found.successors.get(index))
        {
            if self.seen.len() >= budget.states as usize && !self.seen.contains(&key) {
                return Err(found
                    .broken
                    .map_or(Stop::Spent(Unproved::StateBudget), |(link, violation)| {
                        Stop::Broken(link, violation)
                    }));
            }
            if self.seen.insert(key) {
                self.links.push(link);
                self.most_inside = self.most_inside.max(reference.inside());
                next.push(snapshot, reference, self.links.len() as u32);
            }
        }
        self.mistimed = self.mistimed.take().or(found.mistimed);
        self.resets.add(&found.after_reset, found.broken_by_reset);
        found.broken.map_or(Ok(()), |(link, violation)| Err(Stop::Broken(link, violation)))
    }

    /// The choices from edge 0 up to and including `last`.
    fn path(&self, last: Link) -> Vec<Stimulus> {
        let parent = |link: &Link| Some(self.links[link.state.checked_sub(1)? as usize]);
        let mut choices: Vec<_> =
            std::iter::successors(Some(last), parent).map(|link| link.choice).collect();
        choices.reverse();
        choices
    }
}
