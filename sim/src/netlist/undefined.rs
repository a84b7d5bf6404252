//! Drops each `x` that nothing can ever show, such as that of a `case` whose items cannot overlap.
//! Left in, it makes two copies of a design look different.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

use super::graph::{Mux, Net, Netlist, Node};
use super::unrolling::{Answer, Unrolling};
use super::value::{Bit, Origin, Site, Unknowns};

/// How often the solver is asked, and what it may spend each time. An `x` that is not settled stays.
const QUESTIONS: u32 = 400;
const CONFLICTS: u64 = 200;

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
        let (mut formula, mut random) = (Unrolling::default(), ChaCha8Rng::seed_from_u64(0));
        let (mut is_never, mut questions) = (FxHashMap::<Net, bool>::default(), 0..QUESTIONS);
        // Each node's value, and the condition under which that is `x`.
        let mut terms = vec![[Sampled::known(false); 2]];
        for (index, node) in self.nodes.iter().enumerate().skip(1) {
            let Node::Mux(gate) = node else {
                let origin = Origin::Undefined { site: Site(index), edge: 0 };
                let value = Sampled(formula.unknown(origin, Bit::ZERO).term, random.next_u64());
                terms.push([value, Sampled::known(matches!(node, Node::Undefined(_)))]);
                continue;
            };
            let [[select, is_select_x], [low, is_low_x], [high, is_high_x]] =
                [gate.select, gate.low, gate.high].map(|input| {
                    let [value, taint] = terms[input.node()];
                    [if input.is_inverted() { !value } else { value }, taint]
                });
            let mut mux = |select: Sampled, low: Sampled, high: Sampled| {
                let term = formula.mux(Site(0), select.0, low.0, high.0);
                Sampled(term, select.1 & high.1 | !select.1 & low.1)
            };
            let (value, mut taint) = (mux(select, low, high), mux(select, is_low_x, is_high_x));
            if is_select_x.0 != Net::ZERO {
                let differ = mux(low, high, !high);
                let or = |so_far, bit| mux(bit, so_far, Sampled::known(true));
                let matters = [is_low_x, is_high_x].into_iter().fold(differ, or);
                taint = mux(is_select_x, taint, matters);
            }
            let is_clean = gate.is_choice
                && taint.1 == 0
                && taint.0 != Net::ZERO
                && *is_never.entry(taint.0).or_insert_with(|| {
                    questions.next().is_some()
                        && matches!(
                            formula.solve(&[taint.0], &mut { CONFLICTS }),
                            Answer::Impossible
                        )
                });
            terms.push([value, if is_clean { Sampled::known(false) } else { taint }]);
        }
        terms.into_iter().map(|[_, taint]| taint.0 != Net::ZERO).collect()
    }
}

/// A term, with its values under 64 random inputs, which spare the solver most questions.
#[derive(Clone, Copy)]
struct Sampled(Net, u64);

impl Sampled {
    fn known(value: bool) -> Self {
        Self(Net::constant(value), if value { u64::MAX } else { 0 })
    }
}

impl std::ops::Not for Sampled {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0, !self.1)
    }
}
