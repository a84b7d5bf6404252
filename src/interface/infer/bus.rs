//! Finds the AXI4, AXI4-Lite and APB ports by their standard names.

mod names;

use std::collections::BTreeMap;

use stallproof_sim::Direction;

use self::names::Job;
use super::pool::Pool;
use crate::catalogue::{Refusable, refuse_as};
use crate::interface::bus::{ApbPins, Bus, Channel, ChannelPins, Part};
use crate::interface::signal::Signal;

/// A beat's strobes are one 64-bit word.
const MAX_DATA_BITS: u32 = 512;
const MAX_BUSES: usize = 64;

/// The ports whose names put them on one bus, or on one vector of buses.
struct Group {
    name: String,
    is_subordinate: bool,
    is_apb: bool,
    ports: Vec<(Job, Signal)>,
}

/// The buses, subordinate ports first. Their ports are claimed.
pub fn find(pool: &mut Pool) -> Refusable<Vec<Bus>> {
    refuse_other_buses(pool)?;
    let groups: Vec<_> = groups(pool).into_iter().filter(Group::is_bus).collect();
    let mut buses = Vec::new();
    for group in &groups {
        group.vet(pool)?;
        let count = group.count();
        let shares = group.shares_requests(&buses);
        for index in 0..count {
            let bus = group.bus(pool, index, shares)?;
            vet_widths(pool, &bus)?;
            buses.push(bus);
        }
    }
    if buses.len() > MAX_BUSES {
        refuse_as!(
            TooLarge,
            "{} has {} bus ports, and the limit is {MAX_BUSES}; check a smaller configuration",
            pool.top,
            buses.len()
        );
    }
    buses.iter().flat_map(Bus::signals).for_each(|signal| pool.claim(signal.port));
    Ok(buses)
}

#[cfg(feature = "cli")]
pub fn has_any(pool: &Pool) -> bool {
    groups(pool).iter().any(Group::is_bus)
}

fn groups(pool: &Pool) -> Vec<Group> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for (index, port) in pool.ports.iter().enumerate() {
        let Some((job, stem)) = names::read(&port.name) else { continue };
        let is_manager = job.is_from_manager() != (port.direction == Direction::Input);
        // Port 10 comes after port 9.
        let stem: Vec<_> = stem.into_iter().map(|word| (word.parse::<u64>().ok(), word)).collect();
        found.entry((is_manager, job.is_apb(), stem)).or_default().push((job, pool.whole(index)));
    }
    let group = |((is_manager, is_apb, stem), ports): ((bool, bool, Vec<(_, String)>), _)| {
        let name = stem.into_iter().map(|(_, word)| word).collect::<Vec<_>>().join("_");
        let protocol = if is_apb { "apb" } else { "axi" };
        let name = if name.is_empty() { protocol.to_owned() } else { name };
        Group { name, is_subordinate: !is_manager, is_apb, ports }
    };
    let mut groups: Vec<_> = found.into_iter().map(group).collect();
    let names: Vec<_> = groups.iter().map(|group| group.name.clone()).collect();
    for group in groups.iter_mut().filter(|group| !group.is_subordinate) {
        if names.iter().filter(|name| **name == group.name).count() > 1 {
            group.name += "_out";
        }
    }
    groups
}

impl Group {
    fn get(&self, job: Job) -> Option<Signal> {
        self.ports.iter().find(|(other, _)| *other == job).map(|(_, signal)| *signal)
    }

    fn has_channel(&self, channel: Channel) -> bool {
        self.get(Job::Valid(channel)).and(self.get(Job::Ready(channel))).is_some()
    }

    fn has_half(&self, is_write: bool) -> bool {
        let (address, data) =
            (Channel::address(is_write), if is_write { Channel::W } else { Channel::R });
        if self.is_apb {
            return self.get(Job::ApbPart(data, Part::Data)).is_some();
        }
        [(address, Part::Address), (data, Part::Data)]
            .into_iter()
            .all(|(it, part)| self.has_channel(it) && self.get(Job::Part(it, part)).is_some())
    }

    fn is_bus(&self) -> bool {
        let apb = [Job::Select, Job::Enable, Job::Write, Job::ApbPart(Channel::Aw, Part::Address)];
        (self.has_half(true) || self.has_half(false))
            && (!self.is_apb || apb.into_iter().all(|job| self.get(job).is_some()))
    }

    /// How many buses are packed into its ports.
    fn count(&self) -> u32 {
        let jobs = [Job::Select, Job::Valid(Channel::Aw), Job::Valid(Channel::Ar)];
        jobs.into_iter().find_map(|job| self.get(job)).map_or(1, |signal| signal.width)
    }

    /// Whether a vector of manager ports has one address and one data bus for all of them.
    fn shares_requests(&self, earlier: &[Bus]) -> bool {
        let count = self.count();
        let requests = || self.ports.iter().filter(|(job, _)| job.is_from_manager());
        let mut parts = requests().filter_map(|(job, signal)| match job {
            Job::Part(_, part) | Job::ApbPart(_, part) => Some((*part, signal.width)),
            _ => None,
        });
        let is_one = |(part, width): (Part, u32)| {
            let sources = || earlier.iter().filter(|bus| bus.is_subordinate);
            !width.is_multiple_of(count)
                || part == Part::Data
                    && sources().any(|bus| 8 * bus.bytes == width)
                    && self
                        .get(Job::Part(Channel::R, Part::Data))
                        .is_none_or(|it| it.width != width)
        };
        let is_shared = match self.get(Job::Write) {
            Some(write) => write.width == 1,
            None => parts.any(is_one),
        };
        count > 1 && !self.is_subordinate && is_shared
    }

    fn vet(&self, pool: &Pool) -> Refusable<()> {
        if self.get(Job::WriteDataId).is_some() {
            refuse_as!(
                UnsupportedBus,
                "`{}` of {} has `wid`, so it is AXI3, which is not supported; AXI4, AXI4-Lite and APB are",
                self.name,
                pool.top
            );
        }
        for &(job, signal) in &self.ports {
            let name = pool.name(signal.port);
            let is_optional =
                matches!(job, Job::Part(_, Part::Other | Part::Prot) | Job::ApbPart(_, Part::Prot));
            if pool.is_set_aside(signal.port) && !is_optional {
                refuse_as!(
                    BadFlag,
                    "`{name}` is part of the bus `{}`, and cannot be tied, freed or ignored; only sidebands such as prot and user can",
                    self.name
                );
            }
            // A channel that was left out would be held idle, and the block passed on the rest.
            if let Job::Valid(channel) | Job::Ready(channel) = job {
                let is_write = matches!(channel, Channel::Aw | Channel::W | Channel::B);
                if !self.has_half(is_write) || !self.has_channel(channel) {
                    refuse_as!(
                        UnsupportedBus,
                        "`{name}` of {} belongs to a channel that lacks its valid, its ready, its address or its data, which is not supported",
                        pool.top
                    );
                }
            }
        }
        Ok(())
    }

    /// Bus `index` of the vector. With `shares`, the requests' payload is not cut up.
    fn bus(&self, pool: &Pool, index: u32, shares: bool) -> Refusable<Bus> {
        let count = self.count();
        let mut own = Vec::new();
        for &(job, signal) in self.ports.iter().filter(|(_, it)| !pool.is_set_aside(it.port)) {
            let is_shared = match job {
                Job::Enable | Job::Write => signal.width == 1 && !self.is_subordinate,
                Job::Part(..) | Job::ApbPart(..) => shares && job.is_from_manager(),
                _ => false,
            };
            if !is_shared && !signal.width.is_multiple_of(count) {
                refuse_as!(
                    UnsupportedBus,
                    "`{}` of {} cannot be shared among {count} buses; give each its own, in a wrapper",
                    pool.name(signal.port),
                    pool.top
                );
            }
            own.push((job, if is_shared { signal } else { signal.part(index, count) }));
        }
        let name = if count > 1 { format!("{}[{index}]", self.name) } else { self.name.clone() };
        Ok(Self { name, ports: own, ..*self }.assemble())
    }

    /// The group as one bus.
    fn assemble(self) -> Bus {
        let apb = self.get(Job::Select).zip(self.get(Job::Enable)).zip(self.get(Job::Write));
        let apb = apb.map(|((select, enable), write)| ApbPins {
            select,
            enable,
            write,
            ready: self.get(Job::ApbReady),
        });
        let channels = Channel::ALL.map(|channel| {
            let parts = self.ports.iter().filter_map(|&(job, signal)| match job {
                Job::Part(own, part) if own == channel => Some((part, signal)),
                // APB's reads share the address and the response of its writes.
                Job::ApbPart(own, part)
                    if own == channel
                        || [(Channel::Aw, Channel::Ar), (Channel::B, Channel::R)]
                            .contains(&(own, channel)) =>
                {
                    Some((part, signal))
                }
                _ => None,
            });
            let mut parts: Vec<_> = parts.collect();
            parts.sort();
            let is_write = matches!(channel, Channel::Aw | Channel::W | Channel::B);
            let (valid, ready) = match apb {
                Some(apb) => (self.has_half(is_write).then_some(apb.select)?, apb.ready),
                None => (self.get(Job::Valid(channel))?, self.get(Job::Ready(channel))),
            };
            Some(ChannelPins { valid, ready, parts })
        });
        let Self { name, is_subordinate, .. } = self;
        let mut bus = Bus { name, is_subordinate, address_bits: 0, bytes: 0, channels, apb };
        let widths = |channels: [Channel; 2], part| {
            let signals = channels.into_iter().filter_map(|channel| bus.part(channel, part));
            signals.map(|signal| signal.width).min().unwrap_or(0)
        };
        (bus.address_bits, bus.bytes) = (
            widths([Channel::Aw, Channel::Ar], Part::Address),
            widths([Channel::W, Channel::R], Part::Data) / 8,
        );
        bus
    }
}

fn vet_widths(pool: &Pool, bus: &Bus) -> Refusable<()> {
    for pins in bus.channels.iter().flatten() {
        let handshake = [pins.valid].into_iter().chain(pins.ready).map(|it| (Part::Last, it));
        for (part, signal) in handshake.chain(pins.parts.iter().copied()) {
            let (width, name) = (signal.width, signal.name(pool.ports));
            let (fits, wanted) = match part {
                Part::Data if width > MAX_DATA_BITS => refuse_as!(
                    TooLarge,
                    "`{name}` has {width} bits, and the limit for a bus is {MAX_DATA_BITS}; check a narrower configuration"
                ),
                Part::Data => (
                    width == 8 * bus.bytes && bus.bytes.is_power_of_two(),
                    "8, 16, 32 bits or so on, the same for reads and writes",
                ),
                Part::Strobes => (width == bus.bytes, "a bit for each byte"),
                Part::Address | Part::Id => (width <= 64, "at most 64 bits"),
                Part::Length => (width <= 8, "at most 8 bits"),
                Part::Size => (width == 3, "3 bits"),
                Part::Prot => (width <= 3, "at most 3 bits"),
                Part::Burst => (width == 2, "2 bits"),
                Part::Response if bus.apb.is_none() => (width == 2, "2 bits"),
                Part::Response | Part::Last => (width == 1, "one bit"),
                Part::Other => (true, ""),
            };
            if !fits {
                refuse_as!(
                    UnsupportedBus,
                    "`{name}` of {} is {width} bits wide, where {} has {wanted}; set the parameters that size it with -G",
                    pool.top,
                    bus.protocol()
                );
            }
        }
    }
    Ok(())
}

/// Such a port would be held idle, and the block blamed for waiting on it.
fn refuse_other_buses(pool: &Pool) -> Refusable<()> {
    let find = |word: &str| {
        let is_named = |port: &usize| names::words(pool.name(*port)).iter().any(|it| it == word);
        (0..pool.ports.len()).filter(|&port| !pool.is_set_aside(port)).find(is_named)
    };
    let wishbone = find("cyc").filter(|_| find("stb").is_some() && find("ack").is_some());
    let found = [("AHB", find("htrans")), ("Wishbone", wishbone)];
    if let Some((bus, port)) = found.into_iter().find_map(|(bus, port)| Some((bus, port?))) {
        refuse_as!(
            UnsupportedBus,
            "`{}` shows that {} has a port for {bus}, which is not supported; AXI4, AXI4-Lite and APB are",
            pool.name(port),
            pool.top
        );
    }
    Ok(())
}
