//! A design as single bits: one kind of gate, registers, and memories that are kept whole.

use std::ops::Not;

use serde::{Deserialize, Serialize};

/// The output of a node, or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Net(u32);

impl Net {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    #[inline]
    pub(crate) fn of(node: usize) -> Self {
        Self(2 * node as u32)
    }

    #[inline]
    pub(crate) fn constant(value: bool) -> Self {
        Self(value.into())
    }

    #[inline]
    pub fn known(self) -> Option<bool> {
        (self.0 < 2).then_some(self.0 == 1)
    }

    #[inline]
    pub(crate) fn node(self) -> usize {
        self.index() / 2
    }

    /// Its place in a table that has both polarities of every node.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub fn invert_if(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }
}

impl From<bool> for Net {
    #[inline]
    fn from(value: bool) -> Self {
        Self::constant(value)
    }
}

impl Not for Net {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self.invert_if(true)
    }
}

/// `select ? high : low`, which with constants and inverses is also AND, OR and XOR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Mux {
    pub select: Net,
    pub low: Net,
    pub high: Net,
    /// This is an `if`, `case` or `?:` of the RTL, and not a part of an operator.
    pub is_choice: bool,
}

/// One bit of something that the RTL names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Name {
    /// An index into [`Netlist::names`].
    pub text: u32,
    pub bit: Option<i32>,
}

/// A flip-flop, or a latch if its clock is constant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Register {
    pub name: Name,
    pub initial: Option<bool>,
    /// It takes `data` when this rises.
    pub clock: Net,
    pub data: Net,
    /// It takes `loaded` for as long as this is high: an asynchronous reset, or an open latch.
    pub load: Net,
    pub loaded: Net,
}

/// One bit of every word of a memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: Name,
    pub words: u32,
    /// The RTL's index of word 0.
    pub first: u32,
    /// Empty if no word has an initial value.
    pub initial: Vec<Option<bool>>,
    /// If two write one word on one edge, the later one in this list wins.
    pub writes: Vec<WritePort>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WritePort {
    pub clock: Net,
    pub enable: Net,
    pub data: Net,
    pub address: Vec<Net>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Node {
    Zero,
    Input {
        port: u32,
        bit: u32,
    },
    Mux(Mux),
    Register(Box<Register>),
    Column(Box<Column>),
    Read {
        column: Net,
        address: Box<[Net]>,
    },
    /// An `'x` or a wire with no driver. It may have another value on every edge.
    Undefined(Name),
    /// Logic that cannot be modelled exactly. Its name completes "the design has …".
    Unmodelled(Name),
    /// A wire that was used before its driver was read. A finished netlist has none.
    Wire(Net),
}

impl Node {
    pub fn inputs(&self) -> Vec<Net> {
        match self {
            Self::Mux(gate) => vec![gate.select, gate.low, gate.high],
            Self::Register(register) => {
                vec![register.clock, register.data, register.load, register.loaded]
            }
            Self::Column(column) => (column.writes.iter())
                .flat_map(|write| {
                    [write.clock, write.enable, write.data].into_iter().chain(write.address.clone())
                })
                .collect(),
            Self::Read { column, address } => {
                [column].into_iter().chain(address).copied().collect()
            }
            Self::Wire(driver) => vec![*driver],
            Self::Zero | Self::Input { .. } | Self::Undefined(_) | Self::Unmodelled(_) => {
                Vec::new()
            }
        }
    }

    /// The inputs without the selects, clocks, enables and addresses.
    pub fn data_inputs(&self) -> Vec<Net> {
        match self {
            Self::Mux(gate) if gate.is_choice => vec![gate.low, gate.high],
            Self::Register(register) => vec![register.data, register.loaded],
            Self::Column(column) => column.writes.iter().map(|write| write.data).collect(),
            Self::Read { column, .. } => vec![*column],
            _ => self.inputs(),
        }
    }

    pub fn map_inputs(&mut self, mut map: impl FnMut(Net) -> Net) {
        let mut map = |net: &mut Net| *net = map(*net);
        match self {
            Self::Mux(Mux { select, low, high, .. }) => {
                [select, low, high].into_iter().for_each(map);
            }
            Self::Register(register) => {
                let Register { clock, data, load, loaded, .. } = &mut **register;
                [clock, data, load, loaded].into_iter().for_each(map);
            }
            Self::Column(column) => {
                for WritePort { clock, enable, data, address } in &mut column.writes {
                    [clock, enable, data].into_iter().chain(address).for_each(&mut map);
                }
            }
            Self::Read { column, address } => [column].into_iter().chain(address).for_each(map),
            Self::Wire(driver) => map(driver),
            Self::Zero | Self::Input { .. } | Self::Undefined(_) | Self::Unmodelled(_) => {}
        }
    }

    /// Whether it is a register or a memory, at which a combinational path ends.
    pub fn is_state(&self) -> bool {
        matches!(self, Self::Register(_) | Self::Column(_))
    }

    pub fn clocks(&self) -> Vec<Net> {
        let mut clocks = match self {
            Self::Register(register) => vec![register.clock],
            Self::Column(column) => column.writes.iter().map(|write| write.clock).collect(),
            _ => Vec::new(),
        };
        clocks.retain(|clock| clock.known().is_none());
        clocks
    }
}

/// A port or a wire, lowest bit first. A bit is absent if nothing that is observed depends on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NetVector {
    pub name: String,
    pub bits: Vec<Option<Net>>,
}

/// One bit of a port, which is named by its index in the manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortBit {
    pub port: usize,
    pub bit: u32,
}

/// A design as Yosys reads it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Netlist {
    /// Which Yosys read it, and with which front end.
    pub reader: String,
    /// In topological order: each gate comes after its inputs.
    pub(crate) nodes: Vec<Node>,
    pub(crate) names: Vec<String>,
    /// In the manifest's order.
    pub(crate) ports: Vec<NetVector>,
    pub(crate) is_output: Vec<bool>,
    /// The wires inside, for a waveform.
    pub(crate) wires: Vec<NetVector>,
}

impl Netlist {
    #[inline]
    pub(crate) fn net(&self, PortBit { port, bit }: PortBit) -> Option<Net> {
        self.ports[port].bits[bit as usize]
    }

    pub(crate) fn nets(&self, port: usize) -> impl Iterator<Item = Net> {
        self.ports[port].bits.iter().flatten().copied()
    }

    pub(crate) fn nets_of(&self, bits: &[PortBit]) -> Vec<Net> {
        bits.iter().filter_map(|&at| self.net(at)).collect()
    }

    pub(crate) fn text(&self, name: Name) -> &str {
        &self.names[name.text as usize]
    }

    /// How the RTL would name a register, a word of a memory, or the place of an `'x`.
    pub(crate) fn name(&self, node: usize, word: u32) -> String {
        let (name, index) = match &self.nodes[node] {
            Node::Register(register) => (register.name, String::new()),
            Node::Column(column) => (column.name, format!("[{}]", column.first + word)),
            Node::Undefined(name) | Node::Unmodelled(name) => (*name, String::new()),
            Node::Input { port, bit } => {
                return format!("{}[{bit}]", self.ports[*port as usize].name);
            }
            _ => return String::new(),
        };
        let bit = name.bit.map(|bit| format!("[{bit}]")).unwrap_or_default();
        format!("{}{index}{bit}", self.text(name))
    }

    /// Marks the fan-in of `roots`. It stops at each node that `passes` rejects.
    pub(crate) fn cone(
        &self,
        roots: impl IntoIterator<Item = Net>,
        passes: impl Fn(&Node) -> bool,
    ) -> Vec<bool> {
        self.cone_along(roots, |node| if passes(node) { node.inputs() } else { Vec::new() })
    }

    /// Marks the nodes that `roots` depend on through the inputs that `followed` gives.
    pub(crate) fn cone_along(
        &self,
        roots: impl IntoIterator<Item = Net>,
        followed: impl Fn(&Node) -> Vec<Net>,
    ) -> Vec<bool> {
        let mut marked = vec![false; self.nodes.len()];
        let mut pending: Vec<_> = roots.into_iter().collect();
        while let Some(net) = pending.pop() {
            if !std::mem::replace(&mut marked[net.node()], true) {
                pending.extend(followed(&self.nodes[net.node()]));
            }
        }
        marked
    }

    /// Whether a gate is an AND or an OR with an input port. That is a synchronous reset, which a
    /// synchroniser may have.
    pub(crate) fn is_reset_gate(&self, gate: &Mux) -> bool {
        let inputs = [gate.select, gate.low, gate.high].map(|net| &self.nodes[net.node()]);
        let count = |kind: fn(&&&Node) -> bool| inputs.iter().filter(kind).count();
        count(|node| matches!(node, Node::Zero)) == 1
            && count(|node| matches!(node, Node::Input { .. })) == 1
    }

    /// The first logic that is not modelled exactly. The text completes "the design has …".
    pub fn unmodelled(&self) -> Option<&str> {
        self.nodes.iter().find_map(|node| match node {
            Node::Unmodelled(name) => Some(self.text(*name)),
            _ => None,
        })
    }

    /// The depth of the deepest memory with few write ports, as a ring buffer has and a shift register has not.
    pub fn deepest_ring(&self) -> u32 {
        let rings = self.nodes.iter().filter_map(|node| match node {
            Node::Column(column) if column.writes.len() as u32 <= column.words.isqrt() => {
                Some(column.words)
            }
            _ => None,
        });
        rings.max().unwrap_or(0)
    }

    /// Whether this bit of a port survived [`Self::reduce`].
    pub fn has(&self, at: PortBit) -> bool {
        self.net(at).is_some()
    }
}
