//! A request on an address channel, and the bytes that each of its beats moves.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// No burst may cross a multiple of this many bytes.
pub const PAGE: u64 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Burst {
    Fixed,
    #[default]
    Incr,
    Wrap,
    Reserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub address: u64,
    pub id: u64,
    pub beats: u32,
    /// The bytes in a beat.
    pub size: u32,
    pub burst: Burst,
    pub prot: u8,
}

impl Request {
    /// One word of `size` bytes.
    pub fn single(address: u64, size: u32) -> Self {
        Self { address, id: 0, beats: 1, size, burst: Burst::Incr, prot: 0 }
    }

    /// The address of a beat's first byte.
    #[inline]
    pub fn address_of(&self, beat: u32) -> u64 {
        let size = u64::from(self.size);
        let next = (self.address & !(size - 1)).wrapping_add(size * u64::from(beat));
        match self.burst {
            _ if beat == 0 => self.address,
            Burst::Fixed => self.address,
            Burst::Wrap => {
                let mask = size * u64::from(self.beats) - 1;
                self.address & !mask | next & mask
            }
            Burst::Incr | Burst::Reserved => next,
        }
    }

    /// The address of the word that a beat is in, on a bus of `bytes`, and the lanes that it uses.
    #[inline]
    pub fn lanes(&self, beat: u32, bytes: u32) -> (u64, Range<u32>) {
        let address = self.address_of(beat);
        let first = address as u32 & (bytes - 1);
        (address - u64::from(first), first..((first | (self.size - 1)) + 1).min(bytes))
    }

    /// Those lanes as strobes.
    #[inline]
    pub fn strobes(&self, beat: u32, bytes: u32) -> u64 {
        let (_, lanes) = self.lanes(beat, bytes);
        u64::MAX >> (64 - lanes.len()) << lanes.start
    }

    /// The first and the last address that it touches.
    pub fn extent(&self) -> (u64, u64) {
        let (size, whole) = (u64::from(self.size), u64::from(self.size * self.beats));
        match self.burst {
            Burst::Wrap => (self.address & !(whole - 1), self.address | (whole - 1)),
            _ => (self.address, self.address_of(self.beats - 1) | (size - 1)),
        }
    }

    /// Why AXI forbids it on a bus of `bytes`, if it does.
    pub fn flaw(&self, bytes: u32) -> Option<&'static str> {
        let is_aligned = self.address.is_multiple_of(self.size.into());
        match self.burst {
            _ if self.size > bytes => Some("its beats are wider than the bus"),
            Burst::Reserved => Some("its burst type is reserved"),
            Burst::Fixed if self.beats > 16 => Some("a fixed burst has at most 16 beats"),
            Burst::Wrap if ![2, 4, 8, 16].contains(&self.beats) => {
                Some("a wrapping burst has 2, 4, 8 or 16 beats")
            }
            Burst::Wrap if !is_aligned => Some("a wrapping burst starts at a multiple of its size"),
            _ if self.extent().0 / PAGE != self.extent().1 / PAGE => {
                Some("it crosses a 4 KiB boundary")
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn burst(address: u64, beats: u32, size: u32, burst: Burst) -> Request {
        Request { beats, burst, ..Request::single(address, size) }
    }

    #[test]
    fn each_kind_of_burst_moves_its_own_bytes() {
        let beats = |request: Request| -> Vec<_> {
            let beat = |beat| (request.lanes(beat, 4).0, request.strobes(beat, 4));
            (0..request.beats).map(beat).collect()
        };
        assert_eq!(beats(burst(7, 3, 4, Burst::Incr)), [(4, 0b1000), (8, 15), (12, 15)]);
        assert_eq!(beats(burst(3, 3, 2, Burst::Incr)), [(0, 0b1000), (4, 0b11), (4, 0b1100)]);
        assert_eq!(beats(burst(24, 4, 4, Burst::Wrap)), [(24, 15), (28, 15), (16, 15), (20, 15)]);
        assert_eq!(beats(burst(5, 2, 4, Burst::Fixed)), [(4, 0b1110); 2]);
    }

    #[test]
    fn illegal_bursts_are_named() {
        assert_eq!(burst(0xff0, 4, 4, Burst::Incr).flaw(4), None);
        for (request, words) in [
            (burst(0xff4, 4, 4, Burst::Incr), "4 KiB"),
            (burst(0, 1, 8, Burst::Incr), "wider"),
            (burst(0, 3, 4, Burst::Wrap), "2, 4, 8"),
            (burst(2, 4, 4, Burst::Wrap), "multiple"),
            (burst(0, 17, 4, Burst::Fixed), "at most 16"),
            (burst(0, 1, 4, Burst::Reserved), "reserved"),
        ] {
            assert!(request.flaw(4).is_some_and(|flaw| flaw.contains(words)), "{request:?}");
        }
    }
}
