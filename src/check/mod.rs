//! One check, from a design to its [`Report`]: compile, infer, search, conclude, and write up.

mod case;
mod compiled;
mod failure_report;
mod options;
#[cfg(feature = "cli")]
mod replay;
mod report;
mod run;
mod unvaried;
mod verdict;

pub use compiled::Compiled;
pub use options::Options;
pub use report::{Failure, Note, Report, Results, Verdict};
#[cfg(feature = "cli")]
pub use {
    compiled::bundled_model,
    replay::{Replay, replay},
};

#[cfg(feature = "cli")]
pub use crate::search::Row;
pub use crate::search::Trace;
