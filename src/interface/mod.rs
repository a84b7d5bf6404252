//! What was inferred from a design's ports: its streams, clock domains and other inputs.

mod block;
mod bus;
mod describe;
mod flow;
mod ids;
mod infer;
mod name;
mod ram;
mod readings;
mod rebind;
mod responses;
mod signal;
mod spare_readies;
mod stream;

pub use block::{Belongs, Control, Interface, Lanes, Stated, StatusKind, StatusPort};
pub use bus::{ApbPins, Bus, Channel, ChannelPins, Part};
pub use flow::{Credits, Flow};
pub use ids::{DomainId, Domains, Id, List, SinkId, Sinks, SourceId, Sources};
#[cfg(feature = "cli")]
pub use infer::has_handshake;
pub use infer::{Clocking, addition, clocking, infer};
pub use readings::Question;
pub use rebind::Binding;
pub use signal::{Pin, Signal, bits, copy_bits};
pub use spare_readies::SpareReady;
#[cfg(test)]
pub use stream::Routes;
pub use stream::{Field, FieldKind, Link, Pair, Side, Stream, Unpaired};
