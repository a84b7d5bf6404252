//! Settles by short runs what names cannot tell: resting values, clock domains, the kind, and what
//! the selects pick. A DUT whose ports were misread is refused, and neither passed nor blamed.

use super::measure::pace;
use super::{
    conventions, copies, credits, domains, layout, no_ready, payload, qualifiers, ram,
    reset_outputs, rests, routing, sidebands, transform,
};
use crate::catalogue::{Refusable, refuse_as};
use crate::design::{CycleModel, Declared, Drops};
use crate::interface::SourceId;
use crate::model::{Contract, Profile};
use crate::testbench::{Environment, Setup, Sizing};
use crate::trial::{Context, refuse_bad_start, vectors};
use stallproof_sim::Direction;
use stallproof_support::nearest;

/// The setup for measuring the block.
pub fn learn(context: &Context) -> Refusable<Setup> {
    let mut setup = as_stated(context);
    let snapshot = context.run(&setup, &context.singles(&setup), |run| {
        refuse_bad_start(run.testbench).map(|()| run.testbench.simulator.ports.snapshot_size())
    })?;
    setup.sizing.weight = weight(&setup, snapshot);
    reset_outputs::learn(context, &mut setup);
    no_ready::refuse_spare_readies(context, &setup)?;
    no_ready::assume_room(&mut setup);
    credits::guess(context, &mut setup);
    ram::guess(context, &mut setup);
    rests::learn(context, &mut setup);
    credits::guess(context, &mut setup);
    pace(context, &mut setup);
    if setup.interface.are_domains_guessed {
        domains::learn(context, &mut setup)?;
    }
    routing::learn(context, &mut setup)?;
    credits::learn(context, &mut setup)?;
    refuse_unsupported(context, &setup)?;
    if let Some(values) = &context.plan.settings.contract.select_map {
        setup.interface.declare_select_map(values);
    }
    if setup.profile().has_reference() {
        transform::learn(context, &mut setup)?;
        vectors::load(context, &setup)?;
        return Ok(setup);
    }
    sidebands::refuse_constant(context, &setup)?;
    layout::learn(context, &mut setup)?;
    qualifiers::learn(context, &mut setup)?;
    ram::learn(context, &mut setup)?;
    no_ready::measure_room(context, &mut setup);
    copies::refuse_misread(context, &setup)?;
    conventions::refuse_undeclared(context, &setup)?;
    payload::learn(context, &mut setup);
    Ok(setup)
}

/// Every key is named here, so that the compiler asks where a new one takes effect.
fn as_stated(context: &Context) -> Setup {
    let (interface, stated) = (context.plan.interface.clone(), &context.plan.settings.contract);
    let Declared {
        model,
        capacity,
        read_latency,
        max_packet,
        waive,
        idle_cycles,
        fair,
        drops,
        reset_cycles: _,
        // The interface has these.
        credits: _,
        credit_batch: _,
        first_credits: _,
        ready_latency: _,
        max_rate: _,
        ram_latency: _,
        ram_collision: _,
        // Measurement takes these, `conditions` the next, and the report the last.
        bound: _,
        latency: _,
        throughput: _,
        registered: _,
        symbol_order: _,
        sideband: _,
        lane_order: _,
        select_map: _,
        interleave: _,
        address: _,
        memory: _,
        early_response: _,
        status_lag: _,
        tolerate: _,
        require_proof: _,
    } = stated;
    let judges_idle = idle_cycles.is_none();
    let (reset_cycles, idle_cycles) = stated.reset_sequence();
    Setup {
        environment: Environment {
            reset_cycles,
            idle_cycles,
            judges_idle,
            ..Environment::default()
        },
        contract: Contract {
            waived: waive.iter().copied().collect(),
            capacity: capacity.filter(|_| {
                Profile::of(interface.kind).is_one_queue && interface.has_fixed_capacity()
            }),
            is_elastic: *model == Some(CycleModel::Elastic),
            has_registered_read: *read_latency == Some(1),
            is_fair: *fair == Some(true),
            max_packet: *max_packet,
            droppable_above: (*drops == Some(Drops::Packets)).then_some(0),
            ..Contract::default()
        },
        sizing: Sizing { weight: 1, ..Sizing::default() },
        interface,
    }
}

fn refuse_unsupported(context: &Context, setup: &Setup) -> Refusable<()> {
    let (Setup { interface, contract, .. }, kind) = (setup, setup.interface.kind);
    let stated = &context.plan.settings.contract;
    let routed = interface.sources[SourceId::FIRST].routes.as_ref().map(|_| interface.sinks.len());
    let picked = interface.selector.as_ref().map(|selector| selector.values.len()).or(routed);
    let needs = [
        ("--model", contract.is_elastic, setup.profile().is_one_queue),
        ("--read-latency 1", contract.has_registered_read, setup.profile().has_plain_sinks),
        ("--drops", contract.droppable_above.is_some(), setup.profile().may_drop),
        ("--interleave", interface.may_interleave, interface.has_rivals() && interface.shows_ids()),
        (
            "--lane-order",
            stated.lane_order.is_some(),
            interface.mirrored().is_some() || interface.split().is_some(),
        ),
        (
            "--select-map with so many values",
            stated.select_map.is_some(),
            picked.is_some_and(|streams| {
                stated.select_map.as_ref().is_some_and(|map| map.len() == streams)
            }),
        ),
        (
            "--fair",
            contract.is_fair,
            interface.selector.is_none()
                && (interface.has_rivals() || interface.sources.len() == 1),
        ),
    ];
    if let Some((flag, ..)) = needs.iter().find(|(_, is_given, applies)| *is_given && !applies) {
        let select = if interface.selector.is_some() { " with a select" } else { "" };
        refuse_as!(
            BadFlag,
            "{flag} does not apply to {}, which is a {kind}{select}; leave it out",
            interface.top
        );
    }
    let outputs = interface.ports.iter().filter(|port| port.direction == Direction::Output);
    let outputs: Vec<_> = outputs.map(|port| port.name.as_str()).collect();
    if let Some(name) = stated.registered.iter().find(|name| !outputs.contains(&name.as_str())) {
        let hint = nearest(name, outputs);
        refuse_as!(BadFlag, "--registered: {} has no output `{name}`{hint}", interface.top);
    }
    Ok(())
}

/// The work in an edge grows with the links, the payload and the logic, but hardly with a memory.
fn weight(setup: &Setup, snapshot: usize) -> u32 {
    let interface = &setup.interface;
    let words: usize = interface.sources.iter().map(|source| source.words()).sum();
    (1 + snapshot.min(4096) / 512 + words / 8 + interface.links.len() / 4) as u32
}
