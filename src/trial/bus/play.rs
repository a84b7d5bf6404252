//! Plays a script from power-up, and judges it by every rule that it was made for.

mod invariance;

use stallproof_sim::{Model, PowerUp};

use crate::design::Rule;
use crate::model::bus::{BusScript, Judges, Record, Story};
use crate::testbench::{BusTestbench, Setup, Violation};
use crate::trial::finding::{Finding, Search, Trial};

/// The edges after which a block that may only be slow is taken for deadlocked. It may be clearing
/// a memory after its reset.
const LONG_WAIT: u32 = 1 << 17;
/// A manager starves if this many transactions of its rivals are served while it gets nothing.
pub const STARVATION: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    /// A long wait is taken for a deadlock, and any difference from the reference for a fault.
    Hasty,
    /// Each of those is looked into before it is believed.
    Sure,
}

#[derive(Clone, Copy)]
pub struct Player<'a> {
    pub model: &'a Model,
    pub setup: &'a Setup,
    pub power_up: PowerUp,
}

#[derive(Default)]
pub struct Played {
    pub records: Vec<Record>,
    pub violation: Option<Violation>,
    /// The edges of the script's own run, and of all the runs that it took to judge it.
    pub edges: u32,
    pub work: u64,
    /// The transactions of all those runs.
    pub transactions: u64,
    /// The transactions that were completed on each port.
    pub completed: Vec<u32>,
    /// The addresses that were found to change with time alone.
    pub varying: Vec<u64>,
    /// A read changes what later reads return, so this run's races could not be judged.
    pub has_harmful_reads: bool,
}

impl Player<'_> {
    /// One run, judged edge by edge.
    pub fn play(&self, script: &BusScript) -> Played {
        let mut testbench =
            BusTestbench::power_up(self.model, self.setup, script, self.power_up, None);
        let (violation, completed) = (testbench.play(), testbench.completed());
        let Story { records, edge, .. } = testbench.story;
        Played {
            transactions: records.iter().filter(|it| it.finished.is_some()).count() as u64,
            records,
            violation,
            edges: edge,
            work: edge.into(),
            completed,
            ..Played::default()
        }
    }

    /// The same, with time for a block that is only slow, unless the user stated a bound.
    pub fn play_patiently(&self, script: &BusScript) -> Played {
        let played = self.play(script);
        let may_be_slow = played.violation.as_ref().is_some_and(|it| it.is_timeout);
        if !may_be_slow || self.setup.contract.bound.is_some() {
            return played;
        }
        let mut setup = self.setup.clone();
        setup.sizing.patience = LONG_WAIT;
        Player { setup: &setup, ..*self }.play(script)
    }

    pub fn judge(&self, script: &BusScript, rigour: Rigour) -> Played {
        let mut played = match rigour {
            Rigour::Hasty => self.play(script),
            Rigour::Sure => self.play_patiently(script),
        };
        if played.violation.is_none() && played.records.iter().all(Record::is_over) {
            played.violation = match script.judges {
                Judges::Invariance => invariance::judge(self, script, &mut played, rigour),
                Judges::Fairness => self.starvation(script, &played.records),
                Judges::Protocol | Judges::Readback => None,
            };
        }
        played
    }

    /// Finds reads or writes of one port that wait while their rivals go on and on being served.
    fn starvation(&self, script: &BusScript, records: &[Record]) -> Option<Violation> {
        let half =
            |index: usize| (script.transactions[index].bus, script.transactions[index].is_write);
        let mut served: Vec<_> = (0..records.len())
            .filter_map(|index| Some((records[index].finished?, index)))
            .collect();
        served.sort_unstable();
        let mut last_served = rustc_hash::FxHashMap::default();
        let (place, since) = served.iter().enumerate().find_map(|(place, &(_, index))| {
            let since = last_served.insert(half(index), place + 1).unwrap_or(0);
            (place - since >= STARVATION).then_some((place, since))
        })?;
        let name = Story::new(&self.setup.interface.buses, script).name(served[place].1);
        let message =
            format!("{name} starves: it waited while {STARVATION} other transactions were served");
        Some(Violation::new(Rule::Progress, served[since + STARVATION - 1].0, message))
    }

    pub fn finding(
        &self,
        search: Option<Search>,
        script: BusScript,
        violation: Violation,
    ) -> Finding {
        let trial = Trial::on_bus(self.setup.clone(), self.power_up, script);
        Finding { search, trial, violation }
    }
}
