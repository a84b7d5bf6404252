//! A design as Yosys reads it, and a simulator for it that can carry unknowns and tokens.
//!
//! A [`Netlist`] is reduced to the observed outputs, laid out as a [`Circuit`], and run by any
//! number of [`Machine`]s. A search treats every X alike ([`Anonymous`]). A failing path is run
//! again as an [`Unrolling`], so that a SAT solver can pick 0 or 1 for each X, and is then replayed
//! with those values ([`Concrete`]).

mod circuit;
mod constants;
mod domains;
mod graph;
mod lanes;
mod logic;
mod machine;
mod memories;
mod reduce;
mod stepper;
mod structure;
mod terms;
mod undefined;
mod unrolling;
mod value;
mod waveform;
mod witness;

pub use circuit::{Circuit, DomainPorts};
pub(crate) use graph::{Column, Mux, Name, NetVector, Node, Register, WritePort};
pub use graph::{Net, Netlist, PortBit};
pub use lanes::Lane;
pub(crate) use logic::Logic;
pub use machine::{Capture, Decisions, Machine};
pub use stepper::{Pins, Stepper, Token, TokenPlace};
pub use terms::{Cases, Layout, Replica, Terms};
pub use unrolling::{Answer, Assignment, Unrolling};
pub use value::{Anonymous, Bit, Origin, Site, Term, Tokens, Unknowns, Value};
pub use waveform::Waveform;
pub use witness::{Concrete, Witness};
