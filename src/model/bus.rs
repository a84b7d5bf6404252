//! The model of a bus block: the manager that we play on each subordinate port, the memory on each
//! manager port, and what must pass between them.

mod manager;
mod memory;
mod readback;
mod script;
mod story;
mod window;

pub use manager::{Leniency, Manager};
pub use memory::Memory;
pub use readback::Readback;
pub use script::{BusScript, Fate, Habits, Judges, Order, Route, Transaction};
pub use story::{Record, Story, response_name, spell};
pub use window::Window;
