//! Whether a block is checked as a bus, and what the user stated of it.

use stallproof_sim::netlist::Netlist;

use crate::catalogue::{Refusable, refuse_as};
use crate::design::Settings;
use crate::interface::{Bus, Channel, ChannelPins, Interface, Signal};
use crate::model::Contract;
use crate::model::bus::BusScript;
use crate::probe::reset_outputs;
use crate::testbench::{BusTestbench, Environment, Setup, Sizing, rejection};
use crate::trial::{Context, Search, require};

/// The edges without a transfer after which a deadlock is suspected.
const PATIENCE: u32 = 256;
/// The keys of a contract that mean something for a bus block.
const KEYS: &[&str] = &[
    "waive",
    "bound",
    "reset_cycles",
    "idle_cycles",
    "tolerate",
    "fair",
    "require_proof",
    "address",
    "memory",
    "early_response",
];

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
        let of = |it: &ChannelPins| {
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
    let mut setup = Setup {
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
    ports.first_fault.as_ref().and_then(rejection).map_or(Ok(()), Err)?;
    context.note_files(ports.loaded_files());
    reset_outputs::learn(context, &mut setup);

    Ok(setup)
}

fn refuse_keys_of_streams(context: &Context, interface: &Interface) -> Refusable<()> {
    let (plan, top) = (context.plan, &interface.top);
    let Settings { contract, reference, .. } = plan.settings.clone();
    let is_memory = contract.memory == Some(true);
    let stated = serde_json::to_value(Settings { contract, reference, ..Settings::default() });
    let mut keys = stated.iter().filter_map(|stated| stated.as_object()).flat_map(|it| it.keys());
    if let Some(key) = keys.find(|key| !KEYS.contains(&key.as_str())) {
        refuse_as!(
            BadFlag,
            "--{} does not apply to {top}, which is a bus block; leave it out",
            key.replace('_', "-")
        );
    }
    if is_memory && interface.buses.iter().any(|bus| !bus.is_subordinate) {
        refuse_as!(
            BadFlag,
            "--memory does not apply to {top}, which has a manager port, and is held to readback without it; leave it out"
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
