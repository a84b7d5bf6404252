//! The last few edges of a run, as a table of the signals that matter.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use stallproof_support::text::list;

use crate::design::hex;
use crate::interface::{Bus, Domains, Id, Interface, Signal, bits, copy_bits};
use crate::testbench::{Edge, Setup, Stimulus, Violation};

/// How many edges, and how many streams, a report can show.
const ROWS: usize = 24;
const STREAMS: usize = 4;
const CHANNELS: usize = 6;
/// What the columns of a reference's run start with.
pub const REFERENCE: &str = "ref:";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// What ports should have shown in the last row, by name.
    pub expected: Vec<(String, String)>,
    /// The columns that are clocks. Each is 1 in the rows in which it ticked.
    pub clocks: Vec<String>,
    /// Each stream's name and columns, of which the first two are its valid and ready.
    pub streams: Vec<(String, Vec<String>)>,
    /// On a bus, a line for each of the last few transactions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub transactions: Vec<String>,
}

impl Trace {
    /// Adds the streams of a reference's run, with the last edges of both in the same row.
    pub fn add_reference(&mut self, reference: Self) {
        let renamed = |name: &String| format!("{REFERENCE}{name}");
        let added = [&"edge".to_owned()]
            .into_iter()
            .chain(&reference.columns)
            .map(renamed)
            .collect::<Vec<_>>();
        let rows = reference.rows.iter().rev().map(Some).chain(std::iter::repeat(None));
        for (row, other) in self.rows.iter_mut().rev().zip(rows) {
            let values = other.map(|it| [&[it.edge.to_string()], &it.values[..]].concat());
            row.values.extend(values.unwrap_or_else(|| vec![String::new(); added.len()]));
        }
        self.columns.extend(added);
        let streams = reference.streams.iter();
        self.streams.extend(streams.map(|(name, ports)| {
            (format!("reference {name}"), ports.iter().map(renamed).collect())
        }));
    }

    pub fn expected_of(&self, column: &str) -> Option<&str> {
        self.expected.iter().find(|(name, _)| name == column).map(|(_, value)| value.as_str())
    }
}

/// One edge in a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub edge: u32,
    /// When the clock rose, in the design's time units.
    pub time: u64,
    /// A value for each column, as sampled.
    pub values: Vec<String>,
    /// `reset`, `flush`, `accept`, `deliver`, or several.
    pub event: String,
}

struct Sampled {
    number: u32,
    time: u64,
    ticks: Domains,
    edge: Edge,
    ports: Vec<Vec<u64>>,
    remark: String,
}

#[derive(Default)]
pub struct Recorder(VecDeque<Sampled>);

impl Recorder {
    pub fn record(
        &mut self,
        number: u32,
        time: u64,
        stimulus: Stimulus,
        mut edge: Edge,
        ports: Option<Vec<Vec<u64>>>,
    ) {
        if self.0.len() == ROWS {
            self.0.pop_front();
        }
        edge.is_in_reset |= stimulus.reset.any();
        self.0.push_back(Sampled {
            number,
            time,
            ticks: stimulus.ticks,
            edge,
            ports: ports.unwrap_or_default(),
            remark: String::new(),
        });
    }

    /// Drops the last row if it has this number, as each but the last cycle of a reset does.
    pub fn forget(&mut self, number: u32) {
        self.0.truncate(
            self.0.len() - usize::from(self.0.back().is_some_and(|it| it.number == number)),
        );
    }

    /// Adds to the events of the last edge.
    pub fn remark(&mut self, remark: String) {
        if let Some(last) = self.0.back_mut() {
            last.remark = remark;
        }
    }

    /// The edges up to the violation, if there is one.
    pub fn trace(mut self, setup: &Setup, violation: Option<&Violation>) -> Trace {
        let interface = &setup.interface;
        self.0.retain(|sampled| violation.is_none_or(|violation| sampled.number <= violation.edge));
        let message = violation.map_or("", |violation| &violation.message);
        let streams = self.streams(interface, message);

        let domains: Vec<_> =
            interface.domains().iter().filter(|_| interface.has_many_clocks()).collect();
        let resets = interface
            .resets
            .iter()
            .map(|reset| reset.pin.signal)
            .filter(|_| interface.has_many_clocks());
        let stirred =
            setup.environment.stirred.iter().map(|&control| interface.controls[control].signal);
        let named =
            interface.other_outputs().filter(|output| mentions(message, &interface.name(*output)));
        let signals: Vec<_> = (resets.chain(stirred).filter(|&signal| self.changes(signal)))
            .chain(interface.selector.as_ref().map(|selector| selector.signal))
            .chain(streams.iter().flat_map(|(_, signals)| signals.iter().copied()))
            .chain(named)
            .collect();
        let signals: Vec<_> = signals
            .iter()
            .enumerate()
            .filter(|(index, signal)| !signals[..*index].contains(signal))
            .map(|(_, signal)| *signal)
            .collect();

        let row = |sampled: &Sampled| {
            let Edge { accepted, delivered, is_in_reset, is_flush, .. } = sampled.edge;
            let events = [
                (is_in_reset, "reset"),
                (is_flush, "flush"),
                (accepted.any(), "accept"),
                (delivered.any(), "deliver"),
                (!sampled.remark.is_empty(), &sampled.remark),
            ];
            let ticks =
                domains.iter().map(|&domain| u8::from(sampled.ticks.has(domain)).to_string());
            Row {
                edge: sampled.number,
                time: sampled.time,
                values: ticks
                    .chain(signals.iter().map(|&signal| hex(&sampled.value(signal), signal.width)))
                    .collect(),
                event: list(events.iter().filter(|(happened, _)| *happened).map(|(_, word)| word)),
            }
        };
        let clocks: Vec<_> = domains.iter().map(|&domain| interface.clock_name(domain)).collect();
        let names =
            |signals: &[Signal]| signals.iter().map(|&signal| interface.name(signal)).collect();
        Trace {
            columns: clocks
                .iter()
                .cloned()
                .chain(signals.iter().map(|&signal| interface.name(signal)))
                .collect(),
            rows: self.0.iter().map(row).collect(),
            expected: violation.map(|violation| violation.expected.clone()).unwrap_or_default(),
            streams: streams.iter().map(|(name, stream)| (name.clone(), names(stream))).collect(),
            clocks,
            transactions: Vec::new(),
        }
    }

    /// The streams that the sentence names, and then those whose valid was high most lately.
    fn streams(&self, interface: &Interface, message: &str) -> Vec<(String, Vec<Signal>)> {
        let label = |side: &str, index: usize, count: usize| {
            if count > 1 { format!("{side} {index}") } else { side.to_owned() }
        };
        let sources = interface
            .sources
            .entries()
            .map(|(id, stream)| (label("in", id.index(), interface.sources.len()), stream));
        let sinks = interface
            .sinks
            .entries()
            .map(|(id, stream)| (label("out", id.index(), interface.sinks.len()), stream));
        let streams = sources
            .chain(sinks)
            .map(|(name, it)| ((name, it.signals().collect()), it.valid.inverted));
        let channels = interface.buses.iter().flat_map(Bus::groups).map(|group| (group, false));
        let mut streams: Vec<_> = streams.chain(channels).enumerate().collect();
        streams.sort_by_key(|(_, ((_, signals), is_inverted))| {
            let is_named = signals.iter().any(|&signal| mentions(message, &interface.name(signal)));
            // A write's data is shown with its address, since a deadlock may be that it never comes.
            let address = interface.buses.iter().find_map(|bus| bus.address_valid_for(signals[0]));
            let is_valid = |sampled: &Sampled| {
                [signals[0]]
                    .into_iter()
                    .chain(address)
                    .any(|valid| (sampled.value(valid)[0] == 1) != *is_inverted)
            };
            std::cmp::Reverse((is_named, self.0.iter().rposition(is_valid)))
        });
        streams.truncate(if interface.is_bus() { CHANNELS } else { STREAMS });
        streams.sort_by_key(|(order, _)| *order);
        streams.into_iter().map(|(_, (stream, _))| stream).collect()
    }

    fn changes(&self, signal: Signal) -> bool {
        self.0.iter().any(|sampled| sampled.value(signal) != self.0[0].value(signal))
    }
}

impl Sampled {
    fn value(&self, signal: Signal) -> Vec<u64> {
        let mut value = vec![0; signal.words()];
        if let Some(port) = self.ports.get(signal.port) {
            copy_bits(&mut value, 0, bits(port, signal.low, signal.width));
        }
        value
    }
}

fn mentions(message: &str, name: &str) -> bool {
    message.split([' ', ',', ';']).any(|word| word.trim_end_matches(':') == name)
}
