//! One copy of a design, running on terms. A gate is evaluated only when something needs it, so a
//! stage that is stalled costs nothing.

use super::Terms;
use super::layout::Layout;
use crate::netlist::graph::{Mux, Net, Node, PortBit};
use crate::netlist::value::{Origin, Site};

pub struct Replica<'a> {
    layout: &'a Layout<'a>,
    /// The registers and the words of memories.
    pub cells: Vec<Net>,
    /// Two tokens that all copies share, from which the results of hidden operators are spelt.
    pub symbols: [Net; 2],
    /// The edges since power-up, if its unknowns have origins on a real path. Otherwise they are 0.
    pub edge: Option<u32>,
    /// By node. A gate's is current only if it has the present stamp.
    values: Vec<(Net, u32)>,
    stamp: u32,
}

impl<'a> Replica<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        let values = vec![(Net::ZERO, 0); layout.netlist.nodes.len()];
        Self { layout, cells: Vec::new(), symbols: [Net::ZERO; 2], edge: None, values, stamp: 1 }
    }

    /// Gives each cell a token, or else its initial value if it has one and those are kept.
    pub fn power_up(&mut self, terms: &mut Terms, keeps_initial_values: bool) {
        self.cells.clear();
        for &(node, _) in &self.layout.stores {
            let initial = match &self.layout.netlist.nodes[node] {
                Node::Column(column) => {
                    let word = |word| column.initial.get(word as usize).copied().flatten();
                    (0..column.words).map(word).collect()
                }
                Node::Register(register) => vec![register.initial],
                _ => Vec::new(),
            };
            for (word, initial) in (0..).zip(initial) {
                let cell = match initial {
                    Some(value) if keeps_initial_values => Net::constant(value),
                    Some(value) => terms.in_place_of(value),
                    None if self.edge.is_none() => terms.in_place_of(false),
                    None => terms.unknown(Origin::PowerUp { site: Site(node), word }),
                };
                self.cells.push(cell);
            }
        }
        self.invalidate();
    }

    /// Call after changing the cells.
    pub fn invalidate(&mut self) {
        self.stamp += 1;
    }

    /// Gives both copies one token for each constant that they share, and that steers no handshake.
    /// A counter then has one state and not one for each value.
    pub fn generalise(&mut self, twin: &mut Self, terms: &mut Terms) {
        let layout = self.layout;
        let registers = layout.stores.iter().filter(|(node, _)| {
            !layout.is_control[*node] && matches!(layout.netlist.nodes[*node], Node::Register(_))
        });
        for &(_, cell) in registers {
            let [own, other] = [&*self, twin].map(|it| terms.simplest(it.cells[cell]).known());
            if let Some(value) = own.filter(|_| own == other) {
                self.cells[cell] = terms.in_place_of(value);
                twin.cells[cell] = self.cells[cell];
            }
        }
        self.invalidate();
        twin.invalidate();
    }

    #[inline]
    pub fn write(&mut self, at: PortBit, term: Net) {
        if let Some(input) = self.layout.netlist.net(at).filter(|net| net.known().is_none()) {
            let before = std::mem::replace(&mut self.values[input.node()].0, term);
            self.stamp += u32::from(before != term);
        }
    }

    #[inline]
    pub fn read(&mut self, terms: &mut Terms, at: PortBit) -> Net {
        let term = self.layout.netlist.net(at).map_or(Net::ZERO, |net| self.value(terms, net));
        terms.simplest(term)
    }

    /// Raises the clock, and returns whether any cell changed.
    pub fn clock(&mut self, terms: &mut Terms) -> bool {
        let (layout, mut next) = (self.layout, self.cells.clone());
        for &(node, first) in &layout.stores {
            match &layout.netlist.nodes[node] {
                Node::Register(register) => {
                    let (select, low, high) = (register.load, register.data, register.loaded);
                    next[first] = self.mux(terms, node, Mux { select, low, high, is_choice: true });
                    if layout.is_split[node] {
                        terms.decide(next[first]);
                    }
                }
                Node::Column(column) => {
                    for write in &column.writes {
                        let enable = self.value(terms, write.enable);
                        if terms.simplest(enable) != Net::ZERO {
                            let data = self.value(terms, write.data);
                            let address = self.address(terms, &write.address);
                            let words = &mut next[first..][..column.words as usize];
                            store(terms, words, &address, enable, data);
                        }
                    }
                }
                _ => {}
            }
        }
        terms.work += next.len() as u64 / 4;
        let mut cells = self.cells.iter().zip(&next);
        let has_changed = cells.any(|(old, new)| terms.simplest(*old) != terms.simplest(*new));
        self.cells = next;
        self.edge = self.edge.map(|edge| edge + 1);
        self.invalidate();
        has_changed
    }

    #[inline]
    fn value(&mut self, terms: &mut Terms, net: Net) -> Net {
        let (mut term, stamp) = self.values[net.node()];
        if stamp != self.stamp {
            term = self.evaluate(terms, net.node());
            self.values[net.node()] = (term, self.stamp);
        }
        term.invert_if(net.is_inverted())
    }

    fn evaluate(&mut self, terms: &mut Terms, node: usize) -> Net {
        let layout = self.layout;
        terms.work += 1;
        match &layout.netlist.nodes[node] {
            Node::Mux(gate) => match layout.operator_of[node] {
                Some(operator) => self.apply(terms, operator, node),
                None => self.mux(terms, node, *gate),
            },
            Node::Register(register) => {
                let (held, load) = (self.cells[layout.first_cell[node]], register.load);
                match self.value(terms, load) {
                    Net::ZERO => held,
                    load => {
                        let loaded = self.value(terms, register.loaded);
                        terms.mux(load, held, loaded)
                    }
                }
            }
            Node::Read { column, address } => {
                let address = self.address(terms, address);
                self.fetch(terms, column.node(), &address, 0)
            }
            Node::Undefined(_) => self.edge.map_or(Net::ZERO, |edges| {
                terms.unknown(Origin::Undefined { site: Site(node), edge: edges + 1 })
            }),
            _ => self.values[node].0,
        }
    }

    /// An `if` or a `case` that steers a handshake is split, so that control stays constant.
    #[inline]
    fn mux(&mut self, terms: &mut Terms, node: usize, gate: Mux) -> Net {
        let select = self.value(terms, gate.select);
        let known = match gate.is_choice && self.layout.is_control[node] {
            true => Some(terms.decide(select)),
            false => terms.simplest(select).known(),
        };
        if let Some(is_high) = known {
            return self.value(terms, if is_high { gate.high } else { gate.low });
        }
        let (low, high) = (self.value(terms, gate.low), self.value(terms, gate.high));
        terms.mux(select, low, high)
    }

    /// Spells each result of a hidden operator as a chain of gates that names the operator, its
    /// operands and the result. No gate of it ever simplifies, so equal chains mean equal results.
    fn apply(&mut self, terms: &mut Terms, index: u32, wanted: usize) -> Net {
        let (layout, [mut chain, spacer]) = (self.layout, self.symbols);
        let operator = &layout.operators[index as usize];
        for bit in 0..=layout.operators.len().ilog2() {
            chain = terms.mux(chain, spacer, Net::constant(index >> bit & 1 == 1));
        }
        for &operand in &operator.operands {
            let operand = self.value(terms, operand);
            chain = terms.mux(chain, spacer, operand);
        }
        for &result in &operator.results {
            chain = terms.mux(chain, spacer, Net::ZERO);
            self.values[result] = (terms.mux(chain, spacer, Net::ONE), self.stamp);
        }
        self.values[wanted].0
    }

    fn address(&mut self, terms: &mut Terms, bits: &[Net]) -> Vec<Net> {
        bits.iter().map(|bit| self.value(terms, *bit)).collect()
    }

    /// The word that `address` picks among those from `first` up.
    fn fetch(&self, terms: &mut Terms, node: usize, address: &[Net], first: usize) -> Net {
        let Node::Column(column) = &self.layout.netlist.nodes[node] else { return Net::ZERO };
        // Logic after the read gives `x` for a word past the end.
        if first >= column.words as usize {
            return Net::ZERO;
        }
        let Some((top, rest)) = address.split_last() else {
            return match self.layout.is_rom[node] {
                true => Net::constant(column.initial[first] == Some(true)),
                false => self.cells[self.layout.first_cell[node] + first],
            };
        };
        let halves = [first, first + (1 << rest.len())];
        match terms.simplest(*top).known() {
            Some(is_high) => self.fetch(terms, node, rest, halves[usize::from(is_high)]),
            None => {
                let [low, high] = halves.map(|first| self.fetch(terms, node, rest, first));
                terms.mux(*top, low, high)
            }
        }
    }
}

fn store(terms: &mut Terms, words: &mut [Net], address: &[Net], enable: Net, data: Net) {
    match (address.split_last(), words.first_mut()) {
        _ if terms.simplest(enable) == Net::ZERO => {}
        (_, None) => {}
        (None, Some(word)) => *word = terms.mux(enable, *word, data),
        (Some((top, rest)), _) => {
            let (low, high) = words.split_at_mut(words.len().min(1 << rest.len()));
            for (half, is_picked) in [(low, !*top), (high, *top)] {
                let enable = terms.and(enable, is_picked);
                store(terms, half, rest, enable, data);
            }
        }
    }
}
