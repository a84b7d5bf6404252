//! A testbench that is driven one edge after another, and remembers how.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Violation;
use super::testbench::{Edge, Testbench};
use crate::design::hex;
use crate::interface::Interface;
use crate::scoreboard::{Stimulus, Transactions};

/// How many edges a report can show.
const ROWS: usize = 24;

pub type Outcome<T = ()> = Result<T, Box<Violation>>;

/// One edge in a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub edge: u32,
    /// When the clock rose, in the design's time units.
    pub time: u64,
    /// The stream's ports, as sampled.
    pub values: Vec<String>,
    /// `accept`, `deliver`, both or `reset`.
    pub event: String,
}

pub struct Run<'r, 'a> {
    pub testbench: &'r mut Testbench<'a>,
    pub traffic: &'r Transactions,
    pub choices: Vec<Stimulus>,
    /// The last few edges, if the testbench records its ports.
    pub rows: VecDeque<Row>,
    pub deliveries: u32,
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn new(testbench: &'r mut Testbench<'a>, traffic: &'r Transactions) -> Self {
        Self { testbench, traffic, choices: Vec::new(), rows: VecDeque::new(), deliveries: 0 }
    }

    pub fn step(&mut self, choice: Stimulus) -> Outcome<Edge> {
        self.choices.push(choice);
        let outcome = self.testbench.step(self.traffic, choice);
        let edge = outcome.as_ref().map_or(Edge::default(), |edge| *edge);
        self.deliveries += u32::from(edge.delivered);
        if let Some(ports) = &self.testbench.ports {
            let interface = self.testbench.setup.interface;
            let events =
                [(choice.reset, "reset"), (edge.accepted, "accept"), (edge.delivered, "deliver")];
            if self.rows.len() == ROWS {
                self.rows.pop_front();
            }
            self.rows.push_back(Row {
                edge: self.testbench.edge - 1,
                time: self.testbench.time(),
                values: columns(interface)
                    .map(|port| hex(&ports[port], interface.ports[port].width))
                    .collect(),
                event: stallproof_support::text::list(
                    events.iter().filter(|(happened, _)| *happened).map(|(_, word)| word),
                ),
            });
        }
        outcome
    }

    pub fn play(&mut self, choices: impl IntoIterator<Item = Stimulus>) -> Outcome {
        choices.into_iter().try_for_each(|choice| self.step(choice).map(drop))
    }

    /// Repeats a choice until `done`, or until nothing has moved for more than `patience` edges.
    pub fn until(
        &mut self,
        choice: Stimulus,
        patience: u32,
        mut done: impl FnMut(&Self) -> bool,
    ) -> Outcome {
        let mut still = 0;
        while still <= patience && !done(self) {
            let before = self.testbench.reference.inside();
            let edge = self.step(choice)?;
            // Under a waiver, a block may deliver for ever what it never took.
            still = if edge.accepted || self.testbench.reference.inside() < before {
                0
            } else {
                still + 1
            };
        }
        Ok(())
    }

    /// Stalls the sink until the block takes no more, or takes two more than it should.
    pub fn fill(&mut self) -> Outcome {
        let terms = self.testbench.setup.terms;
        let limit = terms.depth + 2;
        self.until(Stimulus::FILL, terms.contract.bound, |run| {
            run.testbench.reference.inside() >= terms.depth
        })?;
        self.until(Stimulus::FILL, terms.delay + 2, |run| run.testbench.reference.inside() >= limit)
    }

    /// Sends this many items with the sink ready.
    pub fn stream(&mut self, items: u32) -> Outcome {
        let (mut left, mut next) = (items, self.testbench.reference.next());
        self.until(Stimulus::STREAM, self.testbench.setup.terms.contract.bound, |run| {
            let now = run.testbench.reference.next();
            left -= u32::from(std::mem::replace(&mut next, now) != now);
            left == 0
        })
    }

    /// Ends the packet, takes everything out, and watches the empty block for a moment.
    pub fn drain(&mut self) -> Outcome {
        let terms = self.testbench.setup.terms;
        self.until(Stimulus::DRAIN, terms.contract.bound, |run| {
            !run.testbench.reference.is_offering()
        })?;
        self.until(Stimulus::STREAM, terms.contract.bound, |run| {
            !run.testbench.reference.is_mid_packet()
        })?;
        self.until(Stimulus::DRAIN, terms.contract.bound, |run| {
            run.testbench.reference.is_drained()
        })?;
        self.play((0..terms.delay + 2).map(|_| Stimulus::DRAIN))
    }

    /// Shows that the block is empty and working: fills it under stall, wraps it and drains it.
    pub fn probe(&mut self) -> Outcome {
        self.fill()?;
        self.stream(self.testbench.setup.terms.depth + 2)?;
        self.drain()
    }

    /// What the run broke, if anything: the property that ended it, or else its timing.
    pub fn violation(&mut self, outcome: Outcome) -> Option<Violation> {
        outcome.err().or(self.testbench.mistimed.take()).map(|violation| *violation)
    }
}

/// The ports that a table shows: each side's valid, ready and payload.
pub fn columns(interface: &Interface) -> impl Iterator<Item = usize> {
    let Interface { input, output, layout, .. } = interface;
    let inputs = [input.request.port, input.flag.port]
        .into_iter()
        .chain(layout.inputs.iter().map(|field| field.port));
    inputs
        .chain([output.flag.port, output.request.port])
        .chain(layout.outputs.iter().map(|field| field.port))
}
