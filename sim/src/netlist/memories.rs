//! Turns small memories into registers, for a proof that would otherwise know little of their words.

use super::graph::{Column, Name, Net, Netlist, Node, PortBit, Register};
use super::logic::Logic;

/// A memory whose write addresses are all constant is a row of registers, up to this size.
const MOST_STAGES: u32 = 256;

impl Netlist {
    /// The part behind `observed`, with registers in place of each memory of at most `most_words`.
    pub fn with_small_memories_as_registers(&self, most_words: u32, observed: &[PortBit]) -> Self {
        let mut changed = self.clone();
        let mut logic = Logic::default();
        logic.nodes = std::mem::take(&mut changed.nodes);
        let mut registers = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            let Node::Column(column) = node else { continue };
            let is_fixed = |nets: &[Net]| nets.iter().all(|net| net.known().is_some());
            let is_row = column.writes.iter().all(|write| is_fixed(&write.address));
            let has_one_clock = column.writes.is_sorted_by(|a, b| a.clock == b.clock);
            if has_one_clock && column.words <= if is_row { MOST_STAGES } else { most_words } {
                let mut register = |word| {
                    changed.names.push(format!(
                        "{}[{}]",
                        self.text(column.name),
                        column.first + word
                    ));
                    let name = Name { text: changed.names.len() as u32 - 1, ..column.name };
                    add_word(&mut logic, column, word, name)
                };
                registers[index] = (0..column.words).map(&mut register).collect();
            }
        }
        for (index, node) in self.nodes.iter().enumerate() {
            if let Node::Read { column, address } = node
                && !registers[column.node()].is_empty()
            {
                logic.nodes[index] =
                    Node::Wire(read(&mut logic, &registers[column.node()], address));
            }
        }
        changed.nodes = logic.nodes;
        changed.reduce(observed, &|_| None)
    }
}

fn add_word(logic: &mut Logic, column: &Column, word: u32, name: Name) -> Net {
    let output = logic.add(Node::Zero);
    let data = column.writes.iter().fold(output, |data, write| {
        let bits = write.address.iter().enumerate();
        let enable = bits.fold(write.enable, |enable, (bit, net)| {
            logic.and(enable, net.invert_if(word >> bit & 1 == 0))
        });
        logic.choose(enable, data, write.data)
    });
    logic.nodes[output.node()] = Node::Register(Box::new(Register {
        name,
        initial: column.initial.get(word as usize).copied().flatten(),
        clock: column.writes.first().map_or(Net::ZERO, |write| write.clock),
        data,
        load: Net::ZERO,
        loaded: Net::ZERO,
    }));
    output
}

fn read(logic: &mut Logic, words: &[Net], address: &[Net]) -> Net {
    match address.split_last() {
        Some((&top, rest)) if !words.is_empty() => {
            let (low, high) = words.split_at(words.len().min(1 << rest.len()));
            let (low, high) = (read(logic, low, rest), read(logic, high, rest));
            logic.choose(top, low, high)
        }
        _ => words.first().copied().unwrap_or(Net::ZERO),
    }
}
