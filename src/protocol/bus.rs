//! What is legal on AXI4, AXI4-Lite and APB: the shape of a burst, and the handshakes of a port.

mod link;
mod request;

pub use link::{Beat, BusBreach, BusWires, Link, Verdict, scramble};
pub use request::{Burst, PAGE, Request};
