//! Behaviour through the binary and the public API, against real tools. Tests that need more than
//! Verilator and git are ignored by default, and `make test-all` runs them.

mod build;
mod buses;
mod catalogue;
mod command;
mod command_line;
mod differential;
mod families;
mod faults;
mod gate;
mod install;
mod layers;
mod library;
mod manual;
mod mutation;
mod proof;
mod sandbox;
mod stored_cases;
mod sweep;
mod transforms;
mod unruly;
mod verdicts;
