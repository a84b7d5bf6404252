//! A trial as a case file stores it. Values are stored by the name of their signal, so that a case
//! outlives a change to the ports around them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stallproof_sim::PowerUp;
use stallproof_sim::netlist::Witness;

use super::stored_reference::{self, StoredReference};
use crate::design::{Behaviour, Rate, Rule, Settings, Value};
use crate::interface::{Field, SourceId};
use crate::testbench::{Setup, Stimulus, spelling};
use crate::trial::{Cause, Claim, Script, Trial};
#[cfg(feature = "cli")]
use {
    crate::testbench::{IdleBus, Items, Traffic},
    crate::trial::OnNetlist,
    stallproof_support::{Result, refuse},
};

type Columns = BTreeMap<String, Vec<Value>>;

#[derive(Serialize, Deserialize)]
pub struct StoredTrial {
    terms: Terms,
    power_up: StoredPowerUp,
    inputs: Columns,
    computed: stored_reference::Columns,
    /// Release 0.2.0 had none, and filled `computed` from a function.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reference: Option<StoredReference>,
    /// The value of each of a transform's settings.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    settings: BTreeMap<String, Value>,
    repeats: bool,
    script: StoredScript,
    /// How many items each source has, which a source with no data has no column to show.
    #[serde(default)]
    counts: Vec<u32>,
    /// The controls that the script stirs, in the order of its bits, with their values.
    #[serde(default)]
    stirs: Vec<(String, Vec<Value>)>,
    #[serde(default)]
    realigns: bool,
    #[serde(default)]
    skips_withdrawn: bool,
    /// What idle buses carry on some steps, which are counted from power-up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    idle: Vec<(u32, BTreeMap<String, Value>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    netlist: Option<StoredNetlistRun>,
}

#[derive(Serialize, Deserialize)]
struct StoredNetlistRun {
    #[serde(flatten)]
    witness: Witness,
    includes_first_reset: bool,
    cause: Option<StoredCause>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredCause {
    Undefined(String),
    PowerUp(String),
    Synthesis,
}

#[derive(Serialize, Deserialize)]
struct Terms {
    contract: StoredContract,
    reset_cycles: u32,
    idle_cycles: u32,
    max_packet: Option<u32>,
    depth: u32,
    delay: u32,
    #[serde(default)]
    judges_idle: bool,
    #[serde(default)]
    behaviours: Vec<Behaviour>,
}

/// What measurement or a condition decided. The rest of the contract comes from the case's settings.
#[derive(Serialize, Deserialize)]
struct StoredContract {
    waived: Vec<Rule>,
    bound: Option<u32>,
    capacity: Option<u32>,
    elastic: bool,
    registered_read: bool,
    falls_through: bool,
    #[serde(default)]
    must_fill: bool,
    #[serde(default)]
    droppable_above: Option<u32>,
    #[serde(default)]
    recovery: u32,
    /// What each status means is measured again, since a fix may well change it.
    #[serde(default)]
    judges_status: bool,
    #[serde(default)]
    tries_lags: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredPowerUp {
    Zeros,
    Random(u64),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredScript {
    Choices(#[serde(with = "spelling")] Vec<Stimulus>),
    Latency(u32),
    Capacity(u32),
    Throughput(Rate),
    Registered(String),
    PassesAPacket,
    PassesFirstPacket,
}

impl StoredTrial {
    pub fn new(
        Trial { setup, power_up, traffic, script, on_netlist }: &Trial,
        settings: &Settings,
    ) -> Self {
        let Setup { interface, environment, contract, sizing } = setup;
        let column = |field: &Field, rows: &mut dyn Iterator<Item = &[u64]>| {
            (
                interface.name(field.signal),
                rows.map(|row| Value::from_words(&row[field.words.clone()])).collect(),
            )
        };
        let inputs = interface.sources.entries().flat_map(|(id, source)| {
            let items = &traffic.sources[id];
            source
                .fields
                .iter()
                .map(move |field| column(field, &mut (0..items.len()).map(|item| items.row(item))))
        });
        let expected = traffic.expected.as_ref();
        let (reference, computed) = expected.map(|it| StoredReference::new(interface, it)).unzip();
        let held = interface
            .controls
            .iter()
            .filter(|it| setup.profile().has_reference() && it.stated.is_none());
        let stirs = environment.stirred.iter().map(|&index| {
            (
                interface.name(interface.controls[index].signal),
                traffic.stirs.get(index).cloned().unwrap_or_default(),
            )
        });
        Self {
            terms: Terms {
                contract: StoredContract {
                    waived: settings.contract.waive.clone(),
                    bound: contract.bound,
                    capacity: contract.capacity,
                    elastic: contract.is_elastic,
                    registered_read: contract.has_registered_read,
                    falls_through: contract.falls_through,
                    must_fill: contract.must_fill,
                    droppable_above: contract.droppable_above,
                    recovery: contract.recovery,
                    judges_status: !contract.statuses.is_empty(),
                    tries_lags: contract.tries_lags,
                },
                reset_cycles: environment.reset_cycles,
                idle_cycles: environment.idle_cycles,
                max_packet: contract.max_packet,
                depth: sizing.depth,
                delay: sizing.delay,
                judges_idle: environment.judges_idle,
                behaviours: environment.behaviours.clone(),
            },
            power_up: match *power_up {
                PowerUp::Zeros => StoredPowerUp::Zeros,
                PowerUp::Random(seed) => StoredPowerUp::Random(seed),
            },
            inputs: inputs.collect(),
            computed: computed.unwrap_or_default(),
            reference,
            settings: held.map(|it| (interface.name(it.signal), it.rest.clone())).collect(),
            repeats: traffic.sources[SourceId::FIRST].repeats,
            script: match script.clone() {
                Script::Stimuli(stimuli) => StoredScript::Choices(stimuli),
                Script::Bus(_) => unreachable!("a case stores a bus's script as a `StoredBusRun`"),
                Script::Claim(Claim::Latency(edges)) => StoredScript::Latency(edges),
                Script::Claim(Claim::Capacity(items)) => StoredScript::Capacity(items),
                Script::Claim(Claim::Throughput(rate)) => StoredScript::Throughput(rate),
                Script::Claim(Claim::Registered(port)) => StoredScript::Registered(port),
                Script::Claim(Claim::PassesAPacket) => StoredScript::PassesAPacket,
                Script::Claim(Claim::PassesFirstPacket) => StoredScript::PassesFirstPacket,
            },
            counts: traffic.sources.iter().map(|items| items.len()).collect(),
            stirs: stirs.collect(),
            realigns: traffic.realigns,
            skips_withdrawn: traffic.skips_withdrawn,
            idle: (traffic.idle.iter())
                .map(|idle| {
                    let value = |field: &Field| {
                        (
                            interface.name(field.signal),
                            Value::from_words(&idle.row[field.words.clone()]),
                        )
                    };
                    (idle.step, interface.sources[idle.source].fields.iter().map(value).collect())
                })
                .collect(),
            netlist: on_netlist.clone().map(|how| StoredNetlistRun {
                witness: how.witness,
                includes_first_reset: how.includes_first_reset,
                cause: how.cause.map(|cause| match cause {
                    Cause::Undefined(place) => StoredCause::Undefined(place),
                    Cause::PowerUp(register) => StoredCause::PowerUp(register),
                    Cause::Synthesis => StoredCause::Synthesis,
                }),
            }),
        }
    }
}

#[cfg(feature = "cli")]
impl StoredTrial {
    /// No number that this program stores comes near this.
    const LIMIT: u32 = 1 << 27;

    /// The trial, on the block as it is now. An error is the end of a sentence about the file.
    pub fn trial(mut self, mut setup: Setup) -> Result<Trial> {
        self.unroll_function();
        self.hold_settings(&mut setup);
        let Terms {
            contract: stored,
            reset_cycles,
            idle_cycles,
            max_packet,
            depth,
            delay,
            judges_idle,
            ..
        } = &self.terms;
        let numbers = [stored.bound, stored.droppable_above, *max_packet].into_iter().flatten();
        let mut numbers = numbers
            .chain([*reset_cycles, *idle_cycles, *depth, *delay, stored.recovery])
            .chain(self.counts.iter().copied());
        if let Some(number) = numbers.find(|number| *number > Self::LIMIT) {
            refuse!("has the number {number}, which is past every limit; run the check again");
        }
        let mut traffic = Traffic::new(
            setup
                .interface
                .sources
                .ids()
                .map(|id| self.items(&setup, id))
                .collect::<Result<_>>()?,
        );
        (traffic.realigns, traffic.stirs) =
            (self.realigns, vec![Vec::new(); setup.interface.controls.len()]);

        traffic.expected =
            self.reference.take().map(|it| it.expected(&setup.interface, &self.computed));
        traffic.skips_withdrawn = self.skips_withdrawn && !self.repeats;
        for (step, values) in &self.idle {
            traffic.idle.extend(setup.interface.sources.entries().filter_map(
                |(source, stream)| {
                    let words = |field: &Field| {
                        Some(
                            values
                                .get(&setup.interface.name(field.signal))?
                                .words(field.signal.width),
                        )
                    };
                    let row = stream.fields.iter().map(words).collect::<Option<Vec<_>>>()?.concat();
                    Some(IdleBus { step: *step, source, row })
                },
            ));
        }
        let Setup { interface, environment, contract, sizing } = &mut setup;
        environment.stirred.clear();
        for (name, values) in self.stirs.into_iter().take(u32::BITS as usize) {
            let Some(index) = interface
                .controls
                .iter()
                .position(|control| interface.name(control.signal) == name)
            else {
                refuse!("drives the port `{name}`, which is gone; run the check again");
            };
            environment.stirred.push(index);
            traffic.stirs[index] = values;
        }
        (environment.reset_cycles, environment.idle_cycles, environment.judges_idle) =
            (*reset_cycles, *idle_cycles, *judges_idle);
        environment.behaviours.clone_from(&self.terms.behaviours);
        if environment.has(Behaviour::RamCollision) {
            interface.spoil_ram_collisions();
        }
        if environment.has(Behaviour::UnaskedResponse) {
            interface.allow_unasked_responses();
        }

        contract.waived = stored.waived.iter().copied().collect();
        (contract.bound, contract.capacity, contract.must_fill) =
            (stored.bound, stored.capacity, stored.must_fill);
        (contract.is_elastic, contract.has_registered_read) =
            (stored.elastic, stored.registered_read);
        (contract.falls_through, contract.max_packet) = (stored.falls_through, *max_packet);
        (contract.droppable_above, contract.recovery) = (stored.droppable_above, stored.recovery);
        if stored.tries_lags {
            contract.try_lags();
        }
        contract.statuses.retain(|_| stored.judges_status);
        (sizing.depth, sizing.delay, sizing.patience) =
            (*depth, *delay, stored.bound.unwrap_or(sizing.patience));

        let power_up = match self.power_up {
            StoredPowerUp::Zeros => PowerUp::Zeros,
            StoredPowerUp::Random(seed) => PowerUp::Random(seed),
        };
        let script = match self.script {
            StoredScript::Choices(stimuli) => Script::Stimuli(stimuli),
            StoredScript::Latency(edges) => Script::Claim(Claim::Latency(edges)),
            StoredScript::Capacity(items) => Script::Claim(Claim::Capacity(items)),
            StoredScript::Throughput(rate) => Script::Claim(Claim::Throughput(rate)),
            StoredScript::Registered(port) => Script::Claim(Claim::Registered(port)),
            StoredScript::PassesAPacket => Script::Claim(Claim::PassesAPacket),
            StoredScript::PassesFirstPacket => Script::Claim(Claim::PassesFirstPacket),
        };
        let on_netlist = self.netlist.map(|stored| OnNetlist {
            witness: stored.witness,
            includes_first_reset: stored.includes_first_reset,
            cause: stored.cause.map(|cause| match cause {
                StoredCause::Undefined(place) => Cause::Undefined(place),
                StoredCause::PowerUp(register) => Cause::PowerUp(register),
                StoredCause::Synthesis => Cause::Synthesis,
            }),
        });
        Ok(Trial { setup, power_up, traffic: traffic.into(), script, on_netlist })
    }

    /// Up to release 0.2.0, the items beside a function's values could repeat. They are listed as
    /// often as the script could send them.
    fn unroll_function(&mut self) {
        if self.reference.is_some() || self.computed.is_empty() {
            return;
        }
        self.reference = Some(StoredReference::Function);
        if let (StoredScript::Choices(stimuli), true) = (&self.script, self.repeats) {
            let count = stimuli.len() + 1;
            self.inputs
                .values_mut()
                .for_each(|it| *it = it.iter().cycle().take(count).cloned().collect());
            self.computed
                .values_mut()
                .for_each(|it| *it = it.iter().cycle().take(count).cloned().collect());
            (self.counts, self.repeats) = (vec![count as u32], false);
        }
    }

    /// Holds each input that was a setting, although a fix may have let it travel with the items.
    fn hold_settings(&self, Setup { interface, .. }: &mut Setup) {
        let fields = interface
            .sources
            .entries()
            .flat_map(|(id, it)| it.fields.iter().map(move |field| (id, field.signal)));
        let held: Vec<_> = fields
            .filter(|(_, signal)| self.settings.contains_key(&interface.name(*signal)))
            .collect();
        held.into_iter().for_each(|(id, signal)| interface.hold_input(id, signal));
        for control in &mut interface.controls {
            if let Some(value) = self.settings.get(&control.signal.name(&interface.ports)) {
                control.rest = value.clone();
            }
        }
    }

    fn items(&self, setup: &Setup, id: SourceId) -> Result<Items> {
        use crate::interface::{FieldKind, Id};
        let (interface, source) = (&setup.interface, &setup.interface.sources[id]);
        let first_column = self.inputs.values().next().map_or(0, Vec::len);
        let count = self.counts.get(id.index()).map_or(first_column, |count| *count as usize);
        let rows = |words: usize, fields: Vec<&Field>, columns: &Columns| {
            let mut rows = Vec::new();
            for field in fields {
                let name = interface.name(field.signal);
                match columns.get(&name).filter(|column| column.len() == count) {
                    Some(column) => {
                        rows.resize(count * words, 0);
                        for (row, value) in rows.chunks_mut(words).zip(column) {
                            row[field.words.clone()]
                                .copy_from_slice(&value.words(field.signal.width));
                        }
                    }
                    // Version 1 held an ignored strobe high.
                    None if interface.ignored.contains(&field.signal.port) => {
                        rows.resize(count * words, 0);
                        rows.chunks_mut(words)
                            .for_each(|row| row[field.words.clone()].fill(u64::MAX));
                    }
                    // Version 2 held an input that pairs with no output at 0.
                    None if field.kind == FieldKind::Unpaired => rows.resize(count * words, 0),
                    None => refuse!(
                        "has no values for port `{name}`, which is new; run the check again"
                    ),
                }
            }
            Ok(rows)
        };
        let mut inputs = rows(source.words(), source.fields.iter().collect(), &self.inputs)?;
        inputs.chunks_mut(source.words().max(1)).for_each(|row| source.trim(row));

        Ok(Items::new(source, count as u32, inputs, self.repeats))
    }
}
