//! Counts the events of the last few edges.

use super::codec::Codec;

/// The time for which each event has yet to count, oldest first.
#[derive(Default)]
pub struct Recent(Vec<u32>);

impl Recent {
    #[inline]
    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }

    /// Adds events that count until they have been aged `time` times.
    #[inline]
    pub fn add(&mut self, events: u32, time: u32) {
        self.0.extend((0..events).map(|_| time));
    }

    #[inline]
    pub fn age(&mut self) {
        self.0.retain_mut(|left| {
            *left = left.saturating_sub(1);
            *left > 0
        });
    }

    #[inline]
    pub fn code(&mut self, codec: &mut impl Codec) {
        codec.length(&mut self.0);
        self.0.iter_mut().for_each(|left| codec.number(left));
    }
}
