//! A broken rule, and what the RTL said of itself.

use serde::{Deserialize, Serialize};
use stallproof_sim::{Fault, FaultKind};

use stallproof_support::text::printable;

use crate::catalogue::{Refusal, Refused};
use crate::design::Rule;
use crate::interface::SinkId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub rule: Rule,
    pub edge: u32,
    pub message: String,
    /// What ports should have shown, by name.
    pub expected: Vec<(String, String)>,
    /// The block only took longer than the bound.
    pub is_timeout: bool,
    /// An assertion failed, and the simulation can go on.
    pub is_stop: bool,
    /// The sink of a transform that is wrong, with the number of the item that was due on it.
    pub output: Option<(SinkId, u32)>,
}

impl Violation {
    pub fn new(rule: Rule, edge: u32, message: String) -> Self {
        Self {
            rule,
            edge,
            message,
            expected: Vec::new(),
            is_timeout: false,
            is_stop: false,
            output: None,
        }
    }

    pub fn of_fault(edge: u32, fault: &Fault) -> Self {
        Self {
            is_stop: fault.kind == FaultKind::Stop,
            ..Self::new(Rule::Assertion, edge, describe_fault(fault))
        }
    }

    /// A property comes before timing, and an early edge before a late one.
    pub fn rank(&self) -> (bool, u32) {
        (!self.rule.is_property(), self.edge)
    }
}

pub fn describe_fault(fault: &Fault) -> String {
    let place =
        if fault.location.is_empty() { String::new() } else { format!(" at {}", fault.location) };
    let said = own_words(fault);
    let sentence = match fault.kind {
        FaultKind::Stop => format!("the RTL's own check failed{place}"),
        FaultKind::Finish => format!("the RTL called $finish{place}"),
        FaultKind::Fatal if said.contains("converge") => format!("the logic never settles{place}"),
        FaultKind::Fatal => format!("the simulator gave up{place}"),
    };
    printable(&if said.is_empty() { sentence } else { format!("{sentence}: {said}") })
        .replace('\n', " ")
}

/// The message without the time and place that Verilator puts before it.
fn own_words(fault: &Fault) -> &str {
    let message = fault.message.as_str();
    message
        .split_once("Assertion failed in ")
        .map_or(message, |(_, rest)| rest)
        .trim_start_matches("TOP.")
}

/// The refusal of a design that rejected its parameters at time 0, if that is what `fault` is.
pub fn rejection(fault: &Fault) -> Option<Refused> {
    let gave_reason = fault.kind == FaultKind::Stop || !fault.message.is_empty();
    (fault.in_initial_block && gave_reason).then(|| {
        Refused::new(
            Refusal::NeedsParameters,
            printable(&format!(
                "the RTL rejects its parameters at time 0, at {}: {}",
                fault.location,
                own_words(fault)
            )),
        )
    })
}
