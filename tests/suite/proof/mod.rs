//! The proof on a netlist.

mod cells;
