//! The engines that search for a broken rule. They differ only in where their stimulus comes from
//! and in which simulator they use: all call the testbench's one step.
//!
//! To add one, implement [`Engine`] in a file of its own and list it in [`ENGINES`].

pub mod bus;
mod evidence;
mod explore;
mod induction;
mod pool;
mod prove;
mod soak;
mod sweep;
mod terms;

pub use evidence::{Coverage, Evidence, Explored, Proved, Prover, Settled, Swept, Unclosed};
pub use prove::{blames_a_capture, only_on_verilator};
pub use sweep::pattern_zero;

use crate::testbench::Setup;
use crate::trial::{Context, Search};

/// In the order in which they run. The proof is first, since what it finds sizes the others.
pub const ENGINES: [&dyn Engine; 4] =
    [&prove::Prove, &sweep::Sweep, &explore::Explore, &soak::Soak];

pub trait Engine {
    /// Its name, as `--only` takes it.
    fn name(&self) -> Search;

    /// Whether it can search such a block at all.
    fn applies(&self, _setup: &Setup) -> bool {
        true
    }

    /// Searches the base setup. `earlier` has the evidence of the engines that have run.
    fn search(&self, context: &Context, setup: &Setup, earlier: &[Evidence]) -> Evidence;

    /// Searches a harsher setup with one of `shares` equal parts of the budget. Only an engine
    /// that closed on the base setup is asked.
    fn settle(&self, _context: &Context, _setup: &Setup, _shares: u32) -> Settled {
        Settled::Open
    }

    /// Whether it takes a long wait for a deadlock, so that a slow DUT needs a larger bound.
    fn counts_waits(&self) -> bool {
        true
    }
}
