//! The ways in from Rust.

mod bench;
mod run;

pub use bench::Bench;
