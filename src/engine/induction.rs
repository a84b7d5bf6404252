//! The proof by induction, for blocks with too many states to visit.
//!
//! The testbench and the rules become one circuit around the netlist, the [`Monitor`]. An invariant
//! of it is guessed from a simulation. Where that fails and no memory is in the way, ABC's `pdr` tries.
//! No guess counts until our own solver has checked it, and no run is a failure until it replays.

mod counterexample;
mod ladders;
mod levels;
mod links;
mod monitor;
mod parts;
mod ports;
mod quantities;
mod resets;
mod scope;
mod sources;
mod status;
mod tour;
mod waits;

use stallproof_sim::formal::{
    Effort, Guesser, Hints, Limits, Outcome, System, Trace, Unproved, pdr,
};
use stallproof_sim::netlist::{Circuit, Netlist, Origin};

use super::prove::confirm::{Confirmation, Confirmer, may_be_stale};
use super::prove::view::{ItemBit, View};
use crate::design::Rule;
use crate::interface::FieldKind;
use crate::model::{Expectation, StatusCheck};
use crate::testbench::{Setup, domain_ports};
use crate::trial::{Context, Finding, random_numbers};
use monitor::Monitor;
use parts::{Goal, Pace, Role, Shortcuts};
use quantities::Reader;
use tour::{Broken, Tour};

/// The default budget, in the solver's propagations: some tens of seconds of one core.
const EFFORT: u64 = 300_000_000;
/// How many gates of a simulation cost as much as one propagation.
const GATES: u64 = 32;
const PDR: Limits = Limits { frames: 200, conflicts: 20_000 };
/// With several links, a memory of up to this many words is followed word by word.
const SMALL_MEMORY: u32 = 16;
/// The guesses do not depend on `--seed`, so neither does the verdict.
const SEED: u64 = 1;

pub enum Induced {
    /// The clauses of the invariant that were guessed, in words, and how many `pdr` added.
    Proved(Vec<String>, usize),
    Failed(Box<Finding>),
    /// Why there is no proof, as a sentence that starts with "induction".
    Open(String),
}

/// `bounded` has the bound of the searches on Verilator. The budget is one of `shares` equal parts.
pub fn attempt(context: &Context, bounded: &Setup, whole: &Netlist, shares: u32) -> Induced {
    let mut setup = bounded.clone();
    setup.contract.bound = context.plan.settings.contract.bound;
    if let Some(what) = scope::uncovered(&setup) {
        return declined(what);
    }
    let mut view = View::new(whole, &setup, true);
    let circuit = Circuit::new(&view.netlist, &domain_ports(&setup), &view.control, &[]);
    let stale =
        may_be_stale(context, &view.netlist).then(|| "a memory that `$readmem` loads".into());
    if let Some(what) = circuit.unmodelled_clocking().or(circuit.unmodelled_crossing()).or(stale) {
        return declined(what);
    }
    // Registers and a memory's words differ in how they cross clocks.
    let has_links = setup.interface.links.len() > 1;
    let small = if setup.interface.has_many_clocks() {
        0
    } else if has_links {
        SMALL_MEMORY
    } else {
        2
    };
    view.netlist =
        view.netlist.with_small_memories_as_registers(small, &view.netlist.output_bits());

    let circuit = Circuit::new(&view.netlist, &domain_ports(&setup), &view.control, &[]);
    let mut effort = Effort(EFFORT / u64::from(shares));
    let mut induced = spent();
    for shortcuts in tries(&setup, &view, &circuit) {
        let system = System::default();
        let monitor = match Monitor::new(&system, &setup, &view, &circuit, shortcuts) {
            Ok(monitor) => monitor,
            Err(what) => return declined(what),
        };
        let confirmer = Confirmer { context, whole, setup: bounded };
        let attempt = Attempt { confirmer, view: &view, monitor: &monitor };
        induced = attempt.run(&mut effort).unwrap_or_else(|induced| induced);
        if !matches!(induced, Induced::Open(_)) {
            break;
        }
    }
    tracing::debug!("induction with {:?} left {effort:?}", setup.environment.behaviours);
    induced
}

/// The shortcuts that may apply, and then fewer of them.
fn tries(setup: &Setup, view: &View, circuit: &Circuit) -> Vec<Shortcuts> {
    let steers = |bit: &ItemBit| {
        let site = view.netlist.site(Origin::Input { at: bit.at, edge: 0 });
        matches!(bit.kind, FieldKind::Last | FieldKind::Start)
            && site.is_some_and(|it| circuit.is_control(it))
    };
    let has_start = setup.interface.sinks.iter().any(|sink| sink.field(FieldKind::Start).is_some());
    let (is_steered, reads_last) =
        (setup.profile().is_steered, view.item_bits.iter().flatten().any(steers));
    let ignores_packets = !(is_steered || reads_last && setup.contract.max_packet.is_some());
    let is_monotonic = |it: &StatusCheck| {
        matches!(it.expectation, Expectation::Rises { .. } | Expectation::Falls { .. })
    };
    let fixes_levels = ignores_packets && setup.contract.statuses.iter().any(is_monotonic);
    let mut tries = vec![
        Shortcuts { ignores_packets, fixes_levels },
        Shortcuts { ignores_packets, fixes_levels: false },
        Shortcuts {
            ignores_packets: ignores_packets && !reads_last && !has_start,
            fixes_levels: false,
        },
    ];
    tries.dedup();
    tries
}

struct Attempt<'a> {
    confirmer: Confirmer<'a>,
    view: &'a View,
    monitor: &'a Monitor<'a>,
}

impl Attempt<'_> {
    /// The error is an early end, of any kind.
    fn run(&self, effort: &mut Effort) -> Result<Induced, Induced> {
        let (monitor, parts) = (self.monitor, &self.monitor.parts);
        let states = ladders::live_states(parts);
        let has_memory = states.iter().any(|state| matches!(state.role, Role::Address(_)));
        if has_memory && parts.setup.interface.links.len() > 1 {
            return Err(declined("several streams together with a deep memory".into()));
        }
        let words =
            states.iter().map(|state| &state.word).chain(monitor.heads.iter().map(|it| &it.1));
        let kept: Vec<_> = words.flatten().chain([&monitor.timing.is_over]).copied().collect();
        let mut tour = Tour::new(monitor, &kept, random_numbers(SEED, 0));
        effort.spend(tour.work() / GATES);
        if effort.is_spent() {
            return Err(spent());
        }
        let visited = match tour.visit() {
            Ok(visited) => visited,
            Err(Broken::By(trace)) => return Err(self.confirm(&trace)),
            Err(Broken::Near(goal)) if has_memory => {
                return Err(no_invariant(parts.goals[goal].rule));
            }
            Err(Broken::Near(goal)) => {
                return self
                    .by_pdr(parts.goals[goal], effort)
                    .map(|_| no_invariant(parts.goals[goal].rule));
            }
        };
        let readings = match has_memory {
            true => Reader::new(monitor, &mut tour.lanes, &visited).read(&states),
            false => ladders::small_readings(parts, &states),
        };
        let ladders = ladders::ladders(parts, &states, readings);
        let rare: Vec<_> =
            parts.paces.iter().filter(|it| it.1 == Pace::Upset).map(|it| it.0).collect();
        let anchors = monitor.heads.iter().flat_map(|it| it.1.clone()).collect();
        let mut guesser = Guesser::new(
            parts.system,
            &ladders,
            tour.lanes,
            (Hints { rare, anchors }, tour.random),
            effort,
        );
        visited.into_iter().for_each(|states| guesser.observe(&states));

        let mut clauses = 0;
        for &goal in &parts.goals {
            match guesser.prove(goal.net) {
                Ok(()) => {}
                Err(Unproved::OutOfEffort) => return Err(spent()),
                // `pdr` does not get through the counters of a deep memory.
                Err(Unproved::NoInvariant) if has_memory => return Err(no_invariant(goal.rule)),
                Err(Unproved::NoInvariant) => clauses += self.by_pdr(goal, guesser.effort)?,
            }
        }
        Ok(Induced::Proved(guesser.invariant_in_words(), clauses))
    }

    /// Returns the number of clauses in the invariant.
    fn by_pdr(&self, goal: Goal, effort: &mut Effort) -> Result<usize, Induced> {
        match pdr(self.monitor.parts.system, goal.net, PDR, effort) {
            Outcome::Proved(clauses) => Ok(clauses),
            Outcome::Fails(trace) => Err(self.confirm(&trace)),
            Outcome::Open(why) => {
                Err(Induced::Open(format!("induction did not close, because {why}")))
            }
        }
    }

    /// The monitor allows more than the design does and waits less long, so its run may be no fault.
    fn confirm(&self, trace: &Trace) -> Induced {
        let (scenario, assignment) =
            (self.monitor.scenario(trace), self.monitor.dut.assignment(trace));
        match self.confirmer.confirm(&self.view.netlist, scenario, &assignment, false) {
            Confirmation::Fails(finding) => Induced::Failed(finding),
            Confirmation::Stale | Confirmation::Passes => {
                no_invariant(self.monitor.rule_broken_by(trace))
            }
        }
    }
}

fn declined(what: String) -> Induced {
    Induced::Open(format!("induction does not cover {what}"))
}

fn no_invariant(rule: Rule) -> Induced {
    // One wait stands for both kinds of deadlock.
    let rules =
        if rule == Rule::Drain { "`drain` and `progress`".into() } else { format!("`{rule}`") };
    Induced::Open(format!(
        "induction found no invariant for {rules}, which may be a fault of the design"
    ))
}

fn spent() -> Induced {
    Induced::Open("induction spent its budget".into())
}
