//! A port, or the part of one that belongs to one stream.

use std::ops::Range;

use bitvec::prelude::*;
use serde::{Deserialize, Serialize};
use stallproof_sim::Port;
use stallproof_sim::netlist::PortBit;

/// A run of a port's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Signal {
    /// Its index in the manifest.
    pub port: usize,
    pub low: u32,
    pub width: u32,
    pub is_whole: bool,
}

impl Signal {
    pub fn whole(ports: &[Port], port: usize) -> Self {
        Self { port, low: 0, width: ports[port].width, is_whole: true }
    }

    /// Part `index` of `count` equal parts, lowest first.
    pub fn part(self, index: u32, count: u32) -> Self {
        let width = self.width / count;
        self.slice(index * width, width)
    }

    pub fn slice(self, low: u32, width: u32) -> Self {
        Self { low: self.low + low, width, is_whole: self.is_whole && width == self.width, ..self }
    }

    #[inline]
    pub fn bits(self) -> impl Iterator<Item = PortBit> {
        (self.low..self.low + self.width).map(move |bit| PortBit { port: self.port, bit })
    }

    /// How many 64-bit words hold its value.
    pub fn words(self) -> usize {
        self.width.div_ceil(64) as usize
    }

    /// As the RTL would spell it: `in_valid`, `in_valid[2]` or `in_data[15:8]`.
    pub fn name(self, ports: &[Port]) -> String {
        let (name, low) = (&ports[self.port].name, self.low);
        match self.width {
            _ if self.is_whole => name.clone(),
            1 => format!("{name}[{low}]"),
            width => format!("{name}[{}:{low}]", low + width - 1),
        }
    }
}

/// A one-bit signal with its polarity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    pub signal: Signal,
    pub inverted: bool,
}

fn range(low: u32, width: u32) -> Range<usize> {
    low as usize..(low + width) as usize
}

/// Some bits of a value that is held as 64-bit words, lowest first.
pub fn bits(words: &[u64], low: u32, width: u32) -> &BitSlice<u64> {
    &words.view_bits()[range(low, width)]
}

/// Overwrites the bits of `words` from `low` up.
pub fn copy_bits(words: &mut [u64], low: u32, value: &BitSlice<u64>) {
    words.view_bits_mut()[range(low, value.len() as u32)].copy_from_bitslice(value);
}
