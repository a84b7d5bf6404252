//! Verifies ready/valid buffers and FIFOs with Verilator, with no testbench.
//!
//! ```
//! stallproof::Design::new("elastic_buffer") // the top module
//!     .source("rtl/elastic_buffer.sv")
//!     .parameter("WIDTH", 16)
//!     .assert_ok(); // panics with the report that the command line prints
//! ```
//!
//! [`Design`] finds the clock, the reset and both streams by their names, compiles the RTL into a
//! cache, and compares every edge with a reference model in three searches. The design runs in a
//! child process, so one that hangs or crashes fails only its own test. Verilator 5.006 or later
//! and a C++ compiler must be installed.
//!
//! - [`Design::expect`] checks a stage that computes something.
//! - [`Bench`] steps any design by hand.
//! - [`classify`] tells a flake from a regression.
//!
//! In tests, depend on this crate with `default-features = false`, which leaves out the binary.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod bench;
mod check;
mod classifier;
mod design;
mod model;
mod report;
mod search;
mod worker;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod gate;
#[cfg(feature = "cli")]
mod ledger;
#[cfg(feature = "cli")]
mod night;

pub use bench::Bench;
pub use classifier::{Class, HostB, Locked, Record, classify};
pub use design::{Design, Item, Role};
pub use model::Rule;
pub use report::{Failure, Report, Verdict};
pub use stallproof_support::Error;

/// The manual's Rust examples, so that they are compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/cargo-test.md")]
struct Manual;
