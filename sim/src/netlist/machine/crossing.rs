//! Metastability.
//!
//! When two clocks tick together, a bit that changes in one domain is *unsteady* to the other, and
//! so is all logic that it can toggle or glitch. A flip-flop with an unsteady input captures either
//! 0 or 1, and stays unsteady until its next edge. The only safe reader is then a flip-flop with no
//! logic before it: the second stage of a synchroniser.

use super::{Machine, WordWrite};
use crate::netlist::circuit::Circuit;
use crate::netlist::graph::{Mux, Net, Node, PortBit};
use crate::netlist::value::{Bit, Origin, Site, Term, Unknowns, Value};

/// A register or a memory whose input was unsteady on the last edge.
#[derive(Clone, Copy, Debug)]
pub struct Capture {
    pub register: Site,
    /// The register or memory whose change made that input unsteady.
    pub launcher: Site,
    /// Whether it took what a simulator would have: the value from before the change.
    pub is_old: bool,
}

#[derive(Clone, Copy)]
struct Unsteady<T> {
    is: Value<T>,
    launcher: usize,
    /// It comes straight from a metastable flip-flop of the same domain, with no logic between.
    is_copy: bool,
}

impl<T: Term> Unsteady<T> {
    fn steady() -> Self {
        Self { is: false.into(), launcher: 0, is_copy: false }
    }

    fn is_steady(&self) -> bool {
        self.is.bit == Bit::ZERO
    }
}

pub(super) struct Crossings<T> {
    pub is_modelled: bool,
    /// A captured bit stays X, and is not tried as both 0 and 1.
    defers: bool,
    /// The flip-flops that have yet to settle, in order.
    pub unsettled: Vec<(Net, Value<T>)>,
    captures: Vec<Capture>,
    /// Each output node that was unsteady on this edge, with the domain that sampled it.
    outputs: Vec<(usize, usize, Unsteady<T>)>,
    /// How unsteady each node is to the domain that is being worked on.
    nodes: Vec<Unsteady<T>>,
    touched: Vec<usize>,
    /// A bit for each node that reads an unsteady one and has yet to be looked at.
    pending: Vec<u64>,
    /// The registers that take an unsteady input, with that input.
    capturing: Vec<(Net, Net, Unsteady<T>)>,
    spoiled_writes: Vec<WordWrite<T>>,
}

impl<T: Term> Crossings<T> {
    pub fn new(circuit: &Circuit) -> Self {
        let count = circuit.reach.len();
        Self {
            is_modelled: count > 0,
            defers: false,
            unsettled: Vec::new(),
            captures: Vec::new(),
            outputs: Vec::new(),
            nodes: vec![Unsteady::steady(); count],
            touched: Vec::new(),
            pending: vec![0; count.div_ceil(64)],
            capturing: Vec::new(),
            spoiled_writes: Vec::new(),
        }
    }

    pub fn start_edge(&mut self) {
        self.captures.clear();
        self.outputs.clear();
    }

    pub fn settle(&mut self, register: Net) {
        self.unsettled.retain(|(other, _)| *other != register);
    }

    pub fn rename(&mut self, rename: impl Fn(Bit) -> Bit) {
        self.unsettled.iter_mut().for_each(|(_, is)| is.bit = rename(is.bit));
    }

    fn mark(&mut self, circuit: &Circuit, domain: usize, node: usize, unsteady: Unsteady<T>) {
        if unsteady.is_steady() {
            return;
        }
        self.nodes[node] = unsteady;
        self.touched.push(node);
        for &reader in
            circuit.readers[node].iter().filter(|&&reader| circuit.reaches(reader, domain))
        {
            self.pending[reader / 64] |= 1 << (reader % 64);
        }
    }
}

impl<U: Unknowns> Machine<'_, U> {
    /// Has every flip-flop take the value from before the edge, as a simulator does.
    pub fn ignore_metastability(&mut self) {
        self.crossings.is_modelled = false;
    }

    /// Leaves captured bits as X. A reset changes many bits at once and then overwrites what was
    /// captured, so trying each combination would be wasted work.
    pub fn defer_captures(&mut self, defers: bool) {
        self.crossings.defers = defers;
    }

    pub fn captures(&self) -> &[Capture] {
        &self.crossings.captures
    }

    #[inline]
    pub fn has_unsteady_outputs(&self) -> bool {
        !self.crossings.outputs.is_empty()
    }

    /// Whether an output was unsteady when its domain last ticked, and the register that made it
    /// so. `None` if it surely was not.
    #[inline]
    pub fn unsteadiness(&self, output: PortBit, domain: usize) -> Option<(Value<U::Term>, Site)> {
        let node = self.circuit.netlist.net(output)?.node();
        let found =
            self.crossings.outputs.iter().find(|found| (found.0, found.1) == (node, domain));
        found.map(|(.., unsteady)| (unsteady.is, Site(unsteady.launcher)))
    }

    /// Applies metastability to the pending updates of an edge. `ticking` is a mask of domains.
    pub(super) fn cross(&mut self, ticking: u32) {
        if ticking.is_power_of_two() && self.crossings.unsettled.is_empty() {
            return;
        }
        for domain in (0..self.circuit.domains.len()).filter(|domain| ticking >> domain & 1 == 1) {
            self.mark_sources(domain);
            if !self.crossings.touched.is_empty() {
                self.spread(domain);
                self.collect(domain);
            }
        }
        let domain_of = &self.circuit.domain_of;
        self.crossings
            .unsettled
            .retain(|(register, _)| ticking >> domain_of[register.node()] & 1 == 0);
        for index in 0..self.crossings.capturing.len() {
            let (register, data, unsteady) = self.crossings.capturing[index];
            self.capture(register, self.values[data.index()], unsteady);
        }
        self.crossings.capturing.clear();
        self.crossings.unsettled.sort_unstable_by_key(|(register, _)| *register);
        self.writes.append(&mut self.crossings.spoiled_writes);
    }

    fn mark_sources(&mut self, domain: usize) {
        let circuit = self.circuit;
        for index in 0..self.crossings.unsettled.len() {
            let (register, is) = self.crossings.unsettled[index];
            let launcher = register.node();
            let unsteady =
                Unsteady { is, launcher, is_copy: circuit.domain_of[launcher] == domain };
            self.crossings.mark(circuit, domain, launcher, unsteady);
        }
        for index in 0..self.updates.len() {
            let (register, other, value) = self.updates[index];
            let launcher = register.node();
            if other != domain && circuit.reaches(launcher, domain) && !self.is_loading(launcher) {
                let changes = self.xor(self.values[register.index()], value);
                let is = self.or(changes, self.crossings.nodes[launcher].is);
                self.crossings.mark(
                    circuit,
                    domain,
                    launcher,
                    Unsteady { is, launcher, is_copy: false },
                );
            }
        }
        for write in self.writes.iter().filter(|write| write.domain != domain) {
            let unsteady = Unsteady { is: true.into(), launcher: write.column, is_copy: false };
            self.crossings.mark(circuit, domain, write.column, unsteady);
        }
    }

    fn is_loading(&self, node: usize) -> bool {
        matches!(&self.circuit.netlist.nodes[node], Node::Register(register) if self.values[register.load.index()].bit == Bit::ONE)
    }

    fn spread(&mut self, domain: usize) {
        let circuit = self.circuit;
        for word in 0..self.crossings.pending.len() {
            while let pending @ 1.. = self.crossings.pending[word] {
                self.crossings.pending[word] &= pending - 1;
                let node = 64 * word + pending.trailing_zeros() as usize;
                let unsteady = match &circuit.netlist.nodes[node] {
                    Node::Mux(gate) => self.through_gate(gate),
                    Node::Read { column, address } => {
                        self.through_read(column.node(), address, domain)
                    }
                    _ => continue,
                };
                self.crossings.mark(circuit, domain, node, unsteady);
            }
        }
    }

    fn through_gate(&mut self, gate: &Mux) -> Unsteady<U::Term> {
        let nets = [gate.select, gate.low, gate.high];
        let [select, low, high] = nets.map(|net| self.crossings.nodes[net.node()]);
        let [select_value, low_value, high_value] = nets.map(|net| self.values[net.index()]);
        let is_reset = || self.circuit.netlist.is_reset_gate(gate);
        let chosen = if select_value.bit == Bit::ONE || low.is_steady() { high } else { low };
        let passed = self.mux(0, select_value, low.is, high.is);
        if select.is_steady() {
            let is_copy = |input: Unsteady<U::Term>, unchosen| {
                input.is_copy || input.is_steady() || select_value.bit == unchosen
            };
            let is_copy = (gate.is_choice || is_reset())
                && is_copy(low, Bit::ONE)
                && is_copy(high, Bit::ZERO);
            return Unsteady { is: passed, launcher: chosen.launcher, is_copy };
        }
        let (differ, either) = (self.xor(low_value, high_value), self.or(low.is, high.is));
        let matters = self.or(differ, either);
        let launcher = if differ.bit == Bit::ZERO { chosen.launcher } else { select.launcher };
        let launcher = if launcher == 0 { high.launcher.max(low.launcher) } else { launcher };
        Unsteady {
            is: self.mux(0, select.is, passed, matters),
            launcher,
            is_copy: select.is_copy && is_reset(),
        }
    }

    fn through_read(&mut self, column: usize, address: &[Net], domain: usize) -> Unsteady<U::Term> {
        let mut unsteady = self.any_unsteady(address);
        for index in 0..self.writes.len() {
            let write = self.writes[index];
            if write.column == column && write.domain != domain {
                let old = self.words[self.circuit.words[column].0 + write.word];
                let (is_read, differs) =
                    (self.is_address(address, write.word), self.xor(old, write.data));
                let changes = self.and(write.enable, differs);
                let changes = self.and(is_read, changes);
                unsteady.launcher = if unsteady.is_steady() { column } else { unsteady.launcher };
                unsteady.is = self.or(unsteady.is, changes);
            }
        }
        unsteady
    }

    fn any_unsteady(&mut self, nets: &[Net]) -> Unsteady<U::Term> {
        nets.iter().fold(Unsteady::steady(), |any, net| match self.crossings.nodes[net.node()] {
            next if next.is_steady() => any,
            next => {
                Unsteady { is: self.or(any.is, next.is), launcher: next.launcher, is_copy: false }
            }
        })
    }

    /// Notes which of a domain's registers, memories and outputs the unsteady nodes reach.
    fn collect(&mut self, domain: usize) {
        let circuit = self.circuit;
        let groups = circuit.clocked.iter().filter(|(_, group)| group.domain == domain);
        for &(register, data) in groups.clone().flat_map(|(_, group)| &group.registers) {
            let unsteady = self.crossings.nodes[data.node()];
            if !unsteady.is_steady() && !unsteady.is_copy && !self.is_loading(register.node()) {
                self.crossings.capturing.push((register, data, unsteady));
            }
        }
        for &(column, write) in groups.flat_map(|(_, group)| &group.writes) {
            let (place, enable) =
                (self.any_unsteady(&write.address), self.crossings.nodes[write.enable.node()]);
            let data = self.crossings.nodes[write.data.node()];
            let Some(cause) = [place, enable, data].into_iter().find(|input| !input.is_steady())
            else {
                continue;
            };
            let may_write = self.or(enable.is, self.values[write.enable.index()]);
            let is_spoiled =
                [enable.is, data.is].into_iter().fold(place.is, |any, is| self.or(any, is));
            let is_spoiled = self.and(may_write, is_spoiled);
            if is_spoiled.bit == Bit::ZERO {
                continue;
            }
            let data = self.unknowns.unknown(
                Origin::Capture { site: Site(column), edge: self.edge },
                self.values[write.data.index()].bit,
            );
            for word in 0..circuit.words[column].1 {
                let is_addressed = self.is_address(&write.address, word);
                let may_be_addressed = self.or(place.is, is_addressed);
                let enable = self.and(is_spoiled, may_be_addressed);
                self.crossings.spoiled_writes.push(WordWrite {
                    column,
                    word,
                    domain,
                    enable,
                    data,
                });
            }
            let is_old = data.bit.matches(self.values[write.data.index()].bit);
            self.crossings.captures.push(Capture {
                register: Site(column),
                launcher: Site(cause.launcher),
                is_old,
            });
        }
        let crossings = &mut self.crossings;
        for node in crossings.touched.drain(..) {
            let unsteady = std::mem::replace(&mut crossings.nodes[node], Unsteady::steady());
            if circuit.is_output[node] && !unsteady.is_steady() {
                crossings.outputs.push((node, domain, unsteady));
            }
        }
    }

    /// Has a register capture either value, in place of the `usual` one from before the edge.
    fn capture(&mut self, register: Net, usual: Value<U::Term>, unsteady: Unsteady<U::Term>) {
        let node = register.node();
        let mut taken =
            self.unknowns.unknown(Origin::Capture { site: Site(node), edge: self.edge }, usual.bit);
        // Only control bits are split. A data bit stays X, which fails only if it reaches an
        // output.
        if self.circuit.is_control[node] {
            if unsteady.is.bit == Bit::ONE && !self.crossings.defers {
                taken = self.split(taken);
            }
            self.crossings.unsettled.push((register, unsteady.is));
        }
        let value = self.mux(node, unsteady.is, usual, taken);
        self.updates.push((register, self.circuit.domain_of[node], value));
        let (launcher, is_old) = (Site(unsteady.launcher), taken.bit.matches(usual.bit));
        self.crossings.captures.push(Capture { register: Site(node), launcher, is_old });
    }
}
