//! Fills a block and drains it, one item at a time, and reads each status at every rest.

use crate::design::Rule;
use crate::interface::{SinkId, Sources};
use crate::testbench::{Outcome, Ports, Setup, Stimulus};
use crate::trial::Run;

/// One status over the walk.
#[derive(Clone, Default)]
pub struct Series {
    /// Its value at each level on the way up, and on the way down. Both start with the empty block.
    pub filling: Vec<u32>,
    pub draining: Vec<u32>,
    /// The most rounds that it took to settle: after the reset, an accept and a delivery.
    pub startup: u32,
    pub accept_lag: u32,
    pub delivery_lag: u32,
}

impl Series {
    pub fn lag(&self) -> u32 {
        self.accept_lag.max(self.delivery_lag)
    }
}

/// Sends this many items. A block may report itself full while it starts up, so the first rest has a
/// length of its own.
pub fn walk(run: &mut Run, items: u32, (first, rounds): (u32, u32)) -> Outcome<Vec<Series>> {
    let Setup { interface, sizing, .. } = run.testbench.setup;
    let start = |(value, startup)| Series { filling: vec![value], startup, ..Series::default() };
    let mut all: Vec<_> = rest(run, first)?.into_iter().map(start).collect();
    // A sink that is stalled still takes an item for each credit that the DUT holds.
    let credits = interface.sinks[SinkId::FIRST].flow.credits().map_or(0, |it| it.count);
    for sent in 0..items + credits {
        let delivered = run.deliveries;
        if sent - delivered.min(sent) == items {
            break;
        }
        run.send(Sources::ALL, Stimulus::FILL, 1)?;
        if run.accepts == sent {
            break;
        }
        let statuses = rest(run, rounds)?;
        if run.deliveries > delivered {
            continue;
        }
        for (series, (value, lag)) in all.iter_mut().zip(statuses) {
            series.filling.push(value);
            series.accept_lag = series.accept_lag.max(lag);
        }
    }
    all.iter_mut().for_each(|series| series.draining.extend(series.filling.last()));
    while run.deliveries < run.accepts {
        let taken = run.deliveries;
        // Each edge of a ready or of a credit is answered later, so only one is given.
        let is_delayed = interface.sinks[SinkId::FIRST].flow.needs_permission();
        run.hold(Stimulus::DRAIN, is_delayed.into())?;
        let waiting = if is_delayed { Stimulus::IDLE } else { Stimulus::DRAIN };
        run.until(waiting, sizing.patience, |run| run.deliveries > taken)?;
        if run.deliveries == taken {
            break;
        }
        let statuses = rest(run, rounds)?;
        for (series, (value, lag)) in all.iter_mut().zip(statuses) {
            // A batch of credits takes several items, and the levels between are never at rest.
            let unseen = series.filling.iter().rev().skip(series.draining.len());
            let unseen: Vec<_> = unseen.take((run.deliveries - taken - 1) as usize).collect();
            series.draining.extend(unseen.into_iter().chain([&value]));
            series.delivery_lag = series.delivery_lag.max(lag);
        }
    }
    all.iter_mut().for_each(|series| series.draining.reverse());
    Ok(all)
}

/// Idles, and returns each status with the rounds that it took to settle.
fn rest(run: &mut Run, rounds: u32) -> Outcome<Vec<(u32, u32)>> {
    let setup = run.testbench.setup;
    let ports = &setup.interface.status_ports;
    // A status may depend on the handshake inputs, which are still those of the last transfer. A
    // walk that is judged must replay, so it leaves them alone.
    if setup.contract.waived.contains(Rule::Status) {
        run.testbench.park();
    }
    let read = |run: &Run, index: usize| run.testbench.simulator.ports.read(ports[index].signal, 0);
    let mut settled: Vec<_> = (0..ports.len()).map(|index| (read(run, index) as u32, 0)).collect();
    for round in 1..=rounds {
        run.hold(Stimulus::IDLE, 1)?;
        for (index, status) in settled.iter_mut().enumerate() {
            let now = read(run, index) as u32;
            if now != status.0 {
                *status = (now, round);
            }
        }
    }
    Ok(settled)
}
