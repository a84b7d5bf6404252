//! Tells a broken property from a regression, drift, a host difference and a flake.

pub mod classifier;
#[cfg(feature = "cli")]
pub mod command;
#[cfg(feature = "cli")]
pub mod gate;
#[cfg(feature = "cli")]
#[cfg(feature = "cli")]
pub mod ledger;
#[cfg(feature = "cli")]
pub mod out;
#[cfg(feature = "cli")]
mod regexes;
#[cfg(feature = "cli")]
pub mod regression;
#[cfg(feature = "cli")]
pub mod secrets;
#[cfg(feature = "cli")]
mod stored;
