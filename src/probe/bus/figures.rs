//! The data sheet of a bus block: latency, throughput, outstanding requests and starvation.

use std::collections::BTreeSet;

use stallproof_sim::Direction;

use super::prober::{Probed, Prober};
use crate::design::Rate;
use crate::interface::{Channel, Signal};
use crate::model::bus::{BusScript, Fate, Record, Window};
use crate::probe::data_sheet::{Figures, Measured};
use crate::testbench::Setup;
use crate::trial::Context;
use crate::trial::bus::{Rigour, saturation};

/// The transactions that fill the pipeline, and those that are then timed. Any short period divides the latter.
const WARM_UP: usize = 64;
const TIMED: usize = 120;

pub fn measure(prober: &Prober, measured: &mut Measured) -> Probed<()> {
    let setup = prober.player.setup;
    let sheet = measured.bus.get_or_insert_default();
    (sheet.read, sheet.write) = (figures(prober, false)?, figures(prober, true)?);
    if let Some(script) = saturation(setup, 0) {
        let played = prober.player.judge(&script, Rigour::Sure);
        let is_whole = played.records.iter().all(Record::is_over);
        measured.starves = is_whole.then_some(played.violation.is_some());
        if !is_whole {
            prober.play(BusScript { judges: Default::default(), ..script })?;
        }
    }
    Ok(())
}

fn figures(prober: &Prober, is_write: bool) -> Probed<Option<Figures>> {
    let windows = prober.player.setup.contract.windows.iter();
    let served = windows.filter(|it| it.fate(is_write).is_some_and(|fate| fate != Fate::Refused));
    let Some(&Window { bus, base, prot, .. }) = served.min_by_key(|it| !it.is_forwarded()) else {
        return Ok(None);
    };
    let one = prober.single(bus, is_write.then_some(0), (base, prot));
    let many =
        BusScript { transactions: vec![one.clone(); WARM_UP + TIMED + 1], ..BusScript::default() };
    // The first may have to wait for the block to wake from its reset.
    let alone = prober
        .play(BusScript { pause: 32, ..BusScript::one_at_a_time([one.clone(), one]) })?
        .records;
    let streamed = prober.play(many.clone())?.records;
    let span = |from: Option<u32>, to: Option<u32>| Some(to? - from?);
    let latency = span(alone[1].offered, alone[1].finished);
    let edges = span(streamed[WARM_UP].finished, streamed[WARM_UP + TIMED].finished);
    let Some((latency, edges)) = latency.zip(edges) else { return Ok(None) };

    let stall = streamed.last().and_then(|it| it.finished).unwrap_or(0).min(1 << 16);
    let pace = BusScript::WILLING & !Channel::response(is_write).bit();
    let stalled = prober
        .play(BusScript { pace: vec![pace; stall as usize * prober.buses.len()], ..many })?
        .records;
    let accepted =
        stalled.iter().filter(|it| it.addressed.is_some_and(|edge| edge < stall)).count();
    let outstanding = match prober.buses[bus].apb {
        Some(_) => Some(1),
        None => (accepted < stalled.len()).then_some(accepted as u32),
    };
    Ok(Some(Figures { latency, throughput: Rate { items: TIMED as u32, edges }, outstanding }))
}

/// Each input that the netlist leads to an output through logic alone, with that output.
pub fn paths(context: &Context, setup: &Setup) -> Vec<(String, String)> {
    let (Ok(netlist), interface) = (context.dut.netlist(), &setup.interface) else {
        return Vec::new();
    };
    let timed: Vec<_> = interface.clocks_and_resets().map(|pin| pin.signal.port).collect();
    let mut paths = BTreeSet::new();
    for (index, port) in
        interface.ports.iter().enumerate().filter(|(_, it)| it.direction != Direction::Input)
    {
        let bits: Vec<_> = Signal::whole(&interface.ports, index).bits().collect();
        let inputs = netlist.combinational_inputs(&bits).into_iter().map(|bit| bit.port);
        let inputs = inputs.filter(|input| !timed.contains(input) && !interface.is_tied(*input));
        paths.extend(inputs.map(|input| (interface.ports[input].name.clone(), port.name.clone())));
    }
    paths.into_iter().collect()
}
