//! Chooses the windows of addresses that traffic is aimed at, and finds what must become of each.

use std::collections::BTreeSet;

use stallproof_sim::PowerUp;

use super::map::Map;
use super::prober::{Outcome, Probed, Prober};
use crate::catalogue::{Caveat, Gap};
use crate::interface::{Channel, Part};
use crate::model::bus::{BusScript, Fate, Route, Window};
use crate::probe::data_sheet::BusSheet;
use crate::protocol::bus::{PAGE, scramble};
use crate::trial::bus::Player;

/// The most regions of a map that get windows, and the most registers that do.
const MOST_REGIONS: usize = 64;
const MOST_REGISTERS: usize = 256;
/// How many addresses that show no sign of life are used too, from each end of those tried.
const DULL_ADDRESSES: usize = 8;
/// The words in a window of a port that has no bursts.
const SIMPLE_WORDS: u64 = 64;

pub fn choose(
    prober: &Prober,
    maps: &[Map],
    sheet: &mut BusSheet,
) -> Probed<(Vec<Window>, Vec<Caveat<Gap>>)> {
    let mut outcomes = maps.iter().flat_map(|map| map.seen.values());
    let is_bridge = outcomes.any(|outcome| matches!(outcome, Outcome::Forwarded(_)));
    let is_memory = prober.context.plan.settings.contract.memory == Some(true);
    let mut windows = Vec::new();
    for own in maps.chunk_by(|a, b| a.bus == b.bus) {
        let port = Port { prober, maps: own, bus: own[0].bus, prot: own[0].prot };
        windows.extend(match own {
            _ if is_bridge => port.measured_windows(port.sites(), PAGE)?,
            [_, _] if is_memory => port.memory_windows(sheet)?,
            _ => port.register_windows(sheet)?,
        });
    }
    let mut gaps = Vec::new();
    if is_bridge {
        gaps = super::gaps::of_bridge(prober, maps, &windows);
    } else if is_memory && !windows.iter().any(Window::is_stored) {
        let message = "no port could both write and read an address, so nothing was read back";
        gaps.push(Caveat::new(Gap::IdlePort, message));
    }
    Ok((windows, gaps))
}

/// One subordinate port, with the maps of its reads and of its writes.
struct Port<'a> {
    prober: &'a Prober<'a>,
    maps: &'a [Map],
    bus: usize,
    prot: u8,
}

impl Port<'_> {
    /// The largest window that the port's requests can use.
    fn widest(&self) -> u64 {
        let (bus, unit) = (&self.prober.buses[self.bus], self.prober.unit);
        let most =
            if bus.requests_have(Part::Length) { PAGE } else { PAGE.min(SIMPLE_WORDS * unit) };
        ((most - 1).min(bus.last_address()) + 1).max(unit)
    }

    /// Where windows start: at both ends of each region, somewhere within it, and where a read
    /// and a write of one address part ways.
    fn sites(&self) -> BTreeSet<(u64, u8)> {
        let (mut sites, widest, unit) = (BTreeSet::new(), self.widest(), self.prober.unit);
        for region in self.maps.iter().flat_map(|map| map.regions().into_iter().take(MOST_REGIONS))
        {
            let (first, last) = (region[0].0, region[region.len() - 1].0);
            let within = first + scramble(first) % (last - first).saturating_add(unit);
            let start = |address: u64| (address & !(widest - 1)).max(first);
            let prot = 7 - (scramble(first) % 4) as u8;
            sites.extend([(first, self.prot), (start(last), self.prot), (start(within), prot)]);
        }
        if let [reads, writes] = self.maps {
            let is_split =
                |(address, read): &(&u64, &Outcome)| match (read, writes.seen.get(address)) {
                    (Outcome::Forwarded(read), Some(Outcome::Forwarded(write))) => {
                        read.offset != write.offset
                    }
                    _ => false,
                };
            sites
                .extend(reads.seen.iter().filter(is_split).take(4).map(|(at, _)| (*at, self.prot)));
        }
        sites
    }

    /// A window at each site, doubled for as long as both ends of its new half fare as its base does.
    fn measured_windows(&self, sites: BTreeSet<(u64, u8)>, most: u64) -> Probed<Vec<Window>> {
        let (unit, widest) = (self.prober.unit, self.widest().min(most));
        let mut windows = Vec::new();
        for (base, prot) in sites {
            let halves = std::iter::successors(Some(unit), |half| Some(2 * half));
            let halves =
                halves.take_while(|half| 2 * half <= widest && base.is_multiple_of(2 * half));
            let offsets: Vec<_> =
                [0].into_iter().chain(halves.flat_map(|half| [half, 2 * half - unit])).collect();
            let (mut outcomes, mut doublings) = ([None; 2], usize::MAX);
            for map in self.maps {
                let seen = self.prober.ask(
                    self.bus,
                    map.is_write,
                    offsets.iter().map(|it| (base + it, prot)),
                )?;
                doublings =
                    doublings.min(seen[1..].iter().take_while(|it| **it == seen[0]).count() / 2);
                outcomes[usize::from(map.is_write)] = Some(seen[0]);
            }
            let fates = [false, true].map(|is_write| self.fate(outcomes, is_write));
            windows.push(Window { bus: self.bus, base, span: unit << doublings, prot, fates });
        }
        Ok(windows)
    }

    /// A read and a write of one address must meet in one place. Where they were seen not to, the
    /// read's route is demanded of both, and the searches find the fault.
    fn fate(&self, outcomes: [Option<Outcome>; 2], is_write: bool) -> Option<Fate> {
        let route = |is_write: bool| match outcomes[usize::from(is_write)] {
            Some(Outcome::Forwarded(route)) => Some(route),
            _ => None,
        };
        let other =
            route(!is_write).filter(|it| self.prober.buses[it.bus].has(Channel::address(is_write)));
        match (outcomes[usize::from(is_write)]?, other) {
            (Outcome::Forwarded(own), Some(read)) if is_write && own.bus == read.bus => {
                Some(Fate::Forwarded(Route { offset: read.offset, ..own }))
            }
            (Outcome::Forwarded(own), _) | (Outcome::OKAY, Some(own)) => Some(Fate::Forwarded(own)),
            // A write to a register of the block's own might change the map.
            (Outcome::OKAY, None) => (!is_write).then_some(Fate::Unknown),
            (Outcome::Answered(_), _) => Some(Fate::Refused),
            (Outcome::Unknown, _) => None,
        }
    }

    /// The windows of a RAM. It ends below the lowest of the top address bits that it ignores or refuses.
    fn memory_windows(&self, sheet: &mut BusSheet) -> Probed<Vec<Window>> {
        let (prober, bus) = (self.prober, &self.prober.buses[self.bus]);
        let mut served = self.maps[0].seen.iter().filter(|(_, outcome)| **outcome == Outcome::OKAY);
        let Some((&base, _)) = served.next() else { return self.register_windows(sheet) };
        let access = |address, data| prober.single(self.bus, data, (address, self.prot));
        let mut size_bits = prober.unit.ilog2();
        for bit in (size_bits..bus.address_bits).rev() {
            let other = base ^ 1 << bit;
            let accesses = [(base, Some(0x5a)), (other, Some(0xc3)), (base, None), (other, None)];
            let records =
                prober.one_at_a_time(accesses.map(|(address, data)| access(address, data)))?;
            if records[2].data != records[3].data && records[3].data.first() == Some(&0xc3) {
                size_bits = bit + 1;
                break;
            }
        }
        sheet.memory_bytes = 1_u64.checked_shl(size_bits);
        let is_inside = |address: u64| (address ^ base).checked_shr(size_bits).unwrap_or(0) == 0;
        let bits = (prober.unit.ilog2()..size_bits).map(|bit| base ^ 1 << bit);
        let sites = self
            .sites()
            .into_iter()
            .map(|(site, _)| site)
            .chain(bits)
            .filter(|&site| is_inside(site));
        let mut windows = self.measured_windows(
            sites.map(|site| (site, self.prot)).collect(),
            sheet.memory_bytes.unwrap_or(PAGE),
        )?;
        for window in windows.iter_mut().filter(|window| window.fate(false) == Some(Fate::Unknown))
        {
            window.fates = [Some(Fate::Stored); 2];
        }
        Ok(windows)
    }

    /// The addresses whose first read depends on the power-up state.
    fn unknown_after_reset(&self, addresses: &BTreeSet<u64>) -> Probed<Vec<u64>> {
        let can_read = self.prober.buses[self.bus].has(Channel::Ar);
        let reads = || {
            addresses
                .iter()
                .filter(|_| can_read)
                .map(|&it| self.prober.single(self.bus, None, (it, self.prot)))
        };
        let first = self.prober.one_at_a_time(reads())?;
        let zeroed = Player { power_up: PowerUp::Zeros, ..self.prober.player };
        let other = zeroed.play_patiently(&BusScript::one_at_a_time(reads())).records;
        let answers = addresses.iter().zip(first.iter().zip(&other));
        let unknown =
            answers.filter(|(_, (a, b))| !a.has_error() && b.is_over() && a.data != b.data);
        Ok(unknown.map(|(address, _)| *address).collect())
    }

    /// Windows on the addresses that read as anything but 0, or that a write changes, and on a few others.
    fn register_windows(&self, sheet: &mut BusSheet) -> Probed<Vec<Window>> {
        let (prober, bus) = (self.prober, &self.prober.buses[self.bus]);
        let tried: BTreeSet<_> =
            self.maps.iter().flat_map(|map| map.seen.keys().copied()).collect();
        sheet
            .unknown_after_reset
            .extend(self.unknown_after_reset(&tried)?.iter().map(|it| format!("{it:#x}")));
        let steps: Vec<_> = [None, Some(0xa5), None]
            .into_iter()
            .filter(|it| bus.has(Channel::address(it.is_some())))
            .collect();
        let accesses = tried.iter().flat_map(|&address| {
            steps.iter().map(move |&data| prober.single(self.bus, data, (address, self.prot)))
        });
        let records = prober.one_at_a_time(accesses)?;
        let (mut live, mut dull) = (Vec::new(), Vec::new());
        for (&address, records) in tried.iter().zip(records.chunks(steps.len())) {
            let is_live = records.iter().any(|it| {
                !it.has_error() && (it.data.iter().any(|&byte| byte != 0) || steps.len() == 1)
            });
            if is_live { live.push(address) } else { dull.push(address) }
        }
        let span = if bus.requests_have(Part::Length) { self.widest() } else { bus.bytes.into() };
        let others = dull.iter().take(DULL_ADDRESSES).chain(dull.iter().rev().take(DULL_ADDRESSES));
        let bases: BTreeSet<_> =
            live.iter().take(MOST_REGISTERS).chain(others).map(|it| it & !(span - 1)).collect();
        let fates = [false, true]
            .map(|is_write| bus.has(Channel::address(is_write)).then_some(Fate::Unknown));
        Ok(bases
            .into_iter()
            .map(|base| Window { bus: self.bus, base, span, prot: self.prot, fates })
            .collect())
    }
}
