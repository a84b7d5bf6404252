//! The reference model and its rules. Nothing here touches a file, a clock or a simulator.

mod choice;
mod reference;
mod traffic;

pub use choice::{Choice, letters};
pub use reference::{Breach, Contract, Reference, Sample};
pub use traffic::{Field, FieldKind, Layout, Traffic};
