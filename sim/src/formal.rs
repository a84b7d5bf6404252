//! Safety proofs of a circuit that the caller builds from gates, latches and free inputs.
//!
//! A [`System`] is that circuit, and a goal is a net of it that must never be 1. An invariant that
//! shows this is guessed, by ABC's [`pdr`] or from simulation, and no guess counts until
//! `invariant.rs` has checked it against the system itself.

mod abc;
mod guess;
mod invariant;
mod lanes;
mod merge;
mod sat;
mod system;
mod words;

pub use abc::{Limits, Outcome, pdr};
pub use guess::{Guesser, Hints, Ladder, Unproved};
pub use lanes::{Lanes, Program, Trace, each_lane};
pub use sat::Effort;
pub use system::{Renaming, System};
pub use words::{Word, constant, resize};

#[cfg(test)]
mod tests;
