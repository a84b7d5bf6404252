//! Measures the block's data sheet, sizes the searches by it, and tests what the user declared.

use std::sync::Arc;

use rand::RngExt;

use super::data_sheet::Measured;
use super::journal::Journal;
use super::{drops, flush, packets, paths, status, timing, transform};
use crate::catalogue::{Caveat, Gap, Refusable, refuse_as};
use crate::design::{MAX_CAPACITY, Rate, Rule};
use crate::testbench::{Outcome, Setup, Sizing, Stimulus, Traffic, Violation};
use crate::trial::{Claim, Context, Finding, Run, Script, Trial, random_numbers};
use stallproof_support::text::{count, list};

/// The default bound, before it grows with the block's depth, latency and slowness.
const BASE_BOUND: u32 = 256;
/// The depth that is assumed of a block that loses or never takes its items.
const GUESSED_DEPTH: u32 = 16;
/// A throughput that is measured with random packets may be this much too low by chance.
const RATE_TOLERANCE: f64 = 0.999;
/// How many first packets are tried, since a block may rightly drop some for what they carry.
const FIRST_PACKETS: u64 = 8;
/// How many items a transform's latency is measured with, if they steer its handshakes.
const LATENCIES: u64 = 24;

pub struct Measurement<'a> {
    pub measured: Measured,
    /// The setup for the searches.
    pub setup: Setup,
    /// The statuses and flushes that cannot be judged.
    pub gaps: Vec<Caveat<Gap>>,
    /// A status is wrong, or a declared figure is not met.
    pub finding: Option<Finding>,
    pub journal: Journal<'a>,
}

/// Sizes the setup by how long the block takes to start, and to pass an item.
pub fn pace(context: &Context, setup: &mut Setup) {
    setup.sizing.patience = BASE_BOUND;
    let trial = setup.judging(&[]);
    let traffic = context.singles(&trial);
    let (slowest, delay) = (
        context.run(&trial, &traffic, timing::longest_pause),
        context.run(&trial, &traffic, timing::latency),
    );
    setup.sizing.delay = delay.ok().flatten().unwrap_or(0);
    setup.sizing.pause = if slowest > BASE_BOUND / 2 { slowest } else { 0 };
    setup.sizing.patience += 2 * (setup.sizing.delay + setup.sizing.pause);
    setup.contract.bound = context.plan.settings.contract.bound.or(Some(setup.sizing.patience));
    let Sizing { delay, patience, .. } = setup.sizing;
    explain!(
        context,
        "streamed from reset; an item takes {delay} edges and the longest pause is {slowest}, so a wait may last {patience}"
    );
}

pub fn measure<'a>(context: &'a Context<'a>, mut setup: Setup) -> Refusable<Measurement<'a>> {
    let (stated, journal) = (&context.plan.settings.contract, Journal::new(context));
    if setup.profile().has_reference() {
        return of_transform(journal, setup);
    } else if setup.interface.has_many_streams() {
        // Only now is it known how to steer an item through.
        pace(context, &mut setup);
    }
    let mut measured = Measured::default();
    let trial = setup.judging(&[]);
    let singles = context.singles(&trial);
    measured.latency = journal.run(&trial, &singles, timing::latency).ok().flatten();
    let (capacity, depth) =
        journal.run(&trial, &singles, capacity_and_depth).unwrap_or((None, GUESSED_DEPTH));
    if depth > MAX_CAPACITY {
        refuse_as!(
            TooLarge,
            "{} holds more than {MAX_CAPACITY} items, which is the limit; check a shallower configuration",
            setup.interface.top
        );
    }
    let drops = setup.contract.droppable_above.is_some();
    measured.capacity = capacity.filter(|_| !drops && setup.interface.can_stall());
    setup.contract.falls_through = measured.latency == Some(0);
    let deepen = |setup: &mut Setup, depth: u32| {
        let Sizing { patience, depth: before, .. } = setup.sizing;
        setup.sizing.patience = (patience + 4 * (depth - before)).max(stated.bound.unwrap_or(0));
        setup.sizing.depth = depth;
        setup.contract.bound = stated.bound.or(Some(setup.sizing.patience));
    };
    deepen(&mut setup, depth);

    if let Some((cuts_through, longest)) = packets::survey(&journal, &setup) {
        (measured.cuts_through, measured.longest_stored_packet) = (Some(cuts_through), longest);
    }
    measured.leaves_holes = super::holes::are_left(context, &setup);
    let stored = measured.longest_stored_packet;
    let room = stored.map(|longest| packets::room(context, &setup).unwrap_or(0).max(longest));
    if let Some(room) = room.filter(|&room| room > depth) {
        // The DUT limits its packets and not its items, so it has no single capacity.
        measured.capacity = None;
        deepen(&mut setup, room);
    }
    // A limit that is too low, or that would excuse damage, is raised, and the searches then fail.
    let limit = |longest: u32| {
        let damaged = packets::damaged(&journal, &setup, longest, room);
        damaged.unwrap_or(longest).max(packets::least_limit(&setup))
    };
    setup.contract.max_packet = stated.max_packet.or_else(|| stored.map(limit));
    measured.dropped = drops.then(|| drops::find(&journal, &setup, stored, capacity.is_none()));

    let trial = setup.judging(&[]);
    let traffic = sheet_traffic(context, &trial);
    if let Some(capacity) = measured.capacity.filter(|_| setup.profile().is_one_queue) {
        measured.capacity_range = journal
            .run(&trial, &singles, |run| timing::capacity_range(run, capacity))
            .ok()
            .flatten();
    }
    if let Some(usual) = measured.latency {
        let other = journal.run(&trial, &singles, |run| {
            timing::latency(run).and_then(|_| timing::other_latency(run, usual))
        });
        measured.latency_varies = other.is_ok_and(|other| other.is_some());
    }
    measured.rate =
        journal.run(&trial, &traffic, timing::throughput).ok().flatten().filter(|_| !drops);
    measured.throughput = measured.rate.map(|rate| rate.per_edge());
    measured.throughput_varies =
        measured.rate.is_some_and(|rate| is_ever_slower(&journal, &trial, rate));
    if setup.interface.has_rivals() && setup.interface.selector.is_none() {
        let mut sinks = trial.interface.sinks.ids();
        let wait = sinks.try_fold(0, |most, sink| {
            Some(timing::longest_wait(&journal, &trial, sink)?.max(most))
        });
        (measured.starves, measured.longest_wait) = (Some(wait.is_none()), wait);
    }
    let mut gaps = flush::learn(&journal, &mut setup);
    measured.paths =
        journal.run(&trial, &traffic, |run| paths::find(run, None)).unwrap_or_default();
    explain!(
        context,
        "filled the DUT, streamed through it and moved each input between edges; saw {measured:?}"
    );
    let misreported =
        status::learn(&journal, &mut setup, &mut measured, capacity.unwrap_or(depth), &mut gaps);

    let unmet = test_claims(context, &setup, &traffic, &mut measured);
    let unreset = drops.then(|| unreset_drop(context, &setup)).flatten();
    setup.contract.must_fill =
        setup.contract.capacity.is_some() && setup.contract.capacity == measured.capacity;
    setup.contract.throughput =
        stated.throughput.filter(|_| !setup.contract.waived.contains(Rule::Timing));
    Ok(Measurement { measured, setup, gaps, finding: unreset.or(misreported).or(unmet), journal })
}

/// A transform's timing may follow its data, so a figure is steady only if other items give it too.
fn of_transform(journal: Journal, mut setup: Setup) -> Refusable<Measurement> {
    let context = journal.context;
    setup.sizing.depth = GUESSED_DEPTH;
    let gaps = transform::require_output(context, &setup)?.into_iter().collect();
    let (trial, mut measured) = (setup.judging(&[]), Measured::default());
    let singles = context.singles(&trial);
    measured.latency = journal.run(&trial, &singles, timing::latency).ok().flatten();
    measured.rate = journal.run(&trial, &singles, timing::throughput).ok().flatten();
    measured.throughput = measured.rate.map(|rate| rate.per_edge());
    let mut payload = setup.interface.sources.iter().flat_map(|source| &source.fields);
    if payload.any(|field| context.hints().steers(field.signal.port)) {
        let latency = |seed| {
            let traffic = context.generator(&trial).random(1, |_| 1, &mut random_numbers(seed, 6));
            context.run(&trial, &traffic, timing::latency).ok().flatten()
        };
        measured.latency_varies = measured.latency.is_some()
            && (0..LATENCIES).any(|seed| latency(seed) != measured.latency);
        measured.throughput_varies = true;
    }
    measured.paths =
        journal.run(&trial, &singles, |run| paths::find(run, None)).unwrap_or_default();
    measured.copies_an_input =
        !setup.interface.has_named_pairs && super::copied_input::copies_an_input(context, &setup);
    let finding = test_claims(context, &setup, &singles, &mut measured);
    Ok(Measurement { measured, setup, gaps, finding, journal })
}

/// Whether random packets to random destinations pass more slowly than `rate`.
fn is_ever_slower(journal: &Journal, setup: &Setup, rate: Rate) -> bool {
    let (context, interface) = (journal.context, &setup.interface);
    if !interface.has_packets() && interface.sources.iter().all(|it| it.routes.is_none()) {
        return false;
    }
    let longest = setup.contract.max_packet.unwrap_or(setup.sizing.depth + 8);
    let traffic = context.generator(setup).random(
        (2 * longest).max(packets::VARIED_ITEMS) as usize,
        |random| if random.random_ratio(1, 4) { longest } else { random.random_range(1..=4) },
        &mut random_numbers(context.plan.seed, 6),
    );
    let other = journal.run(setup, &traffic, timing::throughput).ok().flatten();
    other.is_some_and(|other| other.per_edge() < RATE_TOLERANCE * rate.per_edge())
}

/// Single items, which show any pause between packets. A converter gets whole words.
fn sheet_traffic(context: &Context, setup: &Setup) -> Arc<Traffic> {
    match setup.interface.lanes {
        Some(lanes) => {
            let items = lanes.to * (16 / lanes.to).max(1);
            context.generator(setup).distinct(items as usize, &[items], context.plan.seed)
        }
        None => context.singles(setup),
    }
}

/// Notes each declared figure that is not met, and returns a finding for the first.
fn test_claims(
    context: &Context,
    setup: &Setup,
    traffic: &Arc<Traffic>,
    measured: &mut Measured,
) -> Option<Finding> {
    let stated = &context.plan.settings.contract;
    // Where the throughput varies, the declared one is its least, which the searches judge.
    let is_least = |declared: &Rate| {
        let varies = measured.throughput_varies || measured.longest_stored_packet.is_some();
        varies && measured.throughput > Some(declared.per_edge())
    };
    let figures = [
        stated.latency.map(Claim::Latency),
        stated.capacity.map(Claim::Capacity),
        stated.throughput.filter(|it| !is_least(it)).map(Claim::Throughput),
    ];
    let figures = figures
        .into_iter()
        .flatten()
        .chain(stated.registered.iter().cloned().map(Claim::Registered));
    let claims = figures
        .filter(|_| !setup.contract.waived.contains(Rule::Timing))
        .chain(stated.drops.map(|_| Claim::PassesAPacket));

    let (trial, singles) = (setup.judging(&[]), context.singles(setup));
    let unmet = claims.filter_map(|claim| {
        let traffic = match claim {
            Claim::Throughput(_) | Claim::Registered(_) => Arc::clone(traffic),
            Claim::PassesAPacket => packets::varied(context, setup),
            _ => Arc::clone(&singles),
        };
        let violation = *context.run(&trial, &traffic, |run| test_claim(run, &claim)).err()?;
        let trial = Trial {
            on_netlist: None,
            setup: setup.clone(),
            power_up: context.plan.power_up(),
            traffic,
            script: Script::Claim(claim),
        };
        Some(Finding { search: None, trial, violation })
    });
    let unmet: Vec<_> = unmet.collect();
    measured.unmet = unmet.iter().map(|finding| finding.violation.message.clone()).collect();
    unmet.into_iter().next()
}

/// A first packet that comes out from one power-up state, and vanishes from another.
fn unreset_drop(context: &Context, setup: &Setup) -> Option<Finding> {
    let (unjudged, claim) = (setup.judging(&[]), Claim::PassesFirstPacket);
    let seeds = (0..FIRST_PACKETS).filter(|_| setup.checks_reset() && context.can_snapshot());
    seeds.map(|seed| context.generator(setup).distinct(1, &[1], seed)).find_map(|traffic| {
        let outcomes = context.power_ups().map(|power_up| {
            (
                power_up,
                context.run_from(power_up, &unjudged, &traffic, |run| test_claim(run, &claim)),
            )
        });
        let (passed, vanished): (Vec<_>, Vec<_>) = outcomes.partition(|(_, it)| it.is_ok());
        let (power_up, outcome) = vanished.into_iter().next().filter(|_| !passed.is_empty())?;
        let script = Script::Claim(claim.clone());
        let trial = Trial { setup: setup.clone(), power_up, traffic, script, on_netlist: None };
        Some(Finding { search: None, trial, violation: *outcome.err()? })
    })
}

/// Compares something that was declared with the block's own.
pub fn test_claim(run: &mut Run, claim: &Claim) -> Outcome {
    let unmet = match claim {
        &Claim::Latency(declared) => match timing::latency(run)? {
            Some(found) if found == declared => timing::other_latency(run, declared)?.map(|found| {
                format!("after it has been used, the latency is {}, expected {declared} as declared", count(found, "edge"))
            }),
            Some(found) => Some(format!(
                "the latency is {}, expected {declared} as declared",
                count(found, "edge")
            )),
            None => Some(format!(
                "no item came out, expected one after {} as declared",
                count(declared, "edge")
            )),
        },
        &Claim::Capacity(declared) => {
            let held = timing::fill(run)?;
            // A buffer that takes too many breaks `occupancy` in the searches.
            let is_unmet = held < declared
                || held > declared && run.testbench.setup.contract.capacity.is_none();
            is_unmet.then(|| {
                format!("the block holds {}, expected {declared} as declared", count(held, "item"))
            })
        }
        &Claim::Throughput(declared) => match timing::throughput(run)? {
            Some(found) if found == declared => None,
            Some(found) => {
                Some(format!("the throughput is {found}, expected {declared} as declared"))
            }
            None => Some(format!(
                "items stopped coming, expected a throughput of {declared} as declared"
            )),
        },
        Claim::Registered(output) => {
            let inputs: Vec<_> =
                paths::find(run, Some(output))?.into_iter().map(|(input, _)| input).collect();
            (!inputs.is_empty()).then(|| format!("there is a path through logic from {} to {output}, which is declared registered", list(inputs)))
        }
        Claim::PassesAPacket => {
            run.stream(packets::VARIED_ITEMS)?;
            run.hold(Stimulus::DRAIN, run.testbench.setup.sizing.patience)?;
            (run.deliveries == 0).then(|| {
                format!("every packet was dropped, out of {} random items", packets::VARIED_ITEMS)
            })
        }
        Claim::PassesFirstPacket => {
            run.stream(1)?;
            run.until(Stimulus::DRAIN, run.testbench.setup.sizing.patience, |run| run.deliveries > 0)?;
            (run.deliveries == 0).then(|| {
                "the first packet vanished, and it comes out from another power-up state; the reset leaves out a register that drops packets".into()
            })
        }
    };
    let rule = match claim {
        Claim::PassesAPacket => Rule::Drain,
        Claim::PassesFirstPacket => Rule::Reset,
        _ => Rule::Timing,
    };
    unmet
        .map_or(Ok(()), |message| Err(Violation::new(rule, run.testbench.edge - 1, message).into()))
}

fn capacity_and_depth(run: &mut Run) -> Outcome<(Option<u32>, u32)> {
    let held = timing::fill(run)?;
    if held <= MAX_CAPACITY {
        return Ok((Some(held), held));
    }
    // The DUT never applies back-pressure, so its depth is how many items it gives back.
    let mut moved = run.rounds;
    while run.rounds - moved <= BASE_BOUND && run.deliveries < held {
        moved = if run.step(Stimulus::DRAIN)?.delivered.any() { run.rounds } else { moved };
    }
    // A DUT that delivers without end is repeating items, and stores none.
    let stores_all = run.deliveries == held
        && run.testbench.simulator.ports.snapshot_size() > MAX_CAPACITY as usize;
    Ok((
        None,
        if run.deliveries < held || stores_all {
            run.deliveries.max(GUESSED_DEPTH)
        } else {
            GUESSED_DEPTH
        },
    ))
}
