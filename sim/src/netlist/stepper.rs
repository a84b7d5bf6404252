//! One step of a netlist as the logic of a [`System`], for a caller to build a testbench around.
//!
//! Drive the resets, then drive and read the other ports in any order, and then call
//! [`Stepper::tick`]. A step is that of a [`Machine`](super::Machine), except that a memory's words
//! are not kept: each read gives any value. That allows all that the design can do, and some more.

mod crossing;
mod support;
mod tokens;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use support::Pins;
pub use tokens::{Token, TokenPlace};

use super::circuit::Circuit;
use super::graph::{Net, Netlist, Node, PortBit, Register};
use super::unrolling::Assignment;
use super::value::{Origin, Site};
use crate::formal::{Lanes, System, Trace, Word};
use crossing::Unsteady;

type Named<T> = Vec<(String, T)>;

/// What each node of the netlist is in the system.
#[derive(Clone)]
struct Values(Vec<Net>);

impl Values {
    fn of(&self, net: Net) -> Net {
        self.0[net.node()].invert_if(net.is_inverted())
    }

    fn word(&self, nets: &[Net]) -> Word {
        nets.iter().map(|&net| self.of(net)).collect()
    }
}

struct FlipFlop<'a> {
    node: usize,
    register: &'a Register,
    latch: Net,
    /// An asynchronous load acts on it before this step's edge, and after it.
    is_loaded: [Net; 2],
    /// It caught its input changing, and has not had an edge since.
    is_unsettled: Net,
}

pub struct Stepper<'a> {
    system: &'a System,
    circuit: &'a Circuit<'a>,
    flip_flops: BTreeMap<usize, FlipFlop<'a>>,
    /// Before the edge, and after it with the same inputs.
    now: Values,
    after: Values,
    is_stale: bool,
    /// How many asynchronous loads can trigger one another, and whether they have yet to act.
    load_rounds: usize,
    are_loads_due: bool,
    /// The free value of each read, by its column and address.
    reads: FxHashMap<(Net, Word), Net>,
    ticks: Vec<Net>,
    /// With several clocks, how each node looks to each domain.
    unsteady: Vec<Vec<Unsteady>>,
    /// Each register that may capture a changing bit, with when it takes the other value, and what
    /// it then takes.
    captures: Vec<(Site, Net, Net)>,
}

impl<'a> Stepper<'a> {
    /// An error says what the design has that a step cannot express. It completes "the design has …".
    pub fn new(system: &'a System, circuit: &'a Circuit<'a>, pins: &Pins) -> Result<Self, String> {
        let (load_rounds, may_load_at_first) = support::check(circuit, pins)?;
        let (mut flip_flops, mut now) = (BTreeMap::new(), Vec::new());
        for (node, kind) in circuit.netlist.nodes.iter().enumerate() {
            now.push(match kind {
                Node::Register(register) => {
                    let initial = register.initial.filter(|_| !may_load_at_first(register));
                    let may_be_unsettled = circuit.domains.len() > 1 && circuit.is_control[node];
                    let flip_flop = FlipFlop {
                        node,
                        register,
                        latch: system.latch(initial),
                        is_loaded: [Net::ZERO; 2],
                        is_unsettled: match may_be_unsettled {
                            true => system.latch(Some(false)),
                            false => Net::ZERO,
                        },
                    };
                    flip_flops.entry(node).or_insert(flip_flop).latch
                }
                Node::Input { .. } | Node::Undefined(_) => system.input(),
                _ => Net::ZERO,
            });
        }
        Ok(Self {
            system,
            circuit,
            flip_flops,
            after: Values(Vec::new()),
            now: Values(now),
            is_stale: true,
            load_rounds,
            are_loads_due: true,
            reads: FxHashMap::default(),
            ticks: Vec::new(),
            unsteady: Vec::new(),
            captures: Vec::new(),
        })
    }

    fn netlist(&self) -> &'a Netlist {
        self.circuit.netlist
    }

    /// An input that is never driven is free.
    pub fn drive(&mut self, input: PortBit, value: Net) {
        if let Some(net) = self.netlist().net(input).filter(|net| net.known().is_none()) {
            self.now.0[net.node()] = value.invert_if(net.is_inverted());
            self.is_stale = true;
        }
    }

    /// An output just before the edge, with the inputs as they are now, if the netlist has it.
    pub fn read(&mut self, output: PortBit) -> Option<Net> {
        self.settle();
        Some(self.now.of(self.netlist().net(output)?))
    }

    /// An output just after [`Self::tick`], before any input has changed.
    pub fn read_after(&self, output: PortBit) -> Option<Net> {
        Some(self.after.of(self.netlist().net(output)?))
    }

    /// Whether an output shows a word of a memory that a handshake depends on too.
    pub fn is_steering_read(&self, output: PortBit) -> bool {
        let netlist = self.netlist();
        let cone = netlist.cone(netlist.net(output), |node| !node.is_state());
        self.circuit.columns.iter().any(|&column| cone[column] && self.circuit.is_control[column])
    }

    fn settle(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            let mut values = self.now.clone();
            self.evaluate(&mut values);
            if std::mem::take(&mut self.are_loads_due) {
                self.load(&mut values, 0);
            }
            self.now = values;
        }
    }

    fn evaluate(&mut self, values: &mut Values) {
        for (index, node) in self.netlist().nodes.iter().enumerate() {
            values.0[index] = match node {
                Node::Mux(gate) => self.system.mux(
                    values.of(gate.select),
                    values.of(gate.low),
                    values.of(gate.high),
                ),
                Node::Read { column, address } => {
                    let read = self.reads.entry((*column, values.word(address)));
                    *read.or_insert_with(|| self.system.input())
                }
                _ => continue,
            };
        }
    }

    /// Lets asynchronous loads act until none has anything left to change.
    fn load(&mut self, values: &mut Values, side: usize) {
        for _ in 0..self.load_rounds {
            let before = values.clone();
            for FlipFlop { node, register, is_loaded, .. } in self.flip_flops.values_mut() {
                let load = before.of(register.load);
                values.0[*node] =
                    self.system.mux(load, before.0[*node], before.of(register.loaded));
                is_loaded[side] = self.system.or(is_loaded[side], load);
            }
            self.evaluate(values);
        }
    }

    /// When a register or a write port with this clock has an edge.
    fn edge(&self, node: usize, clock: Net) -> Net {
        if clock.known().is_some() { Net::ZERO } else { self.ticks[self.circuit.domain_of[node]] }
    }

    /// Ends the step. `ticks` says for each domain whether its clock has an edge.
    pub fn tick(&mut self, ticks: &[Net]) {
        self.settle();
        self.ticks = ticks.to_vec();
        if ticks.len() > 1 {
            self.unsteady = (0..ticks.len()).map(|domain| self.spread(domain)).collect();
        }
        let (system, mut after, mut unsettled) = (self.system, self.now.clone(), Vec::new());
        for &FlipFlop { node, register, is_loaded, is_unsettled, .. } in self.flip_flops.values() {
            let (edge, mut data) = (self.edge(node, register.clock), self.now.of(register.data));
            let catches = self.unsteadiness(register.data, self.circuit.domain_of[node]).is_caught;
            if catches != Net::ZERO {
                let flips = system.and(catches, system.input());
                data = system.xor(data, flips);
                self.captures.push((Site(node), system.and(edge, flips), data));
            }
            let (load, loaded) = (self.now.of(register.load), self.now.of(register.loaded));
            after.0[node] = system.mux(load, system.mux(edge, self.now.0[node], data), loaded);
            let stays = system.and(is_unsettled, !is_loaded[0]);
            unsettled.push(system.and(!load, system.mux(edge, stays, catches)));
        }
        // A word that is read again after the edge may have been written on it.
        self.reads.clear();
        self.evaluate(&mut after);
        if self.load_rounds > 1 {
            self.load(&mut after, 1);
        }
        for (flip_flop, unsettled) in self.flip_flops.values().zip(unsettled) {
            system.connect(flip_flop.latch, after.0[flip_flop.node]);
            if flip_flop.is_unsettled != Net::ZERO {
                let unsettled = system.and(unsettled, !flip_flop.is_loaded[1]);
                system.connect(flip_flop.is_unsettled, unsettled);
            }
        }
        self.after = after;
    }

    /// Each register that the RTL names, lowest bit first, and then each flag that says that a bit
    /// is unsettled.
    pub fn registers(&self) -> (Named<Word>, Named<Net>) {
        let (netlist, mut words) = (self.netlist(), BTreeMap::<_, Vec<_>>::new());
        for FlipFlop { register, latch, .. } in self.flip_flops.values() {
            let bits = words.entry(netlist.text(register.name)).or_default();
            bits.push((register.name.bit, *latch));
        }
        let words = words.into_iter().map(|(name, mut bits)| {
            bits.sort();
            (name.to_owned(), bits.into_iter().map(|(_, latch)| latch).collect())
        });
        let flags = self.flip_flops.values().filter(|it| it.is_unsettled != Net::ZERO);
        let flags =
            flags.map(|it| (format!("unsettled({})", netlist.name(it.node, 0)), it.is_unsettled));
        (words.collect(), flags.collect())
    }

    /// The power-up values, `'x`s and captures of a run, for a [`Witness`](super::Witness).
    pub fn assignment(&self, trace: &Trace) -> Assignment {
        let mut values = BTreeMap::new();
        for it in self.flip_flops.values().filter(|it| it.register.initial.is_none()) {
            let origin = Origin::PowerUp { site: Site(it.node), word: 0 };
            values.insert(origin, trace.power_up.contains(&it.latch));
        }
        let undefined: Vec<_> =
            self.circuit.undefined.iter().map(|&it| (it, self.now.0[it])).collect();
        let captured = self.captures.iter().flat_map(|&(_, flips, taken)| [flips, taken]);
        let observed: Vec<_> = captured.chain(undefined.iter().map(|it| it.1)).collect();
        let mut edge = 0;
        Lanes::new(self.system, &observed, &[]).replay(trace, |lanes| {
            edge += 1;
            for &(node, _) in undefined.iter().filter(|it| lanes.get(it.1) != 0) {
                values.insert(Origin::Undefined { site: Site(node), edge }, true);
            }
            for &(site, _, taken) in self.captures.iter().filter(|it| lanes.get(it.1) != 0) {
                values.insert(Origin::Capture { site, edge }, lanes.get(taken) != 0);
            }
        });
        Assignment { causes: values.keys().copied().collect(), values }
    }
}
