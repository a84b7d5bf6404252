//! Turns a run of the monitor into stimuli and items, for the plain testbench to run again.

use rustc_hash::FxHashMap;
use stallproof_sim::formal::{Lanes, Trace};
use stallproof_sim::netlist::{Net, PortBit};

use super::monitor::Monitor;
use super::parts::Pace;
use super::sources::Payload;
use crate::design::{Behaviour, Rule, Value};
use crate::engine::prove::formula::{Scenario, filler, row};
use crate::interface::{Domains, List, Sinks, SourceId, Sources};
use crate::testbench::{IdleBus, Items, Stimulus, Traffic};

impl Monitor<'_> {
    /// The proof has no value for most of an item's bits, so those get values that tell items apart.
    pub fn scenario(&self, trace: &Trace) -> Scenario {
        let (system, setup, timing) = (self.parts.system, self.parts.setup, &self.timing);
        let (interface, ports) = (&setup.interface, &self.ports);
        let goals: Vec<_> = self.parts.goals.iter().map(|goal| goal.net).collect();
        let steering = Lanes::new(system, &goals, &[]).inputs;
        let known = |payload: &Payload| -> Payload {
            let is_known = |net: Net| {
                net.known().is_some()
                    || system
                        .inputs_under(&[net])
                        .iter()
                        .any(|it| steering.contains(it) && !self.sets_the_pace(*it))
            };
            payload.iter().filter(|it| is_known(*it.1)).map(|(at, net)| (*at, *net)).collect()
        };
        let payloads: List<SourceId, _> =
            self.sources.iter().map(|it| [known(&it.fresh), known(&it.junk)]).collect();
        let observed = (self.sources.iter().flat_map(|it| [it.wants, it.is_new]))
            .chain(payloads.iter().flatten().flat_map(|it| it.values().copied()))
            .chain(timing.ticks.iter().chain(ports.wants.iter()).copied())
            .chain([timing.starts, timing.is_resetting, ports.forces])
            .chain(
                ports.stirs.iter().flat_map(|(moves, value)| value.iter().chain([moves]).copied()),
            );

        let mut rows: List<SourceId, (u32, Vec<u64>)> =
            payloads.iter().map(|_| Default::default()).collect();
        let (mut edges, mut idle, mut stirs) =
            (Vec::new(), Vec::new(), vec![Vec::new(); interface.controls.len()]);
        let mut resetting = Vec::new();
        Lanes::new(system, &observed.collect::<Vec<_>>(), &[]).replay(trace, |lanes| {
            let is_high = |net: &Net| lanes.get(*net) != 0;
            let step = edges.len() as u32 + 1;
            for (id, source) in interface.sources.entries() {
                let [item, junk] = payloads[id].each_ref().map(|it| {
                    it.iter()
                        .map(|(at, net)| (*at, is_high(net)))
                        .collect::<FxHashMap<PortBit, _>>()
                });
                if is_high(&self.sources[id].is_new) {
                    let (count, rows) = &mut rows[id];
                    rows.extend(row(source, filler(id, *count), |at| item.get(&at).copied()));
                    *count += 1;
                }
                if !junk.is_empty() {
                    idle.push(IdleBus {
                        step,
                        source: id,
                        row: row(source, 0, |at| junk.get(&at).copied()),
                    });
                }
            }
            let starts = is_high(&timing.starts) || step == 1 && setup.has_first_reset();
            let mut stimulus = Stimulus {
                offer: Sources::from_bits(members(
                    self.sources.iter().map(|it| is_high(&it.wants)),
                )),
                ready: Sinks::from_bits(members(ports.wants.iter().map(is_high))),
                ticks: Domains::from_bits(members(timing.ticks.iter().map(is_high))),
                reset: Domains::all_if(starts),
                is_stepped: starts,
                stirs: ports
                    .stirs
                    .iter()
                    .rev()
                    .fold(0, |all, it| all << 1 | u32::from(is_high(&it.0))),
                forces: is_high(&ports.forces) && setup.may_misbehave(),
                ..Stimulus::IDLE
            };
            let moved =
                setup.environment.stirred.iter().zip(&ports.stirs).filter(|_| stimulus.stirs != 0);
            for (&control, (_, value)) in moved.filter(|it| it.1.1.len() > 1) {
                stimulus.pick = stirs[control].len() as u16;
                let words: Vec<_> = value.chunks(64).map(|word| lanes.number(word, 0)).collect();
                stirs[control].push(Value::from_words(&words));
            }
            if is_high(&timing.is_resetting) && !setup.environment.has(Behaviour::TrafficInReset) {
                (stimulus.offer, stimulus.ready) = (Sources::NONE, Sinks::NONE);
            }
            resetting.push(is_high(&timing.is_resetting));
            edges.push(stimulus);
        });

        let items = interface
            .sources
            .iter()
            .zip(rows.iter())
            .map(|(source, (count, rows))| Items::new(source, *count, rows.clone(), false));
        let traffic =
            Traffic { stirs, idle, skips_withdrawn: true, ..Traffic::new(items.collect()) };
        let goes_on = resetting.into_iter().skip(1).chain([false]);
        Scenario::new(setup, &edges.into_iter().zip(goes_on).collect::<Vec<_>>(), traffic)
    }

    /// The rule of the first goal that a run ends on.
    pub fn rule_broken_by(&self, trace: &Trace) -> Rule {
        let (goals, mut rule) = (&self.parts.goals, None);
        let nets: Vec<_> = goals.iter().map(|goal| goal.net).collect();
        Lanes::new(self.parts.system, &nets, &[]).replay(trace, |lanes| {
            rule = goals.iter().find(|goal| lanes.get(goal.net) != 0).map(|goal| goal.rule);
        });
        rule.expect("the run ends on a goal")
    }

    fn sets_the_pace(&self, input: Net) -> bool {
        self.parts.paces.iter().any(|it| it.0 == input && it.1 != Pace::EndOfPacket)
    }
}

/// A bit for each member. A case file spells "all" as one letter, so that is preferred.
fn members(flags: impl Iterator<Item = bool>) -> u32 {
    let flags: Vec<_> = flags.collect();
    let bits = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u32::from(flag));
    if flags.contains(&false) { bits } else { u32::MAX }
}
