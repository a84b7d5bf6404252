//! The job of each of a block's ports.

use serde::{Deserialize, Serialize};
use stallproof_sim::{Direction, Port, Ram};

use super::bus::Bus;
use super::ids::{DomainId, Domains, Id, List, SinkId, SourceId};
use super::name::{ID, Name, RESET};
use super::signal::{Pin, Signal};
use super::stream::{FieldKind, Link, Stream};
use crate::design::{First, Kind, RamCollision, Value, ValueRange};

/// Inference fills this in from names, and measurement then settles what names cannot tell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Interface {
    pub top: String,
    pub ports: Vec<Port>,
    pub kind: Kind,
    pub clocks: Vec<Timed>,
    pub resets: Vec<Timed>,
    pub sources: List<SourceId, Stream>,
    pub sinks: List<SinkId, Stream>,
    pub links: Vec<Link>,
    /// The ports of a bus block, which has no streams. Its subordinate ports come first.
    pub buses: Vec<Bus>,
    /// The same block as a bus block, if its channels may turn out to depend on each other.
    pub as_buses: Option<Box<Interface>>,
    pub lanes: Option<Lanes>,
    /// The input that picks the source of a multiplexer.
    pub selector: Option<Selector>,
    /// The inputs that belong to no stream.
    pub controls: Vec<Control>,
    /// The outputs that are named as a level or a flag, or were given that role.
    pub status_ports: Vec<StatusPort>,
    /// The ports that the user left out, with their partners on the other side.
    pub ignored: Vec<usize>,
    /// The inputs that may pick a sink, likeliest first, each with a signal for every source.
    pub possible_selects: Vec<List<SourceId, Signal>>,
    /// The controls that are named as a source's payload, and pair with no output.
    pub unpaired_inputs: Vec<(SourceId, Signal)>,
    /// The controls of a block with one source that may be payload too, such as an opcode.
    pub possible_operands: Vec<Signal>,
    /// The outputs that pair with no input, once for each sink that they may belong to.
    pub unpaired_outputs: Vec<(SinkId, Signal, Belongs)>,
    /// The user declared that packets from different sources may interleave on a sink.
    pub may_interleave: bool,
    /// The first lane, or the first stream's part, was found or declared to lie at this end of a word.
    pub lane_order: Option<First>,
    /// Names did not tell which stream has which clock.
    pub are_domains_guessed: bool,
    /// The source's ready may come after the item has left: it is named `ack`, or it crosses back
    /// from another clock.
    pub may_acknowledge_late: bool,
    /// In a join, the `last` fields of the sources other than the one that the output's is paired with.
    pub other_lasts: Vec<(SourceId, usize)>,
    /// Outputs that data reaches, and that were left out of the payload because they do not hold.
    pub unsteady_outputs: Vec<Signal>,
    /// The RAM that is attached to a FIFO controller.
    pub ram: Option<OutsideRam>,
    /// The values that some inputs of a transform are limited to, by port.
    pub ranges: Vec<(usize, ValueRange)>,
    /// Some payload output of a transform is named like a payload input.
    pub has_named_pairs: bool,
    /// Why the ports may have been misread, as a question for the user if the block then fails.
    pub doubt: Option<String>,
}

/// The RAM that the wrapper attaches to a FIFO controller.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutsideRam {
    pub ports: Ram,
    /// The control that tells it how to behave.
    pub(super) setting: Signal,
    /// The edges from an address to its data. It is 0 for as long as it is not known.
    pub latency: Option<u32>,
    /// The controller fails with every latency, and this is the one with which it got furthest.
    pub is_latency_guessed: bool,
    /// What a read gives of the word that is being written, unless that is unknown.
    pub collision: Option<RamCollision>,
}

/// What an unpaired output's name says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Belongs {
    /// It has the sink's stem, or was given the role, so it is payload.
    Surely,
    /// It is named as a result, so it is payload if data reaches it.
    AsResult,
    /// It is named as an id, so it is payload if it is seen to name the source.
    AsId,
    /// It is payload if data reaches it, unless it then moves under back-pressure.
    Perhaps,
    /// It has the sink's stem and is named as a count or a state, as `out_count` is. It is as
    /// `Perhaps`, and may also be reached by `last`.
    AsCount,
    /// It is named as a state of the DUT. It is as `Perhaps`, and no input is driven for its sake.
    AsState,
}

/// A clock or a reset, with its domain.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timed {
    pub pin: Pin,
    pub domain: DomainId,
}

/// How a width converter cuts its words.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lanes {
    /// The lanes in a word of the source.
    pub from: u32,
    /// The lanes in a word of the sink.
    pub to: u32,
    pub is_high_first: bool,
}

impl Lanes {
    /// Where the lane that comes `nth` in time lies in a word of `count` lanes.
    #[inline]
    pub fn place(self, nth: u32, count: u32) -> u32 {
        if self.is_high_first { count - 1 - nth } else { nth }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selector {
    pub signal: Signal,
    /// The value that picks each source.
    pub values: List<SourceId, u64>,
    /// A source that is not picked is never accepted.
    pub is_exclusive: bool,
    /// The DUT acts on the value of the edge before.
    pub is_registered: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Control {
    pub signal: Signal,
    /// The value that it is held at, unless the stimulus moves it.
    pub rest: Value,
    pub stated: Option<Stated>,
    /// It is a flush. Names suggest this, and measurement confirms it.
    pub is_flush: bool,
    pub is_named_flush: bool,
    /// It configures a transform: it keeps one value through a run, and may have any.
    pub is_setting: bool,
    pub domain: DomainId,
}

/// What the user said of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stated {
    Tied,
    Ignored,
    Free,
    Flush,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StatusPort {
    pub signal: Signal,
    pub kind: StatusKind,
    pub inverted: bool,
    /// The user gave it its role, so it must be exact.
    pub is_stated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StatusKind {
    Level,
    /// A level, or else a counter of statistics.
    Count,
    Space,
    Full,
    Empty,
    AlmostFull,
    AlmostEmpty,
}

impl Interface {
    pub fn name(&self, signal: Signal) -> String {
        signal.name(&self.ports)
    }

    pub fn port_name(&self, signal: Signal) -> &str {
        &self.ports[signal.port].name
    }

    /// A pin as `--port` spells it.
    pub fn spell(&self, pin: Pin) -> String {
        format!("{}{}", if pin.inverted { "!" } else { "" }, self.name(pin.signal))
    }

    /// The stream's ready, if it is named as an acknowledgement.
    pub fn acknowledgement(&self, stream: &Stream) -> Option<Pin> {
        stream.ready.filter(|ready| Name::new(self.port_name(ready.signal)).has(&["ack"]))
    }

    /// Whether a stream is named as AXI4-Stream, or as a channel of AXI.
    pub fn is_axi(&self, stream: &Stream) -> bool {
        let valid = self.port_name(stream.valid.signal).to_lowercase();
        valid.contains("tvalid") || valid.contains("axi")
    }

    /// Whether an item has `last` and a one-bit `user` high, which by convention marks a bad packet.
    pub fn ends_bad_packet(&self, stream: &Stream, row: &[u64]) -> bool {
        let mut high =
            stream.fields.iter().filter(|it| it.signal.width == 1 && row[it.words.start] == 1);
        high.clone().any(|it| it.kind == FieldKind::Last)
            && high.any(|it| Name::new(self.port_name(it.signal)).head() == "user")
    }

    /// The handshake signals that the testbench drives.
    pub fn handshake_inputs(&self) -> impl Iterator<Item = Pin> {
        let of_buses = self.buses.iter().flat_map(Bus::handshake_inputs);
        let of_buses = of_buses.map(|signal| Pin { signal, inverted: false });
        self.streams().filter_map(Stream::input).chain(of_buses)
    }

    /// The handshake signals that the DUT drives.
    pub fn handshake_outputs(&self) -> impl Iterator<Item = Pin> {
        self.streams().filter_map(Stream::output)
    }

    pub fn clocks_and_resets(&self) -> impl Iterator<Item = Pin> {
        self.clocks.iter().chain(&self.resets).map(|timed| timed.pin)
    }

    /// Whether the user tied this input.
    pub fn is_tied(&self, port: usize) -> bool {
        self.controls.iter().any(|it| it.signal.port == port && it.stated == Some(Stated::Tied))
    }

    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.sources.iter().chain(self.sinks.iter())
    }

    /// A combinational block counts as one domain.
    pub fn domains(&self) -> Domains {
        Domains::only(DomainId::FIRST) | self.clocks.iter().map(|clock| clock.domain).collect()
    }

    pub fn has_many_clocks(&self) -> bool {
        self.domains().count() > 1
    }

    /// The name of a domain's first clock.
    pub fn clock_name(&self, domain: DomainId) -> String {
        let clock = self.clocks.iter().find(|clock| clock.domain == domain);
        clock.map_or_else(String::new, |clock| self.name(clock.pin.signal))
    }

    /// The same block with all of its clocks in one domain.
    pub fn with_clocks_together(mut self) -> Self {
        let timed = self.clocks.iter_mut().chain(&mut self.resets).map(|timed| &mut timed.domain);
        let streams = self.sources.iter_mut().chain(self.sinks.iter_mut());
        let controls = self.controls.iter_mut().map(|control| &mut control.domain);
        for domain in timed.chain(streams.map(|stream| &mut stream.domain)).chain(controls) {
            *domain = DomainId::FIRST;
        }
        self.are_domains_guessed = false;
        self
    }

    /// Whether every sink has an id, by which its receiver could tell interleaved packets apart.
    pub fn shows_ids(&self) -> bool {
        self.sinks.entries().all(|(id, sink)| {
            let unpaired = self.unpaired_outputs.iter().filter(|(sink, ..)| *sink == id);
            let mut payload = sink.signals().chain(unpaired.map(|(_, signal, _)| *signal));
            payload.any(|it| {
                self.is_named_id(it) || Name::new(self.port_name(it)).has(&["dest", "channel"])
            })
        })
    }

    /// Whether an output is named as an id or an index, which in a merge names the source.
    pub fn is_named_id(&self, signal: Signal) -> bool {
        ID.contains(&Name::new(self.port_name(signal)).head())
    }

    pub fn is_bus(&self) -> bool {
        self.kind == Kind::Bus
    }

    /// Whether it has both subordinate ports and manager ports.
    pub fn is_bridge(&self) -> bool {
        self.buses.windows(2).any(|pair| pair[0].is_subordinate != pair[1].is_subordinate)
    }

    /// Whether an input is named as the answer to something that the block asks for.
    pub fn is_named_answer(&self, signal: Signal) -> bool {
        self.is_named_handshake(signal)
            || Name::new(self.port_name(signal)).has(&["gnt", "grant", "ack", "done"])
    }

    pub fn is_named_handshake(&self, signal: Signal) -> bool {
        Name::new(self.port_name(signal)).has(&["ready", "rdy", "valid", "vld"])
    }

    pub fn has_packets(&self) -> bool {
        self.sources.iter().any(Stream::has_packets)
    }

    /// How `keep` is laid out, where the stimulus follows the convention of width converters for it.
    #[inline]
    pub fn framed_lanes(&self) -> Option<Lanes> {
        let whole = Lanes { from: 1, to: 1, is_high_first: false };
        self.lanes.or((self.kind == Kind::Transform).then_some(whole))
    }

    #[inline]
    pub fn range_of(&self, port: usize) -> Option<&ValueRange> {
        self.ranges.iter().find(|(own, _)| *own == port).map(|(_, range)| range)
    }

    /// The value, or one that the input may take in its place.
    pub fn in_range(&self, input: Signal, value: Value) -> Value {
        match self.range_of(input.port) {
            Some(range) => range.wrap(value),
            None => value,
        }
    }

    /// Whether any of a stream's payload starts with the same word as its valid.
    pub fn has_stem(&self, stream: &Stream) -> bool {
        let name = |signal| Name::new(self.port_name(signal));
        stream.fields.iter().any(|it| name(it.signal).shared_words(&name(stream.valid.signal)) > 0)
    }

    pub fn has_many_streams(&self) -> bool {
        self.sources.len() + self.sinks.len() > 2
    }

    /// Whether the block itself picks the sink of each item.
    pub fn picks_sinks(&self) -> bool {
        matches!(self.kind, Kind::Route | Kind::Switch)
            && self.sources.iter().any(|source| source.routes.is_none())
    }

    /// Whether several sources compete for one sink.
    pub fn has_rivals(&self) -> bool {
        matches!(self.kind, Kind::Merge | Kind::Switch)
    }

    /// Whether every source has items of one width.
    pub fn are_sources_alike(&self) -> bool {
        let bits = |source: &Stream| source.fields.iter().map(|it| it.signal.width).sum::<u32>();
        self.sources.windows(2).all(|pair| bits(&pair[0]) == bits(&pair[1]))
    }

    /// Back-pressure couples all the streams of a group. Only independent channels have a group
    /// each.
    #[inline]
    pub fn group(&self, source: SourceId) -> usize {
        if self.kind == Kind::Channels { source.index() } else { 0 }
    }

    /// The outputs that belong to no stream.
    pub fn other_outputs(&self) -> impl Iterator<Item = Signal> {
        let of_buses = self.buses.iter().flat_map(Bus::signals);
        let used = self.streams().flat_map(Stream::signals).chain(of_buses);
        let used: Vec<_> = used.map(|used| used.port).collect();
        (0..self.ports.len())
            .filter(move |port| {
                self.ports[*port].direction != Direction::Input && !used.contains(port)
            })
            .map(|port| Signal::whole(&self.ports, port))
    }

    /// The outputs that are named as a reset, such as `rst_out` or `wr_rst_busy`.
    pub fn reset_outputs(&self) -> impl Iterator<Item = Signal> {
        self.other_outputs().filter(|it| it.width == 1 && Name::new(self.port_name(*it)).has(RESET))
    }

    /// The bits of sinks' fields that pair with no input, since the block adds them.
    pub fn added_bits(&self) -> Vec<(SinkId, Signal)> {
        let mut added = Vec::new();
        for (id, sink) in self.sinks.entries().filter(|_| self.lanes.is_none()) {
            for (index, field) in sink.fields.iter().enumerate() {
                let links = self.links.iter().filter(|link| link.sink == id);
                let pairs =
                    || links.clone().flat_map(|link| &link.pairs).filter(|pair| pair.to == index);
                let low = pairs().map(|pair| pair.to_low).min().unwrap_or(0);
                let end = pairs().map(|pair| pair.to_low + pair.width).max();
                let end = end.unwrap_or(field.signal.width);
                let ends =
                    [field.signal.slice(0, low), field.signal.slice(end, field.signal.width - end)];
                added.extend(
                    ends.into_iter().filter(|signal| signal.width > 0).map(|signal| (id, signal)),
                );
            }
        }
        added
    }
}
