//! The interface of a block that has bus ports.

use stallproof_sim::Manifest;

use crate::catalogue::{Refusable, refuse_as};
use crate::design::{Kind, Role, Settings};
use crate::interface::block::{Interface, Timed};
use crate::interface::ids::DomainId;
use crate::interface::infer::pool::Pool;
use crate::interface::infer::{bus, clocks, others};

/// The block as a bus block, unless it has no bus port or the user said that it is something else.
pub fn infer(manifest: &Manifest, settings: &Settings) -> Refusable<Option<Interface>> {
    use Role::{Clock, InClock, InReset, OutClock, OutReset, Reset};
    let is_timing =
        |role: &Role| [Clock, Reset, InClock, OutClock, InReset, OutReset].contains(role);
    let has_streams = !settings.ports.roles.keys().all(is_timing);
    let flag = demanding_flag(settings);
    let mut pool = Pool::new(manifest, settings)?;
    let (clocks, resets) = clocks::find(&mut pool)?;
    let is_other = has_streams || settings.ports.kind.is_some_and(|kind| kind != Kind::Bus);
    let buses = if is_other { Vec::new() } else { bus::find(&mut pool)? };
    let top = pool.top;
    match flag {
        Some(flag) if buses.is_empty() => refuse_as!(
            NoHandshake,
            "{flag} needs a block with AXI4, AXI4-Lite or APB ports under their standard names, and {top} is not read as one; leave it out"
        ),
        None if buses.is_empty() => return Ok(None),
        _ => {}
    }
    let timed = |&pin| Timed { pin, domain: DomainId::FIRST };
    let mut interface = Interface {
        top: top.to_owned(),
        ports: pool.ports.to_vec(),
        kind: Kind::Bus,
        clocks: clocks.iter().map(timed).collect(),
        resets: resets.iter().map(timed).collect(),
        ignored: pool.ignored.clone(),
        buses,
        ..Interface::default()
    };
    others::account(&pool, &mut interface)?;
    // A `clear` is one more input that is tried at every value.
    for control in &mut interface.controls {
        (control.is_flush, control.is_named_flush) = (false, false);
    }
    let mut unexplained =
        interface.controls.iter().filter(|it| it.stated.is_none() && it.signal.width == 1);
    if let Some(control) = unexplained.next().filter(|_| clocks.is_empty()) {
        refuse_as!(
            NoClock,
            "no input of {top} is named like a clock; name its clock, as in {}, or --tie its other inputs if it has none",
            pool.flag(Clock, control.signal.port)
        );
    }
    Ok(Some(interface))
}

/// The flag that says that the block is a bus block, if one was given.
pub fn demanding_flag(settings: &Settings) -> Option<&'static str> {
    let flags = [
        ("--kind bus", settings.ports.kind == Some(Kind::Bus)),
        ("--address", !settings.contract.address.is_empty()),
        ("--memory", settings.contract.memory == Some(true)),
        ("--early-response", settings.contract.early_response == Some(true)),
    ];
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}
