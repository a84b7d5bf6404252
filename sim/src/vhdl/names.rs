//! How each net of a module is written in Verilog. Waveforms and messages show these names, so a
//! register takes the name of the VHDL signal that it drives.

use std::collections::HashSet;

use rustc_hash::FxHashMap;

use super::netlist::{Gate, Module, Net};

pub(super) struct Names<'a> {
    module: &'a Module,
    given: FxHashMap<Net, String>,
    taken: HashSet<String>,
}

/// An escaped identifier, since a VHDL name may be a keyword of Verilog.
pub(super) fn escaped(name: &str) -> String {
    format!("\\{name} ")
}

impl<'a> Names<'a> {
    /// `ports` are the names in the module's header. An input that is not among them is a plain wire.
    pub fn new(module: &'a Module, ports: HashSet<String>) -> Self {
        let inputs = module.inputs.iter().filter(|(name, _)| ports.contains(name));
        let given = inputs.map(|(name, net)| (*net, escaped(name))).collect();
        let mut names = Self { module, given, taken: ports };
        for gate in module.gates.iter().filter(|gate| gate.is_signal()) {
            if let Some(name) = &gate.name {
                let name = names.fresh(name);
                if module.driver(gate.inputs[0]).is_some_and(Gate::is_register) {
                    names.given.entry(gate.inputs[0]).or_insert(name.clone());
                }
                names.given.insert(gate.outputs[0], name);
            }
        }
        for register in module.gates.iter().filter(|gate| gate.is_register()) {
            let net = register.outputs[register.outputs.len() - 1];
            if !names.given.contains_key(&net)
                && let Some((signal, low, whole)) = names.destination(net, 0, 0)
            {
                let name = match net.width {
                    width if width == whole => format!("{signal}_reg"),
                    1 => format!("{signal}_{low}"),
                    width => format!("{signal}_{}_downto_{low}", low + width - 1),
                };
                let name = names.fresh(&name);
                names.given.insert(net, name);
            }
        }
        names
    }

    /// An identifier like `name` that nothing else in the module has.
    pub fn fresh(&mut self, name: &str) -> String {
        let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        escaped(&name)
    }

    /// The signal or output that `net` is a part of, with its offset there and the width of the whole.
    fn destination(&self, net: Net, low: u32, depth: u32) -> Option<(&'a str, u32, u32)> {
        let mut outputs = self.module.outputs.iter();
        let port = outputs.find(|port| port.1 == net).map(|(name, _)| (&**name, low, net.width));
        let mut readers = self.module.readers(net).filter(|_| depth < 8);
        let signal = readers.find_map(|gate| match &gate.name {
            Some(name) if gate.is_signal() => Some((&**name, low, net.width)),
            _ if gate.is_signal() || gate.kind.starts_with("$concat") => {
                let lower = gate.inputs.iter().skip_while(|input| **input != net).skip(1);
                let lower = if gate.is_signal() { 0 } else { lower.map(|net| net.width).sum() };
                self.destination(gate.outputs[0], low + lower, depth + 1)
            }
            _ => None,
        });
        signal.or(port)
    }

    /// No VHDL name starts with an underscore, and Verilator leaves such wires out of a waveform.
    pub fn wire(&self, net: Net) -> String {
        self.given.get(&net).cloned().unwrap_or_else(|| format!("_{}", net.id))
    }

    /// A literal if the net is constant, since Yosys accepts nothing else as a reset value.
    pub fn value(&self, net: Net) -> String {
        match self.constant(net) {
            _ if net.width == 0 => "1'b0".into(),
            Some(bits) => literal(&bits),
            None => self.wire(net),
        }
    }

    /// The digits of a constant net, lowest first.
    pub fn constant(&self, net: Net) -> Option<Vec<u8>> {
        if net.width == 0 {
            return Some(Vec::new());
        }
        let Gate { kind, parameters, inputs, .. } = self.module.driver(net)?;
        let bit = |word: u32, index: u32| {
            parameters.get(word as usize).map_or(0, |value| (value >> (index % 32)) as u8 & 1)
        };
        let digits = |digit: &dyn Fn(u32) -> u8| Some((0..net.width).map(digit).collect());
        match kind.as_str() {
            "$const_UB32" | "$const_bit" | "$const_0" => digits(&|at| b'0' + bit(at / 32, at)),
            "$const_SB32" => digits(&|at| b'0' + bit(0, at.min(31))),
            "$const_UL32" | "$const_log" => digits(&|at| match bit(at / 32 * 2 + 1, at) {
                0 => b'0' + bit(at / 32 * 2, at),
                _ => b'x',
            }),
            "$const_1" => digits(&|_| b'1'),
            // A signal that nothing drives is `Z`. A real tri-state has a gate of its own.
            "$const_X" | "$const_Z" => digits(&|_| b'x'),
            "$extract" => {
                let (whole, low) = (self.constant(inputs[0])?, parameters[0] as usize);
                whole.get(low..low + net.width as usize).map(<[u8]>::to_vec)
            }
            _ if kind.starts_with("$concat") => {
                let parts = inputs.iter().rev().map(|&part| self.constant(part));
                parts.collect::<Option<Vec<_>>>().map(|parts| parts.concat())
            }
            _ => None,
        }
    }

    /// The initial value of a register or a memory. GHDL may give it as the signal that declares it.
    pub fn initial(&self, net: Net) -> Option<Vec<u8>> {
        match self.module.driver(net)? {
            Gate { kind, inputs, .. } if kind == "$isignal" => self.constant(inputs[1]),
            _ => self.constant(net),
        }
    }
}

/// `digits` has the lowest first.
pub(super) fn literal(digits: &[u8]) -> String {
    let text: String = digits.iter().rev().map(|&digit| char::from(digit)).collect();
    format!("{}'b{text}", digits.len())
}

impl Gate {
    pub fn is_signal(&self) -> bool {
        ["$signal", "$isignal", "$output", "$ioutput", "$port", "$nop", "$enable"]
            .contains(&&*self.kind)
    }

    pub fn is_register(&self) -> bool {
        ["$dff", "$idff", "$adff", "$iadff", "$mem_rd_sync"].contains(&&*self.kind)
    }
}
