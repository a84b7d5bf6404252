//! The reference model and its rules. Nothing here touches a file, a clock or a simulator.

mod board;
mod breach;
mod codec;
mod contract;
mod fairness;
mod payloads;
mod queue;
mod sample;
mod status;

pub use board::Scoreboard;
pub use breach::Breach;
pub use codec::{Codec, Pack, Unpack};
pub use contract::{Contract, Expectation, StatusCheck};
pub use payloads::Payloads;
pub use sample::{Sample, Waits};
