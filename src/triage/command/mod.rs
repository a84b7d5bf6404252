//! Runs a design's own simulator command, and judges it.

mod report;

pub use report::{Ending, Report, Test, TestStatus};
