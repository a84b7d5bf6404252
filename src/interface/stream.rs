//! A stream's signals, and the links along which items pass from one stream to another.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Flow;
use super::ids::{DomainId, SinkId, SourceId};
use super::signal::{Pin, Signal};
use crate::design::{First, Sideband};

/// Of more runs of a select's values than this, the middle ones are not shown.
const SHOWN_RUNS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// Into the DUT.
    Source,
    /// Out of the DUT.
    Sink,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stream {
    pub side: Side,
    pub flow: Flow,
    pub valid: Pin,
    /// The signal that goes against the items, unless the flow control has none.
    pub ready: Option<Pin>,
    pub domain: DomainId,
    /// An item is a row of 64-bit words, in which each field starts a word.
    pub fields: Vec<Field>,
    /// For the source of a route or a switch, what picks the sink.
    pub routes: Option<Routes>,
    /// A sink's payload that is paired with no input.
    pub unpaired: Vec<Unpaired>,
    /// For a sink whose data comes an edge after each read, the output that marks that edge.
    pub read_strobe: Option<Pin>,
    /// Where Avalon's first symbol lies. `empty` leaves out symbols at the other end.
    pub first_symbol: First,
    /// The DUT drops a beat that has no bytes and no `last`, as AXI4-Stream allows, so none is sent.
    pub drops_null_beats: bool,
    /// For a source of responses, the sink whose requests they answer, one for one.
    pub answers: Option<SinkId>,
}

/// Output bits of a sink that hand on no input.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Unpaired {
    pub signal: Signal,
    /// Each link has a [tag](Link::tags) for them. Otherwise only the rule `hold` judges them.
    pub is_tag: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub signal: Signal,
    pub words: Range<usize>,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FieldKind {
    Data,
    /// Payload that goes in, and that no output is compared with.
    Unpaired,
    Sideband,
    /// High on the item that ends a packet.
    Last,
    /// High on the item that starts a packet.
    Start,
    /// A bit for each lane of the data. A lane whose bit is low is absent.
    Keep,
    /// Like `Keep`, but never high where that is low.
    Strobe,
    /// Avalon's count of absent symbols, which counts only with `Last`.
    Empty,
    /// It picks the sink, and is not handed on.
    Select,
}

/// Which value of a field picks which sink.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routes {
    pub field: usize,
    /// The values that the source drives, in ascending order.
    pub table: Vec<(u64, SinkId)>,
    /// The field is too wide to try every value, so other values may lead somewhere too.
    pub is_sampled: bool,
}

impl Routes {
    /// The values that lead to a sink, or to any, as in `0..3/5/7`.
    pub fn values(&self, sink: Option<SinkId>) -> String {
        let routes = self.table.iter().filter(|(_, to)| sink.is_none_or(|sink| sink == *to));
        let values: Vec<_> = routes.map(|(value, _)| *value).collect();
        let runs = values.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, _, .., last] => format!("{first}..{last}"),
            _ => run.iter().map(u64::to_string).collect::<Vec<_>>().join("/"),
        });
        let mut runs: Vec<_> = runs.collect();
        if runs.len() > SHOWN_RUNS {
            runs.splice(SHOWN_RUNS - 2..runs.len() - 1, ["…".to_owned()]);
        }
        runs.join("/")
    }

    pub fn sink(&self, value: u64) -> Option<SinkId> {
        let found = self.table.binary_search_by_key(&value, |(value, _)| *value);
        found.ok().map(|index| self.table[index].1)
    }
}

impl Stream {
    /// The handshake signal that the testbench drives: a source's valid, or a sink's ready.
    #[inline]
    pub fn input(&self) -> Option<Pin> {
        if self.side == Side::Source { Some(self.valid) } else { self.ready }
    }

    /// The handshake signal that the DUT drives: a source's ready, or a sink's valid.
    #[inline]
    pub fn output(&self) -> Option<Pin> {
        if self.side == Side::Source { self.ready } else { Some(self.valid) }
    }

    /// Adds a field after the others, unless it is there already, and returns its index.
    pub fn add(&mut self, signal: Signal, kind: FieldKind) -> usize {
        self.fields.iter().position(|field| field.signal == signal).unwrap_or_else(|| {
            let start = self.words();
            self.fields.push(Field { signal, words: start..start + signal.words(), kind });
            self.fields.len() - 1
        })
    }

    /// Takes a field out, and closes the hole that it leaves in an item.
    pub fn remove(&mut self, signal: Signal) {
        for field in std::mem::take(&mut self.fields).into_iter().filter(|it| it.signal != signal) {
            self.add(field.signal, field.kind);
        }
    }

    /// How many words an item has.
    #[inline]
    pub fn words(&self) -> usize {
        self.fields.last().map_or(0, |field| field.words.end)
    }

    #[inline]
    pub fn field(&self, kind: FieldKind) -> Option<&Field> {
        self.fields.iter().find(|field| field.kind == kind)
    }

    /// The data whose lanes `Keep`, `Strobe` and `Empty` qualify, and that a converter repacks.
    pub fn data(&self) -> Option<&Field> {
        let data = self.fields.iter().filter(|field| field.kind == FieldKind::Data);
        data.rev().max_by_key(|field| field.signal.width)
    }

    /// How many symbols Avalon's data has. `empty` is just wide enough to count them, and they are bytes
    /// if that fits.
    pub fn symbols(data_bits: u32, empty_bits: u32) -> Option<u32> {
        let most = 1_u32.checked_shl(empty_bits)?;
        let fits = |symbols: &u32| {
            (most / 2 + 1..=most).contains(symbols) && data_bits.is_multiple_of(*symbols)
        };
        let bytes = data_bits.is_multiple_of(8).then_some(data_bits / 8);
        bytes.filter(fits).or((1..=most.min(data_bits)).rfind(fits)).or(bytes)
    }

    /// The payload that nothing is compared with, and that must only hold under back-pressure.
    #[inline]
    pub fn uncompared(&self) -> impl Iterator<Item = Signal> {
        self.unpaired.iter().filter(|it| !it.is_tag).map(|it| it.signal)
    }

    pub fn has_packets(&self) -> bool {
        self.field(FieldKind::Last).is_some()
    }

    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        let fields = self.fields.iter().map(|field| field.signal);
        let own_ports =
            self.unpaired.iter().map(|it| it.signal).filter(|unpaired| {
                self.fields.iter().all(|field| field.signal.port != unpaired.port)
            });
        let others = own_ports.chain(self.read_strobe.map(|strobe| strobe.signal));
        [self.valid.signal]
            .into_iter()
            .chain(self.ready.map(|ready| ready.signal))
            .chain(fields)
            .chain(others)
    }

    /// Clears the bits of `item` that lie above each field's width.
    pub fn trim(&self, item: &mut [u64]) {
        for field in &self.fields {
            item[field.words.end - 1] &= u64::MAX >> (field.signal.width.wrapping_neg() % 64);
        }
    }
}

/// A way that items may take through the block, with what is compared at its end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub source: SourceId,
    pub sink: SinkId,
    pub pairs: Vec<Pair>,

    /// The outputs that have one value for every item of this link, such as the source's number.
    pub tags: Vec<(Signal, u32)>,
}

/// Bits of a source's field that come out in a sink's field.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pair {
    pub from: usize,
    pub from_low: u32,
    pub to: usize,
    pub to_low: u32,
    pub width: u32,
    /// In a converter, the fields are compared a lane at a time, and `width` is a lane's.
    pub is_by_lane: bool,
    /// In a converter, which beats carry a field that is not cut into lanes.
    pub policy: Sideband,
    /// The base stimulus keeps the field the same through a packet.
    pub is_held: bool,
}

impl Pair {
    /// The low `width` bits of one field, which come out as those of another.
    pub fn whole(from: usize, to: usize, width: u32) -> Self {
        Self {
            from,
            from_low: 0,
            to,
            to_low: 0,
            width,
            is_by_lane: false,
            policy: Sideband::Every,
            is_held: false,
        }
    }
}
