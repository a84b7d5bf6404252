//! Simulates a system, 64 runs at once: each net is a word with a bit for each run, or *lane*.

use super::system::{Gate, System};
use crate::netlist::Net;

/// One run from power-up. Latches and inputs that it does not list are 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// The latches with no initial value that power up as 1.
    pub power_up: Vec<Net>,
    /// The inputs that are 1 on each step.
    pub steps: Vec<Vec<Net>>,
}

/// The gates behind some nets, in order, each as its output, select, low and high.
pub struct Program(Vec<[Net; 4]>);

impl Program {
    fn new(system: &System, roots: &[Net]) -> Self {
        let gates = system.cone(roots, false).into_iter().filter_map(|node| {
            let Gate::Mux(gate) = system.gate(node) else { return None };
            Some([Net::of(node), gate.select, gate.low, gate.high])
        });
        Self(gates.collect())
    }

    pub fn gates(&self) -> usize {
        self.0.len()
    }
}

pub struct Lanes {
    values: Vec<u64>,
    /// The latches and inputs that the observed nets depend on.
    pub latches: Vec<Net>,
    pub inputs: Vec<Net>,
    initial: Vec<Option<bool>>,
    next: Vec<Net>,
    taken: Vec<u64>,
    assumption: Net,
    step: Program,
}

impl Lanes {
    /// [`Self::settle`] gives values to `observed`. It also keeps the state behind `others`, which
    /// are left to a [`Program`] of their own.
    pub fn new(system: &System, observed: &[Net], others: &[Net]) -> Self {
        let assumption = system.assumption();
        let (mut latches, mut inputs) = (Vec::new(), Vec::new());
        for node in system.cone(&[observed, others, &[assumption]].concat(), true) {
            match system.gate(node) {
                Gate::Latch(latch) => latches.push(latch),
                Gate::Input => inputs.push(Net::of(node)),
                _ => {}
            }
        }
        let next: Vec<_> = latches.iter().map(|latch| latch.next).collect();
        Self {
            values: vec![0; system.len()],
            latches: latches.iter().map(|latch| latch.net).collect(),
            initial: latches.iter().map(|latch| latch.initial).collect(),
            step: Program::new(system, &[observed, &next, &[assumption]].concat()),
            taken: vec![0; next.len()],
            inputs,
            next,
            assumption,
        }
    }

    /// The gates in one step.
    pub fn size(&self) -> usize {
        self.step.gates()
    }

    /// `unknown` gives the values of each latch that has no initial one.
    pub fn power_up(&mut self, mut unknown: impl FnMut(Net) -> u64) {
        for (&latch, initial) in self.latches.iter().zip(&self.initial) {
            self.values[latch.node()] = initial.map_or_else(|| unknown(latch), everywhere);
        }
    }

    #[inline]
    pub fn get(&self, net: Net) -> u64 {
        self.values[net.node()] ^ everywhere(net.is_inverted())
    }

    /// Sets an input or a latch.
    #[inline]
    pub fn set(&mut self, net: Net, lanes: u64) {
        self.values[net.node()] = lanes ^ everywhere(net.is_inverted());
    }

    /// The unsigned value of a word in one lane.
    pub fn number(&self, word: &[Net], lane: u32) -> u64 {
        word.iter().rev().fold(0, |number, &bit| number << 1 | self.get(bit) >> lane & 1)
    }

    /// Prepares to evaluate more nets, which may be newer than these lanes.
    pub fn program(&mut self, system: &System, roots: &[Net]) -> Program {
        self.values.resize(system.len(), 0);
        Program::new(system, roots)
    }

    /// The lanes of each latch.
    pub fn save(&self) -> Vec<u64> {
        self.latches.iter().map(|&latch| self.get(latch)).collect()
    }

    pub fn load(&mut self, states: &[u64]) {
        self.latches.iter().zip(states).for_each(|(it, &lanes)| self.values[it.node()] = lanes);
    }

    /// One lane's state, with a bit for each latch.
    pub(super) fn lane(&self, lane: u32) -> Box<[u64]> {
        self.latches.chunks(64).map(|latches| self.number(latches, lane)).collect()
    }

    pub(super) fn set_lane(&mut self, lane: u32, state: &[u64]) {
        for (index, latch) in self.latches.iter().enumerate() {
            let value = &mut self.values[latch.node()];
            *value = *value & !(1 << lane) | (state[index / 64] >> (index % 64) & 1) << lane;
        }
    }

    pub fn run(&mut self, program: &Program) {
        run(&mut self.values, program);
    }

    pub fn settle(&mut self) {
        run(&mut self.values, &self.step);
    }

    /// Takes the step that has settled. A lane in which the system's assumption fails stays where it
    /// is. Returns the others.
    pub fn advance(&mut self) -> u64 {
        let moves = self.get(self.assumption);
        for (index, (&latch, &next)) in self.latches.iter().zip(&self.next).enumerate() {
            self.taken[index] = self.get(next) & moves | self.get(latch) & !moves;
        }
        for (latch, taken) in self.latches.iter().zip(&self.taken) {
            self.values[latch.node()] = *taken;
        }
        moves
    }

    /// Runs a trace in every lane, and calls `each` when each of its steps has settled.
    pub fn replay(&mut self, trace: &Trace, mut each: impl FnMut(&Self)) {
        self.power_up(|latch| everywhere(trace.power_up.contains(&latch)));
        for step in &trace.steps {
            self.inputs.iter().for_each(|input| self.values[input.node()] = 0);
            step.iter().for_each(|&input| self.set(input, u64::MAX));
            self.settle();
            each(self);
            self.advance();
        }
    }
}

/// The lanes whose bits are set.
pub fn each_lane(lanes: u64) -> impl Iterator<Item = u32> {
    let rests = std::iter::successors(Some(lanes), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(u64::trailing_zeros)
}

#[inline]
pub(super) fn everywhere(value: bool) -> u64 {
    u64::from(value).wrapping_neg()
}

fn run(values: &mut [u64], program: &Program) {
    for &[output, select, low, high] in &program.0 {
        let get = |net: Net| values[net.node()] ^ everywhere(net.is_inverted());
        let (select, low, high) = (get(select), get(low), get(high));
        values[output.node()] = low ^ (low ^ high) & select;
    }
}
