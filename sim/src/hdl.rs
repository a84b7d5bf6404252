//! Reading Verilog, SystemVerilog and VHDL text, as far as is needed to tell the tools what to build.

mod design_text;
mod includes;
mod keywords;
mod lexer;
mod library;
mod outline;
mod vhdl;

pub(crate) use design_text::DesignText;
pub(crate) use includes::{Shadowed, shadowed};
pub use library::{Library, Module, Needs};
pub(crate) use outline::{DeclaredPort, HANDSHAKE_MEMBERS, Outline, Parameter, Unit};
pub(crate) use vhdl::{Architecture, Assertion, Declared, Entity, VhdlOutline};
