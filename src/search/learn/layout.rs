//! Settles where bits lie when words are packed, cut or widened: low first, or high first.

use stallproof_support::{Result, refuse};

use crate::design::Rule;
use crate::interface::{Interface, Pair};
use crate::search::context::Context;
use crate::testbench::Setup;

pub fn learn(context: &Context, setup: &mut Setup) -> Result<()> {
    let Some(mirrored) = mirrored(&setup.interface) else { return Ok(()) };
    let fits = |interface: &Interface| {
        let trial = Setup { interface: interface.clone(), ..setup.judging(&[Rule::Order]) };
        // Whole words only, and few, so that a fault elsewhere does not hide the layout.
        let items = interface.lanes.map_or(1, |lanes| lanes.to);
        let traffic =
            context.generator(&trial).distinct(4 * items as usize, &[items], context.plan.seed);
        context.run(&trial, &traffic, |run| {
            run.stream(2 * items * interface.sources.len() as u32)
                .and_then(|()| run.drain())
                .is_ok()
        })
    };
    if fits(&setup.interface) {
        return Ok(());
    }
    if fits(&mirrored) {
        setup.interface = mirrored;
    } else if let Some(lanes) = setup
        .interface
        .lanes
        .filter(|lanes| lanes.from % lanes.to != 0 && lanes.to % lanes.from != 0)
    {
        refuse!(
            "{} turns {} lanes into {} other than by packing them without gaps, which is not supported",
            setup.interface.top,
            lanes.from,
            lanes.to
        );
    }
    Ok(())
}

/// The same interface with everything that is packed in the opposite order, if anything is.
fn mirrored(interface: &Interface) -> Option<Interface> {
    let mut other = interface.clone();
    if let Some(lanes) = &mut other.lanes {
        lanes.is_high_first = true;
        return Some(other);
    }
    let mut differs = false;
    for link in &mut other.links {
        for Pair { from, from_low, to, to_low, width, .. } in &mut link.pairs {
            let (source, sink) = (
                &interface.sources[link.source].fields[*from],
                &interface.sinks[link.sink].fields[*to],
            );
            differs |= source.signal.width != sink.signal.width;
            *from_low = source.signal.width - *from_low - *width;
            *to_low = sink.signal.width - *to_low - *width;
        }
    }
    differs.then_some(other)
}
