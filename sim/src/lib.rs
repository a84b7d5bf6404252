//! Everything in stallproof that knows Verilator, Yosys, GHDL or C++, and all of its `unsafe` code.
//!
//! [`Sources`] go through [`compile`] into a cached [`Build`], which loads as a [`Model`], which
//! powers up as any number of [`Instance`]s. A build script takes the same path with [`link`].
//!
//! This crate is a part of `stallproof`, and changes with it. Depend on that one.

mod additions;
mod cache;
mod compile;
pub mod formal;
mod hdl;
mod limits;
mod manifest;
pub mod netlist;
mod sources;
mod startup;
mod verilator;
mod vhdl;
mod yosys;

pub use additions::{Addition, PortReader};
pub use cache::{Cache, Usage};
pub use compile::{Build, compile, compile_if, link, vet};
pub use hdl::{Library, Module, Needs};
pub use manifest::{Direction, Manifest, Port};
pub use sources::Sources;
pub use startup::take_variable;
pub use verilator::{
    Fault, FaultKind, HiddenKind, HiddenState, Instance, Model, PowerUp, Ram, RamPin,
    ReadDuringWrite, Snapshot, Snapshots, Toolchain, explain_hidden, find_tool,
    is_about_parameters,
};
pub use vhdl::Drive;
pub use yosys::{NoNetlist, NoNetlistCause, find_yosys};
