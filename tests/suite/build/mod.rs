//! Compiling the user's RTL.

mod model;
mod ports;
mod sources;
