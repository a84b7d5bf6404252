//! The verdict, and all that narrows it, as one pure function of what the searches reported.

use std::path::PathBuf;

use stallproof_support::text::{count, list, quote};

use super::report::{Note, Verdict};
use super::unvaried;
use super::worker::{Challenge, Event};
use crate::catalogue::{Caveat, Condition, Gap};
use crate::design::{Behaviour, Clocks, Declared, RamCollision, Rule, Settings, Value};
use crate::engine::{Evidence, Settled};
use crate::interface::SourceId;
use crate::probe::Measured;
use crate::testbench::Setup;
use crate::trial::{Finding, Search};

/// Everything that one check's searches told.
#[derive(Default)]
pub struct Gathered {
    pub measured: Measured,
    /// `None` if the measurement did not finish.
    pub setup: Option<Setup>,
    pub engines: Vec<Evidence>,
    pub finding: Option<Finding>,
    /// With no gaps and no stalls, the items of that finding come out as they went in.
    pub hands_on_undisturbed: bool,
    /// The gaps that belong to no engine.
    pub gaps: Vec<Caveat<Gap>>,
    pub tried: Vec<(Challenge, Settled)>,
    /// The sidebands that were left out because their outputs never change.
    pub constant: Vec<String>,
    pub loaded: Vec<PathBuf>,
    /// The last line of progress.
    pub stage: String,
    /// The simulation crashed, hung or ran out of time.
    pub has_halted: bool,
    /// Rust functions give some outputs.
    pub has_functions: bool,
    /// A second pass compares the payload that pairs with no input.
    pub compares_unpaired: bool,
    /// This is that pass, so the first has judged any flush.
    pub is_second_pass: bool,
}

impl Gathered {
    pub fn note(&mut self, event: Event) {
        match event {
            Event::Progress(line) => self.stage = line,

            Event::Measured(measured) => {
                (self.measured, self.setup) = (measured.0, Some(measured.1))
            }
            Event::Explained(line) => tracing::debug!("{line}"),
            Event::Searched(evidence) => self.engines.push(*evidence),
            Event::Found(finding) => self.finding = Some(*finding),
            Event::HandsOn(hands_on) => self.hands_on_undisturbed = hands_on,
            Event::Uncovered(gap) => self.gaps.push(gap),
            Event::Tried(challenge, settled) => self.tried.push((challenge, settled)),
            Event::Loaded(files) => self.loaded = files,
        }
    }
}

/// A caveat, with the run that shows why it is there, if there is one.
pub type Explained<'a, Name> = (Caveat<Name>, Option<&'a Finding>);

pub struct Conclusion<'a> {
    pub verdict: Verdict,
    pub given: Vec<Explained<'a, Condition>>,
    pub gaps: Vec<Explained<'a, Gap>>,
    pub unjudged: Vec<String>,
}

pub fn conclude<'a>(
    gathered: &'a Gathered,
    settings: &Settings,
    only: Option<Search>,
) -> Conclusion<'a> {
    let stated = stated(settings, gathered).into_iter().map(|note| (note, None));
    let unjudged = gathered.setup.as_ref().map(unjudged).unwrap_or_default();
    let Some(setup) =
        gathered.setup.as_ref().filter(|_| gathered.finding.is_none() && !gathered.has_halted)
    else {
        // A failure keeps only the gap that says that Verilator may be at fault.
        let gaps = gathered.engines.iter().flat_map(|engine| &engine.gaps);
        let doubts = gaps.filter(|gap| gap.name == Gap::NetlistDiffers);
        return Conclusion {
            verdict: Verdict::Failed,
            given: stated.collect(),
            gaps: doubts.map(|gap| (gap.clone(), None)).collect(),
            unjudged,
        };
    };
    let mut gaps: Vec<_> =
        uncovered(gathered, setup, only).into_iter().map(|note| (note, None)).collect();
    let mut given: Vec<Explained<Condition>> = Vec::new();
    for (challenge, settled) in &gathered.tried {
        let finding = match settled {
            Settled::Holds => continue,
            Settled::Breaks(finding) => Some(&**finding),
            Settled::Open => None,
        };
        let note = match (challenge, finding) {
            (Challenge::Controls(controls), Some(finding)) => {
                gaps.push((held_input(setup, controls, finding), Some(finding)));
                continue;
            }
            (Challenge::Lags, Some(finding)) => {
                gaps.push((status_in_motion(finding), Some(finding)));
                continue;
            }
            _ => condition(setup, challenge, finding.is_some()),
        };
        // Only the longest reset that was tried is reported.
        let earlier = given.pop_if(|_| matches!(challenge, Challenge::ResetOf(_)));
        given.push((note, finding.or(earlier.and_then(|(_, finding)| finding))));
    }
    let assumed = gathered.engines.iter().flat_map(|engine| &engine.given);
    let assumed = assumed
        .cloned()
        .chain(unvaried::conditions(setup))
        .chain(unvaried::held_back(setup, &gathered.measured));
    given.extend(assumed.map(|note| (note, None)).chain(stated));
    Conclusion {
        verdict: if gaps.is_empty() && gathered.engines.iter().any(Evidence::is_proof) {
            Verdict::Proved
        } else {
            Verdict::Passed
        },
        given,
        gaps,
        unjudged,
    }
}

/// The condition for a challenge that broke a rule, or that could not be settled.
fn condition(setup: &Setup, challenge: &Challenge, has_broken: bool) -> Caveat<Condition> {
    let reset = |tried: u32| {
        let least = if has_broken { tried + 1 } else { setup.environment.reset_cycles };
        (Condition::ShortReset, format!("a reset lasts at least {}", count(least, "edge")))
    };
    let (name, message) = match challenge {
        Challenge::Behaviour(Behaviour::ShortReset) => reset(1),
        Challenge::ResetOf(edges) => reset(*edges),
        Challenge::Lags => (Condition::StatusAtRest, "a status is read only at rest".into()),
        Challenge::Together(parts) => {
            let each: Vec<_> = parts.iter().map(|part| condition(setup, part, true)).collect();
            (each[0].name, each.into_iter().map(|it| it.message).collect::<Vec<_>>().join(", or "))
        }
        Challenge::Controls(controls) => {
            let held = rests(setup, controls).map(|(name, rest)| format!("{name} = {rest}"));
            (Condition::HeldInput, held.collect::<Vec<_>>().join(" or "))
        }
        Challenge::Behaviour(behaviour) => {
            let message = match behaviour {
                Behaviour::WriteWhenFull => "it is never written when full".into(),
                Behaviour::ReadWhenEmpty => "it is never read when empty".into(),
                Behaviour::LongPacket => format!(
                    "packets have at most {}",
                    count(setup.contract.max_packet.unwrap_or(0), "item")
                ),
                Behaviour::TrafficInFlush => "the source is idle in a flush".into(),
                Behaviour::OneSidedReset => "both sides are reset together".into(),
                Behaviour::SparseKeep => {
                    "keep is all ones, or a run from the first lane on a last beat".into()
                }
                Behaviour::HeldSelect => {
                    format!("no packet has a change in {}", list(setup.interface.packet_selects()))
                }
                Behaviour::HeldSideband => unvaried::held_sidebands(&setup.interface),
                Behaviour::RamCollision => {
                    let word = setup.interface.ram.as_ref().and_then(|ram| ram.collision);
                    let word = word.unwrap_or(RamCollision::Old);
                    format!("the RAM gives the {word} word to a read that meets a write")
                }
                Behaviour::UnaskedResponse => {
                    list(setup.interface.responses().map(|[response, request]| {
                        format!("{response} only answers a request that was taken on {request}")
                    }))
                }
                Behaviour::AbsentBytes => "bytes that are marked absent  are 0".into(),
                Behaviour::Overflow => unvaried::no_overflow(setup),
                Behaviour::PartialWrite => "every write has all of its strobes high".into(),
                Behaviour::UnmappedAccess => "no access goes to an unmapped address".into(),
                Behaviour::LongBurst => "bursts have at most 16 beats".into(),
                Behaviour::NarrowBurst => "beats are as wide as the bus".into(),
                Behaviour::UnalignedBurst => "addresses are aligned".into(),
                Behaviour::WrapBurst => "no burst wraps".into(),
                Behaviour::FixedBurst => "no burst is fixed".into(),
                Behaviour::PositionBytes => "strb is high wherever keep is".into(),
                Behaviour::TrafficInReset | Behaviour::ShortReset => {
                    // A quiet reset also leaves a multiplexer's select on its first input.
                    let select = setup.interface.selector.as_ref().map(|selector| {
                        let name = setup.interface.name(selector.signal);
                        format!(", with {name} at {}", selector.values[SourceId::FIRST])
                    });
                    let select = select.unwrap_or_default();
                    let after = unvaried::stretch(setup).unwrap_or("for an edge after it".into());
                    format!("both sides are idle in a reset and {after}{select}")
                }
            };
            ((*behaviour).into(), message)
        }
    };
    Caveat::new(name, if has_broken { message } else { message + Note::UNSETTLED })
}

fn rests(setup: &Setup, controls: &[usize]) -> impl Iterator<Item = (String, Value)> {
    let controls = controls.iter().map(|&index| &setup.interface.controls[index]);
    controls.map(|control| (setup.interface.name(control.signal), control.rest.clone()))
}

fn status_in_motion(Finding { violation, .. }: &Finding) -> Caveat<Gap> {
    let message = format!(
        "under traffic, a status does not keep to its measured meaning and lag: {}; give --status-lag N to judge every edge, or --ignore it",
        violation.message
    );
    Caveat::new(Gap::StatusInMotion, message)
}

fn held_input(setup: &Setup, controls: &[usize], finding: &Finding) -> Caveat<Gap> {
    let spelt = |spell: fn(String, Value) -> String, between| {
        rests(setup, controls)
            .map(|(name, rest)| spell(name, rest))
            .collect::<Vec<_>>()
            .join(between)
    };
    let held = spelt(|name, rest| format!("{name} was held at {rest}"), " and ");
    let tie = spelt(|name, rest| format!("--tie {}", quote(format!("{name}={rest}"))), " ");
    let free = spelt(|name, _| format!("--free {}", quote(name)), " ");
    let (rule, moves) = (
        finding.violation.rule,
        if controls.len() > 1 { "they move together" } else { "it moves" },
    );
    let has_last = controls
        .iter()
        .any(|&it| setup.interface.is_named_last(setup.interface.controls[it].signal));
    let other =
        if has_last { "; if the block computes over packets, pass --kind transform" } else { "" };
    Caveat::new(
        Gap::HeldInput,
        format!(
            "{held}, since {rule} breaks when {moves}; give {tie}, or {free} to make that a failure{other}"
        ),
    )
}

/// What the user stated that narrows the verdict, under the name of its key.
fn stated(
    settings: &Settings,
    Gathered { constant, setup, .. }: &Gathered,
) -> Vec<Caveat<Condition>> {
    let ports = &settings.ports;
    // Every key is named, so that the compiler asks whether a new one narrows the verdict.
    let Declared {
        waive,
        max_packet,
        reset_cycles,
        idle_cycles,
        drops,
        max_rate,
        credits: _,
        credit_batch: _,
        first_credits: _,
        ready_latency: _,
        ram_latency: _,
        ram_collision: _,
        model: _,
        capacity: _,
        latency: _,
        read_latency: _,
        bound: _,
        tolerate: _,
        throughput: _,
        registered: _,
        fair: _,
        symbol_order: _,
        sideband: _,
        lane_order: _,
        select_map: _,
        interleave,
        address: _,
        memory: _,
        early_response,
        status_lag: _,
        require_proof: _,
    } = &settings.contract;
    let ignored: Vec<_> = ports.ignore.iter().filter(|port| !constant.contains(port)).collect();
    let ties =
        ports.tie.iter().map(|(port, value)| (Condition::Tie, Some(format!("{port} = {value}"))));
    let others = [
        (
            Condition::Ignore,
            (!ignored.is_empty()).then(|| {
                format!(
                    "nothing compares {}{}",
                    list(ignored),
                    setup.iter().map(unvaried::ignored_inputs).collect::<String>()
                )
            }),
        ),
        (Condition::Waive, (!waive.is_empty()).then(|| format!("nothing judges {}", list(waive)))),
        (
            Condition::MaxPacket,
            max_packet.map(|most| format!("packets have at most {}", count(most, "item"))),
        ),
        (
            Condition::MaxRate,
            max_rate.map(|rate| {
                let (items, edges) = (count(rate.items, "item"), count(rate.edges, "edge"));
                format!("a source sends at most {items} in any {edges}")
            }),
        ),
        (
            Condition::ResetCycles,
            reset_cycles.map(|edges| format!("a reset lasts at least {}", count(edges, "edge"))),
        ),
        (
            Condition::IdleCycles,
            idle_cycles.filter(|&edges| edges > 0).map(|edges| {
                format!("both sides are idle for {} after a reset", count(edges, "edge"))
            }),
        ),
        (
            Condition::Clocks,
            (ports.clocks == Some(Clocks::Together)).then(|| "the clocks are one".into()),
        ),
        (
            Condition::Interleave,
            interleave
                .filter(|&may| may)
                .map(|_| "packets with different ids may interleave".into()),
        ),
        (
            Condition::EarlyResponse,
            early_response
                .filter(|&may| may)
                .map(|_| "a response may come on the edge that accepts its request".into()),
        ),
        (Condition::Drops, drops.map(|_| "whole packets may vanish".into())),
    ];
    let ranges = settings.reference.range.iter();
    let ranges =
        ranges.map(|(port, range)| (Condition::Range, Some(format!("{port} is in {range}"))));
    ties.chain(ranges)
        .chain(others)
        .filter_map(|(key, message)| Some(Caveat::new(key, message? + " (stated)")))
        .collect()
}

fn unjudged(setup: &Setup) -> Vec<String> {
    let interface = &setup.interface;
    let is_judged = |port| setup.contract.statuses.iter().any(|status| status.signal.port == port);
    let outputs = interface
        .other_outputs()
        .filter(|output| !is_judged(output.port) && !interface.ignored.contains(&output.port));
    // A flush that discards nothing may be meant for something else, or be quite broken.
    let idle_flushes = interface.controls.iter().filter(|it| it.is_named_flush && !it.is_flush);
    let signals = outputs.chain(idle_flushes.map(|it| it.signal));
    signals.map(|signal| interface.name(signal)).collect()
}

/// The gaps of the base search.
fn uncovered(gathered: &Gathered, setup: &Setup, only: Option<Search>) -> Vec<Caveat<Gap>> {
    let interface = &setup.interface;
    let mut gaps = Vec::new();
    if let Some(only) = only {
        gaps.push(Caveat::new(
            Gap::OneSearch,
            format!("only {only} ran, and no condition was tried; leave out --only"),
        ));
    }
    gaps.extend(gathered.engines.iter().flat_map(|engine| engine.gaps.clone()));
    gaps.extend(gathered.gaps.iter().cloned());
    gaps.extend(unvaried::unreached_sinks(interface));
    gaps.extend(unvaried::held_flushes(setup).filter(|_| !gathered.is_second_pass));
    gaps.extend(unvaried::uncompared_payload(interface, gathered.compares_unpaired));
    if gathered.has_functions {
        gaps.push(Caveat::new(
            Gap::ComputedOutput,
            "an output that a function gives was compared for sampled data only",
        ));
    }
    if !gathered.constant.is_empty() {
        let message = format!(
            "{} never changed, so nothing compared that; if it is disabled, --ignore it",
            list(&gathered.constant)
        );
        gaps.push(Caveat::new(Gap::ConstantSideband, message));
    }
    let sampled = interface.sources.iter().find_map(|source| {
        Some(source.fields[source.routes.as_ref().filter(|routes| routes.is_sampled)?.field].signal)
    });
    if let Some(select) = sampled {
        let message = format!(
            "{} is too wide to try every value; check a narrower one",
            interface.port_name(select)
        );
        gaps.push(Caveat::new(Gap::WideSelect, message));
    }
    gaps
}

/// The rules that the block has no port for.
pub fn unchecked(setup: &Setup) -> Vec<Rule> {
    setup.interface.resets.is_empty().then_some(Rule::Reset).into_iter().collect()
}

#[cfg(test)]
mod tests;
