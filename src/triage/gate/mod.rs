//! The gate: pins a run, replays it if it is red, and has it classified.

mod attempt;
mod command;
mod found;
mod git;
mod host_b;
mod junit;
mod lock;
mod outcome;
mod pins;
mod project;
mod steps;
mod workspace;

pub use attempt::Attempt;
pub use found::Found;
pub use host_b::probe;
pub use lock::{LOCK_FILE, Lock, LockEntry};
pub use outcome::{Outcome, ShardResult};
pub use pins::Subject;
pub use project::{Project, Review};
pub use steps::Gate;
