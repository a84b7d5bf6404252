//! The engines for a bus block.

mod monitor;
mod prove;
mod soak;
mod witness;

pub use prove::BusProof;
pub use soak::BusSoak;
