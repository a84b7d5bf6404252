//! Finds the arithmetic of a design, so that a proof can carry a multiplier as one function and
//! not as thousands of gates.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::netlist::graph::{Net, Netlist, Node, PortBit};

/// Logic is worth hiding if it has this many gates for each of its inputs and results.
const GATES_PER_PIN: usize = 2;

/// Connected logic that only data reaches.
#[derive(Default)]
pub(super) struct Operator {
    pub operands: Vec<Net>,
    pub results: Vec<usize>,
    gates: usize,
}

pub(super) fn find(netlist: &Netlist, is_control: &[bool], timing: &[PortBit]) -> Vec<Operator> {
    let nodes = &netlist.nodes;
    let steers = |node: usize| is_control[node] || matches!(nodes[node], Node::Read { .. });
    let steering = (1..nodes.len()).filter(|&node| steers(node)).map(Net::of);
    let is_timed = netlist.fan_out(steering.chain(netlist.nets_of(timing)));
    let is_data = |node: usize| matches!(nodes[node], Node::Mux(_)) && !is_timed[node];

    let mut pieces = UnionFind::<usize>::new(nodes.len());
    for gate in (0..nodes.len()).filter(|&node| is_data(node)) {
        for input in nodes[gate].inputs().iter().filter(|input| is_data(input.node())) {
            pieces.union(gate, input.node());
        }
    }
    let mut operators = BTreeMap::<usize, Operator>::new();
    let mut used = netlist.nets_of(&netlist.output_bits());
    for (index, node) in nodes.iter().enumerate() {
        if !is_data(index) {
            used.extend(node.inputs());
            continue;
        }
        let operator = operators.entry(pieces.find_mut(index)).or_default();
        let operands = node.inputs().into_iter().map(Net::node);
        operator.operands.extend(operands.filter(|&it| it != 0 && !is_data(it)).map(Net::of));
        operator.gates += 1;
    }
    for result in used.into_iter().map(Net::node).filter(|&node| is_data(node)) {
        operators.entry(pieces.find_mut(result)).or_default().results.push(result);
    }
    let tidy = |mut operator: Operator| {
        operator.operands.sort_unstable();
        operator.operands.dedup();
        operator.results.sort_unstable();
        operator.results.dedup();
        let pins = operator.operands.len() + operator.results.len();
        (operator.gates > GATES_PER_PIN * pins).then_some(operator)
    };
    operators.into_values().filter_map(tidy).collect()
}
