//! A broken rule, as a sentence in the user's own port names.

use serde::{Deserialize, Serialize};
use stallproof_sim::{Fault, FaultKind};
use stallproof_support::Error;
use stallproof_support::text::{count, printable};

use super::testbench::{Edge, Testbench};
use crate::design::{Rule, hex};
use crate::interface::Pin;
use crate::scoreboard::{Breach, Transactions};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Violation {
    pub rule: Rule,
    pub edge: u32,
    pub message: String,
    /// What ports should have shown, by name.
    pub expected: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Cause {
    pub breach: Breach,
    pub edge: Edge,
}

impl Violation {
    pub fn new(rule: Rule, edge: u32, message: String) -> Self {
        Self { rule, edge, message, expected: Vec::new() }
    }

    /// A property comes before timing, and an early edge before a late one.
    pub fn rank(&self) -> (bool, u32) {
        (!self.rule.is_property(), self.edge)
    }

    pub(super) fn of_fault(edge: u32, fault: &Fault) -> Box<Self> {
        Box::new(Self::new(Rule::Assertion, edge, describe_fault(fault)))
    }

    /// `testbench` has just judged the edge.
    pub(super) fn of_breach(
        edge: u32,
        cause: Cause,
        testbench: &Testbench,
        traffic: &Transactions,
    ) -> Box<Self> {
        let (interface, contract) = (testbench.setup.interface, testbench.setup.terms.contract);
        let mut expected = Vec::new();
        let mut flag = |line: Pin, should: bool| {
            let level = should != line.inverted;
            expected.push((interface.name(line.port).to_owned(), u8::from(level).to_string()));
            format!(
                "{} is {}, expected {}",
                interface.name(line.port),
                u8::from(!level),
                u8::from(level)
            )
        };
        let (valid, ready) = (interface.output.flag, interface.input.flag);
        let inside = testbench.reference.inside() + u32::from(cause.edge.delivered)
            - u32::from(cause.edge.accepted);
        let waited = count(contract.bound + 1, "edge");

        let message = match cause.breach {
            Breach::Withdrawn => format!("{}: a stalled item was withdrawn", flag(valid, true)),
            Breach::Changed(item) => {
                format!(
                    "{}: a stalled item changed",
                    payload(testbench, item.map(|item| traffic.output(item)), &mut expected)
                )
            }
            Breach::WrongItem(item) => {
                format!(
                    "{}, which is the oldest item not yet delivered",
                    payload(testbench, Some(traffic.output(item)), &mut expected)
                )
            }
            Breach::Phantom => format!("{}: nothing is inside", flag(valid, false)),
            Breach::DeliveredEarly => {
                format!("{}: an item was delivered that has not been accepted", flag(ready, true))
            }
            Breach::Overfull => format!(
                "{}: {} are inside, and the declared capacity is {}",
                flag(ready, false),
                count(testbench.reference.inside(), "item"),
                contract.capacity.unwrap_or(0)
            ),
            Breach::NotOneSlot if inside > 1 => {
                format!("{inside} items are inside, expected at most 1 under the elastic model")
            }
            Breach::NotOneSlot => {
                format!(
                    "{} under the elastic model, with {} inside",
                    flag(valid, inside == 1),
                    count(inside, "item")
                )
            }
            Breach::Undrained => {
                format!(
                    "{}: with {} inside and the sink ready, nothing came out for {waited}",
                    flag(valid, true),
                    count(inside, "item")
                )
            }
            Breach::Unaccepted => format!(
                "{}: with the sink ready, an item was refused for {waited}",
                flag(ready, true)
            ),
            Breach::Unshown => {
                format!(
                    "{}: with the sink stalled, an item was not shown for {waited}; valid must not wait for ready",
                    flag(valid, true)
                )
            }
            Breach::WrongReady(should) => {
                format!("{} under the elastic model", flag(ready, should))
            }
        };
        Box::new(Self { rule: cause.breach.rule(), edge, message, expected })
    }
}

/// Names each payload port that is not as `due`.
fn payload(
    testbench: &Testbench,
    due: Option<&[u64]>,
    expected: &mut Vec<(String, String)>,
) -> String {
    let interface = testbench.setup.interface;
    let mut clauses = Vec::new();
    for field in &interface.layout.outputs {
        let shown = &testbench.shown[field.words.clone()];
        let Some(due) = due.map(|due| &due[field.words.clone()]).filter(|due| *due != shown) else {
            continue;
        };
        let (name, observed, should) =
            (interface.name(field.port), hex(shown, field.width), hex(due, field.width));
        // A difference is hard to spot in a long number.
        let word = shown.iter().zip(due).position(|(a, b)| a != b).unwrap_or(0);
        let bit = 64 * word as u32 + (shown[word] ^ due[word]).trailing_zeros();
        clauses.push(match field.width {
            ..=64 => format!("{name} is {observed}, expected {should}"),
            65..=256 => format!("{name} is {observed}, expected {should} (first at bit {bit})"),
            _ => format!(
                "bit {bit} of {name} is {}, expected {}",
                shown[word] >> (bit % 64) & 1,
                due[word] >> (bit % 64) & 1
            ),
        });
        expected.push((name.to_owned(), should));
    }
    if clauses.is_empty() {
        "the payload is not as it was".to_owned()
    } else {
        clauses.join(" and ")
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

/// The error for a design that refused its parameters at time 0, if that is what `fault` is.
pub fn rejection(fault: &Fault) -> Option<Error> {
    let gave_reason = fault.kind == FaultKind::Stop || !fault.message.is_empty();
    (fault.in_initial_block && gave_reason).then(|| {
        Error::Input(printable(&format!(
            "the RTL rejects its parameters at time 0, at {}: {}",
            fault.location,
            own_words(fault)
        )))
    })
}
