//! An item made of terms, for the framing rules to read and to constrain.

use stallproof_sim::netlist::{Net, Terms};

use crate::design::{Value, ValueRange};
use crate::interface::{Field, Stream, bits};
use crate::protocol::framing::{Beat, Draft};

/// An item has the bits of its stream's fields one after another.
pub fn field_bits(stream: &Stream, field: &Field) -> std::ops::Range<usize> {
    let before = stream.fields.iter().take_while(|it| it.signal != field.signal);
    let start: usize = before.map(|it| it.signal.width as usize).sum();
    start..start + field.signal.width as usize
}

pub struct TermBeat<'a> {
    pub terms: &'a mut Terms,
    pub stream: &'a Stream,
    pub bits: &'a mut [Net],
}

impl Beat for TermBeat<'_> {
    type Bit = Net;

    fn bit(&mut self, field: &Field, index: u32) -> Net {
        self.bits[field_bits(self.stream, field).start + index as usize]
    }

    fn and(&mut self, a: Net, b: Net) -> Net {
        self.terms.and(a, b)
    }
}

impl Draft for TermBeat<'_> {
    fn set(&mut self, field: &Field, index: u32, value: Net) {
        self.bits[field_bits(self.stream, field).start + index as usize] = value;
    }

    fn limit(&mut self, field: &Field, index: u32, is_allowed: Net) {
        let bit = self.bit(field, index);
        let value = self.and(bit, is_allowed);
        self.set(field, index, value);
    }

    fn require(&mut self, field: &Field, index: u32, is_needed: Net) {
        let bit = self.bit(field, index);
        let value = self.or(bit, is_needed);
        self.set(field, index, value);
    }

    fn keep_below(&mut self, field: &Field, end: u32) {
        let is_past = self.exceeds(field, end - 1);
        self.terms.assume(!is_past);
    }

    /// A transform has no sideband that is held through a packet.
    fn repeat(&mut self, _: &Field) {}

    fn choose_bit(&mut self, _: &Field, _: u32) {}

    fn choose_absent(&mut self, keep: &Field) -> u32 {
        (1..keep.signal.width).take_while(|_| self.terms.choose()).count() as u32
    }
}

/// Takes it as a fact that a value lies in a range.
pub fn confine(terms: &mut Terms, value: &[Net], range: &ValueRange) {
    // With the bits inverted on both sides, "at least" is "at most".
    let mut is_at_most = |limit: &Value, inverts: bool| {
        let limit = limit.words(value.len() as u32);
        value.iter().zip(bits(&limit, 0, value.len() as u32)).fold(
            Net::ONE,
            |so_far, (&bit, limit)| {
                let is_low = if inverts { bit } else { !bit };
                if *limit != inverts { terms.or(is_low, so_far) } else { terms.and(is_low, so_far) }
            },
        )
    };
    let ends = [is_at_most(&range.low, true), is_at_most(&range.high, false)];
    ends.into_iter().for_each(|end| terms.assume(end));
}
