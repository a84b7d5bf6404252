//! One check, from a design to its [`Report`]: compile, infer, search, conclude, and write up.

mod against;
mod case;
mod compiled;
mod failure_report;
mod options;
#[cfg(feature = "cli")]
mod parallel;
mod passes;
#[cfg(feature = "cli")]
mod replay;
mod report;
#[cfg(feature = "cli")]
mod smaller;
mod stages;
#[cfg(feature = "cli")]
pub mod survey;
mod unvaried;
mod verdict;
mod worker;

pub use compiled::Compiled;
pub use options::Options;
pub use report::{Failure, Note, Report, Results, Verdict};
#[cfg(feature = "cli")]
pub use {
    compiled::bundled_model,
    parallel::in_parallel,
    replay::{Replay, replay},
    worker::serve_bundled,
};

#[cfg(feature = "cli")]
pub use crate::trial::Row;
pub use crate::trial::Trace;
pub use worker::{Halt, Reply, Request, Worker, Writes};
