//! The keys of one `[design.NAME]`. The command line and the builder fill in the same ones.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stallproof_support::{Result, refuse};

use super::Role;
use crate::design::{Rule, Value};

pub const MAX_STALL_EDGES: u32 = 24;
/// Deeper blocks are checked, but not filled.
pub const MAX_CAPACITY: u32 = 1 << 20;

/// A key that is unset is never written, so that adding one changes no locked contract.
#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    Vec => #[serde(skip_serializing_if = "Vec::is_empty")],
    BTreeMap => #[serde(skip_serializing_if = "BTreeMap::is_empty")],
)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Files, and file lists as `-f LIST` or `-F LIST`, in the order of compilation.
    pub sources: Vec<String>,
    pub top: Option<String>,
    pub parameters: BTreeMap<String, Scalar>,
    pub include_dirs: Vec<PathBuf>,
    pub defines: BTreeMap<String, Scalar>,
    pub matrix: BTreeMap<String, Vec<Scalar>>,

    pub ports: BTreeMap<Role, Names>,
    pub tie: BTreeMap<String, Value>,
    pub ignore: Vec<String>,

    pub model: Option<CycleModel>,
    pub capacity: Option<u32>,
    pub latency: Option<u32>,
    pub read_latency: Option<u32>,
    pub max_packet: Option<u32>,
    pub waive: Vec<Rule>,
    pub bound: Option<u32>,
    pub reset_cycles: Option<u32>,
    pub idle_cycles: Option<u32>,

    pub payload: Option<Vec<Value>>,
    pub stall_edges: Option<u32>,
    pub max_states: Option<u32>,
    /// In MiB.
    pub max_memory: Option<u32>,
    /// In seconds.
    pub timeout: Option<f64>,

    /// `false` leaves a design with only its regression command.
    pub check: Option<bool>,
    pub fixtures: Vec<PathBuf>,
    pub oracle: Vec<PathBuf>,
    pub rtl: Option<RtlRole>,
    pub regression: Option<Regression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum CycleModel {
    /// A single slot that refills on the edge that empties it.
    Elastic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RtlRole {
    Oracle,
    Patch,
}

#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Regression {
    pub command: String,
    pub clean: Option<String>,
    /// In seconds.
    pub timeout: Option<f64>,
    pub junit: Option<PathBuf>,
    pub properties: Vec<String>,
}

impl Settings {
    /// The cycles in reset, and the idle ones after them.
    pub fn reset_sequence(&self) -> (u32, u32) {
        (self.reset_cycles.unwrap_or(4), self.idle_cycles.unwrap_or(1))
    }

    /// Refuses values that no check could honour.
    pub fn validate(&self) -> Result<()> {
        let ranges = [
            ("stall_edges", self.stall_edges, 0, MAX_STALL_EDGES),
            ("read_latency", self.read_latency, 0, 1),
            ("capacity", self.capacity, 0, MAX_CAPACITY),
            ("latency", self.latency, 0, 1 << 20),
            ("max_packet", self.max_packet, 1, MAX_CAPACITY),
            ("bound", self.bound, 1, 1 << 22),
            ("reset_cycles", self.reset_cycles, 1, 1 << 16),
            ("idle_cycles", self.idle_cycles, 0, 1 << 16),
            ("max_states", self.max_states, 1, 1 << 31),
            ("max_memory", self.max_memory, 1, 1 << 22),
            (
                "the length of payload",
                self.payload.as_ref().map(|payload| payload.len() as u32),
                1,
                4096,
            ),
        ];
        for (key, value, least, most) in ranges {
            if let Some(value) = value.filter(|value| !(least..=most).contains(value)) {
                let flag = key.rsplit(' ').next().unwrap_or(key).replace('_', "-");
                refuse!("{key} (--{flag}) is {value}, and its limits are {least} and {most}");
            }
        }
        let regression = self.regression.as_ref();
        for seconds in [self.timeout, regression.and_then(|regression| regression.timeout)]
            .into_iter()
            .flatten()
        {
            if !(seconds > 0.0 && seconds <= 1e7) {
                refuse!(
                    "timeout is {seconds}; give a number of seconds above 0 and up to 10000000"
                );
            }
        }
        if self.waive.contains(&Rule::Halt) {
            refuse!(
                "`halt` cannot be waived: a simulation that does not finish has checked nothing"
            );
        }
        if regression.is_some_and(|regression| regression.command.trim().is_empty()) {
            refuse!("regression.command is empty, and would always pass");
        }
        if regression.is_some_and(|regression| {
            !regression.properties.is_empty() && regression.junit.is_none()
        }) {
            refuse!(
                "regression.properties names JUnit tests, so regression.junit must name their file"
            );
        }
        if regression.is_none() && (self.sources.is_empty() || self.check == Some(false)) {
            refuse!("there is nothing to run: give `sources` to check, or a `regression.command`");
        }
        Ok(())
    }
}

/// A number, a boolean or a string, as the text that Verilator is given.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "AnyScalar")]
pub struct Scalar(pub String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a boolean or a string")]
enum AnyScalar {
    Boolean(bool),
    Integer(i64),
    Real(f64),
    Text(String),
}

impl From<AnyScalar> for Scalar {
    fn from(scalar: AnyScalar) -> Self {
        Self(match scalar {
            AnyScalar::Boolean(flag) => u8::from(flag).to_string(),
            AnyScalar::Integer(number) => number.to_string(),
            AnyScalar::Real(number) => format!("{number:?}"),
            AnyScalar::Text(text) => text,
        })
    }
}

impl Serialize for Scalar {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.parse::<i64>() {
            Ok(number) if number.to_string() == self.0 => serializer.serialize_i64(number),
            _ => serializer.serialize_str(&self.0),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One port's name, or a list of them.
#[serde_with::serde_as]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names(#[serde_as(as = "serde_with::OneOrMany<_>")] pub Vec<String>);
