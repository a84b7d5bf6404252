//! What was inferred from a design's ports: its clocks, resets, streams and other inputs.

mod infer;
mod name;
mod ports;

pub use infer::{Clocking, clocking, infer};
pub use ports::{Handshake, Interface, Pin};
