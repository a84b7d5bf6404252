//! The testbench's end of one bus port. It holds what it offers, and holds the DUT to the same.

mod apb;

use super::request::{Burst, Request};
use crate::design::{Rule, hex};
use crate::interface::{Bus, Channel, Interface, Part, Signal};

/// The ports of a running DUT, as 64-bit words with the lowest first.
pub trait BusWires {
    fn put(&mut self, signal: Signal, value: &[u64]);
    fn get(&self, signal: Signal, word: usize) -> u64;
}

/// A rule that the DUT broke on a bus.
#[derive(Clone, Debug)]
pub struct BusBreach {
    pub rule: Rule,
    pub message: String,
    /// What a port should have shown.
    pub expected: Option<(Signal, String)>,
}

pub type Verdict<T = ()> = Result<T, Box<BusBreach>>;

impl BusBreach {
    #[cold]
    pub fn new(rule: Rule, message: String) -> Box<Self> {
        Box::new(Self { rule, message, expected: None })
    }

    #[cold]
    pub fn expecting(mut self: Box<Self>, signal: Option<Signal>, value: &[u64]) -> Box<Self> {
        self.expected = signal.map(|signal| (signal, hex(value, signal.width)));
        self
    }
}

/// A well-mixed function of `value`, for junk that a replay can make again.
#[inline]
pub fn scramble(value: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&value.to_le_bytes())
}

/// The payload of one transfer on any channel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Beat {
    numbers: [u64; Part::Other as usize + 1],
    pub data: [u64; 8],
}

impl Beat {
    pub const EXOKAY: u64 = 1;
    pub const SLVERR: u64 = 2;
    pub const DECERR: u64 = 3;

    #[inline]
    pub fn get(&self, part: Part) -> u64 {
        self.numbers[part as usize]
    }

    #[inline]
    pub fn with(mut self, part: Part, value: u64) -> Self {
        self.numbers[part as usize] = value;
        self
    }

    #[inline]
    pub fn byte(&self, lane: u32) -> u8 {
        (self.data[lane as usize / 8] >> (8 * (lane % 8))) as u8
    }

    #[inline]
    pub fn set_byte(&mut self, lane: u32, value: u8) {
        let (word, shift) = (&mut self.data[lane as usize / 8], 8 * (lane % 8));
        *word = *word & !(0xff << shift) | u64::from(value) << shift;
    }

    #[inline]
    pub fn of(request: &Request) -> Self {
        Self::default()
            .with(Part::Address, request.address)
            .with(Part::Id, request.id)
            .with(Part::Length, (request.beats - 1).into())
            .with(Part::Size, request.size.ilog2().into())
            .with(Part::Burst, request.burst as u64)
            .with(Part::Prot, request.prot.into())
    }

    pub fn request(&self) -> Request {
        let bursts = [Burst::Fixed, Burst::Incr, Burst::Wrap, Burst::Reserved];
        Request {
            address: self.get(Part::Address),
            id: self.get(Part::Id),
            beats: self.get(Part::Length) as u32 + 1,
            size: 1 << self.get(Part::Size),
            burst: bursts[self.get(Part::Burst) as usize],
            prot: self.get(Part::Prot) as u8,
        }
    }
}

/// Sets of channels have a [`Channel::bit`] for each.
pub struct Link<'a> {
    pub bus: &'a Bus,
    interface: &'a Interface,
    /// What each channel carries: our offer, or what the DUT showed last.
    pub beats: [Beat; 5],
    /// The channels on which we have an offer standing.
    pub offered: u8,
    /// The channels on which we are ready. Set it before each edge.
    pub ready: u8,
    /// The channels on which the DUT's valid was high on the last edge.
    pub shown: u8,
    /// The channels that made a transfer on the last edge.
    pub taken: u8,
    /// Nothing carries junk, as in a reset, when the other subordinates of an APB are idle too.
    pub is_quiet: bool,
    judges_hold: bool,
    /// The channels whose offer is not on the wires yet, and those whose last payload still is.
    fresh: u8,
    stale: u8,
    /// The words of each payload of the DUT's that is stalled.
    held: [Vec<u64>; 5],
    /// The state of the junk on idle payloads. Without it, they keep their last value.
    junk: Option<u64>,
    apb: apb::Phase,
}

impl<'a> Link<'a> {
    pub fn new(
        interface: &'a Interface,
        bus: &'a Bus,
        junk: Option<u64>,
        judges_hold: bool,
    ) -> Self {
        // These are the values that AXI gives to signals that a port leaves out.
        let absent = Beat::of(&Request::single(0, bus.bytes))
            .with(Part::Strobes, u64::MAX >> (64 - bus.bytes));
        Self {
            bus,
            interface,
            beats: [absent; 5],
            offered: 0,
            ready: 0,
            shown: 0,
            taken: 0,
            is_quiet: false,
            judges_hold,
            fresh: 0,
            stale: u8::MAX,
            held: Default::default(),
            junk,
            apb: Default::default(),
        }
    }

    /// Forgets every transfer under way, as a reset does.
    pub fn reset(&mut self) {
        (self.offered, self.ready, self.shown, self.taken) = (0, 0, 0, 0);
        self.apb = Default::default();
    }

    #[inline]
    pub fn is_free(&self, channel: Channel) -> bool {
        self.offered & channel.bit() == 0
    }

    #[inline]
    pub fn offer(&mut self, channel: Channel, beat: Beat) {
        self.beats[channel as usize] = beat;
        self.offered |= channel.bit();
        self.fresh |= channel.bit();
    }

    #[inline]
    pub fn took(&self, channel: Channel) -> Option<&Beat> {
        (self.taken & channel.bit() != 0).then(|| &self.beats[channel as usize])
    }

    #[inline]
    pub fn shows(&self, channel: Channel) -> Option<&Beat> {
        (self.shown & channel.bit() != 0).then(|| &self.beats[channel as usize])
    }

    /// The channels on which the DUT's valid is waiting for our ready.
    #[inline]
    pub fn stalled(&self) -> u8 {
        self.shown & !self.taken
    }

    pub fn name(&self, signal: Signal) -> String {
        self.interface.name(signal)
    }

    #[inline]
    pub fn drive(&mut self, wires: &mut impl BusWires) {
        let bus = self.bus;
        if let Some(apb) = bus.apb {
            return self.drive_apb(wires, apb);
        }
        for channel in Channel::ALL {
            let (Some(pins), bit) = (bus.pins(channel), channel.bit()) else { continue };
            if bus.dut_sends(channel) {
                pins.ready.iter().for_each(|&it| wires.put(it, &[(self.ready & bit != 0).into()]));
                continue;
            }
            wires.put(pins.valid, &[(self.offered & bit != 0).into()]);
            if self.offered & bit == 0 {
                self.drive_junk(wires, channel);
            } else if self.fresh & bit != 0 {
                self.drive_offer(wires, channel);
            }
        }
    }

    #[inline]
    pub fn sample(&mut self, wires: &impl BusWires) -> Verdict {
        let bus = self.bus;
        if let Some(apb) = bus.apb {
            return self.sample_apb(wires, apb);
        }
        let stalled = self.stalled();
        (self.shown, self.taken) = (0, 0);
        for channel in Channel::ALL {
            let (Some(pins), bit) = (bus.pins(channel), channel.bit()) else { continue };
            if !bus.dut_sends(channel) {
                if self.offered & bit != 0 && pins.ready.is_none_or(|it| wires.get(it, 0) == 1) {
                    (self.taken, self.offered) = (self.taken | bit, self.offered & !bit);
                }
                continue;
            }
            let (is_valid, must_hold) =
                (wires.get(pins.valid, 0) == 1, stalled & bit != 0 && self.judges_hold);
            if must_hold && !is_valid {
                return Err(self.withdrawn(pins.valid, pins.ready));
            }
            if is_valid {
                (self.shown, self.taken) = (self.shown | bit, self.taken | self.ready & bit);
                match must_hold {
                    true => self.judge_payload(wires, channel)?,
                    false => self.read_payload(wires, channel),
                }
            }
        }
        Ok(())
    }

    /// An AXI valid of the DUT's that is high, which none may be at the end of a reset.
    pub fn raised_valid(&self, wires: &impl BusWires) -> Option<Signal> {
        let sent = Channel::ALL.into_iter().filter(|&it| self.bus.dut_sends(it));
        let mut valids = sent.filter_map(|channel| Some(self.bus.pins(channel)?.valid));
        valids.find(|&valid| self.bus.apb.is_none() && wires.get(valid, 0) == 1)
    }

    #[inline]
    fn drive_offer(&mut self, wires: &mut impl BusWires, channel: Channel) {
        self.put(wires, channel, &self.beats[channel as usize]);
        (self.fresh, self.stale) = (self.fresh & !channel.bit(), self.stale | channel.bit());
    }

    /// Scrambles an idle payload as soon as its transfer is over, and now and then after that.
    #[inline]
    fn drive_junk(&mut self, wires: &mut impl BusWires, channel: Channel) {
        let Some(junk) = self.next_junk() else { return };
        if self.stale & channel.bit() != 0 || junk % 8 == 0 {
            let mut beat = Beat { numbers: [junk; _], data: [junk.rotate_left(17); _] };
            (0..).zip(&mut beat.numbers).for_each(|(nth, it)| *it = it.rotate_right(7 * nth + 3));
            // A neighbour on an APB has registers at the same offsets, which junk would seldom hit.
            if self.bus.apb.is_some() && junk & 16 == 0 {
                beat = beat.with(Part::Address, self.beats[channel as usize].get(Part::Address));
            }
            self.put(wires, channel, &beat);
            self.stale &= !channel.bit();
        }
    }

    #[inline]
    fn next_junk(&mut self) -> Option<u64> {
        self.junk = self.junk.map(scramble);
        self.junk.filter(|_| !self.is_quiet)
    }

    #[inline]
    fn put(&self, wires: &mut impl BusWires, channel: Channel, beat: &Beat) {
        for &(part, signal) in self.bus.pins(channel).map_or(&[][..], |pins| &pins.parts) {
            let mask = u64::MAX >> 64_u32.saturating_sub(signal.width);
            let number = match part {
                Part::Other => continue,
                Part::Data if signal.width > 64 => {
                    wires.put(signal, &beat.data[..signal.words()]);
                    continue;
                }
                Part::Data => beat.data[0],
                Part::Response if signal.width == 1 => beat.get(part) >> 1,
                _ => beat.get(part),
            };
            wires.put(signal, &[number & mask]);
        }
    }

    #[inline]
    fn read_payload(&mut self, wires: &impl BusWires, channel: Channel) {
        let (beat, held) = (&mut self.beats[channel as usize], &mut self.held[channel as usize]);
        held.clear();
        for &(part, signal) in self.bus.pins(channel).map_or(&[][..], |pins| &pins.parts) {
            let start = held.len();
            held.extend((0..signal.words()).map(|word| wires.get(signal, word)));
            match part {
                Part::Data => beat.data[..signal.words()].copy_from_slice(&held[start..]),
                Part::Response if signal.width == 1 => *beat = beat.with(part, held[start] << 1),
                _ => beat.numbers[part as usize] = held[start],
            }
        }
    }

    /// Compares a stalled payload with what it was when it was first shown.
    #[inline]
    fn judge_payload(&self, wires: &impl BusWires, channel: Channel) -> Verdict {
        let (Some(pins), mut held) = (self.bus.pins(channel), &self.held[channel as usize][..])
        else {
            return Ok(());
        };
        for &(_, signal) in &pins.parts {
            let before = held.split_off(..signal.words()).unwrap_or_default();
            if before.iter().enumerate().any(|(word, it)| *it != wires.get(signal, word)) {
                let now: Vec<_> = (0..signal.words()).map(|word| wires.get(signal, word)).collect();
                let message = format!(
                    "{} changed from {} to {} while {} was high and its transfer was not over",
                    self.name(signal),
                    hex(before, signal.width),
                    hex(&now, signal.width),
                    self.name(pins.valid),
                );
                return Err(BusBreach::new(Rule::Hold, message).expecting(Some(signal), before));
            }
        }
        Ok(())
    }

    #[cold]
    fn withdrawn(&self, valid: Signal, ready: Option<Signal>) -> Box<BusBreach> {
        let ready = ready.map_or("its transfer".into(), |ready| self.name(ready));
        let message = format!("{} fell without waiting for {ready}", self.name(valid));
        BusBreach::new(Rule::Hold, message).expecting(Some(valid), &[1])
    }
}
