//! A memory-mapped port, as five channels. AXI4-Lite is AXI4 without its optional signals, and APB
//! is the same five channels behind one select.

use serde::{Deserialize, Serialize};

use super::signal::Signal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Channel {
    Aw,
    W,
    B,
    Ar,
    R,
}

impl Channel {
    pub const ALL: [Self; 5] = [Self::Aw, Self::W, Self::B, Self::Ar, Self::R];

    /// Whether it goes from the manager to the subordinate.
    #[inline]
    pub fn is_request(self) -> bool {
        !matches!(self, Self::B | Self::R)
    }

    /// Its bit in a set of channels.
    #[inline]
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }

    pub fn address(is_write: bool) -> Self {
        if is_write { Self::Aw } else { Self::Ar }
    }

    pub fn response(is_write: bool) -> Self {
        if is_write { Self::B } else { Self::R }
    }

    pub fn label(self) -> &'static str {
        ["AW", "W", "B", "AR", "R"][self as usize]
    }
}

/// What a signal of a channel carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    Address,
    Data,
    Response,
    Strobes,
    Last,
    Id,
    Length,
    Size,
    Burst,
    Prot,
    /// `lock`, `cache`, `user` and the like. An input stays 0, and an output must only hold.
    Other,
}

/// The signals of one channel. On APB, `valid` is `psel` and `ready` is `pready`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChannelPins {
    pub valid: Signal,
    pub ready: Option<Signal>,
    pub parts: Vec<(Part, Signal)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ApbPins {
    pub select: Signal,
    pub enable: Signal,
    pub write: Signal,
    /// APB2 has none, and so no wait states.
    pub ready: Option<Signal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bus {
    /// What its ports' names share, such as `s_axi` or `m_axil[2]`.
    pub name: String,
    /// The DUT answers requests here. Otherwise it issues them.
    pub is_subordinate: bool,
    pub address_bits: u32,
    /// The bytes in a word of data.
    pub bytes: u32,
    pub channels: [Option<ChannelPins>; 5],
    pub apb: Option<ApbPins>,
}

impl Bus {
    #[inline]
    pub fn pins(&self, channel: Channel) -> Option<&ChannelPins> {
        self.channels[channel as usize].as_ref()
    }

    #[inline]
    pub fn has(&self, channel: Channel) -> bool {
        self.pins(channel).is_some()
    }

    pub fn part(&self, channel: Channel, part: Part) -> Option<Signal> {
        self.pins(channel)?.parts.iter().find(|(other, _)| *other == part).map(|(_, it)| *it)
    }

    /// Whether the DUT drives the channel's valid and payload.
    #[inline]
    pub fn dut_sends(&self, channel: Channel) -> bool {
        channel.is_request() != self.is_subordinate
    }

    /// `true` for its write half and `false` for its read half, if it has them.
    pub fn halves(&self) -> impl Iterator<Item = bool> + '_ {
        [false, true].into_iter().filter(|&is_write| self.has(Channel::address(is_write)))
    }

    /// The bits of the id that a request carries and its response returns.
    pub fn id_bits(&self, is_write: bool) -> u32 {
        let width = |channel| self.part(channel, Part::Id).map_or(0, |signal| signal.width);
        width(Channel::address(is_write)).min(width(Channel::response(is_write)))
    }

    /// Whether either address channel has this signal.
    pub fn requests_have(&self, part: Part) -> bool {
        self.halves().any(|is_write| self.part(Channel::address(is_write), part).is_some())
    }

    /// Whether it is AXI4-Lite or APB: one whole word to a transaction, and no ids.
    pub fn is_simple(&self) -> bool {
        ![Part::Length, Part::Size, Part::Id].into_iter().any(|part| self.requests_have(part))
    }

    pub fn last_address(&self) -> u64 {
        u64::MAX >> (64 - self.address_bits)
    }

    pub fn protocol(&self) -> &'static str {
        match self.apb {
            Some(_) => "APB",
            None if self.is_simple() => "AXI4-Lite",
            None => "AXI4",
        }
    }

    /// The valid of AW, if this is the valid of W.
    pub fn address_valid_for(&self, valid: Signal) -> Option<Signal> {
        self.pins(Channel::W)
            .filter(|pins| pins.valid == valid)
            .and(Some(self.pins(Channel::Aw)?.valid))
    }

    /// Its signals under a heading for each channel, handshakes first. APB has one heading.
    pub fn groups(&self) -> Vec<(String, Vec<Signal>)> {
        let present = Channel::ALL.into_iter().filter_map(|it| Some((it, self.pins(it)?)));
        let parts = |pins: &ChannelPins| pins.parts.iter().map(|it| it.1).collect::<Vec<_>>();
        let Some(ApbPins { select, enable, write, ready }) = self.apb else {
            let group = |(channel, pins): (Channel, &ChannelPins)| {
                let signals = [pins.valid].into_iter().chain(pins.ready).chain(parts(pins));
                (format!("{} {}", self.name, channel.label()), signals.collect())
            };
            return present.map(group).collect();
        };
        let mut signals: Vec<_> =
            [select, enable].into_iter().chain(ready).chain([write]).collect();
        for signal in present.flat_map(|(_, pins)| parts(pins)) {
            if !signals.contains(&signal) {
                signals.push(signal);
            }
        }
        vec![(self.name.clone(), signals)]
    }

    pub fn signals(&self) -> impl Iterator<Item = Signal> + use<> {
        self.groups().into_iter().flat_map(|(_, signals)| signals)
    }

    /// The valids and readies that the testbench drives.
    pub fn handshake_inputs(&self) -> Vec<Signal> {
        let input = |channel| {
            let pins = self.pins(channel)?;
            if self.dut_sends(channel) { pins.ready } else { Some(pins.valid) }
        };
        match self.apb {
            Some(apb) if self.is_subordinate => vec![apb.select],
            Some(apb) => apb.ready.into_iter().collect(),
            None => Channel::ALL.into_iter().filter_map(input).collect(),
        }
    }

    /// Its line of the report, after its name.
    pub fn describe(&self) -> String {
        let half = match self.halves().collect::<Vec<_>>()[..] {
            [true] => ", writes only",
            [false] => ", reads only",
            _ => "",
        };
        let ids = match self.id_bits(true).max(self.id_bits(false)) {
            0 => String::new(),
            bits => format!(", {bits}-bit ids"),
        };
        let role = if self.is_subordinate { "subordinate" } else { "manager" };
        let (protocol, address, data) = (self.protocol(), self.address_bits, 8 * self.bytes);
        format!("{protocol} {role}, {address}-bit address, {data}-bit data{ids}{half}")
    }
}
