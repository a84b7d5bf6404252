//! The searches. They differ only in where their stimuli come from: each calls the testbench's one
//! step, and each finding is a [`Trial`] that runs again from power-up.
//!
//! Everything here runs in a worker process, since the design may hang or crash.

mod conditions;
mod context;
mod diagnose;
mod event;
mod explore;
mod generator;
mod learn;
mod measure;
mod netlist_run;
mod plan;
mod pool;
mod prove;
mod replay;
mod run;
mod schedule;
mod shrink;
mod soak;
mod sweep;
mod trace;

pub use context::require;
pub use diagnose::diagnose;
pub use event::{
    Challenge, Client, Event, Explored, Measured, Proved, Settled, Soaked, Swept, Unclosed,
};
#[cfg(feature = "cli")]
pub use plan::OnNetlist;
pub use plan::{Cause, Claim, Finding, Plan, Script, Search, Trial};
pub use replay::{Replayed, replay};
pub use schedule::{pattern_zero, prepare, search};
#[cfg(feature = "cli")]
pub use trace::Row;
pub use trace::Trace;
