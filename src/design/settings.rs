//! The keys of one `[design.NAME]`. The command line and the builder fill in the same ones.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stallproof_support::{Result, refuse};

use super::ci::{Regression, RtlRole, validate_timeout};
use super::flow::{FirstCredits, MAX_CREDITS, MAX_READY_LATENCY, MaxRate, PerSide, RamCollision};
use super::keys::keys;
use super::scalar::{Names, Scalar};
use super::{Behaviour, Kind, Rate, Role, Rule, Value, ValueRange};

pub const MAX_STALL_EDGES: u32 = 24;
/// Deeper blocks are checked, but not filled.
pub const MAX_CAPACITY: u32 = 1 << 20;

keys! {
    /// What is compiled.
    build: Build {
        /// Files, and file lists as `-f LIST` or `-F LIST`, in the order of compilation.
        "sources" => sources: Vec<String>,
        "top" => top: Option<String>,
        "parameters" => parameters: BTreeMap<String, Scalar>,
        "include_dirs" => include_dirs: Vec<PathBuf>,
        "defines" => defines: BTreeMap<String, Scalar>,
        "language" => language: Option<String>,
        "matrix" => matrix: BTreeMap<String, Vec<Scalar>>,
    }

    /// What the ports' names do not tell.
    ports: Ports {
        "ports" => roles: BTreeMap<Role, Names>,
        "tie" => tie: BTreeMap<String, Value>,
        "ignore" => ignore: Vec<String>,
        "free" => free: Vec<String>,
        "valid_alone" => valid_alone: Vec<String>,
        "kind" => kind: Option<Kind>,
        "clocks" => clocks: Option<Clocks>,
    }

    /// How the block is driven, and what it is held to.
    contract: Declared {
        "model" => model: Option<CycleModel>,
        "capacity" => capacity: Option<u32>,
        "latency" => latency: Option<u32>,
        "read_latency" => read_latency: Option<u32>,
        "credits" => credits: Option<PerSide<u32>>,
        "credit_batch" => credit_batch: Option<PerSide<u32>>,
        "first_credits" => first_credits: Option<PerSide<FirstCredits>>,
        "ready_latency" => ready_latency: Option<PerSide<u32>>,
        "max_rate" => max_rate: Option<MaxRate>,
        "ram_latency" => ram_latency: Option<u32>,
        "ram_collision" => ram_collision: Option<RamCollision>,
        "max_packet" => max_packet: Option<u32>,
        "waive" => waive: Vec<Rule>,
        "bound" => bound: Option<u32>,
        "reset_cycles" => reset_cycles: Option<u32>,
        "idle_cycles" => idle_cycles: Option<u32>,
        "tolerate" => tolerate: Vec<Behaviour>,
        "throughput" => throughput: Option<Rate>,
        "registered" => registered: Vec<String>,
        "fair" => fair: Option<bool>,
        "status_lag" => status_lag: Option<u32>,
        "interleave" => interleave: Option<bool>,
        "select_map" => select_map: Option<Vec<u64>>,
        "lane_order" => lane_order: Option<First>,
        "sideband" => sideband: BTreeMap<String, Sideband>,
        "symbol_order" => symbol_order: Option<First>,
        "address" => address: Vec<Value>,
        "memory" => memory: Option<bool>,
        "early_response" => early_response: Option<bool>,
        "drops" => drops: Option<Drops>,
        "require_proof" => require_proof: Option<bool>,
    }

    /// What the output is compared with, and for which inputs.
    reference: Compared {
        /// Files and file lists, or one `git:REV`.
        "against" => against: Vec<String>,
        "against_top" => against_top: Option<String>,
        "against_parameter" => against_parameter: BTreeMap<String, Scalar>,
        "vectors" => vectors: Option<PathBuf>,
        "range" => range: BTreeMap<String, ValueRange>,
    }

    /// How much the searches do.
    budget: Budget {
        "payload" => payload: Option<Vec<Value>>,
        "stall_edges" => stall_edges: Option<u32>,
        "max_states" => max_states: Option<u32>,
        /// In MiB.
        "max_memory" => max_memory: Option<u32>,
        /// In seconds.
        "timeout" => timeout: Option<f64>,
    }

    /// What the gate pins and runs.
    ci: Ci {
        /// `false` leaves a design with only its regression command.
        "check" => check: Option<bool>,
        "fixtures" => fixtures: Vec<PathBuf>,
        "oracle" => oracle: Vec<PathBuf>,
        "rtl" => rtl: Option<RtlRole>,
        "regression" => regression: Option<Regression>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
pub enum CycleModel {
    /// A single slot that refills on the edge that empties it.
    Elastic,
}

/// How a block's clocks are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Clocks {
    /// They tick at any ratio and phase. This is the default.
    Independent,
    /// They are one clock.
    Together,
}

/// Which beats of a width converter carry a sideband.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sideband {
    /// Every narrow beat of a wide word has its value.
    Every,
    /// The first narrow beat has it. Going narrow, the others have 0.
    First,
    /// The last narrow beat has it. Going narrow, the others have 0.
    Last,
    /// The wide word has the OR of its narrow beats.
    Any,
}

impl std::fmt::Display for Sideband {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Which end of a word comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
pub enum First {
    /// The least significant bits.
    Low,
    /// The most significant bits.
    High,
}

/// What a block may discard by design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Drops {
    /// Whole packets, but never a part of one.
    Packets,
}

impl Declared {
    /// Only what says how the block is driven and what is not judged, with no figure of its own.
    pub fn surroundings(self) -> Self {
        Self {
            model: None,
            capacity: None,
            latency: None,
            throughput: None,
            registered: Vec::new(),
            fair: None,
            status_lag: None,
            select_map: None,
            lane_order: None,
            sideband: BTreeMap::new(),
            ..self
        }
    }

    /// The cycles in reset, and the idle ones after them.
    pub fn reset_sequence(&self) -> (u32, u32) {
        (self.reset_cycles.unwrap_or(4), self.idle_cycles.unwrap_or(1))
    }
}

impl Compared {
    /// Whether it names a module to compare with. With no sources, that has the design's own.
    pub fn has_module(&self) -> bool {
        !self.against.is_empty() || self.against_top.is_some() || !self.against_parameter.is_empty()
    }

    pub fn is_given(&self) -> bool {
        self.has_module() || self.vectors.is_some()
    }

    pub fn revision(&self) -> Option<&str> {
        self.against.iter().find_map(|source| source.strip_prefix("git:"))
    }
}

impl Settings {
    /// Refuses values that no check could honour.
    pub fn validate(&self) -> Result<()> {
        let Self { build, contract, budget, ci, .. } = self;
        let ranges = [
            ("stall_edges", budget.stall_edges, 0, MAX_STALL_EDGES),
            ("read_latency", contract.read_latency, 0, 1),
            ("ram_latency", contract.ram_latency, 0, stallproof_sim::Ram::MAX_LATENCY),
            ("capacity", contract.capacity, 0, MAX_CAPACITY),
            ("latency", contract.latency, 0, 1 << 20),
            ("max_packet", contract.max_packet, 1, MAX_CAPACITY),
            ("status_lag", contract.status_lag, 0, 1 << 10),
            ("bound", contract.bound, 1, 1 << 22),
            ("reset_cycles", contract.reset_cycles, 1, 1 << 16),
            ("idle_cycles", contract.idle_cycles, 0, 1 << 16),
            ("max_states", budget.max_states, 1, 1 << 31),
            ("max_memory", budget.max_memory, 1, 1 << 22),
            (
                "the length of payload",
                budget.payload.as_ref().map(|payload| payload.len() as u32),
                1,
                4096,
            ),
        ];
        let sided = [
            ("credits", contract.credits, 1, MAX_CREDITS),
            ("credit_batch", contract.credit_batch, 1, MAX_CREDITS),
            ("ready_latency", contract.ready_latency, 0, MAX_READY_LATENCY),
        ];
        let sided = sided.into_iter().flat_map(|(key, values, least, most)| {
            values.into_iter().flat_map(PerSide::values).map(move |it| (key, Some(it), least, most))
        });
        for (key, value, least, most) in ranges.into_iter().chain(sided) {
            if let Some(value) = value.filter(|value| !(least..=most).contains(value)) {
                let flag = key.rsplit(' ').next().unwrap_or(key).replace('_', "-");
                refuse!("{key} (--{flag}) is {value}, and its limits are {least} and {most}");
            }
        }
        if let Some(Err(why)) = contract.max_rate.map(|rate| rate.to_string().parse::<MaxRate>()) {
            refuse!("max_rate: {why}");
        }
        if contract.throughput.is_some_and(|rate| !(1..=rate.edges).contains(&rate.items)) {
            refuse!("throughput must be above 0, and at most one item an edge");
        }
        validate_timeout(budget.timeout)?;
        if self.reference.revision().is_some() && self.reference.against.len() > 1 {
            refuse!(
                "against (--against) names a revision, which stands for all of the design's files; give it alone"
            );
        }
        if contract.waive.contains(&Rule::Halt) {
            refuse!(
                "`halt` cannot be waived: a simulation that does not finish has checked nothing"
            );
        }
        match &ci.regression {
            Some(regression) => regression.validate(),
            None if build.sources.is_empty() || ci.check == Some(false) => refuse!(
                "there is nothing to run: give `sources` to check, or a `regression.command`"
            ),
            None => Ok(()),
        }
    }
}
