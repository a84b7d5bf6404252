//! A synchronous circuit: gates, latches, and inputs that may take any value on every step.

use std::cell::{Cell, Ref, RefCell};

use crate::netlist::{Logic, Mux, Net, Node};

/// What tells the two kinds of variable apart among the nodes.
const INPUT: u32 = 0;
const LATCH: u32 = 1;

/// Its methods take `&self`, so that calls can nest as the logic does.
#[derive(Default)]
pub struct System {
    logic: RefCell<Logic>,
    latches: RefCell<Vec<Latch>>,
    inputs: RefCell<Vec<Net>>,
    assumption: Cell<Option<Net>>,
}

#[derive(Clone, Copy)]
pub(super) struct Latch {
    pub net: Net,
    /// Without one, it powers up with either value.
    pub initial: Option<bool>,
    pub next: Net,
}

#[derive(Clone, Copy)]
pub(super) enum Gate {
    Zero,
    Input,
    Latch(Latch),
    Mux(Mux),
}

impl System {
    pub fn input(&self) -> Net {
        let mut inputs = self.inputs.borrow_mut();
        let net = self.variable(INPUT, inputs.len());
        inputs.push(net);
        net
    }

    /// A latch that keeps its value, until [`Self::connect`] gives it another.
    pub fn latch(&self, initial: Option<bool>) -> Net {
        let mut latches = self.latches.borrow_mut();
        let net = self.variable(LATCH, latches.len());
        latches.push(Latch { net, initial, next: net });
        net
    }

    fn variable(&self, port: u32, index: usize) -> Net {
        self.logic.borrow_mut().add(Node::Input { port, bit: index as u32 })
    }

    /// Sets what a latch takes on each step.
    pub fn connect(&self, latch: Net, next: Net) {
        let Node::Input { port: LATCH, bit } = self.logic.borrow().nodes[latch.node()] else {
            unreachable!("only a latch is connected")
        };
        self.latches.borrow_mut()[bit as usize].next = next.invert_if(latch.is_inverted());
    }

    /// Ends every run after the first step on which `net` is 0. A goal is still judged on that
    /// step, so one goal may assume on earlier steps what another proves.
    pub fn assume(&self, net: Net) {
        self.assumption.set(Some(self.and(self.assumption(), net)));
    }

    pub fn assumption(&self) -> Net {
        self.assumption.get().unwrap_or(Net::ONE)
    }

    pub(super) fn replace_assumption(&self, net: Net) {
        self.assumption.set(Some(net));
    }

    /// `select ? high : low`.
    pub fn mux(&self, select: Net, low: Net, high: Net) -> Net {
        self.logic.borrow_mut().mux(select, low, high)
    }

    pub fn and(&self, a: Net, b: Net) -> Net {
        self.mux(a.min(b), Net::ZERO, a.max(b))
    }

    pub fn or(&self, a: Net, b: Net) -> Net {
        !self.and(!a, !b)
    }

    pub fn xor(&self, a: Net, b: Net) -> Net {
        self.mux(a.min(b), a.max(b), !a.max(b))
    }

    pub fn all(&self, nets: impl IntoIterator<Item = Net>) -> Net {
        nets.into_iter().fold(Net::ONE, |all, net| self.and(all, net))
    }

    pub fn any(&self, nets: impl IntoIterator<Item = Net>) -> Net {
        nets.into_iter().fold(Net::ZERO, |any, net| self.or(any, net))
    }

    pub(super) fn len(&self) -> usize {
        self.logic.borrow().nodes.len()
    }

    pub(super) fn latches(&self) -> Ref<'_, Vec<Latch>> {
        self.latches.borrow()
    }

    #[inline]
    pub(super) fn gate(&self, node: usize) -> Gate {
        match self.logic.borrow().nodes[node] {
            Node::Mux(gate) => Gate::Mux(gate),
            Node::Input { port: LATCH, bit } => Gate::Latch(self.latches.borrow()[bit as usize]),
            Node::Input { .. } => Gate::Input,
            _ => Gate::Zero,
        }
    }

    /// The nodes that `roots` depend on, each after its inputs. With `through_latches`, that
    /// includes what they depend on over any number of steps.
    pub(super) fn cone(&self, roots: &[Net], through_latches: bool) -> Vec<usize> {
        let (mut seen, mut pending) = (rustc_hash::FxHashSet::default(), roots.to_vec());
        while let Some(net) = pending.pop() {
            match self.gate(net.node()) {
                _ if !seen.insert(net.node()) => {}
                Gate::Mux(gate) => pending.extend([gate.select, gate.low, gate.high]),
                Gate::Latch(latch) if through_latches => pending.push(latch.next),
                _ => {}
            }
        }
        let mut nodes: Vec<_> = seen.into_iter().collect();
        nodes.sort_unstable();
        nodes
    }

    /// The latches that `roots` depend on over any number of steps, in order.
    pub fn latches_behind(&self, roots: &[Net]) -> Vec<Net> {
        self.variables(roots, true, |gate| matches!(gate, Gate::Latch(_)))
    }

    /// The latches that `roots` depend on through logic alone.
    pub fn latches_under(&self, roots: &[Net]) -> Vec<Net> {
        self.variables(roots, false, |gate| matches!(gate, Gate::Latch(_)))
    }

    /// The inputs that `roots` depend on through logic alone.
    pub fn inputs_under(&self, roots: &[Net]) -> Vec<Net> {
        self.variables(roots, false, |gate| matches!(gate, Gate::Input))
    }

    fn variables(&self, roots: &[Net], through_latches: bool, test: fn(Gate) -> bool) -> Vec<Net> {
        let cone = self.cone(roots, through_latches).into_iter();
        cone.filter(|&node| test(self.gate(node))).map(Net::of).collect()
    }

    /// Builds the gates among `nodes` again in `into`, on the variables that `variable` gives.
    pub(super) fn rebuild(
        &self,
        nodes: &[usize],
        into: &Self,
        mut variable: impl FnMut(Net, Gate) -> Net,
    ) -> Renaming {
        let mut copies = Renaming((0..self.len()).map(Net::of).collect());
        for &node in nodes {
            copies.0[node] = match self.gate(node) {
                Gate::Zero => Net::ZERO,
                Gate::Mux(Mux { select, low, high, .. }) => {
                    into.mux(copies.of(select), copies.of(low), copies.of(high))
                }
                gate => variable(Net::of(node), gate),
            };
        }
        copies
    }
}

/// The net that stands for each net after a change.
pub struct Renaming(Vec<Net>);

impl Renaming {
    pub fn of(&self, net: Net) -> Net {
        self.0[net.node()].invert_if(net.is_inverted())
    }
}
