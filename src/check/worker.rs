//! Runs a design in a child process, so that RTL which hangs or crashes is a finding.
//!
//! The child is this same program, started again. It is diverted before `main`, since under
//! `cargo test` that belongs to the test harness. The two talk in lines of JSON over a socket that
//! is the child's standard input; what the design prints goes to a pipe, and from there to a log.

mod bus;
mod bus_rerun;
mod child;
mod conditions;
mod diagnose;
mod event;
mod messages;
mod parent;
mod rerun;
mod schedule;

#[cfg(feature = "cli")]
pub use child::serve_bundled;
pub use event::{Challenge, Event};
pub use messages::{BUNDLED, Reply, Request, Writes};
pub use parent::{Halt, Worker};
pub use rerun::Replayed;
