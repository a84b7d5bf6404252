//! Measures the address map: where a read or a write of each address goes.

use std::collections::BTreeMap;

use super::prober::{Outcome, Probed, Prober};
use super::{candidates, solve};
use crate::interface::Bus;
use crate::model::bus::{Route, response_name};
use crate::probe::data_sheet::Region;

/// A map with more regions than this has its lowest boundaries found, and the rest only roughly.
const MOST_BOUNDARIES: usize = 64;

/// What was seen of the reads, or of the writes, of one subordinate port.
pub struct Map {
    pub bus: usize,
    pub is_write: bool,
    pub prot: u8,
    pub seen: BTreeMap<u64, Outcome>,
}

pub fn measure(prober: &Prober) -> Probed<Vec<Map>> {
    let (constants, mut maps) = (candidates::constants(prober.context), Vec::new());
    for (index, bus) in prober.subordinates() {
        let mut addresses = candidates::addresses(bus, prober.unit, &constants);
        for is_write in bus.halves() {
            let mut map = Map { bus: index, is_write, prot: 0, seen: BTreeMap::new() };
            map.add(prober, addresses.iter().copied().collect())?;
            for to in map.missing(prober, &maps) {
                let found = solve::address(prober, bus, is_write, to);
                addresses.extend(found);
                map.add(prober, Vec::from_iter(found))?;
            }
            // A block may serve only privileged accesses.
            if map.seen.values().all(|outcome| matches!(outcome, Outcome::Answered(1..))) {
                map.prot = 1;
                map.add(prober, addresses.iter().copied().collect())?;
            }
            while let middles @ [_, ..] = &map.middles(prober.unit)[..] {
                map.add(prober, middles.to_vec())?;
            }
            maps.push(map);
        }
    }
    Ok(maps)
}

impl Map {
    fn add(&mut self, prober: &Prober, addresses: Vec<u64>) -> Probed<()> {
        let outcomes =
            prober.ask(self.bus, self.is_write, addresses.iter().map(|&it| (it, self.prot)))?;
        self.seen.extend(addresses.into_iter().zip(outcomes));
        Ok(())
    }

    /// The manager ports that no address has led to so far. On a subordinate, `None` if all got errors.
    fn missing<'p>(&self, prober: &Prober<'p>, earlier: &[Self]) -> Vec<Option<&'p Bus>> {
        let alike = || earlier.iter().filter(|map| map.is_write == self.is_write).chain([self]);
        let is_seen =
            |wanted| alike().any(|map| map.seen.values().any(|it| it.roughly() == wanted));
        if !prober.player.setup.interface.is_bridge() {
            return Vec::from_iter((!is_seen(Outcome::OKAY)).then_some(None));
        }
        let ports = prober.buses.iter().enumerate().filter(|(_, bus)| !bus.is_subordinate);
        let ports = ports
            .filter(|&(bus, _)| !is_seen(Outcome::Forwarded(Route { bus, ..Route::default() })));
        ports.map(|(_, bus)| Some(bus)).collect()
    }

    /// An address in each gap that has a boundary somewhere in it.
    fn middles(&self, unit: u64) -> Vec<u64> {
        let neighbours = self.seen.iter().zip(self.seen.iter().skip(1));
        let boundaries = neighbours.filter(|((_, below), (_, above))| {
            below.roughly() != above.roughly() && ![**below, **above].contains(&Outcome::Unknown)
        });
        let gaps =
            boundaries.take(MOST_BOUNDARIES).filter(|((low, _), (high, _))| *high - *low > unit);
        gaps.map(|((low, _), (high, _))| low.midpoint(*high) & !(unit - 1)).collect()
    }

    /// The runs of addresses that fare alike, each as the addresses that were tried in it.
    pub fn regions(&self) -> Vec<Vec<(u64, Outcome)>> {
        let seen: Vec<_> =
            self.seen.iter().map(|(address, outcome)| (*address, *outcome)).collect();
        seen.chunk_by(|a, b| a.1.roughly() == b.1.roughly()).map(<[_]>::to_vec).collect()
    }
}

/// The maps as the data sheet has them. What holds for every port, or for both directions, is said once.
pub fn describe(maps: &[Map], buses: &[Bus]) -> Vec<Region> {
    let unit = buses.iter().map(|bus| u64::from(bus.bytes)).max().unwrap_or(1);
    let mut found = BTreeMap::<_, Vec<&Map>>::new();
    for map in maps {
        for region in map.regions() {
            let (first, last) = (region[0].0, region[region.len() - 1].0 | (unit - 1));
            let last = last.min(buses[map.bus].last_address());
            destination(&region, buses)
                .into_iter()
                .for_each(|to| found.entry((first, last, to)).or_default().push(map));
        }
    }
    let mut regions = Vec::new();
    for ((first, last, to), seen) in found {
        let ports =
            |is_write| seen.iter().filter(move |it| it.is_write == is_write).map(|it| it.bus);
        let is_both = ports(false).eq(ports(true));
        for is_write in
            [false, true].into_iter().filter(|&it| ports(it).count() > 0 && !(is_both && it))
        {
            let is_everywhere =
                ports(is_write).count() == maps.iter().filter(|it| it.is_write == is_write).count();
            regions.push(Region {
                from: ports(is_write)
                    .filter(|_| !is_everywhere)
                    .map(|it| buses[it].name.clone())
                    .collect(),
                only: (!is_both).then(|| if is_write { "writes" } else { "reads" }.into()),
                first: format!("{first:#x}"),
                last: format!("{last:#x}"),
                to: to.clone(),
            });
        }
    }
    regions
}

fn destination(region: &[(u64, Outcome)], buses: &[Bus]) -> Option<String> {
    let route = match region[0].1 {
        Outcome::Unknown => return None,
        Outcome::Answered(code) => return Some(response_name(code).into()),
        Outcome::Forwarded(route) => route,
    };
    let (port, mask) = (&buses[route.bus].name, buses[route.bus].last_address());
    let is_even = region.iter().all(
        |(_, it)| matches!(it, Outcome::Forwarded(it) if (it.offset ^ route.offset) & mask == 0),
    );
    Some(match route.offset & mask {
        _ if !is_even => format!("{port}, with the addresses rearranged"),
        0 => port.clone(),
        offset => format!("{port}, from {:#x}", region[0].0.wrapping_add(offset) & mask),
    })
}
