//! What is legal on a stream: its flow control, the framing of its items, and the rule `hold`.
//!
//! The testbench plays the other end of every stream through [`FlowControl`]. To add a flow control,
//! give [`Flow`] a variant, recognise it in `interface/infer/handshake.rs`, implement the trait in
//! a file of its own here, and list it in [`End`].

pub mod bus;
mod codec;
mod credit;
mod enable;
mod flow_control;
pub mod framing;
mod hold;
mod overflow;
mod ready_latency;
mod ready_valid;
mod recent;
mod row;
mod sample;
mod valid_alone;

pub use codec::{Codec, Pack, Unpack};
pub use flow_control::{FlowControl, Misstep, Wires};
pub use hold::Hold;
pub use overflow::{Occupancy, Room};
pub use row::PlainBeat;
pub use sample::{Sample, Waits};

use self::credit::Credit;
use self::enable::Enable;
use self::ready_latency::ReadyLatency;
use self::ready_valid::ReadyValid;
use self::valid_alone::ValidAlone;
use crate::design::Behaviour;
use crate::interface::{Flow, Stream};

/// The testbench's end of one stream.
#[enum_dispatch::enum_dispatch(FlowControl)]
pub enum End {
    ReadyValid,
    Enable,
    ValidAlone,
    Credit,
    ReadyLatency,
}

impl End {
    pub fn of(stream: &Stream) -> Self {
        match stream.flow {
            Flow::ReadyValid => ReadyValid.into(),
            Flow::Enable => Enable::default().into(),
            Flow::ValidAlone(max_rate) => ValidAlone::new(max_rate).into(),
            Flow::Credit(credits) => Credit::new(credits).into(),
            Flow::ReadyLatency(edges) => ReadyLatency::new(edges).into(),
        }
    }
}
