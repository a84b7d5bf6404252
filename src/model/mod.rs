//! The reference model and its rules. Nothing here touches a file, a clock or a simulator.

mod choice;
mod reference;
mod rule;
mod traffic;
mod value;

pub use choice::{Choice, letters};
pub use reference::{Breach, Contract, Reference, Sample};
pub use rule::{Rule, Rules};
pub use traffic::{Field, FieldKind, Layout, Traffic};
pub use value::{Value, hex, narrow};
