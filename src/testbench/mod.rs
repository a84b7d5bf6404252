//! The one step function and the one clock and reset sequencer, over any [`Simulator`].

mod bus;
mod bus_pins;
mod choices;
mod concrete;
mod expected;
mod gates;
mod heartbeat;
mod netlist_pins;
mod sentence;
mod sequencer;
mod setup;
mod simulator;
mod step;
mod stimulus;
mod traffic;
mod verilated;
mod violation;

pub use bus::{BusEdge, BusTestbench};
pub use bus_pins::{bus_cone, timing_pins};
pub use concrete::{Concrete, Ports};
pub use expected::{Expected, Outputs, Reference};
pub use gates::Gates;
pub use heartbeat::{Heartbeat, any_is_stuck};
pub use netlist_pins::{control_bits, domain_ports, ties};
pub use sequencer::{CYCLE, Instant, Sequencer};
pub use setup::{Environment, Setup, Sizing};
pub use simulator::{Mismatch, Simulator};
pub use step::{Edge, Outcome, Testbench};
pub use stimulus::{Stimulus, spelling};
pub use traffic::{IdleBus, Items, Junk, Traffic};
pub use verilated::{Verilated, VerilatorTestbench};

pub use violation::{Violation, describe_fault, rejection};
