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

mod api;
mod catalogue;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod design;
mod engine;
mod interface;
mod model;
mod probe;
mod protocol;
mod render;
mod testbench;
mod triage;
mod trial;

pub use api::Bench;
pub use check::{Failure, Note, Report, Verdict};
pub use design::{
    Behaviour, Clocks, Design, Drops, First, FirstCredits, Item, Kind, RamCollision, Role, Rule,
    Sideband,
};
pub use stallproof_support::Error;
pub use triage::classifier::{Class, HostB, Locked, Record, classify};

/// The manual's Rust examples, so that they are compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/cargo-test.md")]
struct Manual;
