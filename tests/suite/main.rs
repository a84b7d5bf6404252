//! Behaviour through the binary and the public API, against real tools. Tests that need more than
//! Verilator and git are ignored by default, and `make test-all` runs them.

mod builds;
mod command_line;
mod differential;
mod families;
mod faults;
mod gate;
mod install;
mod ledger;
mod library;
mod manual;
mod night;
mod review;
mod sandbox;
mod slurm;
mod stored_cases;
mod sweep;
mod triage;
mod unruly;
