//! Bits as *terms*: gates over tokens, each of which stands for any value.
//!
//! Equal gates are made once, so two copies of a design that compute the same thing from the same
//! tokens get the very same term, whatever the arithmetic. No solver is needed to see that.

mod forgetting;
mod layout;
mod operators;
mod replica;

pub use layout::Layout;
pub use replica::Replica;

use super::graph::{Mux, Net, Node};
use super::logic::Logic;
use super::unrolling::{Answer, Unrolling};
use super::value::{Bit, Origin, Site, Unknowns};

/// The conflicts that the solver may spend on whether a case can happen. It is tried if in doubt.
const CASE_CONFLICTS: u64 = 200;
/// What setting the solver up costs for each gate, and what a conflict costs, in gates.
const SOLVER_WORK: (u64, u64) = (16, 512);

impl Default for Net {
    fn default() -> Self {
        Self::ZERO
    }
}

/// The cases that one step takes, in the order in which it meets them.
#[derive(Clone, Debug, Default)]
pub struct Cases {
    /// Each one's value, and whether the other value is still to be tried.
    values: Vec<(bool, bool)>,
    taken: usize,
}

impl Cases {
    /// The combination to try after this one, or `None` after the last.
    pub fn next(mut self) -> Option<Self> {
        let open = self.values.iter().rposition(|(_, is_open)| *is_open)?;
        self.values.truncate(open);
        self.values.push((true, false));
        Some(Self { taken: 0, ..self })
    }
}

/// What each term is on one path from power-up, with nothing forgotten.
#[derive(Default)]
struct Exact {
    unrolling: Unrolling,
    /// By node.
    terms: Vec<Net>,
    /// Those of the nodes in the state that was saved last.
    saved: Vec<Net>,
    /// How many unknowns have no origin in the design.
    anonymous: usize,
}

pub struct Terms {
    logic: Logic,
    /// What each node has become under the facts, which may be itself.
    simplified: Vec<Net>,
    /// The terms that this path takes to be 1.
    facts: Vec<Net>,
    cases: Cases,
    exact: Option<Exact>,
    /// The facts contradict each other, so no real run takes this path.
    pub is_impossible: bool,
    /// The gates that have been made or looked at.
    pub work: u64,
}

impl Terms {
    /// With `is_exact`, it also keeps the whole path as a formula, for [`Self::solve_path`].
    pub fn new(is_exact: bool) -> Self {
        Self {
            logic: Logic::default(),
            simplified: vec![Net::ZERO],
            facts: Vec::new(),
            cases: Cases::default(),
            exact: is_exact.then(|| Exact { terms: vec![Net::ZERO], ..Exact::default() }),
            is_impossible: false,
            work: 0,
        }
    }

    /// A new token, for any value.
    pub fn any(&mut self) -> Net {
        let site = Site(self.exact.as_ref().map_or(0, |exact| exact.anonymous));
        self.exact.iter_mut().for_each(|exact| exact.anonymous += 1);
        // No bit of a real path comes from a capture, so these origins are free to use.
        self.unknown(Origin::Capture { site, edge: 0 })
    }

    /// A new token, for the unknown from `origin`.
    pub fn unknown(&mut self, origin: Origin) -> Net {
        self.token(|unrolling| unrolling.unknown(origin, Bit::ZERO).term)
    }

    /// A new token, for a bit that has this value on a real path.
    pub fn in_place_of(&mut self, value: bool) -> Net {
        self.token(|_| Net::constant(value))
    }

    fn token(&mut self, real: impl FnOnce(&mut Unrolling) -> Net) -> Net {
        if let Some(Exact { unrolling, terms, .. }) = &mut self.exact {
            terms.push(real(unrolling));
        }
        let token = self.logic.add(Node::Input { port: 0, bit: 0 });
        self.simplified.push(token);
        token
    }

    /// The term as the facts leave it.
    #[inline]
    pub fn simplest(&self, mut term: Net) -> Net {
        loop {
            let simpler = self.simplified[term.node()].invert_if(term.is_inverted());
            if simpler == term {
                return term;
            }
            term = simpler;
        }
    }

    pub fn mux(&mut self, select: Net, low: Net, high: Net) -> Net {
        self.gate(Mux { select, low, high, is_choice: false })
    }

    pub fn and(&mut self, a: Net, b: Net) -> Net {
        self.mux(a, Net::ZERO, b)
    }

    pub fn or(&mut self, a: Net, b: Net) -> Net {
        self.mux(a, b, Net::ONE)
    }

    pub fn xor(&mut self, a: Net, b: Net) -> Net {
        self.mux(a, b, !b)
    }

    #[inline]
    fn gate(&mut self, gate: Mux) -> Net {
        let term = self.unsimplified(gate);
        self.simplest(term)
    }

    /// The gate over simplified inputs, even if a fact gives its value.
    #[inline]
    fn unsimplified(&mut self, Mux { select, low, high, .. }: Mux) -> Net {
        self.work += 1;
        let [select, low, high] = [select, low, high].map(|input| self.simplest(input));
        let term = self.logic.mux(select, low, high);
        if term.node() == self.simplified.len() {
            self.simplified.push(Net::of(term.node()));
            if let (Some(exact), Node::Mux(gate)) =
                (&mut self.exact, &self.logic.nodes[term.node()])
            {
                let [select, low, high] = [gate.select, gate.low, gate.high].map(|it| exact.of(it));
                exact.terms.push(exact.unrolling.mux(Site(0), select, low, high));
            }
        }
        term
    }

    /// Sets the cases that the next step takes.
    pub fn follow(&mut self, cases: Cases) {
        self.cases = Cases { taken: 0, ..cases };
    }

    /// The cases that were taken since [`Self::follow`].
    pub fn cases(&self) -> &Cases {
        &self.cases
    }

    /// A free choice. A search tries both.
    pub fn choose(&mut self) -> bool {
        self.take_case(|_| None)
    }

    /// `only` gives the value that the case must have, if just one is possible.
    fn take_case(&mut self, only: impl FnOnce(&mut Self) -> Option<bool>) -> bool {
        if self.cases.taken == self.cases.values.len() {
            let case = only(self).map_or((false, true), |value| (value, false));
            self.cases.values.push(case);
        }
        self.cases.taken += 1;
        self.cases.values[self.cases.taken - 1].0
    }

    /// The value of a term. If it may have either, a search tries both.
    #[inline]
    pub fn decide(&mut self, term: Net) -> bool {
        let term = self.simplest(term);
        term.known().unwrap_or_else(|| {
            let value = self.take_case(|terms| terms.only_value(term));
            self.assume(term.invert_if(!value));
            value
        })
    }

    fn only_value(&mut self, term: Net) -> Option<bool> {
        let is_token = !matches!(self.logic.nodes[term.node()], Node::Mux(_));
        let values = if is_token && self.facts.is_empty() { &[][..] } else { &[false, true] };
        let is_forced =
            |value: &bool| self.is_never(term.invert_if(*value), &mut { CASE_CONFLICTS });

        values.iter().copied().find(is_forced)
    }

    /// Takes a term to be 1 from now on.
    pub fn assume(&mut self, fact: Net) {
        if let Some(exact) = &mut self.exact {
            exact.unrolling.assume(exact.of(fact), true);
        }
        let mut pending = vec![fact];
        while let Some(fact) = pending.pop().map(|fact| self.simplest(fact)) {
            if let Some(value) = fact.known() {
                self.is_impossible |= !value;
                continue;
            }
            self.simplified[fact.node()] = Net::constant(!fact.is_inverted());
            let later = fact.node() + 1..self.simplified.len();
            self.work += later.len() as u64 / 4;
            for node in later {
                if self.simplified[node] == Net::of(node) {
                    self.simplified[node] = self.rebuilt(Net::of(node));
                }
            }
            // An older fact about a gate whose inputs have changed now says something simpler.
            for older in std::mem::take(&mut self.facts) {
                let simpler = self.rebuilt(older);
                if simpler == older { &mut self.facts } else { &mut pending }.push(simpler);
            }
            let is_gate = matches!(self.logic.nodes[fact.node()], Node::Mux(_));
            self.facts.extend(is_gate.then_some(fact));
        }
    }

    fn rebuilt(&mut self, term: Net) -> Net {
        let is_stale = |input: Net| self.simplest(input) != input;
        match self.logic.nodes[term.node()] {
            Node::Mux(gate) if [gate.select, gate.low, gate.high].into_iter().any(is_stale) => {
                self.unsimplified(gate).invert_if(term.is_inverted())
            }
            _ => term,
        }
    }

    /// Whether the solver shows, within so many `conflicts`, that the facts rule a term out.
    pub fn is_never(&mut self, term: Net, conflicts: &mut u64) -> bool {
        let goals = [&self.facts[..], &[term]].concat();
        let mut is_needed = vec![false; self.logic.nodes.len()];
        goals.iter().for_each(|goal| is_needed[goal.node()] = true);
        for node in (1..is_needed.len()).rev() {
            if let (true, Node::Mux(gate)) = (is_needed[node], &self.logic.nodes[node]) {
                [gate.select, gate.low, gate.high]
                    .iter()
                    .for_each(|it| is_needed[it.node()] = true);
            }
        }
        let mut copy = Exact { terms: vec![Net::ZERO; is_needed.len()], ..Exact::default() };
        for node in (1..is_needed.len()).filter(|&node| is_needed[node]) {
            self.work += SOLVER_WORK.0;
            copy.terms[node] = match self.logic.nodes[node] {
                Node::Mux(Mux { select, low, high, .. }) => {
                    copy.unrolling.mux(Site(0), copy.of(select), copy.of(low), copy.of(high))
                }
                _ => {
                    let origin = Origin::Undefined { site: Site(node), edge: 0 };
                    copy.unrolling.unknown(origin, Bit::ZERO).term
                }
            };
        }
        let (goals, before) = (goals.iter().map(|goal| copy.of(*goal)), *conflicts);
        let answer = copy.unrolling.solve(&goals.collect::<Vec<_>>(), conflicts);
        self.work += SOLVER_WORK.1 * (before - *conflicts);
        matches!(answer, Answer::Impossible)
    }

    /// Names a term, so that [`Self::solve_path`] gives its value under `origin`.
    pub fn watch(&mut self, term: Net, origin: Origin) {
        if let Some(exact) = &mut self.exact {
            let (term, named) = (exact.of(term), exact.unrolling.unknown(origin, Bit::ZERO).term);
            let are_equal = exact.unrolling.mux(Site(0), named, !term, term);
            exact.unrolling.require(are_equal);
        }
    }

    /// Looks for real values that take the whole path so far. It spends `conflicts`.
    pub fn solve_path(&self, conflicts: &mut u64) -> Answer {
        self.exact
            .as_ref()
            .map_or(Answer::OutOfBudget, |exact| exact.unrolling.solve(&[], conflicts))
    }
}

impl Exact {
    fn of(&self, term: Net) -> Net {
        self.terms[term.node()].invert_if(term.is_inverted())
    }
}
