//! Compiling the user's RTL.

mod bender;
mod cache;
mod discovery;
mod library;
mod lookup;
mod model;
mod ports;
mod same_design;
mod sources;
mod structure;
mod tools;
mod vhdl;
