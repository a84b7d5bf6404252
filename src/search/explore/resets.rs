//! Resets in flight. The state after one is not expanded, because stale memory contents would
//! multiply the space. Each distinct one is probed instead.

use rayon::prelude::*;

use super::closure::Link;
use super::states::{Keys, States};
use crate::scoreboard::{Stimulus, Transactions};
use crate::search::Violation;
use crate::search::crew::TestbenchPool;
use crate::search::key::Key;
use crate::search::run::Run;

/// The probes may take this many edges for each state of the budget.
const EDGES_PER_STATE: u64 = 64;
/// How many probes run between looks at that limit.
const BATCH: usize = 64;

pub struct Resets {
    pub seen: Keys,
    pub probed: u32,
    /// The reset, the choices after it, and what they broke.
    pub broken: Option<(Link, Vec<Stimulus>, Violation)>,
    pub is_spent: bool,
    is_checked: bool,
    waiting: States<Link>,
    edges_left: u64,
}

impl Resets {
    pub fn new(is_checked: bool, max_states: u32) -> Self {
        let edges_left = EDGES_PER_STATE * u64::from(max_states);
        Self {
            seen: Keys::default(),
            probed: 0,
            broken: None,
            is_spent: false,
            is_checked,
            waiting: States::default(),
            edges_left,
        }
    }

    /// Whether trying more resets could still change the verdict.
    pub fn is_on(&self) -> bool {
        self.is_checked && !self.is_spent && self.broken.is_none()
    }

    pub fn add(&mut self, states: &States<(Key, Link)>, broken: Option<(Link, Violation)>) {
        for (snapshot, reference, (key, link)) in (0..states.len()).map(|index| states.get(index)) {
            if self.seen.insert(key) {
                self.waiting.push(snapshot, reference, link);
            }
        }
        self.broken =
            self.broken.take().or(broken.map(|(link, violation)| (link, Vec::new(), violation)));
    }

    /// Probes the states that were added, which all come before edge number `edge`.
    pub fn probe(&mut self, crew: &TestbenchPool, traffic: &Transactions, edge: u32) {
        let waiting = std::mem::take(&mut self.waiting);
        let probe = |index| {
            let (snapshot, reference, link) = waiting.get(index);
            crew.with_rig(|testbench| {
                testbench.restore(snapshot, reference, edge);
                let mut run = Run::new(testbench, traffic);
                let outcome = run.probe();
                (
                    run.choices.len() as u64,
                    outcome.err().map(|violation| (link, run.choices, *violation)),
                )
            })
        };
        for start in (0..waiting.len()).step_by(BATCH) {
            self.is_spent |= self.edges_left == 0;
            if !self.is_on() {
                return;
            }
            let results: Vec<_> =
                (start..waiting.len().min(start + BATCH)).into_par_iter().map(probe).collect();
            self.probed += results.len() as u32;
            self.edges_left =
                self.edges_left.saturating_sub(results.iter().map(|(edges, _)| edges).sum());
            self.broken = results.into_iter().find_map(|(_, broken)| broken);
        }
    }
}
