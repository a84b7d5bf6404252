//! The items and settings for a transform, which may compute with any of their bits.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::{Batch, Generator, draw, specialise};
use crate::design::Value;
use crate::interface::{Control, Field, FieldKind, Stream};
use crate::testbench::Traffic;
use crate::trial::hints::Hints;

/// The bytes of a long packet. An 8-bit length wraps within this range.
const LONG_PACKET: std::ops::RangeInclusive<u32> = 248..=264;
/// A setting that steers a handshake may count edges or items, so it stays below this.
const MOST_STEERING: u128 = 300;

/// What the data of one run looks like.
#[derive(Clone, Copy, PartialEq)]
enum Flavour {
    Uniform,
    Corners,
    /// Many bytes are 0, all ones, a repeat or one of the RTL's constants.
    Bytes,
    /// No byte is 0, as the longest run of an encoder needs.
    NonZero,
}

impl Generator<'_> {
    /// About `count` items from each source, once, in whole packets. A source that has no packets
    /// beside one that has mostly sends an item for each of them, as a stream of headers does.
    pub fn biased(&self, count: u32, hints: &Hints, random: &mut ChaCha8Rng) -> Arc<Traffic> {
        use Flavour::*;
        let flavour = [Uniform, Corners, Corners, Bytes, Bytes, NonZero][random.random_range(0..6)];
        let usual = [1, 3, 8, 24, 80][random.random_range(0..5)];
        let framed = self.setup.interface.sources.iter().find(|source| source.has_packets());
        let bytes = framed.and_then(Stream::data).map_or(1, |data| data.signal.width.div_ceil(8));
        let (mut lengths, mut total) = (Vec::new(), 0);
        while total < count {
            let length = match random.random_range(0..usual + 24) {
                0 | 1 if count > *LONG_PACKET.end() => {
                    random.random_range(LONG_PACKET).div_ceil(bytes)
                }
                _ => random.random_range(1..=usual),
            };
            lengths.push(self.packet_of(length));
            total += lengths[lengths.len() - 1];
        }
        let follows_packets = framed.is_some() && random.random_ratio(3, 4);
        self.traffic(false, random, |_, stream, random| {
            let is_header = follows_packets && !stream.has_packets();
            let mut rows: Vec<Vec<u64>> = Vec::new();
            for _ in 0..if is_header { lengths.len() } else { total as usize } {
                let repeated =
                    rows.last().filter(|_| flavour != Uniform && random.random_ratio(1, 8));
                rows.push(repeated.cloned().unwrap_or_else(|| row(stream, flavour, hints, random)));
            }
            Batch { rows, lengths: lengths.clone(), routes: vec![0] }
        })
    }

    /// The controls, with a value for each setting to keep through one run.
    pub fn settings(&self, hints: &Hints, random: &mut ChaCha8Rng) -> Vec<Control> {
        let interface = &self.setup.interface;
        let mut controls = interface.controls.clone();
        for Control { signal, rest, .. } in controls.iter_mut().filter(|it| it.is_setting) {
            let mut words: Vec<u64> = (0..signal.words()).map(|_| random.random()).collect();
            let field = Field { signal: *signal, words: 0..words.len(), kind: FieldKind::Data };
            (0..4).for_each(|_| bias(&field, &mut words, hints, random));
            let is_small =
                hints.steers(signal.port) && Value::from_words(&words) > MOST_STEERING.into();
            let value = match random.random_range(0..4) {
                0 | 1 if is_small => random.random_range(0..12).into(),
                2 if is_small => random.random_range(0..80).into(),
                _ if is_small => random.random_range(0..MOST_STEERING).into(),
                0 => random.random_range(0..12).into(),
                _ => Value::from_words(&words),
            };
            *rest = interface.in_range(*signal, Value::from_words(&value.words(signal.width)));
        }
        controls
    }
}

fn row(stream: &Stream, flavour: Flavour, hints: &Hints, random: &mut ChaCha8Rng) -> Vec<u64> {
    let mut row = draw(stream, random);
    for field in &stream.fields {
        let (words, bytes) =
            (&mut row[field.words.clone()], field.signal.width.div_ceil(8) as usize);
        match (flavour, field.kind) {
            // A flag such as `user` often marks a bad packet, which a block may only discard.
            (Flavour::Bytes | Flavour::NonZero, FieldKind::Sideband) if field.signal.width == 1 => {
                words[0] = random.random_ratio(1, 32).into()
            }
            (Flavour::Bytes | Flavour::NonZero, FieldKind::Data) => {
                for byte in 0..bytes {
                    let (word, shift) = (&mut words[byte / 8], 8 * (byte % 8));
                    let value = match ((*word >> shift) as u8, random.random_range(0..12)) {
                        (value, _) if flavour == Flavour::NonZero => value.max(1),
                        (_, 0..=2) => 0,
                        (_, 3) => u8::MAX,
                        (value, 4..=7) => hints.bytes.choose(random).copied().unwrap_or(value),
                        (value, _) => value,
                    };
                    *word = *word & !(0xff << shift) | u64::from(value) << shift;
                }
            }
            (Flavour::Uniform, _) => {}
            _ => (0..3).for_each(|_| bias(field, words, hints, random)),
        }
    }
    row
}

/// Sometimes replaces a value by a corner value, a small one, or one at or beside a constant of the RTL.
fn bias(field: &Field, words: &mut [u64], hints: &Hints, random: &mut ChaCha8Rng) {
    let value = match (random.random_range(0..16), hints.constants.choose(random)) {
        (0, Some(constant)) => {
            constant.wrapping_add_signed([0, 0, -1, 1][random.random_range(0..4)])
        }
        (1, _) => random.random_range(0..64),
        _ => return specialise(field, words, random),
    };
    words.fill(0);
    words[0] = value;
}
