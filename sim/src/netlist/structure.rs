//! What can be told about the ports without running the design. Ports are indices in the manifest.

use std::collections::BTreeSet;

use super::graph::{Net, Netlist, Node, PortBit};
use super::value::Site;

impl Netlist {
    /// The inputs that reach these output bits through logic alone.
    pub fn combinational_inputs(&self, outputs: &[PortBit]) -> BTreeSet<PortBit> {
        // An open latch is logic too.
        let passes = |node: &Node| match node {
            Node::Register(register) => register.clock.known().is_some(),
            node => !node.is_state(),
        };
        self.inputs_in(&self.cone(self.nets_of(outputs), passes))
    }

    /// The inputs that reach these output bits by any path, through any registers and memories.
    pub fn inputs_behind(&self, outputs: &[PortBit]) -> BTreeSet<PortBit> {
        self.inputs_in(&self.cone(self.nets_of(outputs), |_| true))
    }

    /// The inputs that reach these output bits by a data path alone: through logic, registers and
    /// memories, but not through a multiplexer's select, a clock, an enable or an address. A
    /// multiplexer that the RTL writes with `&` and `|` is logic.
    pub fn data_inputs_behind(&self, outputs: &[PortBit]) -> BTreeSet<PortBit> {
        let nets = self.nets_of(outputs);
        self.inputs_in(&self.cone_along(nets, Node::data_inputs))
    }

    /// Whether any of its memories has initial values.
    pub fn has_initial_words(&self) -> bool {
        self.nodes
            .iter()
            .any(|node| matches!(node, Node::Column(column) if !column.initial.is_empty()))
    }

    /// Tells whether a node stores or carries these inputs unchanged, through multiplexers alone.
    pub fn storage(&self, inputs: &[PortBit]) -> impl Fn(Site) -> bool + use<> {
        let is_storage = self.reached_from(&self.nets_of(inputs), |node| match node {
            Node::Mux(gate) if !gate.is_choice => Vec::new(),
            node => node.data_inputs(),
        });
        move |site| is_storage[site.0]
    }

    /// Marks the logic that `sources` feed.
    pub(crate) fn fan_out(&self, sources: impl IntoIterator<Item = Net>) -> Vec<bool> {
        let mut fed = vec![false; self.nodes.len()];
        sources.into_iter().for_each(|net| fed[net.node()] = net.known().is_none());
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.is_state()) {
            fed[index] |= node.inputs().iter().any(|input| fed[input.node()]);
        }
        fed
    }

    /// Marks all that `sources` get to, through any registers, by the inputs that `followed` gives.
    pub(crate) fn reached_from(
        &self,
        sources: &[Net],
        followed: fn(&Node) -> Vec<Net>,
    ) -> Vec<bool> {
        let mut takers = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            followed(node).iter().for_each(|net| takers[net.node()].push(index));
        }
        let mut is_reached = vec![false; self.nodes.len()];
        let sources = sources.iter().filter(|net| net.known().is_none());
        let mut pending: Vec<_> = sources.map(|net| net.node()).collect();
        while let Some(node) = pending.pop() {
            is_reached[node] = true;
            pending.append(&mut takers[node]);
        }
        is_reached
    }

    fn inputs_in(&self, cone: &[bool]) -> BTreeSet<PortBit> {
        let inputs = self.nodes.iter().zip(cone).filter_map(|pair| match pair {
            (&Node::Input { port, bit }, true) => Some(PortBit { port: port as usize, bit }),
            _ => None,
        });
        inputs.collect()
    }
}
