//! What guesses are made of: ladders of thresholds, and clauses of ranges on them.

use crate::formal::lanes::Lanes;
use crate::formal::system::System;
use crate::netlist::Net;

const NEAR: i64 = 8;

/// A quantity, as nets that each say that it has reached a threshold. Its *level* in a state is how
/// many of them are 1. A single bit is a ladder with one rung.
#[derive(Clone, Default)]
pub struct Ladder {
    pub name: String,
    /// In ascending order, and at most 255.
    pub rungs: Vec<Net>,
    /// The threshold of each rung. A single bit has none.
    pub thresholds: Vec<i64>,
    /// For each rung, a net that the solver finds easier than "this rung and not the next", if any.
    pub exactly: Vec<Option<Net>>,
    /// It is tried first where the solver's answer turns on some latch of each of these sets.
    pub about: Vec<Vec<Net>>,
    /// How unlikely a guess on it is: 0 for a guard that most need, 1 for a bit or a timer, 2 for a
    /// number, and 3 for the difference of two.
    pub cost: u32,
    /// A guess may say that it has reached a rung, and never that it has not.
    pub is_only_raised: bool,
    /// It counts steps, and not things.
    pub is_timer: bool,
}

impl Ladder {
    pub fn bit(name: impl Into<String>, net: Net, about: Vec<Vec<Net>>) -> Self {
        Self { name: name.into(), rungs: vec![net], about, cost: 1, ..Self::default() }
    }

    /// Its cost if it is about numbers, and otherwise 0.
    pub(super) fn weight(&self) -> i32 {
        if self.cost > 1 { self.cost as i32 } else { 0 }
    }

    pub(super) fn level(&self, lanes: &Lanes, lane: u32) -> u8 {
        self.rungs.partition_point(|&rung| lanes.get(rung) >> lane & 1 == 1) as u8
    }
}

/// A ladder's level is from `low` to `high`, with both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Range {
    pub ladder: usize,
    pub low: u8,
    pub high: u8,
}

impl Range {
    pub fn has(self, levels: &[u8]) -> bool {
        (self.low..=self.high).contains(&levels[self.ladder])
    }

    /// The rung that must be 1, and the one that must be 0.
    fn rungs(self) -> (Option<usize>, usize) {
        (usize::from(self.low).checked_sub(1), self.high.into())
    }

    /// Whether it bounds a number far from 0.
    pub fn is_far(self, ladders: &[Ladder]) -> bool {
        let (ladder, (reached, unreached)) = (&ladders[self.ladder], self.rungs());
        let bounds =
            reached.into_iter().chain([unreached]).flat_map(|it| ladder.thresholds.get(it));
        ladder.weight() > 0 && bounds.into_iter().any(|bound| bound.abs() > NEAR)
    }

    fn bounds(self, ladders: &[Ladder]) -> [Net; 2] {
        let ((reached, unreached), rungs) = (self.rungs(), &ladders[self.ladder].rungs);
        [reached.map_or(Net::ONE, |it| rungs[it]), rungs.get(unreached).map_or(Net::ONE, |it| !*it)]
    }

    pub fn lanes(self, ladders: &[Ladder], lanes: &Lanes) -> u64 {
        let [low, high] = self.bounds(ladders);
        lanes.get(low) & lanes.get(high)
    }

    pub fn net(self, ladders: &[Ladder], system: &System) -> Net {
        let rung = self.rungs().0.filter(|_| self.low == self.high);
        let exact = rung.and_then(|rung| *ladders[self.ladder].exactly.get(rung)?);
        exact.unwrap_or_else(|| system.all(self.bounds(ladders)))
    }

    pub fn describe(self, ladders: &[Ladder]) -> String {
        let (Ladder { name, thresholds, .. }, (reached, unreached)) =
            (&ladders[self.ladder], self.rungs());
        let least = reached.and_then(|rung| thresholds.get(rung));
        match (least, thresholds.get(unreached).map(|it| it - 1)) {
            (Some(&least), Some(most)) if least == most => format!("{name} = {least}"),
            (Some(least), Some(most)) => format!("{least} <= {name} <= {most}"),
            (Some(least), None) => format!("{name} >= {least}"),
            (None, Some(most)) => format!("{name} <= {most}"),
            (None, None) if self.low > 0 => name.clone(),
            (None, None) => format!("!({name})"),
        }
    }
}
