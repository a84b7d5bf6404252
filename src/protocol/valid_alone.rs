//! Valid with no ready: an item moves on every edge on which valid is high.

use super::codec::Codec;
use super::flow_control::{FlowControl, Misstep, Wires};
use super::recent::Recent;
use crate::design::MaxRate;
use crate::interface::{Side, Stream};

pub struct ValidAlone {
    max_rate: Option<MaxRate>,
    /// The items that still count against that rate.
    sent: Recent,
}

impl ValidAlone {
    pub fn new(max_rate: Option<MaxRate>) -> Self {
        Self { max_rate, sent: Recent::default() }
    }

    #[inline]
    fn may_send(&self) -> bool {
        self.max_rate.is_none_or(|rate| self.sent.count() < rate.items)
    }
}

impl FlowControl for ValidAlone {
    #[inline]
    fn drive(&mut self, wires: &mut impl Wires, stream: &Stream, wants: bool) {
        if stream.side == Side::Source {
            wires.set(stream.valid, wants && self.may_send());
        }
    }

    #[inline]
    fn accepts(&mut self, _: &mut impl Wires, _: &Stream, wants: bool) -> Result<bool, Misstep> {
        let sends = wants && self.may_send();
        if let Some(rate) = self.max_rate {
            self.sent.add(sends.into(), rate.edges);
            self.sent.age();
        }
        Ok(sends)
    }

    #[inline]
    fn shows(
        &mut self,
        wires: &mut impl Wires,
        sink: &Stream,
        _: bool,
    ) -> Result<(bool, bool), Misstep> {
        Ok((wires.is_active(sink.valid), true))
    }

    #[inline]
    fn code(&mut self, codec: &mut impl Codec) {
        if self.max_rate.is_some() {
            self.sent.code(codec);
        }
    }
}
