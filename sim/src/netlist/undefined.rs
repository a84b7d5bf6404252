//! Drops each `x` that nothing can ever show, such as that of a `case` whose items cannot overlap.
//! Left in, it makes two copies of a design look different.

use rustc_hash::FxHashMap;

use super::graph::{Mux, Net, Netlist, Node};
use super::unrolling::{Answer, Unrolling};
use super::value::{Bit, Origin, Site, Unknowns};

/// What the solver may spend in all. An `x` that it has not settled by then stays.
const CONFLICTS: u64 = 4_000;
/// What asking costs, in conflicts.
const QUESTION: u64 = 16;

impl Netlist {
    pub fn without_hidden_x(mut self) -> Self {
        let is_tainted = self.tainted();
        let stores = self.nodes.iter().filter(|node| !matches!(node, Node::Mux(_)));
        let ends = stores.flat_map(Node::inputs).chain(self.nets_of(&self.output_bits()));
        let is_shown = self.cone_along(ends.filter(|end| is_tainted[end.node()]), |node| {
            node.inputs().into_iter().filter(|input| is_tainted[input.node()]).collect()
        });
        let zero = Mux { select: Net::ZERO, low: Net::ZERO, high: Net::ZERO, is_choice: false };
        for (node, is_shown) in self.nodes.iter_mut().zip(is_shown) {
            if matches!(node, Node::Undefined(_)) && !is_shown {
                *node = Node::Mux(zero);
            }
        }
        self.reduce(&self.output_bits(), &|_| None)
    }

    /// By node, whether an `x` may reach it through gates alone, in any state.
    fn tainted(&self) -> Vec<bool> {
        let (mut formula, mut left) = (Unrolling::default(), CONFLICTS);
        let mut is_never = FxHashMap::<Net, bool>::default();
        // Each node's value, and the condition under which that is `x`.
        let mut terms = vec![(Net::ZERO, Net::ZERO)];
        for (index, node) in self.nodes.iter().enumerate().skip(1) {
            let Node::Mux(gate) = node else {
                let origin = Origin::Undefined { site: Site(index), edge: 0 };
                let taint = Net::constant(matches!(node, Node::Undefined(_)));
                terms.push((formula.unknown(origin, Bit::ZERO).term, taint));
                continue;
            };
            let [select, low, high] = [gate.select, gate.low, gate.high].map(|input| {
                let (value, taint) = terms[input.node()];
                (value.invert_if(input.is_inverted()), taint)
            });
            let picked = formula.mux(Site(0), select.0, low.1, high.1);
            let taint = formula.mux(Site(0), select.1, picked, Net::ONE);
            let is_clean = gate.is_choice
                && taint.known().is_none()
                && *is_never.entry(taint).or_insert_with(|| {
                    left = left.saturating_sub(QUESTION);
                    left > 0 && matches!(formula.solve(&[taint], &mut left), Answer::Impossible)
                });
            let value = formula.mux(Site(0), select.0, low.0, high.0);
            terms.push((value, if is_clean { Net::ZERO } else { taint }));
        }
        terms.into_iter().map(|(_, taint)| taint != Net::ZERO).collect()
    }
}
