//! Translating a design to C++ with Verilator, and running the compiled model.

mod adapter;
mod alias;
mod assertions;
mod bridge;
mod clashes;
mod command;
mod dpi;
mod elaboration;
mod falling_edge;
mod header;
mod hidden;
mod instance;
mod runtime;
mod snapshot;
mod syntax_tree;
mod toolchain;
mod translate;
mod wrapper;

pub(crate) use clashes::rename_signals;
pub use command::is_about_parameters;
pub(crate) use elaboration::View;
pub use hidden::{HiddenKind, HiddenState, explain_hidden};
pub(crate) use instance::LIBRARY;
pub use instance::{Fault, FaultKind, Instance, Model, PowerUp};
pub(crate) use runtime::{GOLD, Runtime};
pub use snapshot::{Snapshot, Snapshots};
pub use toolchain::{Toolchain, find_tool};
pub(crate) use translate::{Translation, translate};
pub use wrapper::{Ram, RamPin, ReadDuringWrite};
