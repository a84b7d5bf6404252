//! Finds each port's job from its direction, width and name. Where two readings are possible it
//! refuses, and names the flags that settle it.

mod bus;
mod bus_block;
mod clocks;
mod flow_keys;
mod handshake;
mod kind;
mod links;
mod members;
mod others;
mod payload;
mod pool;
mod ram;
mod ranges;
mod strays;
mod struct_names;
mod transform;
mod unpaired;

use crate::catalogue::{Refusable, Refusal};
use stallproof_sim::{Addition, Direction, Manifest, Ram};

pub(super) use self::handshake::{is_named_ready, stem};
use self::pool::Pool;
use super::block::Interface;
use super::signal::Pin;
use crate::design::{Kind, Settings, Value};

/// `computed` names the outputs whose values the user's functions give.
pub fn infer(
    manifest: &Manifest,
    settings: &Settings,
    computed: &[String],
) -> Refusable<Interface> {
    read(manifest, settings, computed).map(|(interface, _)| interface)
}

/// What the wrapper must add before the ports can be read, or before the block can work.
pub fn addition(
    manifest: &Manifest,
    settings: &Settings,
    computed: &[String],
) -> Refusable<Option<Addition>> {
    let lacks_handshake =
        |reason| matches!(reason, Refusal::NoHandshake | Refusal::NeedsParameters);
    match read(manifest, settings, computed) {
        Err(refused) if lacks_handshake(refused.reason) && manifest.may_have_structs => {
            Ok(Some(Addition::OpenStructs))
        }
        read => Ok(read?.1.map(|ram| Addition::Ram(Box::new(ram)))),
    }
}

/// The interface, and the RAM that has yet to be attached to it.
fn read(
    manifest: &Manifest,
    settings: &Settings,
    computed: &[String],
) -> Refusable<(Interface, Option<Ram>)> {
    let as_buses =
        if computed.is_empty() { bus_block::infer(manifest, settings) } else { Ok(None) };
    let as_streams = || streams(manifest, settings, computed);
    let as_channels = || as_streams().ok().filter(|(it, _)| it.kind == Kind::Channels);
    match as_buses {
        Ok(None) => as_streams(),
        _ if bus_block::demanding_flag(settings).is_some() => {
            as_buses?.map_or_else(as_streams, |block| Ok((block, None)))
        }
        // A register slice is a set of channels. Only the netlist can tell one from a bridge.
        Ok(Some(block)) => Ok(match (block.buses.len() == 2).then(as_channels).flatten() {
            Some((slice, ram)) => (Interface { as_buses: Some(block.into()), ..slice }, ram),
            None => (block, None),
        }),
        Err(refused) => as_channels().filter(|(it, _)| keeps_widths(it)).ok_or(refused),
    }
}

/// Whether each field is as wide going out as coming in, as in a register slice and in no bridge.
fn keeps_widths(Interface { sources, sinks, links, .. }: &Interface) -> bool {
    links.iter().all(|link| {
        let (from, to) = (&sources[link.source].fields, &sinks[link.sink].fields);
        link.pairs.iter().all(|pair| from[pair.from].signal.width == to[pair.to].signal.width)
    })
}

fn streams(
    manifest: &Manifest,
    settings: &Settings,
    computed: &[String],
) -> Refusable<(Interface, Option<Ram>)> {
    let mut pool = Pool::new(manifest, settings)?;
    let (clocks, resets) = clocks::find(&mut pool)?;
    let ram_ports = ram::find(&mut pool)?;
    let (sources, sinks) = handshake::find(&mut pool)?;
    let mut interface = links::connect(&mut pool, &sources, &sinks, computed)?;

    let is_held = |port| interface.controls.iter().any(|control| control.signal.port == port);
    interface.doubt = handshake::doubt(&pool, &sources, &sinks, is_held)
        .or_else(|| handshake::doubt_of_bare_valid(&pool, &interface));
    flow_keys::apply(&pool, &mut interface)?;
    ranges::apply(&pool, &mut interface)?;
    clocks::assign(&pool, &clocks, &resets, &mut interface)?;
    manifest.ram.iter().try_for_each(|ram| ram::hold_setting(&pool, ram, &mut interface))?;
    let ram = ram_ports.map(|ports| ports.ram(&pool, &interface)).transpose()?;
    Ok((interface, ram))
}

/// Whether the ports have a handshake into the block and another out of it, or may once their
/// types are set.
#[cfg(feature = "cli")]
pub fn has_handshake(manifest: &Manifest, settings: &Settings) -> bool {
    manifest.placeholders.is_some()
        || Pool::new(manifest, settings)
            .is_ok_and(|pool| handshake::has_both(&pool) || bus::has_any(&pool))
}

/// What any design needs to run, stream or no stream.
pub struct Clocking {
    pub clocks: Vec<Pin>,
    pub resets: Vec<Pin>,
    /// The inputs that do not start at 0.
    pub ties: Vec<(usize, Value)>,
}

pub fn clocking(manifest: &Manifest, settings: &Settings) -> Refusable<Clocking> {
    let mut pool = Pool::new(manifest, settings)?;
    let (clocks, resets) = clocks::find(&mut pool)?;
    let active_low =
        pool.unclaimed(Direction::Input).filter(|&port| pool.names[port].is_active_low());
    let high = active_low.map(|port| (port, Value::ones(pool.ports[port].width)));
    Ok(Clocking { clocks, resets, ties: pool.ties.iter().cloned().chain(high).collect() })
}

#[cfg(test)]
mod tests;
