//! Runs on a bus block: their random traffic, the rules that need a whole run, and shrinking.

mod generator;
mod pace;
mod play;
mod shrink;
mod soak;

pub use generator::behaviours;
pub use play::{Played, Player, Rigour};
pub use shrink::shrink;
pub use soak::{glance, saturation, soak};
