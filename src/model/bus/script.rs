//! All that the testbench does in one run on a bus block. Case files store these types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::design::Value;
use crate::interface::{Bus, Channel};
use crate::protocol::bus::{Burst, Request};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BusScript {
    /// In the order of their groups.
    pub transactions: Vec<Transaction>,
    /// A byte for each bus on each edge, with a bit for each channel on which we offer or are ready.
    /// After the last edge, we withhold nothing.
    #[serde(with = "hex")]
    pub pace: Vec<u8>,
    pub habits: Habits,
    /// The idle edges before each group.
    pub pause: u32,
    /// It decides the junk on idle payloads, the values of free inputs, and the memories' contents.
    pub seed: u64,
    /// For some free inputs, by name, the value on each of the first edges in place of the seed's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub free: BTreeMap<String, Vec<Value>>,
    pub judges: Judges,

    /// The addresses that are known to change with time alone.
    pub varying: Vec<u64>,
}

impl BusScript {
    pub const WILLING: u8 = 0x1f;
    /// In the first byte of an edge's pace, it starts a reset.
    pub const RESET: u8 = 0x20;

    /// The transactions one at a time, with no stalls.
    pub fn one_at_a_time(transactions: impl IntoIterator<Item = Transaction>) -> Self {
        let numbered = (0..).zip(transactions).map(|(group, it)| Transaction { group, ..it });
        Self { transactions: numbered.collect(), ..Self::default() }
    }
}

/// What a run judges besides the protocol. Each needs traffic that was made for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judges {
    #[default]
    Protocol,
    /// No write shares a byte with another transaction of its group.
    Readback,
    /// The writes of a group have one port and one id, so that their order is fixed.
    Invariance,
    /// Every manager has requests waiting all the time.
    Fairness,
}

/// Legal habits of the DUT's partners that last for a whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Habits {
    /// Idle payloads carry junk. Otherwise they keep their last value.
    pub scrambles: bool,
    /// A ready rises only once its valid has been seen.
    pub waits_for_valid: bool,
    pub order: Order,
    /// A memory takes one read and one write at a time.
    pub is_shallow: bool,
    /// A memory answers different ids out of order.
    pub reorders: bool,
    /// Some words of each memory answer with an error.
    pub has_errors: bool,
}

/// When a memory takes a write's address and its data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Any,
    AddressFirst,
    /// It takes neither until it has seen both.
    Together,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transaction {
    /// The index of its subordinate port.
    pub bus: usize,
    /// It starts only when every transaction of an earlier group is over.
    pub group: u32,
    pub is_write: bool,
    #[serde(flatten)]
    pub request: Request,
    /// For a write, a whole word and its strobes for each beat.
    #[serde(with = "hex")]
    pub data: Vec<u8>,
    pub strobes: Vec<u64>,
    pub fate: Fate,
}

impl Transaction {
    pub fn read(bus: usize, request: Request) -> Self {
        let (data, strobes, fate) = (Vec::new(), Vec::new(), Fate::Unknown);
        Self { bus, group: 0, is_write: false, request, data, strobes, fate }
    }

    /// A write of every byte that the request covers, on a bus of `bytes`.
    pub fn write(bus: usize, request: Request, bytes: u32, data: impl FnMut() -> u8) -> Self {
        Self {
            is_write: true,
            data: std::iter::repeat_with(data).take((request.beats * bytes) as usize).collect(),
            strobes: (0..request.beats).map(|beat| request.strobes(beat, bytes)).collect(),
            ..Self::read(bus, request)
        }
    }

    /// Cuts a burst down to at most this many beats. One that wraps would then touch other bytes.
    pub fn shorten(&mut self, beats: u32) {
        if beats < self.request.beats && self.request.burst != Burst::Wrap {
            self.data.truncate(self.data.len() / self.request.beats as usize * beats as usize);
            self.strobes.truncate(beats as usize);
            self.request.beats = beats;
        }
    }

    /// The address and the value of each byte that it writes.
    pub fn written(&self, bytes: u32) -> impl Iterator<Item = (u64, u8)> {
        (0..).zip(&self.strobes).flat_map(move |(beat, strobes)| {
            let (word, lanes) = self.request.lanes(beat, bytes);
            let byte = move |lane: u32| {
                (word + u64::from(lane), self.data[(beat * bytes + lane) as usize])
            };
            lanes.filter(move |lane| strobes >> lane & 1 == 1).map(byte)
        })
    }

    /// Whether it can be run on these ports, which one from a case file may not.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only a replay reads a case"))]
    pub fn fits(&self, buses: &[Bus]) -> bool {
        let Request { beats, size, .. } = self.request;
        let Some(bus) = buses.get(self.bus).filter(|bus| bus.is_subordinate) else { return false };
        let words = if self.is_write { beats as usize } else { 0 };
        bus.has(Channel::address(self.is_write))
            && (1..=256).contains(&beats)
            && size.is_power_of_two()
            && self.request.flaw(bus.bytes).is_none()
            && (self.strobes.len(), self.data.len()) == (words, words * bus.bytes as usize)
            && !matches!(self.fate, Fate::Forwarded(route) if route.bus >= buses.len())
    }
}

/// What the address map says will become of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Unknown,
    /// The block itself answers it with an error.
    Refused,
    Forwarded(Route),
    /// The block is a RAM, and holds these bytes.
    Stored,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// The index of the manager port.
    pub bus: usize,
    /// What is added to the address, modulo 2^64.
    pub offset: u64,
    pub prot: u8,
    /// The beats that one word takes there.
    pub beats: u32,
}
