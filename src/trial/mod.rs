//! Runs that can be repeated from power-up: their traffic, their driver, and shrinking them.

pub mod bus;
mod client;
mod context;
mod dice;
pub mod disturbed;
mod finding;
mod generator;
mod hints;
mod mix;
mod on_netlist;
pub mod random;
pub mod reference;
mod references;
mod run;
pub mod shrink;
mod spool;
mod trace;
pub mod vectors;
mod weather;

pub use client::Client;
pub use context::{Context, Plan, refuse_bad_start, require};
pub use finding::{Cause, Claim, Finding, OnNetlist, Script, Search, Trial};
pub use generator::random_numbers;
pub use on_netlist::{NetlistRun, Tied};
pub use random::Soaked;
pub use references::References;
pub use run::Run;
#[cfg(feature = "cli")]
pub use trace::Row;
pub use trace::{REFERENCE, Recorder, Trace};
