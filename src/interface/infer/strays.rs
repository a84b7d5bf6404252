//! Refuses payload that was left without a partner, or that is past the limit.

use crate::catalogue::{Refusable, refuse_as};
use stallproof_sim::Direction;
use stallproof_support::text::{count, list};

use super::payload::Given;
use super::pool::Pool;
use crate::interface::block::Interface;
use crate::interface::name::DATA;
use crate::interface::signal::Signal;
use crate::interface::stream::{FieldKind, Stream};

const MAX_PAYLOAD_BITS: u64 = 65_536;

/// Unpaired data would go undriven or unchecked, and the DUT would pass without it.
/// `aside` has the inputs whose partner the user left out.
pub fn refuse_strays(
    pool: &Pool,
    given: &Given,
    interface: &Interface,
    aside: impl Iterator<Item = usize>,
) -> Refusable<()> {
    let used: Vec<_> = interface
        .streams()
        .flat_map(Stream::signals)
        .map(|signal| signal.port)
        .chain(aside)
        .collect();
    // Data that was named on one side alone is payload all the same. Framing needs its partner.
    if let Some(port) = [&given.last, &given.keep]
        .into_iter()
        .flatten()
        .flatten()
        .copied()
        .find(|port| !used.contains(port) && !interface.ignored.contains(port))
    {
        refuse_as!(
            UnpairedPayload,
            "`{}` of {} has no partner on the other side; name that with --port too",
            pool.name(port),
            pool.top
        );
    }
    let spare = |direction| {
        let is_spare = |port: &usize| !used.contains(port) && !interface.ignored.contains(port);
        pool.unclaimed(direction).filter(is_spare).map(|port| pool.whole(port)).collect::<Vec<_>>()
    };
    let (inputs, outputs) = (spare(Direction::Input), spare(Direction::Output));
    let has_no_data =
        |stream: &Stream| stream.fields.iter().all(|field| field.kind == FieldKind::Last);
    let is_data = |signal: &Signal| pool.names[signal.port].has(DATA);
    let has_spare_data = match interface.has_many_streams() {
        true => inputs.iter().chain(&outputs).any(is_data),
        false => {
            inputs.iter().chain(&outputs).any(is_data)
                || inputs.iter().any(|signal| signal.width > 1)
        }
    };
    if has_spare_data && interface.streams().any(has_no_data) {
        let describe = |signals: &[Signal]| match signals {
            [] => "none".to_owned(),
            _ => list(signals.iter().map(|signal| {
                format!("{} of {}", pool.name(signal.port), count(signal.width, "bit"))
            })),
        };
        refuse_as!(
            UnpairedPayload,
            "{} has no payload that goes in ({}) and comes out ({}) unchanged; name it with --port in_data=PORT --port out_data=PORT, or --ignore these to check the handshakes alone",
            pool.top,
            describe(&inputs),
            describe(&outputs)
        );
    }
    refuse_too_wide(interface)
}

pub fn refuse_too_wide(interface: &Interface) -> Refusable<()> {
    let bits = |stream: &Stream| {
        stream.fields.iter().map(|field| u64::from(field.signal.width)).sum::<u64>()
    };
    match interface.streams().map(bits).max() {
        Some(bits) if bits > MAX_PAYLOAD_BITS => refuse_as!(
            TooLarge,
            "the payload of {} has {bits} bits, and the limit is {MAX_PAYLOAD_BITS} payload bits; check a narrower configuration",
            interface.top
        ),
        _ => Ok(()),
    }
}
