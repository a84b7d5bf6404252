//! Runs a design's own simulator command, and judges it.

mod junit;
mod log;
mod outputs;
mod process;
mod report;
mod run;
mod signature;
mod verdict;

pub use process::{DEFAULT_TIMEOUT, run, shell};
pub use report::{Report, Test, TestStatus};
pub use run::Run;
