//! The groups of flags that several commands share.

mod assignment;
mod build;
mod contract;
mod reference;
mod run;
mod triage;

pub use build::*;
pub use contract::*;
pub use run::*;
pub use triage::*;
