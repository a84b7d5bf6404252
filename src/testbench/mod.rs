//! The one step function and the one clock and reset sequencer, over any [`Simulator`].

mod choices;
mod concrete;
mod heartbeat;
mod sentence;
mod sequencer;
mod setup;
mod simulator;
mod step;
mod stimulus;
mod traffic;
mod verilated;
mod violation;

pub use concrete::{Concrete, Ports};
pub use heartbeat::{Heartbeat, any_is_stuck};
pub use sequencer::{CYCLE, Instant, Sequencer};
pub use setup::{Environment, Setup, Sizing};
pub use simulator::Simulator;
pub use step::{Edge, Outcome, Testbench};
pub use stimulus::{Stimulus, spelling};
pub use traffic::{Items, Traffic};
pub use verilated::{Verilated, VerilatorTestbench};
pub use violation::{Violation, describe_fault, rejection};
