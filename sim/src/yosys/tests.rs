//! Cells as Yosys would write them, lowered to gates and evaluated with no tool.

mod cells;
mod memory;
mod rig;
