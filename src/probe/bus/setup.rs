//! Whether a block is checked as a bus, and what the user stated of it.

use stallproof_sim::netlist::Netlist;

use crate::catalogue::{Refusable, refuse_as};
use crate::design::Declared;
use crate::interface::{Bus, Channel, Interface, Signal};
use crate::model::Contract;
use crate::model::bus::BusScript;
use crate::testbench::{BusTestbench, Environment, Setup, Sizing};
use crate::trial::{Context, Search, require};

/// The edges without a transfer after which a deadlock is suspected.
const PATIENCE: u32 = 256;

/// The block's ports as buses, unless it is no bus block or only a register slice. The channels of
/// a slice have nothing to do with each other, so each is proved as a stream.
pub fn reading<'a>(context: &'a Context) -> Option<&'a Interface> {
    let interface = &context.plan.interface;
    let Some(other) = interface.as_buses.as_deref() else {
        return Some(interface).filter(|it| it.is_bus());
    };
    let is_slice = match context.dut.netlist() {
        Ok(netlist) => are_channels_apart(netlist, &other.buses),
        Err(_) => other.buses.windows(2).all(|pair| pair[0].bytes == pair[1].bytes),
    };
    explain!(context, "its channels are {}independent", if is_slice { "" } else { "not " });
    (!is_slice).then_some(other)
}

/// Whether no input of one channel reaches an output of another.
fn are_channels_apart(netlist: &Netlist, buses: &[Bus]) -> bool {
    let signals = |channel| -> Vec<Signal> {
        let pins = buses.iter().filter_map(|bus| bus.pins(channel));
        let of = |it: &crate::interface::ChannelPins| {
            [it.valid]
                .into_iter()
                .chain(it.ready)
                .chain(it.parts.iter().map(|part| part.1))
                .collect::<Vec<_>>()
        };
        pins.flat_map(of).collect()
    };
    Channel::ALL.into_iter().all(|channel| {
        let own: Vec<_> = signals(channel).into_iter().flat_map(Signal::bits).collect();
        let behind = netlist.inputs_behind(&own);
        let others = Channel::ALL.into_iter().filter(|&other| other != channel);
        !others.flat_map(signals).flat_map(Signal::bits).any(|bit| behind.contains(&bit))
    })
}

/// The setup before anything is measured.
pub fn as_stated(context: &Context, interface: &Interface) -> Refusable<Setup> {
    let stated = &context.plan.settings.contract;
    refuse_keys_of_streams(context, interface)?;
    let (reset_cycles, idle_cycles) = stated.reset_sequence();
    let setup = Setup {
        environment: Environment { reset_cycles, idle_cycles, ..Environment::default() },
        contract: Contract {
            waived: stated.waive.iter().copied().collect(),
            bound: stated.bound,
            is_fair: stated.fair == Some(true),
            allows_early_response: stated.early_response == Some(true),
            ..Contract::default()
        },
        sizing: Sizing {
            delay: 4,
            patience: stated.bound.unwrap_or(PATIENCE),
            weight: interface.buses.len().div_ceil(2) as u32,
            ..Sizing::default()
        },
        interface: interface.clone(),
    };
    let script = BusScript::default();
    let ports =
        BusTestbench::power_up(context.dut, &setup, &script, context.plan.power_up(), None).ports;
    require(&ports.loaded_files())?;
    ports.first_fault.as_ref().and_then(crate::testbench::rejection).map_or(Ok(()), Err)?;
    context.note_files(ports.loaded_files());
    Ok(setup)
}

fn refuse_keys_of_streams(context: &Context, interface: &Interface) -> Refusable<()> {
    let (plan, top) = (context.plan, &interface.top);
    let Declared {
        waive,
        bound,
        reset_cycles,
        idle_cycles,
        tolerate,
        fair,
        require_proof,
        memory,
        early_response,
        ..
    } = plan.settings.contract.clone();
    let for_buses = Declared {
        waive,
        bound,
        reset_cycles,
        idle_cycles,
        tolerate,
        fair,
        require_proof,
        memory,
        early_response,
        ..Declared::default()
    };
    let keys = |contract: &Declared| {
        let settings = crate::design::Settings { contract: contract.clone(), ..Default::default() };
        serde_json::to_value(settings).unwrap_or_default()
    };
    let (all, known) = (keys(&plan.settings.contract), keys(&for_buses));
    let mut stated = all.as_object().into_iter().flatten();
    if let Some((key, _)) = stated.find(|(key, value)| known.get(key) != Some(value)) {
        refuse_as!(
            BadFlag,
            "--{} does not apply to {top}, which is a bus block; leave it out",
            key.replace('_', "-")
        );
    }
    if let Some(only @ (Search::Sweep | Search::Explore)) = plan.only {
        refuse_as!(
            BadFlag,
            "{only} does not apply to {top}, which is a bus block; use --only soak or --only prove"
        );
    }
    Ok(())
}
