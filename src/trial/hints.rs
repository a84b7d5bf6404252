//! What the RTL itself suggests of the values that matter to it.

use std::collections::BTreeSet;

use regex::Regex;
use stallproof_sim::Model;

use crate::design::Value;
use crate::interface::Interface;

/// A table of constants would otherwise crowd out the few that logic compares with.
const MOST_CONSTANTS: usize = 256;

pub struct Hints {
    /// The numbers that the source text spells out, and the bytes that they are made of.
    pub constants: Vec<u64>,
    pub bytes: Vec<u8>,
    /// The inputs that a handshake depends on, if there is a netlist to tell.
    steering: Option<BTreeSet<usize>>,
    /// Those that any output depends on.
    used: Option<BTreeSet<usize>>,
}

impl Hints {
    pub fn new(dut: &Model, interface: &Interface) -> Self {
        let number =
            Regex::new(r"(?:[=<>] *([0-9]+)[ ;,)])|('[hdbHDB][0-9a-fA-F_]+)").expect("it is valid");
        let mut constants = Vec::new();
        // A file that is gone, as those of the bundled design may be, only gives no hints.
        for text in dut.manifest().files.keys().filter_map(|file| std::fs::read(file).ok()) {
            let text = String::from_utf8_lossy(&text);
            let values = number
                .captures_iter(&text)
                .filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse::<Value>().ok());
            for value in values.map(|value| value.words(64)[0]) {
                if value > 1 && constants.len() < MOST_CONSTANTS && !constants.contains(&value) {
                    constants.push(value);
                }
            }
        }
        let bytes = constants.iter().flat_map(|constant| constant.to_le_bytes());
        let handshakes: Vec<_> =
            interface.handshake_outputs().flat_map(|it| it.signal.bits()).collect();
        let netlist = dut.netlist().ok();
        let behind =
            |bits: &[_]| Some(netlist?.inputs_behind(bits).iter().map(|at| at.port).collect());
        Self {
            bytes: bytes.filter(|byte| *byte != 0).collect(),
            constants,
            steering: behind(&handshakes),
            used: netlist.and_then(|netlist| behind(&netlist.output_bits())),
        }
    }

    pub fn is_used(&self, port: usize) -> bool {
        self.used.as_ref().is_none_or(|ports| ports.contains(&port))
    }

    /// Whether a handshake may depend on this input.
    pub fn steers(&self, port: usize) -> bool {
        self.steering.as_ref().is_none_or(|ports| ports.contains(&port))
    }
}
