//! Compiling the user's RTL.

mod lookup;
mod model;
mod ports;
mod sources;
mod tools;
