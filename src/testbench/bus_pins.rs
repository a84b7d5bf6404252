//! How the ports of a bus block look to a netlist.

use stallproof_sim::Direction;
use stallproof_sim::netlist::{Netlist, Pins, PortBit};

use super::netlist_pins::ties;
use super::setup::Setup;
use crate::interface::{Bus, Pin, Signal};

/// The part of the netlist behind those of these signals that are outputs, and their bits.
pub fn bus_cone(
    whole: &Netlist,
    setup: &Setup,
    signals: impl Iterator<Item = Signal>,
) -> (Netlist, Vec<PortBit>) {
    let (interface, mut ties) = (&setup.interface, ties(setup));
    interface
        .buses
        .iter()
        .flat_map(Bus::signals)
        .flat_map(Signal::bits)
        .for_each(|bit| _ = ties.remove(&bit));
    let outputs = signals.filter(|it| interface.ports[it.port].direction != Direction::Input);
    let observed: Vec<_> = outputs.flat_map(Signal::bits).collect();
    (whole.reduce(&observed, &|bit| ties.get(&bit).copied()), observed)
}

/// The clocks and the resets.
pub fn timing_pins(Setup { interface, .. }: &Setup) -> Pins {
    let bit = |pin: Pin| pin.signal.bits().map(move |bit| (bit, pin.inverted));
    Pins {
        clocks: interface.clocks.iter().flat_map(|it| bit(it.pin)).collect(),
        resets: interface.resets.iter().flat_map(|it| bit(it.pin)).collect(),
    }
}
