//! A netlist on one clock, laid out for running on terms.

use rustc_hash::FxHashMap;

use super::operators::{self, Operator};
use crate::netlist::graph::{Net, Netlist, Node, PortBit};

/// A control register of at most this many bits is a flag or a state, and is split into its values.
const STATE_BITS: usize = 4;

pub struct Layout<'a> {
    pub(super) netlist: &'a Netlist,
    /// The registers, and the memories that are written, each with its first cell.
    pub(super) stores: Vec<(usize, usize)>,
    /// By node, the first cell of each of those.
    pub(super) first_cell: Vec<usize>,
    /// The nodes that a handshake depends on, now or later.
    pub(super) is_control: Vec<bool>,
    pub(super) is_split: Vec<bool>,
    pub(super) is_rom: Vec<bool>,
    pub(super) operators: Vec<Operator>,
    /// By node, the operator whose result it is.
    pub(super) operator_of: Vec<Option<u32>>,
}

impl<'a> Layout<'a> {
    /// `clocks` has each clock, with whether it acts on its falling edge, and `handshakes` has the
    /// handshake outputs. The error completes "the design has …".
    pub fn new(
        netlist: &'a Netlist,
        clocks: &[(PortBit, bool)],
        handshakes: &[PortBit],
    ) -> Result<Self, String> {
        let clocks: Vec<_> = clocks
            .iter()
            .filter_map(|&(at, falls)| Some(netlist.net(at)?.invert_if(falls)))
            .collect();
        if let Some(what) = netlist.unmodelled().or_else(|| unmodelled_clocking(netlist, &clocks)) {
            return Err(what.to_owned());
        }
        let count = netlist.nodes.len();
        let is_control = netlist.cone(netlist.nets_of(handshakes), |_| true);
        let (mut stores, mut first_cell, mut cells) = (Vec::new(), vec![0; count], 0);
        let mut widths = FxHashMap::<u32, usize>::default();
        for (index, node) in netlist.nodes.iter().enumerate() {
            let size = match node {
                Node::Register(register) => {
                    *widths.entry(register.name.text).or_default() +=
                        usize::from(is_control[index]);
                    1
                }
                Node::Column(column) if !is_rom(node) => column.words as usize,
                _ => continue,
            };
            stores.push((index, cells));
            first_cell[index] = cells;
            cells += size;
        }
        let is_narrow = |node: &Node| match node {
            Node::Register(register) => widths[&register.name.text] <= STATE_BITS,
            _ => false,
        };
        let is_split = netlist.nodes.iter().zip(&is_control);
        Ok(Self {
            is_split: is_split.map(|(node, is_control)| *is_control && is_narrow(node)).collect(),
            is_rom: netlist.nodes.iter().map(is_rom).collect(),
            netlist,
            stores,
            first_cell,
            is_control,
            operators: Vec::new(),
            operator_of: vec![None; count],
        })
    }

    /// Treats each large piece of logic that only data reaches as one function, of which nothing is
    /// known but that equal inputs give equal results. `timing` has the inputs that are no data.
    pub fn hide_operators(&mut self, timing: &[PortBit]) {
        self.operators = operators::find(self.netlist, &self.is_control, timing);
        for (index, operator) in self.operators.iter().enumerate() {
            operator.results.iter().for_each(|&node| self.operator_of[node] = Some(index as u32));
        }
    }

    pub fn netlist(&self) -> &'a Netlist {
        self.netlist
    }

    pub fn has_hidden_operators(&self) -> bool {
        !self.operators.is_empty()
    }

    pub fn has_initial_values(&self) -> bool {
        self.stores.iter().any(|&(node, _)| match &self.netlist.nodes[node] {
            Node::Register(register) => register.initial.is_some(),
            Node::Column(column) => !column.initial.is_empty(),
            _ => false,
        })
    }
}

fn is_rom(node: &Node) -> bool {
    matches!(node, Node::Column(column)
        if column.writes.is_empty() && !column.initial.is_empty()
            && column.initial.iter().all(Option::is_some))
}

fn unmodelled_clocking(netlist: &Netlist, clocks: &[Net]) -> Option<&'static str> {
    let registers = || {
        netlist.nodes.iter().filter_map(|node| match node {
            Node::Register(register) => Some(register),
            _ => None,
        })
    };
    let is_clock = |net: &Net| clocks.iter().any(|clock| clock.node() == net.node());
    let reads_a_clock = |node: &Node| match node {
        Node::Register(it) => [it.data, it.load, it.loaded].iter().any(is_clock),
        Node::Column(_) => node.data_inputs().iter().any(is_clock),
        _ => node.inputs().iter().any(is_clock),
    };
    // A reset synchroniser is the most that may lie behind an asynchronous reset.
    let behind_loads = |is_seen: &dyn Fn(Net) -> bool| {
        let loading = netlist.nodes.iter().enumerate().filter_map(|(index, node)| match node {
            Node::Register(it) if it.load != Net::ZERO && is_seen(Net::of(index)) => {
                Some([it.load, it.loaded])
            }
            _ => None,
        });
        netlist.cone(loading.flatten(), |node| !node.is_state())
    };
    let first = behind_loads(&|_| true);
    let second = behind_loads(&|register| first[register.node()]);
    if registers().any(|register| register.clock.known().is_some()) {
        Some("a latch")
    } else if netlist.nodes.iter().flat_map(Node::clocks).any(|clock| !clocks.contains(&clock)) {
        Some("a gated, divided or inverted clock")
    } else if netlist.nodes.iter().any(reads_a_clock) {
        Some("logic that reads its clock")
    } else if netlist.nodes.iter().zip(second).any(|(node, is_behind)| is_behind && node.is_state())
    {
        Some("an asynchronous reset that its own logic makes")
    } else {
        None
    }
}
