//! What a bridge was seen to do that traffic cannot be held against.

use stallproof_support::text::{count, list};

use super::map::Map;
use super::prober::{Outcome, Prober};
use crate::catalogue::{Caveat, Gap};
use crate::interface::{Channel, Part};
use crate::model::bus::{Fate, Window};

pub fn of_bridge(prober: &Prober, maps: &[Map], windows: &[Window]) -> Vec<Caveat<Gap>> {
    let changes =
        [rearranged(prober, maps), changed_request(prober, windows), split(prober, windows)];
    let changes = changes.into_iter().flatten().map(|change| {
        Caveat::new(
            Gap::ChangedRequest,
            format!("{change}; traffic was held to that, so see that it is meant"),
        )
    });
    unreached(prober, maps).into_iter().chain(answered_locally(maps)).chain(changes).collect()
}

/// An address that is not moved by as much as the first of its region.
fn rearranged(prober: &Prober, maps: &[Map]) -> Option<String> {
    maps.iter().flat_map(Map::regions).find_map(|region| {
        let (first, Outcome::Forwarded(route)) = region[0] else { return None };
        let port = &prober.buses[route.bus];
        let place = |address: u64, offset| address.wrapping_add(offset) & port.last_address();
        region.iter().find_map(|&(address, outcome)| match outcome {
            Outcome::Forwarded(own)
                if place(address, own.offset) != place(address, route.offset) =>
            {
                Some(format!(
                    "{first:#x} goes to {:#x} on {}, but {address:#x} goes to {:#x}",
                    place(first, route.offset),
                    port.name,
                    place(address, own.offset)
                ))
            }
            _ => None,
        })
    })
}

/// An address that is read on one port and written on another, although either could do both.
fn split(prober: &Prober, windows: &[Window]) -> Option<String> {
    windows.iter().find_map(|window| {
        let [Some(Fate::Forwarded(read)), Some(Fate::Forwarded(write))] = window.fates else {
            return None;
        };
        let (from, to) = (&prober.buses[read.bus], &prober.buses[write.bus]);
        (read.bus != write.bus && from.has(Channel::Aw) && to.has(Channel::Ar)).then(|| {
            format!("{:#x} is written on {}, but read on {}", window.base, to.name, from.name)
        })
    })
}

/// A request that comes out with another `prot`, or a read that comes out as more beats than its word needs.
fn changed_request(prober: &Prober, windows: &[Window]) -> Option<String> {
    let mut halves = windows.iter().flat_map(|window| [(window, false), (window, true)]);
    halves.find_map(|(window, is_write)| {
        let Fate::Forwarded(route) = window.fate(is_write)? else { return None };
        let (from, to) = (&prober.buses[window.bus], &prober.buses[route.bus]);
        let what =
            format!("a {} {:#x}", if is_write { "write to" } else { "read of" }, window.base);
        let prots = [from, to].map(|bus| bus.part(Channel::address(is_write), Part::Prot));
        if prots.iter().all(|it| it.is_some_and(|it| it.width == 3)) && window.prot != route.prot {
            return Some(format!(
                "{what} with prot {} comes out on {} with {}",
                window.prot, to.name, route.prot
            ));
        }
        let is_repeated = !is_write && route.beats > from.bytes.div_ceil(to.bytes);
        is_repeated
            .then(|| format!("{what} comes out on {} as {}", to.name, count(route.beats, "beat")))
    })
}

/// The gap of a bridge with a manager port whose reads, or whose writes, no address leads to.
fn unreached(prober: &Prober, maps: &[Map]) -> Option<Caveat<Gap>> {
    let mut idle = Vec::new();
    for (index, bus) in prober.buses.iter().enumerate().filter(|(_, bus)| !bus.is_subordinate) {
        let is_reached = |&is_write: &bool| {
            let mut seen =
                maps.iter().filter(|it| it.is_write == is_write).flat_map(|it| it.seen.values());
            seen.any(|it| matches!(it, Outcome::Forwarded(route) if route.bus == index))
        };
        if let [is_write] = bus.halves().filter(|it| !is_reached(it)).collect::<Vec<_>>()[..]
            && bus.halves().count() == 2
        {
            idle.push(format!(
                "no {} reached {}",
                if is_write { "write" } else { "read" },
                bus.name
            ));
        }
    }
    (!idle.is_empty()).then(|| Caveat::new(Gap::IdlePort, list(idle)))
}

fn answered_locally(maps: &[Map]) -> Option<Caveat<Gap>> {
    let (map, address) = maps.iter().find_map(|map| {
        Some((map, map.seen.iter().find(|(_, outcome)| **outcome == Outcome::OKAY)?.0))
    })?;
    let message = format!(
        "the block itself answers some addresses with OKAY, such as a {} {address:#x}; nothing judged what becomes of such a write, or what such a read returns",
        if map.is_write { "write to" } else { "read of" }
    );
    Some(Caveat::new(Gap::LocalAddresses, message))
}
