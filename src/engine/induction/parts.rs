//! The monitor as it is built: its goals, and its state under the names that an invariant uses.

use stallproof_sim::formal::{Renaming, System, Word};
use stallproof_sim::netlist::Net;

use crate::design::Rule;
use crate::testbench::Setup;

/// A net that is 1 on a step that breaks a rule.
#[derive(Clone, Copy)]
pub struct Goal {
    pub rule: Rule,
    pub net: Net,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A bit of its own.
    Flag,
    /// It counts a few steps, and an invariant may name any of its values.
    Timer(u32),
    /// It counts items.
    Count,
    /// The same in two's complement.
    SignedCount,
    /// It counts the items ahead of the tracked one.
    Rank,
    /// A register that may be a count, a pointer, or just some bits.
    Unknown,
    /// Where a memory with this many words has the tracked item.
    Address(u32),
}

#[derive(Clone)]
pub struct State {
    pub name: String,
    pub word: Word,
    pub role: Role,
    /// An invariant of any goal may well need it, as one needs to know whether a reset is over.
    pub always_matters: bool,
}

/// What an input does to a run, for a simulation that has to fill and drain the block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Offer,
    Ready,
    /// With whether it is a source's.
    Clock(bool),
    EndOfPacket,
    Pick,
    /// A reset, or a free input that may stop the traffic.
    Upset,
}

/// Two ways to ask more of the DUT than the rules do, each of which is much easier to prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortcuts {
    /// `last` is data, and every item must come out as if it ended a packet.
    pub ignores_packets: bool,
    /// A level that must not fall as the block fills must count exactly the items in its memory.
    pub fixes_levels: bool,
}

pub struct Parts<'a> {
    pub system: &'a System,
    pub setup: &'a Setup,
    pub shortcuts: Shortcuts,
    pub goals: Vec<Goal>,
    pub states: Vec<State>,
    pub paces: Vec<(Net, Pace)>,
    /// The numbers of items at which something changes, such as an `almost_full`.
    pub landmarks: Vec<u32>,
}

impl<'a> Parts<'a> {
    pub fn new(system: &'a System, setup: &'a Setup, shortcuts: Shortcuts) -> Self {
        let (goals, states, paces, landmarks) = Default::default();
        Self { system, setup, shortcuts, goals, states, paces, landmarks }
    }

    pub fn input(&mut self, pace: Pace) -> Net {
        let input = self.system.input();
        self.paces.push((input, pace));
        input
    }

    pub fn name(&mut self, name: impl Into<String>, word: Word, role: Role) -> &mut State {
        self.states.push(State { name: name.into(), word, role, always_matters: false });
        self.states.last_mut().expect("it was just added")
    }

    /// A latch that starts as 0.
    pub fn flag(&mut self, name: impl Into<String>) -> Net {
        self.name(name, self.system.register(1), Role::Flag).word[0]
    }

    /// A register that starts as 0, and is wide enough for `most`.
    pub fn timer(&mut self, name: impl Into<String>, most: u32) -> Word {
        self.name(name, self.system.register(bits(most)), Role::Timer(most)).word.clone()
    }

    /// A register that starts as 0, and is wide enough for `most`.
    pub fn count(&mut self, name: impl Into<String>, most: u32) -> Word {
        self.name(name, self.system.register(bits(most)), Role::Count).word.clone()
    }

    /// Demands that `net` is never 1, unless its rule is waived.
    pub fn forbid(&mut self, rule: Rule, net: Net) {
        if !self.setup.contract.waived.contains(rule) {
            self.demand(rule, net);
        }
    }

    /// The same for what the monitor itself relies on, which no waiver excuses.
    pub fn demand(&mut self, rule: Rule, net: Net) {
        self.goals.push(Goal { rule, net });
    }

    /// The size of each memory that the tracked item can be in.
    pub fn memories(&self) -> impl Iterator<Item = u32> {
        self.states.iter().filter_map(|state| match state.role {
            Role::Address(words) => Some(words),
            _ => None,
        })
    }

    pub fn rename(&mut self, renaming: &Renaming) {
        let bits = self.states.iter_mut().flat_map(|state| &mut state.word);
        let goals = self.goals.iter_mut().map(|goal| &mut goal.net);
        bits.chain(goals).for_each(|net| *net = renaming.of(*net));
        self.goals.retain(|goal| goal.net != Net::ZERO);
    }
}

/// The width of a word that holds this number.
pub fn bits(most: u32) -> usize {
    (u32::BITS - most.leading_zeros()) as usize
}
