//! Long seeded random runs. They find what depends on the data, on the power-up state or on the
//! ratio of the clocks, and cover DUTs that no other engine can close.

use super::Engine;
use super::evidence::{Coverage, Evidence};
use crate::testbench::Setup;
use crate::trial::{Context, Search, random, shrink};

pub struct Soak;

impl Engine for Soak {
    fn name(&self) -> Search {
        Search::Soak
    }

    fn search(&self, context: &Context, setup: &Setup, earlier: &[Evidence]) -> Evidence {
        let runs =
            if is_all_proved(context, setup, earlier) { random::brief } else { random::thorough };
        let (soaked, finding) = runs(context, setup);
        Evidence::new(Coverage::Soaked(soaked), finding.map(|found| shrink::shrink(context, found)))
    }
}

/// Whether the proof has left nothing for long runs to find. It does not see the RTL's assertions,
/// state that the netlist lacks, outputs that it did not compare, or what the user's functions and
/// vectors expect.
fn is_all_proved(context: &Context, setup: &Setup, earlier: &[Evidence]) -> bool {
    earlier.iter().any(|it| it.is_proof() && it.gaps.is_empty() && it.finding.is_none())
        && context.dut.manifest().assertions == 0
        && context.can_snapshot()
        && context.plan.references.functions.is_empty()
        && context.plan.references.vectors.is_none()
        && setup.interface.sinks.iter().all(|sink| sink.uncompared().next().is_none())
}
