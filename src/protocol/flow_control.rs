//! What every flow control must say: how its end is driven, and what was transferred.

use super::codec::Codec;
use crate::design::{Behaviour, Rule};
use crate::interface::{Pin, Signal, Stream};

/// The one-bit ports of a running DUT.
pub trait Wires {
    /// Sets an input of at most 64 bits.
    fn drive(&mut self, signal: Signal, value: u64);
    /// The level of a one-bit output, as logic last settled.
    fn sense(&mut self, signal: Signal) -> bool;

    #[inline(always)]
    fn set(&mut self, pin: Pin, is_active: bool) {
        self.drive(pin.signal, u64::from(is_active != pin.inverted));
    }

    #[inline(always)]
    fn is_active(&mut self, pin: Pin) -> bool {
        self.sense(pin.signal) != pin.inverted
    }
}

/// The DUT broke a rule of a flow control: `pin` should have been active, or inactive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Misstep {
    pub rule: Rule,
    pub pin: Pin,
    pub should_be_active: bool,
    /// The end of the failure's sentence.
    pub why: &'static str,
}

/// The testbench's end of a stream. On each edge of the stream's clock it is driven, then it may
/// react to the settled outputs, and then it is sampled.
///
/// `wants` is what the stimulus asks for: a source has an item on offer, or a sink would take one.
/// An implementation drives only what is legal, so that every stimulus is. It reads an output only
/// where the answer matters, since the proof must know the value of each output that is read.
#[enum_dispatch::enum_dispatch]
pub trait FlowControl {
    /// Drives the handshake input, just after the previous edge.
    fn drive(&mut self, wires: &mut impl Wires, stream: &Stream, wants: bool);

    /// Whether the DUT takes the source's item on this edge.
    fn accepts(
        &mut self,
        wires: &mut impl Wires,
        source: &Stream,
        wants: bool,
    ) -> Result<bool, Misstep>;

    /// Whether the DUT shows an item on this edge, and then whether the sink would take it. A sink
    /// that cannot stall would, whatever it `wants`.
    fn shows(
        &mut self,
        wires: &mut impl Wires,
        sink: &Stream,
        wants: bool,
    ) -> Result<(bool, bool), Misstep>;

    /// Samples an idle edge just after a reset, on which the DUT may already allow a source to send.
    fn idles(&mut self, _wires: &mut impl Wires, _source: &Stream) {}

    /// The credits that the stream's receiver has yet to grant or to return, in whole pulses.
    fn credits_owed(&self) -> u32 {
        0
    }

    /// Whether this end follows an output of the DUT combinationally, through [`Self::react`].
    fn is_combinational(&self) -> bool {
        false
    }

    /// Follows the settled outputs. Returns whether it changed an input, so that logic settles again.
    fn react(&mut self, _wires: &mut impl Wires, _stream: &Stream, _wants: bool) -> bool {
        false
    }

    /// The harsher behaviour in which this end breaks its convention, through [`Self::misbehave`].
    fn misbehaviour(&self, _stream: &Stream) -> Option<Behaviour> {
        None
    }

    /// Breaks the convention if it can on this edge, and returns whether it did.
    fn misbehave(&mut self, _wires: &mut impl Wires, _stream: &Stream) -> bool {
        false
    }

    /// Packs or unpacks what this end remembers between edges. A reset makes a new end.
    fn code(&mut self, _codec: &mut impl Codec) {}
}
