//! Accounts for the ports that belong to no stream: controls, flushes and status outputs.

use crate::catalogue::{Refusable, refuse_as};
use stallproof_sim::Direction;
use stallproof_support::text::quote;

use super::handshake::{CREDIT, THRESHOLDS};
use super::pool::Pool;
use crate::design::{Kind, Role, Value};
use crate::interface::block::{Control, Interface, Stated, StatusKind, StatusPort};
use crate::interface::ids::DomainId;
use crate::interface::name::{CLEAR, LAST, Name};
use crate::interface::stream::Stream;

const LEVEL: &[&str] = &[
    "level",
    "lvl",
    "usage",
    "used",
    "usedw",
    "fill",
    "occupancy",
    "occupied",
    "depth",
    "items",
    "entries",
];
const COUNT: &[&str] = &["count", "cnt", "num", "size"];
const SPACE: &[&str] =
    &["space", "free", "room", "slots", "avail", "available", "vacancy", "vacant"];
/// With one of these, an output counts events, shows a constant or is coded, and is no level.
const STATISTICS: &[&str] = &[
    "pkt",
    "packet",
    "packets",
    "frame",
    "frames",
    "drop",
    "dropped",
    "err",
    "error",
    "total",
    "stat",
    "stats",
    "overflow",
    "underflow",
    "stall",
    "cycle",
    "perf",
    "max",
    "min",
    "peak",
    "high",
    "watermark",
    "ptr",
    "addr",
    "was",
    "ever",
    "seen",
    "sticky",
    "pulse",
    "event",
    "evt",
    "irq",
    "intr",
    "interrupt",
    "gray",
    "grey",
    "onehot",
    "hot",
];
/// The scoreboard reads a status as one word.
const MAX_STATUS_BITS: u32 = 32;

pub fn account(pool: &Pool, interface: &mut Interface) -> Refusable<()> {
    let streams = interface.streams().flat_map(Stream::signals);
    let used: Vec<_> = streams
        .chain(interface.selector.as_ref().map(|selector| selector.signal))
        .map(|signal| signal.port)
        .collect();
    let flushes = pool.given(Role::Flush)?;
    let aside = (0..pool.ports.len()).filter(|&port| pool.is_set_aside(port));
    let given = flushes.iter().map(|pin| pin.signal.port).chain(pool.given_ports(Role::Select)?);
    let mut inputs: Vec<_> = pool.unclaimed(Direction::Input).chain(aside).chain(given).collect();
    inputs.retain(|port| !used.contains(port) && pool.ports[*port].direction == Direction::Input);
    inputs.sort_unstable();
    inputs.dedup();

    for port in inputs {
        let (signal, name) = (pool.whole(port), &pool.names[port]);
        let flush = flushes.iter().find(|pin| pin.signal == signal);
        let tie = pool.ties.iter().find(|(tied, _)| *tied == port);
        let stated = [
            (tie.is_some(), Stated::Tied),
            (flush.is_some(), Stated::Flush),
            (pool.freed.contains(&port), Stated::Free),
            (interface.ignored.contains(&port), Stated::Ignored),
        ];
        let stated = stated.into_iter().find_map(|(is_so, stated)| is_so.then_some(stated));
        let is_high = flush.map_or(rests_high(name, interface), |pin| pin.inverted);
        let inactive = if is_high { Value::ones(signal.width) } else { Value::default() };
        let is_named_flush =
            stated.is_none() && signal.width == 1 && (name.has(&["flush"]) || name.has(CLEAR));
        interface.controls.push(Control {
            signal,
            rest: tie.map_or(inactive, |(_, value)| value.clone()),
            stated,
            is_flush: flush.is_some() || is_named_flush,
            is_named_flush,
            is_setting: false,
            domain: DomainId::FIRST,
        });
    }
    interface.status_ports = status_ports(pool, interface)?;
    Ok(())
}

fn rests_high(name: &Name, interface: &Interface) -> bool {
    // An item that is not framed or masked is a whole packet of whole bytes. But where items are
    // packed, the end of a packet would send out a word that is not full.
    let packs = interface.lanes.is_some_and(|lanes| !lanes.from.is_multiple_of(lanes.to));
    // `last_bytes` and its like are counts.
    let is_last = LAST.contains(&name.head());
    name.is_active_low()
        || is_last && !packs
        || name.has(&["keep", "strb"])
        || name.is_control() && ["b", "l"].contains(&name.head())
}

fn status_ports(pool: &Pool, interface: &Interface) -> Refusable<Vec<StatusPort>> {
    let mut ports = Vec::new();
    for (role, kind) in [(Role::Level, StatusKind::Level), (Role::Space, StatusKind::Space)] {
        for pin in pool.given(role)? {
            if interface.kind != Kind::Buffer || pin.signal.width > MAX_STATUS_BITS {
                let name = quote(pool.name(pin.signal.port));
                refuse_as!(
                    BadFlag,
                    "--port {role}={name}: only a buffer's {role} of at most {MAX_STATUS_BITS} bits can be checked"
                );
            }
            ports.push(StatusPort { signal: pin.signal, kind, inverted: false, is_stated: true });
        }
    }
    let unclaimed: Vec<_> = pool.unclaimed(Direction::Output).collect();
    for signal in interface.other_outputs().filter(|signal| unclaimed.contains(&signal.port)) {
        let name = &pool.names[signal.port];
        let may_be_status = interface.kind == Kind::Buffer
            && signal.width <= MAX_STATUS_BITS
            && !name.has(STATISTICS)
            && !name.has(CREDIT);
        if let Some(kind) = status_kind(name, signal.width).filter(|_| may_be_status) {
            ports.push(StatusPort {
                signal,
                kind,
                inverted: signal.width == 1 && name.is_active_low(),
                is_stated: false,
            });
        }
    }
    Ok(ports)
}

fn status_kind(name: &Name, width: u32) -> Option<StatusKind> {
    let is_flag = |word| width == 1 && name.has(&[word]);
    let is_almost = name.has(THRESHOLDS);
    let kinds = [
        (is_flag("full") && is_almost, StatusKind::AlmostFull),
        (is_flag("empty") && is_almost, StatusKind::AlmostEmpty),
        (is_flag("full"), StatusKind::Full),
        (is_flag("empty"), StatusKind::Empty),
        (name.has(SPACE) || name.has(&["empty"]), StatusKind::Space),
        (name.has(LEVEL), StatusKind::Level),
        (name.has(COUNT), StatusKind::Count),
    ];
    kinds.into_iter().find_map(|(is_so, kind)| is_so.then_some(kind))
}
