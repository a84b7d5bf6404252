//! Makes the random script of one run. Its traffic is legal, and is aimed at the measured windows.

use std::collections::BTreeSet;

use std::cmp::Ordering;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::pace::random_pace;
use crate::design::Behaviour;
use crate::interface::{Bus, Channel, Part};
use crate::model::bus::{BusScript, Fate, Habits, Judges, Order, Transaction, Window};
use crate::protocol::bus::{Burst, Request};
use crate::testbench::Setup;

/// The longest burst of the base stimulus.
const BASE_BEATS: u32 = 16;
/// Each write that races with reads costs a reference run.
const RACING_WRITES: usize = 3;

/// The behaviours that the block's subordinate ports have the signals for.
pub fn behaviours(setup: &Setup) -> BTreeSet<Behaviour> {
    let any = |test: fn(&Bus) -> bool| {
        setup.interface.buses.iter().any(|it| it.is_subordinate && test(it))
    };
    let has_bursts = any(|bus| bus.requests_have(Part::Length) && bus.requests_have(Part::Burst));
    let all = [
        (Behaviour::ShortReset, setup.checks_reset() && setup.environment.reset_cycles > 1),
        (Behaviour::PartialWrite, any(|bus| bus.part(Channel::W, Part::Strobes).is_some())),
        (Behaviour::UnmappedAccess, setup.interface.is_bridge()),
        (Behaviour::LongBurst, any(|bus| bus.requests_have(Part::Length))),
        (Behaviour::NarrowBurst, any(|bus| bus.requests_have(Part::Size) && bus.bytes > 1)),
        (Behaviour::UnalignedBurst, any(|bus| bus.apb.is_none() && bus.bytes > 1)),
        (Behaviour::WrapBurst, has_bursts),
        (Behaviour::FixedBurst, has_bursts),
    ];
    all.into_iter().filter_map(|(behaviour, applies)| applies.then_some(behaviour)).collect()
}

pub struct Generator<'a> {
    setup: &'a Setup,
    random: ChaCha8Rng,
    /// The few windows of this run, so that it comes back to what it wrote.
    windows: Vec<&'a Window>,
    /// Ids are drawn from these.
    ids: Vec<u64>,
    transactions: Vec<Transaction>,
    beats: u32,
    group: u32,
}

impl<'a> Generator<'a> {
    pub fn new(setup: &'a Setup, mut random: ChaCha8Rng) -> Self {
        let all = &setup.contract.windows;
        let few = *[1, 2, 4, 8, 32, 256].choose(&mut random).unwrap_or(&1);
        // Windows at one address are taken together, so that rival managers meet there.
        let bases: Vec<_> = all.sample(&mut random, few).map(|window| window.base).collect();
        let windows = all.iter().filter(|window| bases.contains(&window.base)).collect();
        let ids = (0..1 << random.random_range(0..4)).map(|_| random.random()).collect();
        Self { setup, random, windows, ids, transactions: Vec::new(), beats: 0, group: 0 }
    }

    /// A script of about `beats` beats. With `stalls_long`, some stalls overflow a 10-bit counter.
    pub fn script(
        mut self,
        judges: Judges,
        beats: u32,
        stalls_long: bool,
        resets: bool,
    ) -> BusScript {
        // Races cannot be judged where reads have side effects, so half of the scripts have none.
        let may_race = self.random.random();
        for _ in 0..beats {
            match judges {
                _ if self.beats >= beats => break,
                Judges::Readback => self.add_without_hazard(),
                Judges::Invariance => self.add_ordered_group(may_race),
                Judges::Protocol | Judges::Fairness => {
                    let transaction = self.transaction(&|_, _| true, u32::MAX);
                    self.add(transaction);
                }
            }
        }
        let (buses, random) = (self.setup.interface.buses.len(), &mut self.random);
        let longest_phase =
            if stalls_long { 2048 } else { *[4, 16, 64].choose(random).unwrap_or(&4) };
        let edges = (6 * beats as usize).max(4 * longest_phase);
        let mut pace = random_pace(random, buses, edges, longest_phase);
        if judges != Judges::Invariance && self.setup.checks_reset() && resets {
            for _ in 0..edges / 128 {
                pace[buses * random.random_range(0..edges)] |= BusScript::RESET;
            }
        }
        let habits = Habits {
            scrambles: random.random_ratio(7, 8),
            waits_for_valid: random.random_ratio(1, 4),
            order: *[Order::Any, Order::Any, Order::AddressFirst, Order::Together]
                .choose(random)
                .unwrap_or(&Order::Any),
            is_shallow: random.random_ratio(1, 4),
            reorders: random.random(),
            // A DMA may show an error in its status, at a time that depends on the stalls.
            has_errors: random.random() && judges != Judges::Invariance,
        };
        let seed = random.random();
        BusScript {
            transactions: self.transactions,
            pace,
            habits,
            seed,
            judges,
            ..Default::default()
        }
    }

    /// A short script in which one write meets one read, and all else is made alone.
    pub fn one_race(mut self) -> BusScript {
        let race = self.random.random_range(0..8);
        for nth in 0..race + 12 {
            // The reads afterwards show what the race did.
            let kinds = match nth.cmp(&race) {
                Ordering::Less => vec![self.random.random_ratio(3, 4)],
                Ordering::Equal => vec![true, false],
                Ordering::Greater => vec![false],
            };
            for kind in kinds {
                let transaction = self.transaction(&|_, is_write| is_write == kind, 1);
                self.add(transaction);
            }
            self.group += 1;
        }
        let edges = if self.random.random() { 0 } else { 64 };
        let pace = random_pace(&mut self.random, self.setup.interface.buses.len(), edges, 4);
        BusScript {
            transactions: self.transactions,
            pace,
            judges: Judges::Invariance,
            ..Default::default()
        }
    }

    fn add(&mut self, transaction: Option<Transaction>) {
        self.beats += transaction.as_ref().map_or(0, |it| it.request.beats);
        let is_alone = transaction.as_ref().is_some_and(|it| self.must_be_alone(it.fate));
        self.group += u32::from(is_alone);
        self.transactions.extend(transaction.map(|it| Transaction { group: self.group, ..it }));
        self.group += u32::from(is_alone);
    }

    fn must_be_alone(&self, fate: Fate) -> bool {
        let Setup { interface, environment, .. } = self.setup;
        fate == Fate::Refused
            && interface.is_bridge()
            && !environment.has(Behaviour::UnmappedAccess)
    }

    /// Adds a transaction that shares no word with a write of its group, or starts a new group.
    fn add_without_hazard(&mut self) {
        let buses = &self.setup.interface.buses;
        let rest = u64::from(buses.iter().map(|bus| bus.bytes).max().unwrap_or(1) - 1);
        let extent = |transaction: &Transaction| {
            let (first, last) = transaction.request.extent();
            let (port, offset) = match transaction.fate {
                Fate::Forwarded(route) => (Some(route.bus), route.offset),
                _ => (None, 0),
            };
            (port, (first & !rest).wrapping_add(offset), (last | rest).wrapping_add(offset))
        };
        for tries_left in (0..4).rev() {
            let Some(new) = self.transaction(&|_, _| true, u32::MAX) else { return };
            let (port, first, last) = extent(&new);
            let mut group = self.transactions.iter().rev().take_while(|it| it.group == self.group);
            let has_hazard = group.any(|old| {
                let (old_port, old_first, old_last) = extent(old);
                (old.is_write || new.is_write)
                    && old_port == port
                    && old_first <= last
                    && first <= old_last
            });
            if !has_hazard || tries_left == 0 {
                self.group += u32::from(has_hazard);
                return self.add(Some(new));
            }
        }
    }

    /// Adds writes in a fixed order, or reads, or with `may_race` a few writes of one beat among reads.
    fn add_ordered_group(&mut self, may_race: bool) {
        let Some(bus) = self.windows.choose(&mut self.random).map(|window| window.bus) else {
            return;
        };
        let many: usize = self.random.random_range(1..=12);
        let (writes, reads) = match self.random.random_range(0..if may_race { 4 } else { 2 }) {
            0 => (many, 0),
            1 => (0, many),
            _ => (self.random.random_range(1..=RACING_WRITES), many.div_ceil(2)),
        };
        let mut id = None;
        for _ in 0..writes {
            let is_wanted = |window: &Window, is_write| is_write && window.bus == bus;
            let mut write = self.transaction(&is_wanted, if reads > 0 { 1 } else { u32::MAX });
            write.iter_mut().for_each(|it| it.request.id = *id.get_or_insert(it.request.id));
            self.add(write);
        }
        for _ in 0..reads {
            let is_wanted =
                |window: &Window, is_write: bool| !is_write && (may_race || window.bus == bus);
            let mut read = self.transaction(&is_wanted, u32::MAX);
            let ordered = read.iter_mut().filter(|_| !may_race);
            ordered.for_each(|it| it.request.id = *id.get_or_insert(it.request.id));
            self.add(read);
        }
        self.group += 1;
    }

    fn transaction(
        &mut self,
        is_wanted: &dyn Fn(&Window, bool) -> bool,
        most_beats: u32,
    ) -> Option<Transaction> {
        let first_try = if self.random.random_ratio(1, 16) { 12 } else { 0 };
        let (window, is_write, fate) = (first_try..24).find_map(|tries| {
            let (window, is_write) =
                (*self.windows.choose(&mut self.random)?, self.random.random());
            let fate = window.fate(is_write).filter(|_| is_wanted(window, is_write))?;
            // One that is made alone empties the block, so those are kept rare.
            (tries >= 12 || !self.must_be_alone(fate)).then_some((window, is_write, fate))
        })?;
        let (request, bus) =
            (self.request(window, is_write, most_beats), &self.setup.interface.buses[window.bus]);
        if !is_write {
            return Some(Transaction { fate, ..Transaction::read(window.bus, request) });
        }
        let is_partial =
            bus.part(Channel::W, Part::Strobes).is_some() && self.tries(Behaviour::PartialWrite);
        let (keep, set) =
            *[(0, 0), (0, 0xff), (1, 0)].get(self.random.random_range(0..24)).unwrap_or(&(0xff, 0));
        let random = &mut self.random;
        let mut write = Transaction::write(window.bus, request, bus.bytes, || {
            random.random::<u8>() & keep | set
        });
        write
            .strobes
            .iter_mut()
            .filter(|_| is_partial)
            .for_each(|it| *it &= random.random::<u64>());
        Some(Transaction { fate, ..write })
    }

    /// Whether this transaction shows a behaviour, as half of them do if it is allowed.
    fn tries(&mut self, behaviour: Behaviour) -> bool {
        self.setup.environment.has(behaviour) && self.random.random()
    }

    fn request(&mut self, window: &Window, is_write: bool, most_beats: u32) -> Request {
        let bus = &self.setup.interface.buses[window.bus];
        let width = |part| bus.part(Channel::address(is_write), part).map_or(0, |it| it.width);
        let has_lanes = !is_write || bus.part(Channel::W, Part::Strobes).is_some();
        let is_narrow = has_lanes && width(Part::Size) > 0 && self.tries(Behaviour::NarrowBurst);
        let size = bus.bytes
            >> if is_narrow { self.random.random_range(0..=bus.bytes.ilog2()) } else { 0 };
        let room = (window.span / u64::from(size)).max(1) as u32;
        let most = room.min(most_beats).min(1 << width(Part::Length));
        let short = self.random.random_range(1..=most.min(BASE_BEATS));
        let (burst, beats) = match width(Part::Burst) > 0 {
            true if short > 1 && self.tries(Behaviour::WrapBurst) => {
                (Burst::Wrap, 1 << self.random.random_range(1..=most.min(BASE_BEATS).ilog2()))
            }
            true if self.tries(Behaviour::FixedBurst) => (Burst::Fixed, short),
            _ if self.tries(Behaviour::LongBurst) && self.random.random() => {
                (Burst::Incr, self.random.random_range(1..=2 * most).min(most))
            }
            _ => (Burst::Incr, if self.random.random_ratio(1, 3) { 1 } else { short }),
        };
        // Most accesses are near the ends of the window, where they meet each other and its edges.
        let last = if burst == Burst::Incr { room - beats } else { room - 1 };
        let near = self.random.random_range(0..=last.min(2 * BASE_BEATS));
        let place = *[0, near, near, last - near, last, self.random.random_range(0..=last)]
            .choose(&mut self.random)
            .unwrap_or(&0);
        let may_skew = has_lanes && burst != Burst::Wrap && bus.apb.is_none();
        let skew = if may_skew && self.tries(Behaviour::UnalignedBurst) {
            self.random.random_range(0..size)
        } else {
            0
        };
        let id = self.ids.choose(&mut self.random).unwrap_or(&0);
        let is_unmapped = window.fate(is_write) == Some(Fate::Unknown);
        Request {
            address: (window.base + u64::from(place * size + skew)) & bus.last_address(),
            id: id & u64::MAX.checked_shr(64 - bus.id_bits(is_write)).unwrap_or(0),
            beats,
            size,
            burst,
            prot: if is_unmapped && self.random.random() {
                self.random.random_range(0..8)
            } else {
                window.prot
            },
        }
    }
}
