//! Which designs a [`Stepper`](super::Stepper) can express exactly.

use crate::netlist::circuit::Circuit;
use crate::netlist::graph::{Net, Node, PortBit, Register};

/// The most asynchronous loads in a chain, each of which is triggered by the one before.
const LONGEST_CHAIN: usize = 4;

/// Each pin is listed with whether it is active low.
#[derive(Default)]
pub struct Pins {
    pub clocks: Vec<(PortBit, bool)>,
    /// The only inputs that may reach an asynchronous load. They are driven before any read.
    pub resets: Vec<(PortBit, bool)>,
}

/// Returns the rounds in which every load has acted, and tells whether one may act on a register at
/// time 0, before the first step.
pub(super) fn check<'a>(
    circuit: &'a Circuit,
    pins: &Pins,
) -> Result<(usize, impl Fn(&Register) -> bool + use<'a>), String> {
    let (netlist, nodes) = (circuit.netlist, &circuit.netlist.nodes);
    let active = |pins: &[(PortBit, bool)]| -> Vec<_> {
        pins.iter().filter_map(|&(at, is_low)| Some(netlist.net(at)?.invert_if(is_low))).collect()
    };
    let (clocks, resets) = (active(&pins.clocks), active(&pins.resets));
    if let Some(what) = netlist.unmodelled() {
        return Err(what.into());
    } else if circuit.clocked.iter().any(|(clock, _)| !clocks.contains(clock)) {
        return Err("a gated or divided clock, or registers on the other edge of a clock".into());
    }
    let is_fed = netlist.fan_out(clocks.iter().copied());
    let sampled = nodes.iter().flat_map(|node| match node {
        Node::Register(it) => vec![it.data, it.load, it.loaded],
        Node::Column(it) => (it.writes.iter())
            .flat_map(|write| [&write.address[..], &[write.enable, write.data]].concat())
            .collect(),
        _ => Vec::new(),
    });
    if sampled.chain(netlist.nets_of(&netlist.output_bits())).any(|net| is_fed[net.node()]) {
        return Err("a latch, or a clock that is used as data".into());
    }
    let has_two_clocks = |node: &Node| !node.clocks().is_sorted_by(|a, b| a == b);
    if nodes.iter().any(has_two_clocks) {
        return Err("a memory that is written on two clocks".into());
    }

    // Each round goes back to the registers that trigger the loads of the round before.
    let mut loads: Vec<_> = nodes.iter().flat_map(load_of).collect();
    let mut rounds = 0;
    while !loads.is_empty() {
        let cone = netlist.cone(loads, |node| !node.is_state());
        let behind = || (0..nodes.len()).filter(|&node| cone[node]);
        let is_allowed = |node: usize| match nodes[node] {
            Node::Input { .. } => resets.iter().any(|reset| reset.node() == node),
            Node::Zero | Node::Mux(_) | Node::Register(_) => true,
            _ => false,
        };
        if rounds > LONGEST_CHAIN || !behind().all(is_allowed) {
            return Err("a latch, or an asynchronous load that is no reset".into());
        }
        loads = behind().flat_map(|node| load_of(&nodes[node])).collect();
        // A load that a register triggers acts again after the edge, which a second round stands for.
        rounds += 1 + usize::from(loads.is_empty() && behind().any(|it| nodes[it].is_state()));
    }

    let mut at_first: Vec<Option<bool>> = Vec::new();
    let value = |all: &[Option<bool>], net: Net| Some(all[net.node()]? != net.is_inverted());
    for (index, node) in nodes.iter().enumerate() {
        at_first.push(match node {
            Node::Zero => Some(false),
            Node::Register(register) => register.initial,
            Node::Mux(gate) => {
                let [low, high] = [gate.low, gate.high].map(|net| value(&at_first, net));
                match value(&at_first, gate.select) {
                    Some(select) => [low, high][usize::from(select)],
                    None => low.filter(|_| low == high),
                }
            }
            _ => resets.iter().find(|reset| reset.node() == index).map(|it| it.is_inverted()),
        });
    }
    let is_quiet = |register: &Register| {
        value(&at_first, register.load) == Some(false)
            || register.initial.is_none()
            || value(&at_first, register.loaded) == register.initial
    };
    // One load that changes an initial value may trigger any other.
    let are_all_quiet = nodes.iter().all(|it| !matches!(it, Node::Register(it) if !is_quiet(it)));
    Ok((rounds, move |register: &Register| !are_all_quiet && register.load != Net::ZERO))
}

fn load_of(node: &Node) -> Vec<Net> {
    match node {
        Node::Register(it) if it.load != Net::ZERO => vec![it.load, it.loaded],
        _ => Vec::new(),
    }
}
