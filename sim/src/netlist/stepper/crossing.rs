//! The model of metastability in `machine/crossing.rs`, as logic, for any choice of ticking clocks.

use super::Stepper;
use crate::netlist::graph::{Mux, Net, Node, PortBit};

/// How a net looks to one domain, on an edge of that domain's clock.
#[derive(Clone, Copy)]
pub(super) struct Unsteady {
    /// It may be changing.
    pub is: Net,
    /// A flip-flop that takes it may then take either value, since it is no second stage.
    pub is_caught: Net,
}

const STEADY: Unsteady = Unsteady { is: Net::ZERO, is_caught: Net::ZERO };

impl Stepper<'_> {
    /// After [`Self::tick`], whether an output may be changing on an edge of this domain.
    pub fn is_unsteady(&self, output: PortBit, domain: usize) -> Net {
        self.netlist().net(output).map_or(Net::ZERO, |net| self.unsteadiness(net, domain).is)
    }

    pub(super) fn unsteadiness(&self, net: Net, domain: usize) -> Unsteady {
        self.unsteady.get(domain).map_or(STEADY, |nodes| nodes[net.node()])
    }

    pub(super) fn spread(&self, domain: usize) -> Vec<Unsteady> {
        let (system, mut nodes) = (self.system, Vec::<Unsteady>::new());
        let caught = |is| Unsteady { is, is_caught: is };
        for (index, node) in self.netlist().nodes.iter().enumerate() {
            nodes.push(match node {
                Node::Register(register) => {
                    let flip_flop = &self.flip_flops[&index];
                    let is = system.and(flip_flop.is_unsettled, !flip_flop.is_loaded[0]);
                    let changes = system.all([
                        self.edge(index, register.clock),
                        !self.now.of(register.load),
                        system.xor(self.now.0[index], self.now.of(register.data)),
                    ]);
                    match self.circuit.domain_of[index] == domain {
                        true => Unsteady { is, ..STEADY },
                        false => caught(system.or(is, changes)),
                    }
                }
                Node::Mux(gate) => self.through_gate(gate, &nodes),
                Node::Read { column, address } => {
                    let moves = address.iter().map(|net| nodes[net.node()].is);
                    let is_written = self.is_overwritten(column.node(), address, domain);
                    caught(system.or(system.any(moves), is_written))
                }
                _ => STEADY,
            });
        }
        nodes
    }

    /// Whether another domain writes the word that this one reads.
    pub(super) fn is_overwritten(&self, node: usize, address: &[Net], domain: usize) -> Net {
        let Node::Column(column) = &self.netlist().nodes[node] else { return Net::ZERO };
        let writes = column.writes.iter().filter(|_| self.circuit.domain_of[node] != domain);
        self.system.any(writes.map(|write| {
            let is_same =
                self.system.equal(&self.now.word(&write.address), &self.now.word(address));
            self.system.all([self.edge(node, write.clock), self.now.of(write.enable), is_same])
        }))
    }

    fn through_gate(&self, gate: &Mux, nodes: &[Unsteady]) -> Unsteady {
        let (system, nets) = (self.system, [gate.select, gate.low, gate.high]);
        let [select, low, high] = nets.map(|net| nodes[net.node()]);
        if [select, low, high].iter().all(|input| input.is == Net::ZERO) {
            return STEADY;
        }
        let [select_value, low_value, high_value] = nets.map(|net| self.now.of(net));
        let is_reset = self.netlist().is_reset_gate(gate);
        let passed = system.mux(select_value, low.is, high.is);
        let passed_caught = match gate.is_choice || is_reset {
            true => system.mux(select_value, low.is_caught, high.is_caught),
            false => passed,
        };
        let matters = system.any([system.xor(low_value, high_value), low.is, high.is]);
        let select_caught = system.and(matters, if is_reset { select.is_caught } else { Net::ONE });
        Unsteady {
            is: system.mux(select.is, passed, matters),
            is_caught: system.mux(select.is, passed_caught, select_caught),
        }
    }
}
