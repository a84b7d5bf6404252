//! Proves the protocol's rules for AXI4-Lite and APB subordinates, with `pdr` on the netlist.

use std::cell::Cell;

use stallproof_sim::formal::{Effort, Limits, Outcome, System, pdr};
use stallproof_sim::netlist::{Anonymous, Circuit, Netlist, Stepper};
use stallproof_support::text::list;

use super::monitor::{self, Bounds};
use super::witness::confirm;
use crate::catalogue::{Caveat, Condition, Gap};
use crate::design::Rule;
use crate::engine::Engine;
use crate::engine::evidence::{Coverage, Evidence, Proved, Prover, Settled};
use crate::engine::prove::limits;
use crate::interface::{Bus, Channel};
use crate::probe::Measured;
use crate::testbench::{Gates, Instant, Ports, Setup, bus_cone, domain_ports, timing_pins};
use crate::trial::bus::behaviours;
use crate::trial::{Context, Finding, Search};

/// The rules that the monitor has. The others need a reference, and are only simulated.
const RULES: [Rule; 4] = [Rule::Hold, Rule::Response, Rule::Progress, Rule::Reset];
/// A memory of more words than this may read as any value.
const EXACT_WORDS: u32 = 64;
const LIMITS: Limits = Limits { frames: 400, conflicts: 50_000 };
const EFFORT: u64 = 1 << 28;

pub struct BusProof {
    bounds: Bounds,
    /// It closed with every behaviour allowed and every other input free, which covers each alone.
    covers_all: Cell<bool>,
}

enum Answer {
    Proved,
    Fails(Box<Finding>),
    Open(Caveat<Gap>),
}

impl BusProof {
    pub fn new(measured: &Measured) -> Self {
        let figures = || measured.bus.iter().flat_map(|sheet| [sheet.read, sheet.write]).flatten();
        let outstanding = figures().map(|it| it.outstanding.unwrap_or(255)).max().unwrap_or(1);
        let latency = figures().map(|it| it.latency).max().unwrap_or(1);
        let bounds = Bounds { outstanding: outstanding + 1, wait: 2 * latency + 2 };
        Self { bounds, covers_all: Cell::new(false) }
    }

    /// The measured bounds are tight, which keeps `pdr` quick, so larger ones get a try too.
    fn prove(&self, context: &Context, setup: &Setup) -> Answer {
        let netlist = match (context.dut.netlist(), why_only_simulated(setup)) {
            (_, Some(why)) => return Answer::Open(Caveat::new(Gap::SimulatedOnly, why)),
            (Err(missing), _) => {
                return Answer::Open(Caveat::new(Gap::NoNetlist, missing.reason.clone()));
            }
            (Ok(netlist), _) => netlist,
        };
        let wait = |times: u32| setup.contract.bound.unwrap_or(times * self.bounds.wait);
        let bounds =
            |times| Bounds { outstanding: times * self.bounds.outstanding, wait: wait(times) };
        match attempt(context, setup, netlist, bounds(1)) {
            Answer::Open(gap) if gap.name == Gap::Unrepeatable => {
                attempt(context, setup, netlist, bounds(8))
            }
            answer => answer,
        }
    }
}

impl Engine for BusProof {
    fn name(&self) -> Search {
        Search::Prove
    }

    fn search(&self, context: &Context, setup: &Setup, _: &[Evidence]) -> Evidence {
        let harsh = harshest(context, setup);
        let answer = self.prove(context, &harsh);
        self.covers_all.set(matches!(answer, Answer::Proved));
        let answer = match answer {
            Answer::Proved => answer,
            // With no input freed, the base setup is hardly smaller, and would spend its budget too.
            Answer::Open(ref gap)
                if gap.name == Gap::StateBudget
                    && harsh.environment.stirred == setup.environment.stirred =>
            {
                answer
            }
            _ => self.prove(context, setup),
        };
        let closed = matches!(answer, Answer::Proved);
        let is_proved = |rule: &Rule| {
            closed
                && !setup.contract.waived.contains(*rule)
                && (*rule != Rule::Reset || setup.checks_reset())
        };
        let proved = Proved {
            closed,
            netlist: context.dut.netlist().ok().map(|netlist| netlist.reader.clone()),
            rules: RULES.into_iter().filter(is_proved).collect(),
            engine: Prover::Induction,
            ..Proved::default()
        };
        let mut evidence = Evidence::new(Coverage::Proved(proved), None);
        match answer {
            Answer::Proved => evidence.given.extend(initial_values(context, setup)),
            Answer::Fails(finding) => evidence.finding = Some(*finding),
            Answer::Open(gap) => evidence.gaps.push(gap),
        }
        evidence
    }

    fn settle(&self, context: &Context, setup: &Setup, _: u32) -> Settled {
        match if self.covers_all.get() { Answer::Proved } else { self.prove(context, setup) } {
            Answer::Proved => Settled::Holds,
            Answer::Fails(finding) => Settled::Breaks(finding),
            Answer::Open(_) => Settled::Open,
        }
    }
}

/// The setup with all that the conditions will try.
fn harshest(context: &Context, setup: &Setup) -> Setup {
    let mut harsh = setup.clone();
    let (controls, environment) = (&setup.interface.controls, &mut harsh.environment);
    environment.behaviours.extend(behaviours(setup));
    environment.reset_cycles = context.plan.settings.contract.reset_cycles.unwrap_or(1);
    environment.stirred.extend((0..controls.len()).filter(|&it| controls[it].stated.is_none()));
    harsh
}

/// The registers behind the handshakes that are known after the first reset only from their initial values.
fn initial_values(context: &Context, setup: &Setup) -> Option<Caveat<Condition>> {
    let pins = setup.interface.buses.iter().flat_map(|bus| bus.channels.iter().flatten());
    let handshakes = pins.flat_map(|pins| [pins.valid].into_iter().chain(pins.ready));
    let netlist = bus_cone(context.dut.netlist().ok()?, setup, handshakes).0;
    let circuit = Circuit::new(&netlist, &domain_ports(setup), &[], &[]);
    let mut gates = Gates::power_up(&circuit, setup, Anonymous);
    let registers = gates.machine.drop_initial_values();
    for instant in [Instant::Inputs, Instant::Fall, Instant::Rise]
        .repeat(setup.environment.reset_cycles as usize)
    {
        let (clocks, resets) = (setup.interface.clocks.iter(), setup.interface.resets.iter());
        let clocks = clocks
            .filter(|_| instant != Instant::Inputs)
            .map(|it| (it.pin, instant == Instant::Rise));
        for (pin, is_active) in clocks.chain(resets.map(|it| (it.pin, true))) {
            gates.write(pin.signal, &[(is_active != pin.inverted).into()]);
        }
        gates.settle(instant);
    }
    limits::not_reset(&circuit, registers.into_iter().filter(|&it| !gates.machine.is_known(it)))
}

fn why_only_simulated(Setup { interface, contract, .. }: &Setup) -> Option<String> {
    let (buses, clocks) =
        (&interface.buses, interface.clocks.iter().map(|it| interface.name(it.pin.signal)));
    let why = if interface.clocks.len() > 1 {
        format!("{} were driven as one clock, so no CDC was checked", list(clocks))
    } else if buses.iter().any(|bus| !bus.is_subordinate) {
        "it has a manager port, and only subordinates are proved".into()
    } else if buses
        .iter()
        .any(|bus| !bus.is_simple() || bus.has(Channel::Aw) != bus.has(Channel::B))
    {
        "only AXI4-Lite and APB are proved".into()
    } else if [Rule::Response, Rule::Progress].into_iter().any(|it| contract.waived.contains(it)) {
        "the proof needs the rules response and progress".into()
    } else {
        return None;
    };
    Some(format!("every rule was simulated, and none was proved: {why}"))
}

fn attempt(context: &Context, setup: &Setup, whole: &Netlist, bounds: Bounds) -> Answer {
    let interface = &setup.interface;
    let (netlist, observed) = bus_cone(whole, setup, interface.buses.iter().flat_map(Bus::signals));
    let netlist = netlist.with_small_memories_as_registers(EXACT_WORDS, &observed);
    let unmodelled =
        |what: &str| Answer::Open(Caveat::new(Gap::Unmodelled, format!("the design has {what}")));
    if let Some(what) = netlist.unmodelled() {
        return unmodelled(what);
    }
    let (system, circuit) =
        (System::default(), Circuit::new(&netlist, &domain_ports(setup), &[], &[]));
    let mut stepper = match Stepper::new(&system, &circuit, &timing_pins(setup)) {
        Ok(stepper) => stepper,
        Err(what) => return unmodelled(&what),
    };
    let monitor = monitor::build(&system, &mut stepper, setup, bounds);
    match pdr(&system, monitor.has_failed, LIMITS, &mut Effort(EFFORT)) {
        Outcome::Proved(_) => Answer::Proved,
        Outcome::Open(why) => Answer::Open(Caveat::new(
            Gap::StateBudget,
            format!("the proof did not close, because {why}"),
        )),
        Outcome::Fails(trace) => match confirm(context, setup, &system, &monitor, &trace) {
            Some(finding) => Answer::Fails(Box::new(finding)),
            None => Answer::Open(Caveat::new(
                Gap::Unrepeatable,
                format!(
                    "on the netlist a rule may break within {} edges, and no simulation of that run broke one; it needs an X, a rare power-up state, the words of a large memory, or a wait of more than {} edges; if the block is only slow, give its longest wait with --bound",
                    trace.steps.len(),
                    bounds.wait
                ),
            )),
        },
    }
}
