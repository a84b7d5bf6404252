//! What a proof that closed has taken for granted, or has left out, as the netlist shows it.

use std::collections::BTreeSet;

use stallproof_sim::netlist::{Anonymous, Circuit, Netlist, PortBit, Site};
use stallproof_support::text::list;

use crate::catalogue::{Caveat, Condition, Gap};
use crate::interface::{DomainId, Id};
use crate::testbench::{Concrete, Gates, Setup, Testbench, control_bits, domain_ports, ties};
use crate::trial::Context;

/// How many registers a condition names.
const NAMED: usize = 3;

/// The conditions, and the gaps.
pub fn find(
    context: &Context,
    setup: &Setup,
    whole: &Netlist,
) -> (Vec<Caveat<Condition>>, Vec<Caveat<Gap>>) {
    let (control, tied) = (control_bits(setup), ties(setup));
    let netlist = whole.reduce(&control, &|at| tied.get(&at).copied());
    let circuit = Circuit::new(&netlist, &domain_ports(setup), &control, &[]);
    let given = [initial_values(context, setup, &circuit), shared_reset(setup, &circuit)];
    let gaps = [unsettled_path(context, setup, whole), unsynchronised_status(setup, &circuit)];
    (given.into_iter().flatten().collect(), gaps.into_iter().flatten().collect())
}

/// The registers that are known after the first reset only because of their initial values.
fn initial_values(
    context: &Context,
    setup: &Setup,
    circuit: &Circuit,
) -> Option<Caveat<Condition>> {
    let mut gates = Gates::power_up(circuit, setup, Anonymous);
    gates.machine.ignore_metastability();
    let registers = gates.machine.drop_initial_values();
    let simulator = Concrete::new(&setup.interface, gates, context.singles(setup));
    let mut testbench = Testbench::new(setup, simulator);
    testbench.start();
    let machine = &testbench.simulator.ports.machine;
    not_reset(circuit, registers.into_iter().filter(|&register| !machine.is_known(register)))
}

/// The condition that these registers have their initial values, if there are any.
pub fn not_reset(
    circuit: &Circuit,
    unknown: impl Iterator<Item = Site>,
) -> Option<Caveat<Condition>> {
    let names: BTreeSet<_> = unknown.map(|site| circuit.netlist().variable(site)).collect();
    let more = if names.len() > NAMED { " and others" } else { "" };
    let named = list(names.iter().take(NAMED));
    let message = format!("initial values hold for {named}{more}, which no reset sets");
    (!names.is_empty()).then(|| Caveat::new(Condition::InitialValues, message))
}

/// The proof releases a reset synchronously on every clock. One that comes from another domain may
/// not be.
fn shared_reset(Setup { interface, .. }: &Setup, circuit: &Circuit) -> Option<Caveat<Condition>> {
    let shared =
        interface.resets.iter().filter(|_| interface.has_many_clocks()).filter_map(|reset| {
            let domains = circuit.domains_reset_by(reset.pin.signal.bits().next()?);
            let other =
                domains.into_iter().map(DomainId::new).find(|other| *other != reset.domain)?;
            let (name, clock) = (interface.name(reset.pin.signal), interface.clock_name(other));
            Some(format!("{name} is released in step with {clock} too"))
        });
    let shared: Vec<_> = shared.collect();
    (!shared.is_empty()).then(|| Caveat::new(Condition::SharedReset, shared.join(", and ")))
}

/// A status is judged only at rest, so a missing synchroniser would go unnoticed.
fn unsynchronised_status(setup: &Setup, circuit: &Circuit) -> Option<Caveat<Gap>> {
    setup.contract.statuses.iter().find_map(|status| {
        let source = circuit.unsynchronised_source(&status.signal.bits().collect::<Vec<_>>())?;
        let name = setup.interface.name(status.signal);
        let message = format!(
            "{name} mixes two clocks' registers, such as `{source}`, with no second flip-flop between, and was judged only at rest; if nothing acts on it, --ignore it"
        );
        Some(Caveat::new(Gap::UnsynchronisedStatus, message))
    })
}

/// Measurement looks for paths in some states only. So an output that is declared registered is
/// proved to be only if the netlist has no path to it at all.
fn unsettled_path(context: &Context, setup: &Setup, whole: &Netlist) -> Option<Caveat<Gap>> {
    let interface = &setup.interface;
    let is_timed =
        |at: &PortBit| interface.clocks_and_resets().any(|pin| pin.signal.port == at.port);
    context.plan.settings.contract.registered.iter().find_map(|output| {
        let bits: Vec<_> = whole.bits(interface.ports.iter().position(|port| port.name == *output)?).collect();
        let tied = ties(setup);
        let netlist = whole.reduce(&bits, &|at| tied.get(&at).copied().filter(|_| interface.is_tied(at.port)));
        let input = netlist.combinational_inputs(&bits).into_iter().find(|at| !is_timed(at))?;
        let input = &interface.ports[input.port].name;
        let message = format!("the netlist has logic from {input} to {output}, which is declared registered, though no run saw it act");
        Some(Caveat::new(Gap::UnsettledPath, message))
    })
}
