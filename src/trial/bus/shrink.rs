//! Makes a failing script short and plain, while the same rule still breaks.

use std::ops::Range;

use super::play::{Player, Rigour};
use crate::interface::Channel;
use crate::model::bus::{BusScript, Habits, Judges, Order};
use crate::testbench::Violation;
use crate::trial::finding::{Finding, Search};

/// The work that shrinking may take, in edges of a small design, and what a power-up costs.
const BUDGET: u64 = 1 << 20;
const POWER_UP: u64 = 128;

struct Shrinker<'a> {
    player: &'a Player<'a>,
    best: BusScript,
    violation: Violation,
    left: u64,
}

pub fn shrink(
    player: &Player,
    search: Option<Search>,
    script: BusScript,
    violation: Violation,
) -> Finding {
    let left = if script.judges == Judges::Fairness {
        0
    } else {
        BUDGET / u64::from(player.setup.sizing.weight)
    };
    let mut shrinker =
        Shrinker { player, best: script.clone(), violation: violation.clone(), left };
    let size = |script: &BusScript| (script.transactions.len(), script.pace.len());
    loop {
        let before = size(&shrinker.best);
        shrinker.pass();
        if size(&shrinker.best) >= before {
            break;
        }
    }
    shrinker.calm();
    // Shrinking is hasty, so what it ends with may be only a slow block or a timer.
    match player
        .judge(&shrinker.best, Rigour::Sure)
        .violation
        .filter(|it| it.rule == violation.rule)
    {
        Some(shorter) => player.finding(search, shrinker.best, shorter),
        None => player.finding(search, script, violation),
    }
}

impl Shrinker<'_> {
    fn pass(&mut self) {
        let buses = self.player.setup.interface.buses.len();
        let edges = move |range: Range<usize>| buses * range.start..buses * range.end;
        let end = buses * (self.violation.edge as usize + 1);
        self.attempt(|script| script.pace.truncate(end));
        self.attempt(|script| script.pace.iter_mut().for_each(|pace| *pace &= !BusScript::RESET));
        self.attempt(|script| script.pace.clear());
        // What was over by some edge seldom matters after it, but only if both go together.
        for share in [8, 4, 2] {
            let (played, edge) =
                (self.player.play(&self.best), self.violation.edge - self.violation.edge / share);
            self.attempt(|script| {
                let mut is_over =
                    played.records.iter().map(|it| it.offered.is_some_and(|at| at < edge));
                script.transactions.retain(|_| is_over.next() == Some(false));
                script.pace.drain(..script.pace.len().min(buses * edge as usize));
            });
        }
        self.cut(
            |script| script.transactions.len(),
            |script, cut| drop(script.transactions.drain(cut)),
        );
        self.cut(
            |script| script.pace.len() / buses,
            |script, cut| drop(script.pace.drain(edges(cut))),
        );
        for index in (0..self.best.transactions.len()).rev().filter(|&it| it < 48) {
            self.cut_in_place(index);
        }
        for index in 0..self.best.transactions.len().min(16) {
            for beats in [1, 2, 4] {
                self.attempt(|script| script.transactions[index].shorten(beats));
            }
        }
    }

    /// Tries without one transaction, and with a stall in its place, so that the others keep their edges.
    fn cut_in_place(&mut self, index: usize) {
        if self.left == 0 {
            return;
        }
        let (played, all) = (self.player.play(&self.best), &self.best.transactions);
        let (bus, is_write) = (all[index].bus, all[index].is_write);
        let next =
            (index + 1..all.len()).find(|&it| (all[it].bus, all[it].is_write) == (bus, is_write));
        let offered = |index: usize| played.records[index].offered.map(|edge| edge as usize);
        let Some((from, to)) = offered(index).zip(next.and_then(offered)) else { return };
        let buses = self.player.setup.interface.buses.len();
        let offers =
            if is_write { Channel::Aw.bit() | Channel::W.bit() } else { Channel::Ar.bit() };
        self.left = self.left.saturating_sub(played.work);
        self.attempt(|script| {
            script.transactions.remove(index);
            script.pace.resize(script.pace.len().max(buses * to), BusScript::WILLING);
            (from..to).for_each(|edge| script.pace[buses * edge + bus] &= !offers);
        });
    }

    /// Takes away each habit and each stall that plays no part, since the report would blame it.
    fn calm(&mut self) {
        let plainer: [fn(&mut Habits); 6] = [
            |habits| habits.waits_for_valid = false,
            |habits| habits.order = Order::Any,
            |habits| habits.is_shallow = false,
            |habits| habits.reorders = false,
            |habits| habits.has_errors = false,
            |habits| habits.scrambles = false,
        ];
        plainer.into_iter().for_each(|change| self.attempt(|script| change(&mut script.habits)));
        for index in 0..self.best.pace.len().min(64) {
            self.attempt(|script| script.pace[index] |= BusScript::WILLING);
        }
    }

    /// Tries to cut out halves, then quarters, and so on down to single entries.
    fn cut(
        &mut self,
        length: impl Fn(&BusScript) -> usize,
        remove: impl Fn(&mut BusScript, Range<usize>),
    ) {
        let mut span = length(&self.best);
        while span > 0 && self.left > 0 {
            let mut end = length(&self.best);
            while end > 0 && self.left > 0 {
                let start = end.saturating_sub(span);
                self.attempt(|script| remove(script, start..end));
                end = start;
            }
            span /= 2;
        }
    }

    fn attempt(&mut self, change: impl FnOnce(&mut BusScript)) {
        let mut script = self.best.clone();
        change(&mut script);
        if self.left == 0 || script == self.best {
            return;
        }
        let played = self.player.judge(&script, Rigour::Hasty);
        self.left = self.left.saturating_sub(POWER_UP + played.work);
        // A sentence that ends in a flag must not stand for a fault that the flag would not cure.
        let kind = |violation: &Violation| (violation.rule, violation.message.contains(" --"));
        if let Some(violation) = played.violation.filter(|it| kind(it) == kind(&self.violation)) {
            (self.best, self.violation) = (script, violation);
        }
    }
}
