//! A state of terms as numbers, with all forgotten that can no longer matter.
//!
//! How a term was made matters only while something could make it again from what is still held.
//! Any other term becomes a plain token. That can only add behaviour, and it makes the states of an
//! accumulator finite.

use super::{Exact, Terms};
use crate::netlist::graph::{Net, Node};
use crate::netlist::logic::Logic;

/// In place of a gate's select, which is never a constant.
const TOKEN: u32 = 0;

struct Numbering<'a> {
    terms: &'a Terms,
    /// The nodes that can be made again from those that are held.
    is_derived: Vec<bool>,
    numbers: Vec<u32>,
    order: Vec<usize>,
    words: &'a mut Vec<u32>,
}

impl Numbering<'_> {
    /// Numbers the nodes in the order in which they are met, so that equal states are spelt alike.
    fn number(&mut self, term: Net) -> u32 {
        let node = term.node();
        if node != 0 && self.numbers[node] == 0 {
            match self.terms.logic.nodes[node] {
                Node::Mux(gate) if self.is_derived[node] => {
                    let inputs = [gate.select, gate.low, gate.high].map(|it| self.number(it));
                    self.words.extend(inputs);
                }
                _ => self.words.push(TOKEN),
            }
            self.order.push(node);
            self.numbers[node] = self.order.len() as u32;
        }
        2 * self.numbers[node] + u32::from(term.is_inverted())
    }
}

impl Terms {
    /// Appends the state in which only `held` and the facts about them are left.
    pub fn save(&mut self, held: &[Net], words: &mut Vec<u32>) {
        let count = self.logic.nodes.len();
        let held: Vec<_> = held.iter().map(|term| self.simplest(*term)).collect();
        let (mut is_known, mut is_derived) = (vec![false; count], vec![false; count]);
        held.iter().chain([&Net::ZERO]).for_each(|term| is_known[term.node()] = true);
        for (index, node) in self.logic.nodes.iter().enumerate() {
            if let Node::Mux(gate) = node {
                is_derived[index] =
                    [gate.select, gate.low, gate.high].iter().all(|it| is_known[it.node()]);
                is_known[index] |= is_derived[index];
            }
        }
        let facts: Vec<_> = self.facts.iter().filter(|fact| is_derived[fact.node()]).collect();
        let start = words.len();
        words.extend([0, held.len() as u32, facts.len() as u32]);
        let numbers = vec![0; count];
        let mut numbering =
            Numbering { terms: self, is_derived, numbers, order: Vec::new(), words };
        let mut ends: Vec<_> = held.iter().chain(facts).map(|it| numbering.number(*it)).collect();
        ends[held.len()..].sort_unstable();
        let order = numbering.order;
        words[start] = order.len() as u32;
        words.extend(ends);
        self.work += (count + held.len()) as u64 / 2;
        if let Some(Exact { terms, saved, .. }) = &mut self.exact {
            *saved = order.into_iter().map(|node| terms[node]).collect();
        }
    }

    /// Starts again from the state at the front of `words`, and returns the terms that it holds.
    pub fn load(&mut self, words: &[u32]) -> Vec<Net> {
        let mut words = words.iter().copied();
        let mut next = || words.next().expect("a whole state");
        let term = |number: u32| Net::of(number as usize / 2).invert_if(number % 2 == 1);
        let [nodes, held, facts] = [(); 3].map(|()| next());
        self.logic = Logic::default();
        for _ in 0..nodes {
            match next() {
                TOKEN => self.logic.add(Node::Input { port: 0, bit: 0 }),
                select => self.logic.mux(term(select), term(next()), term(next())),
            };
        }
        let held: Vec<_> = (0..held).map(|_| term(next())).collect();
        self.facts = (0..facts).map(|_| term(next())).collect();
        self.simplified.clear();
        self.simplified.extend((0..self.logic.nodes.len()).map(Net::of));
        for fact in &self.facts {
            self.simplified[fact.node()] = Net::constant(!fact.is_inverted());
        }
        if let Some(Exact { terms, saved, .. }) = &mut self.exact {
            *terms = [&[Net::ZERO], &saved[..]].concat();
        }
        self.is_impossible = false;
        self.work += u64::from(nodes) + held.len() as u64 / 4;
        held
    }
}
