//! Credits: the sender spends one on each item, and the receiver returns each with a pulse, after any
//! delay. The DUT may spend a credit on the edge that it arrives, and our source waits for the next.

use super::codec::Codec;
use super::flow_control::{FlowControl, Misstep, Wires};
use crate::design::{FirstCredits, Rule};
use crate::interface::{Credits, Side, Stream};

pub struct Credit {
    count: u32,
    batch: u32,
    /// The credits that the sender holds.
    held: u32,
}

impl Credit {
    pub fn new(Credits { count, batch, first }: Credits) -> Self {
        Self { count, batch, held: if first == FirstCredits::Held { count } else { 0 } }
    }

    /// A credit too many is kept until it has been reported, and is never spent.
    #[inline]
    fn may_spend(&self) -> bool {
        (1..=self.count).contains(&self.held)
    }

    #[inline]
    fn collect(&mut self, wires: &mut impl Wires, source: &Stream) {
        let returns = source.ready.is_some_and(|credit| wires.is_active(credit));
        self.held = (self.held + self.batch * u32::from(returns)).min(self.count + 1);
    }
}

impl FlowControl for Credit {
    #[inline]
    fn drive(&mut self, wires: &mut impl Wires, stream: &Stream, wants: bool) {
        let may =
            if stream.side == Side::Source { self.may_spend() } else { self.credits_owed() > 0 };
        stream.input().into_iter().for_each(|input| wires.set(input, wants && may));
    }

    #[inline]
    fn accepts(
        &mut self,
        wires: &mut impl Wires,
        source: &Stream,
        wants: bool,
    ) -> Result<bool, Misstep> {
        let spends = wants && self.may_spend();
        self.held -= u32::from(spends);
        self.collect(wires, source);
        match source.ready.filter(|_| self.held > self.count) {
            None => Ok(spends),
            Some(pin) => {
                self.held = self.count;
                let why = "a credit was returned when the sender already held them all";
                Err(Misstep { rule: Rule::Credit, pin, should_be_active: false, why })
            }
        }
    }

    #[inline]
    fn shows(
        &mut self,
        wires: &mut impl Wires,
        sink: &Stream,
        wants: bool,
    ) -> Result<(bool, bool), Misstep> {
        self.held += self.batch * u32::from(wants && self.credits_owed() > 0);
        let (is_valid, has_credit) = (wires.is_active(sink.valid), self.held > 0);
        if is_valid && !has_credit {
            let why = "an item was sent with no credit";
            return Err(Misstep {
                rule: Rule::Credit,
                pin: sink.valid,
                should_be_active: false,
                why,
            });
        }
        self.held -= u32::from(is_valid);
        Ok((is_valid, has_credit))
    }

    fn idles(&mut self, wires: &mut impl Wires, source: &Stream) {
        self.collect(wires, source);
    }

    #[inline]
    fn credits_owed(&self) -> u32 {
        self.count.saturating_sub(self.held) / self.batch * self.batch
    }

    #[inline]
    fn code(&mut self, codec: &mut impl Codec) {
        codec.number(&mut self.held);
    }
}
