//! A ready latency, as in Avalon-ST: ready on one edge allows an item a fixed number of edges later.
//! Valid may be high only on such an edge, and the item is then always taken.

use super::codec::Codec;
use super::flow_control::{FlowControl, Misstep, Wires};
use crate::design::Rule;
use crate::interface::{Side, Stream};

pub struct ReadyLatency {
    edges: u32,
    /// Bit `i` is set if an item is allowed `i` edges from now.
    allowed: u32,
}

impl ReadyLatency {
    /// `edges` is at least 1.
    pub fn new(edges: u32) -> Self {
        Self { edges, allowed: 0 }
    }

    /// Notes this edge's ready, and returns whether an item is allowed on this edge.
    #[inline]
    fn advance(&mut self, is_ready: bool) -> bool {
        let is_allowed = self.allowed & 1 == 1;
        self.allowed = self.allowed >> 1 | u32::from(is_ready) << (self.edges - 1);
        is_allowed
    }

    #[inline]
    fn follow(&mut self, wires: &mut impl Wires, source: &Stream) -> bool {
        self.advance(source.ready.is_some_and(|ready| wires.is_active(ready)))
    }
}

impl FlowControl for ReadyLatency {
    #[inline]
    fn drive(&mut self, wires: &mut impl Wires, stream: &Stream, wants: bool) {
        let may = stream.side == Side::Sink || self.allowed & 1 == 1;
        stream.input().into_iter().for_each(|input| wires.set(input, wants && may));
    }

    #[inline]
    fn accepts(
        &mut self,
        wires: &mut impl Wires,
        source: &Stream,
        wants: bool,
    ) -> Result<bool, Misstep> {
        Ok(self.follow(wires, source) && wants)
    }

    #[inline]
    fn shows(
        &mut self,
        wires: &mut impl Wires,
        sink: &Stream,
        wants: bool,
    ) -> Result<(bool, bool), Misstep> {
        let (is_valid, is_allowed) = (wires.is_active(sink.valid), self.advance(wants));
        if is_valid && !is_allowed {
            let why = "an item was sent although ready was low one ready latency before";
            return Err(Misstep {
                rule: Rule::Credit,
                pin: sink.valid,
                should_be_active: false,
                why,
            });
        }
        Ok((is_valid, is_allowed))
    }

    fn idles(&mut self, wires: &mut impl Wires, source: &Stream) {
        self.follow(wires, source);
    }

    #[inline]
    fn code(&mut self, codec: &mut impl Codec) {
        codec.number(&mut self.allowed);
    }
}
