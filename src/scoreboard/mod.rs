//! The reference model and its rules. Nothing here touches a file, a clock or a simulator.

mod choice;
mod reference;
mod traffic;

pub use choice::{Stimulus, letters};
pub use reference::{Breach, Contract, Sample, Scoreboard};
pub use traffic::{Field, FieldKind, Layout, Transactions};
