//! The reference model: what must come out of each kind of block, and the rules that say so.
//! Nothing here touches a file, a clock or a simulator.

mod breach;
pub mod bus;
mod contract;
mod fairness;
mod kinds;
mod payloads;
mod queue;
mod rate;
mod scoreboard;
mod status;

pub use breach::Breach;
pub use contract::{Contract, Expectation, StatusCheck, Tracking, View};
pub use kinds::{Paces, Profile};
pub use payloads::{Comparison, Payloads};
pub use rate::{most_shortfall, shortfall};
pub use scoreboard::Scoreboard;
