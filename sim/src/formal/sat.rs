//! Questions to the SAT solver about one step of a system.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use rustc_hash::{FxHashMap, FxHashSet};

use super::system::{Gate, Latch, System};
use crate::netlist::{Mux, Net};

/// About how many propagations a conflict takes. The solver can be stopped only by its conflicts.
const PER_CONFLICT: u64 = 256;

/// The work that is left, in the solver's propagations, so that it is the same on every machine.
#[derive(Debug)]
pub struct Effort(pub u64);

impl Effort {
    pub fn spend(&mut self, work: u64) {
        self.0 = self.0.saturating_sub(work);
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

/// A net in the state before the step, or in the state after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum When {
    Now,
    Next,
}

pub(super) struct Query<'a> {
    system: &'a System,
    solver: Solver<ConflictsLeft>,
    literals: FxHashMap<(usize, When), Lit>,
    one: Lit,
}

impl<'a> Query<'a> {
    pub fn new(system: &'a System) -> Self {
        let mut solver = Solver::new(SolverOpts::default(), ConflictsLeft(0));
        let one = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![one]);
        Self { system, solver, literals: FxHashMap::default(), one }
    }

    /// The latches behind these nets have their initial values.
    pub fn at_power_up(system: &'a System, nets: &[Net]) -> Self {
        let mut query = Self::new(system);
        for node in system.cone(nets, false) {
            if let Gate::Latch(Latch { net, initial: Some(initial), .. }) = system.gate(node) {
                query.require(&[net.invert_if(!initial)], When::Now);
            }
        }
        query
    }

    fn variable(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn add(&mut self, mut clause: Vec<Lit>) {
        self.solver.add_clause_reuse(&mut clause);
    }

    pub fn encoded(&self, net: Net, when: When) -> Option<Lit> {
        self.literals.get(&(net.node(), when)).map(|&literal| literal ^ net.is_inverted())
    }

    /// Gives the solver all that is behind a net. It keeps its own stack, since logic can be deep.
    pub fn literal(&mut self, root: Net, root_when: When) -> Lit {
        let mut pending = vec![(root, root_when)];
        while let Some(&(net, when)) = pending.last() {
            if self.encoded(net, when).is_some() {
                pending.pop();
                continue;
            }
            let mut awaited = |net, when| {
                self.encoded(net, when).or_else(|| {
                    pending.push((net, when));
                    None
                })
            };
            let literal = match self.system.gate(net.node()) {
                Gate::Zero => Some(!self.one),
                Gate::Latch(latch) if when == When::Next => awaited(latch.next, When::Now),
                Gate::Latch(_) | Gate::Input => Some(self.variable()),
                Gate::Mux(Mux { select, low, high, .. }) => {
                    match [select, low, high].map(|net| awaited(net, when)) {
                        [Some(select), Some(low), Some(high)] => Some(self.mux(select, low, high)),
                        _ => None,
                    }
                }
            };
            self.literals.extend(literal.map(|literal| ((net.node(), when), literal)));
        }
        self.encoded(root, root_when).expect("it was just encoded")
    }

    fn mux(&mut self, select: Lit, low: Lit, high: Lit) -> Lit {
        let output = self.variable();
        for (unless, input, other) in [(select, low, high), (!select, high, low)] {
            for sign in [false, true] {
                // Beside a constant, the select is not needed for this implication.
                let unless = if other ^ sign == self.one { !self.one } else { unless };
                self.add(vec![unless, !input ^ sign, output ^ sign]);
            }
        }
        output
    }

    /// Demands that at least one of these nets is 1.
    pub fn require(&mut self, clause: &[Net], when: When) {
        let literals = clause.iter().map(|&net| self.literal(net, when)).collect();
        self.add(literals);
    }

    /// The same before the step, but only in the questions that assume the result.
    pub fn switched(&mut self, clause: &[Net]) -> Lit {
        let switch = self.variable();
        let literals = clause.iter().map(|&net| self.literal(net, When::Now));
        let literals = literals.chain([!switch]).collect();
        self.add(literals);
        switch
    }

    /// After an answer of no, whether it rested on this assumption.
    pub fn was_needed(&self, assumed: Lit) -> bool {
        self.solver.unsat_core_contains_var(assumed.var())
    }

    /// After an answer of yes, a net's value before the step, if the question involved it.
    pub fn value(&self, net: Net) -> Option<bool> {
        Some(self.solver.value_lit(self.encoded(net, When::Now)?) == lbool::TRUE)
    }

    /// After an answer of yes, latches whose values decide these nets, with the inputs as they are.
    pub fn causes(&self, nets: &[Net], when: When) -> FxHashSet<Net> {
        let mut pending: Vec<_> = nets.iter().map(|&net| (net, when)).collect();
        let (mut seen, mut causes) = (FxHashSet::default(), FxHashSet::default());
        while let Some((net, when)) = pending.pop() {
            let value =
                |net| self.encoded(net, when).map(|it| self.solver.value_lit(it) == lbool::TRUE);
            match self.system.gate(net.node()) {
                _ if !seen.insert((net.node(), when)) => {}
                Gate::Latch(latch) if when == When::Next => pending.push((latch.next, When::Now)),
                Gate::Latch(latch) => _ = causes.insert(latch.net),
                Gate::Mux(Mux { select, low, high, .. }) => {
                    let (chosen, other) =
                        if value(select) == Some(true) { (high, low) } else { (low, high) };
                    pending.push((chosen, when));
                    pending.extend((other.known() != value(chosen)).then_some((select, when)));
                }
                Gate::Zero | Gate::Input => {}
            }
        }
        causes
    }

    /// Whether all of `assumed` can hold, or `None` if the effort ran out.
    pub fn is_possible(&mut self, assumed: &[Lit], effort: &mut Effort) -> Option<bool> {
        let answer = self.is_possible_within(assumed, u64::MAX, effort);
        effort.spend(if answer.is_none() { u64::MAX } else { 0 });
        answer
    }

    /// The same, giving up after so many conflicts.
    pub fn is_possible_within(
        &mut self,
        assumed: &[Lit],
        conflicts: u64,
        effort: &mut Effort,
    ) -> Option<bool> {
        if effort.is_spent() {
            return None;
        }
        self.solver.cb_mut().0 = conflicts.min(effort.0.div_ceil(PER_CONFLICT));
        let before = self.solver.num_propagations();
        let answer = self.solver.solve_limited(assumed);
        effort.spend(self.solver.num_propagations() - before + u64::from(self.solver.num_vars()));
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }
}

struct ConflictsLeft(u64);

impl Callbacks for ConflictsLeft {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self.0.saturating_sub((kind == ClauseKind::Learnt).into());
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}
