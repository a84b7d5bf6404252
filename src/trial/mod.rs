//! Runs that can be repeated from power-up: their traffic, their driver, and shrinking them.

pub mod bus;
mod client;
mod context;
mod finding;
mod generator;
mod mix;
mod on_netlist;
pub mod random;
mod run;
pub mod shrink;
mod trace;

pub use client::Client;
pub use context::{Context, Plan, refuse_bad_start, require};
pub use finding::{Cause, Claim, Finding, OnNetlist, Script, Search, Trial};
pub use generator::random_numbers;
pub use on_netlist::{NetlistRun, Tied};
pub use random::Soaked;
pub use run::Run;
#[cfg(feature = "cli")]
pub use trace::Row;
pub use trace::{Recorder, Trace};
