//! Learns the block's latency and capacity, and how it must be driven, before any rule is judged.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stallproof_sim::Model;
use stallproof_support::text::{count, quote};
use stallproof_support::{Result, refuse};

use super::items::{Items, generator};
use super::run::{Outcome, Run};
use super::sidebands::refuse_dead_sidebands;
use super::testbench::{Setup, Testbench};
use super::{Finding, Plan, Script, Sizing, Trial, Violation, rejection};
use crate::design::{CycleModel, MAX_CAPACITY, Role, Rule, Rules};
use crate::interface::{Handshake, Interface};
use crate::scoreboard::{Contract, Stimulus, Transactions};

/// The default bound, before it grows with the block's depth and latency.
const BASE_BOUND: u32 = 256;
/// How long a first item may take, since a deep block may clear its memory after a reset.
const FIRST_PATIENCE: u32 = 1 << 14;
/// Synchronisers need a moment after a reset, which is no part of the latency.
const SETTLING: usize = 32;
/// The depth that is assumed of a block that loses or never takes its items.
const GUESSED_DEPTH: u32 = 16;
/// The packet length for a small block that does not wait for the end of a packet.
const SHORT_PACKET: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measured {
    /// The items accepted with the sink stalled, if the block ever refused one.
    pub capacity: Option<u32>,
    /// The edges from accepting an item to showing it, if the block ever did.
    pub latency: Option<u32>,
}

/// The measurements, the terms for the searches, and a finding if a declared figure is not met.
pub fn measure(
    model: &Model,
    plan: &Plan,
    items: &Items,
) -> Result<(Measured, Sizing, Option<Finding>)> {
    let settings = &plan.settings;
    let (reset_cycles, idle_cycles) = settings.contract.reset_sequence();
    let mut terms = Sizing {
        contract: Contract {
            waived: settings.contract.waive.iter().copied().collect(),
            bound: settings.contract.bound.unwrap_or(BASE_BOUND),
            capacity: settings.contract.capacity,
            elastic: settings.contract.model == Some(CycleModel::Elastic),
            registered_read: settings.contract.read_latency == Some(1),
            falls_through: false,
        },
        reset_cycles,
        idle_cycles,
        max_packet: 1,
        depth: 0,
        delay: 0,
    };
    let testbench = |terms: Sizing| {
        Testbench::new(
            unjudged(Setup { model, interface: &plan.interface, terms }),
            plan.power_up(),
            None,
        )
    };
    let mut first = testbench(terms);
    refuse_bad_start(&first)?;
    let singles = items.distinct(16, 1, &mut generator(plan.seed, 0));

    let latency = latency(&mut Run::new(&mut first, &singles)).ok().flatten();
    terms.delay = latency.unwrap_or(0);
    terms.contract.falls_through = latency == Some(0);
    let (capacity, depth) = capacity_and_depth(&mut Run::new(&mut testbench(terms), &singles))
        .unwrap_or((None, GUESSED_DEPTH));
    terms.depth = depth;
    terms.contract.bound =
        settings.contract.bound.unwrap_or(BASE_BOUND + 4 * depth + 2 * terms.delay);

    // Half the capacity would be one item for a register slice, and `last` would never be low.
    let least = if cuts_through(&mut testbench(terms), items) { SHORT_PACKET } else { 1 };
    terms.max_packet = settings.contract.max_packet.unwrap_or((depth / 2).max(least));

    let varied =
        items.distinct(64, terms.max_packet.min(SHORT_PACKET), &mut generator(plan.seed, 1));
    refuse_dead_sidebands(|| testbench(terms), &varied, items)?;
    if settings.contract.read_latency.is_none() && plan.interface.output.gated {
        refuse_undeclared_read_latency(
            Setup { model, interface: &plan.interface, terms },
            plan,
            &singles,
        )?;
    }

    if plan.interface.output.gated
        && !plan.interface.input.gated
        && !settings.ports.roles.contains_key(&Role::InValid)
    {
        refuse_undeclared_enable(
            Setup { model, interface: &plan.interface, terms },
            plan,
            &singles,
        )?;
    }

    let claims = [
        settings.contract.latency.map(Script::Latency),
        settings.contract.capacity.map(Script::Capacity),
    ];
    let unmet = claims
        .into_iter()
        .flatten()
        .filter(|_| !terms.contract.waived.contains(Rule::Timing))
        .find_map(|script| {
            let violation =
                *test_claim(&mut Run::new(&mut testbench(terms), &singles), &script).err()?;
            Some(Finding {
                search: None,
                trial: Trial { power_up: plan.power_up(), traffic: singles.clone(), script },
                violation,
            })
        });
    Ok((Measured { capacity, latency }, terms, unmet))
}

/// The same setup with every rule waived. A faulty block is measured too, and left to the searches.
pub fn unjudged(mut setup: Setup) -> Setup {
    setup.terms.contract.waived = Rules::ALL;
    setup
}

/// Refuses a design that lacks a file that it loads, or rejects its parameters, as it powers up.
pub fn refuse_bad_start(testbench: &Testbench) -> Result<()> {
    require(&testbench.loaded_files())?;
    testbench.ruin.as_ref().and_then(rejection).map_or(Ok(()), Err)
}

/// Verilator only warns of a missing `$readmem` file, and runs on with a memory full of junk.
pub fn require(loaded: &[PathBuf]) -> Result<()> {
    match loaded.iter().find(|file| !file.is_file()) {
        Some(file) => refuse!(
            "the RTL loads {} with $readmem, and there is no such file; the path is taken from the project's folder",
            file.display()
        ),
        None => Ok(()),
    }
}

/// Compares a declared latency or capacity with the block's own.
pub fn test_claim(run: &mut Run, claim: &Script) -> Outcome {
    let unmet = match *claim {
        Script::Latency(declared) => match latency(run)? {
            Some(found) if found != declared => Some(format!(
                "the latency is {}, expected {declared} as declared",
                count(found, "edge")
            )),
            Some(_) => None,
            None => Some(format!(
                "no item came out, expected one after {} as declared",
                count(declared, "edge")
            )),
        },
        Script::Capacity(declared) => {
            let held = fill(run)?;
            (held < declared).then(|| {
                format!("the block holds {}, expected {declared} as declared", count(held, "item"))
            })
        }
        Script::Choices(_) => None,
    };
    unmet.map_or(Ok(()), |message| {
        Err(Violation::new(Rule::Timing, run.testbench.edge - 1, message).into())
    })
}

/// The edges from accepting one item to showing it, in an empty block with the sink ready.
fn latency(run: &mut Run) -> Outcome<Option<u32>> {
    run.play([Stimulus::DRAIN; SETTLING])?;
    let (mut choice, mut since_accepted) = (Stimulus::STREAM, None);
    for _ in 0..FIRST_PATIENCE.max(run.testbench.setup.terms.contract.bound) {
        let edge = run.step(choice)?;
        choice = Stimulus::DRAIN;
        since_accepted = since_accepted.map(|edges| edges + 1).or(edge.accepted.then_some(0));
        if edge.out_valid {
            return Ok(Some(since_accepted.unwrap_or(0)));
        }
    }
    Ok(None)
}

/// How many items go in with the sink stalled, up to one past the limit.
fn fill(run: &mut Run) -> Outcome<u32> {
    let terms = run.testbench.setup.terms;
    let patience = terms.contract.bound.max(BASE_BOUND + 2 * terms.delay);
    let mut edges = 0;
    while edges < FIRST_PATIENCE
        && !run.step(Stimulus::FILL)?.out_valid
        && run.testbench.reference.inside() == 0
    {
        edges += 1;
    }
    run.until(Stimulus::FILL, patience, |run| run.testbench.reference.inside() > MAX_CAPACITY)?;
    Ok(run.testbench.reference.inside())
}

fn capacity_and_depth(run: &mut Run) -> Outcome<(Option<u32>, u32)> {
    let held = fill(run)?;
    if held <= MAX_CAPACITY {
        return Ok((Some(held), held));
    }
    // It never refuses. What it gives back is how much it can store.
    run.until(Stimulus::DRAIN, BASE_BOUND, |run| run.testbench.reference.is_drained())?;
    Ok((
        None,
        if run.deliveries < held { run.deliveries.max(GUESSED_DEPTH) } else { GUESSED_DEPTH },
    ))
}

/// Whether an item comes out before its packet has ended, which it never does from a frame FIFO.
fn cuts_through(testbench: &mut Testbench, items: &Items) -> bool {
    let open_packet = items.listed(&[1.into(), 2.into()], 2);
    let patience = testbench.setup.terms.contract.bound;
    let mut run = Run::new(testbench, &open_packet);
    let sent =
        run.stream(1).and_then(|()| run.until(Stimulus::DRAIN, patience, |run| run.deliveries > 0));
    sent.is_ok() && run.deliveries > 0
}

/// Data an edge late is either a registered read or a fault, and only the user knows which.
fn refuse_undeclared_read_latency(
    mut setup: Setup,
    plan: &Plan,
    traffic: &Transactions,
) -> Result<()> {
    setup.terms.contract.waived = Rules::ALL.without(Rule::Order);
    let mut fits = |registered_read| {
        setup.terms.contract.registered_read = registered_read;
        let mut testbench = Testbench::new(setup, plan.power_up(), None);
        let mut run = Run::new(&mut testbench, traffic);
        (0..4).all(|_| run.stream(1).and_then(|()| run.drain()).is_ok())
    };
    if !fits(false) && fits(true) {
        refuse!(
            "the data comes on the edge after each read; if that is intended, pass --read-latency 1 (in the config, read_latency = 1)"
        );
    }
    Ok(())
}

/// Beside `yumi`, a parameter may decide whether valid must wait for ready, so no name can tell.
/// A block whose assertions object to an early valid, and to nothing else, may be of either kind.
fn refuse_undeclared_enable(setup: Setup, plan: &Plan, traffic: &Transactions) -> Result<()> {
    let probe = |interface: &Interface| {
        Run::new(&mut Testbench::new(Setup { interface, ..setup }, plan.power_up(), None), traffic)
            .probe()
    };
    let gated = Interface {
        input: Handshake { gated: true, ..plan.interface.input },
        ..plan.interface.clone()
    };
    match probe(&plan.interface) {
        Err(violation) if violation.rule == Rule::Assertion && probe(&gated).is_ok() => {
            let [enable, valid] = [Role::InEnable, Role::InValid]
                .map(|role| quote(format!("{role}={}", gated.spell(gated.input.request))));
            refuse!(
                "when an item is offered before the block is ready, {}; if valid must wait for ready, pass --port {enable}, and otherwise --port {valid}",
                violation.message
            )
        }
        _ => Ok(()),
    }
}
