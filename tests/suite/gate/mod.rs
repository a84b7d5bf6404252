//! The lock, the gate, the ledger and regressions.

mod classes;
mod ledger;
pub mod regression;
mod review;
mod stored;
