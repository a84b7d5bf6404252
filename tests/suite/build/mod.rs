//! Compiling the user's RTL.

mod discovery;
mod lookup;
mod model;
mod ports;
mod sources;
mod tools;
