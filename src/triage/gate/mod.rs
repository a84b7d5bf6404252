//! The gate: pins a run, replays it if it is red, and has it classified.

mod attempt;
mod git;
mod host_b;
mod lock;
mod pins;
mod project;
mod run;
mod steps;
mod stream;
mod workspace;

pub use attempt::Attempt;
pub use host_b::probe;
pub use lock::{LOCK_FILE, Lock, LockEntry};
pub use pins::PinnedDesign;
pub use project::{Project, Review};
pub use run::{GateRun, ShardResult};
pub use steps::Gate;
pub use stream::compile_stream;
