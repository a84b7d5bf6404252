//! Waits for a block that stretches its reset, and tells its partners so on an output.

use crate::interface::Pin;
use crate::testbench::{Instant, Ports, Setup, Verilated};
use crate::trial::Context;

/// An output that still changes after this many edges is no reset.
const LONGEST: u32 = 512;

/// Keeps the block's partners idle after each reset until such outputs have come to rest, unless the
/// user stated how long they are idle.
pub fn learn(context: &Context, setup: &mut Setup) {
    let Setup { interface, environment, .. } = &*setup;
    let outputs: Vec<_> = interface.reset_outputs().collect();
    if outputs.is_empty()
        || interface.resets.is_empty()
        || context.plan.settings.contract.idle_cycles.is_some()
    {
        return;
    }
    let mut ports = Verilated::power_up(context.dut, setup, context.plan.power_up(), None);
    let mut edge = |is_in_reset: bool| {
        let set = |ports: &mut Verilated, pin: Pin, is_active| {
            ports.write(pin.signal, &[u64::from(is_active != pin.inverted)])
        };
        interface.resets.iter().for_each(|reset| set(&mut ports, reset.pin, is_in_reset));
        for instant in [Instant::Fall, Instant::Rise] {
            interface
                .clocks
                .iter()
                .for_each(|it| set(&mut ports, it.pin, instant == Instant::Rise));
            ports.settle(instant);
        }
        outputs.iter().map(|&output| ports.read(output, 0)).collect::<Vec<_>>()
    };
    let in_reset = (0..environment.reset_cycles).map(|_| edge(true)).last();
    let values: Vec<_> = in_reset.into_iter().chain((0..LONGEST).map(|_| edge(false))).collect();
    let last_change =
        values.windows(2).rposition(|pair| pair[0] != pair[1]).map(|at| at as u32 + 1);
    explain!(context, "its reset outputs last change on edge {last_change:?} after a reset");
    if let Some(edges) = last_change.filter(|edges| *edges < LONGEST / 2) {
        // A partner needs an edge to see it, and each crossing on the way may take one more.
        let edges = if interface.has_many_clocks() { 2 * edges + 1 } else { edges + 1 };
        (setup.sizing.stretch, setup.environment.idle_cycles) = (edges, edges);
    }
}
