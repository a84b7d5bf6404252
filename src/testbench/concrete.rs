//! A simulator of plain values, which sends a [`Traffic`] and compares what comes out with it.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use stallproof_sim::Fault;

use super::expected::Outputs;
use super::sequencer::Instant;
use super::simulator::{Difference, Mismatch, Simulator};
use super::traffic::{Items, Traffic};
use crate::design::Sideband;
use crate::interface::{
    DomainId, Field, FieldKind, Interface, Link, List, Pair, Signal, SinkId, SourceId, Stream,
    bits, copy_bits,
};
use crate::model::{Comparison, Payloads};
use crate::protocol::{Codec, PlainBeat, Wires, framing};

/// The ports of a design that runs on plain values, as 64-bit words with the lowest first.
pub trait Ports {
    const MODELS_METASTABILITY: bool = false;

    fn write(&mut self, signal: Signal, value: &[u64]);
    /// Word `index` of a signal's value.
    fn read(&self, signal: Signal, index: usize) -> u64;
    fn settle(&mut self, instant: Instant);
    fn take_fault(&mut self) -> Option<Box<Fault>>;

    fn unsteadiness(&self, _: Signal, _: DomainId) -> Option<String> {
        None
    }

    fn value(&self, signal: Signal) -> Vec<u64> {
        (0..signal.words()).map(|index| self.read(signal, index)).collect()
    }

    /// The item on a stream's ports.
    fn row(&self, stream: &Stream) -> Vec<u64> {
        let words = stream
            .fields
            .iter()
            .flat_map(|it| (0..it.words.len()).map(|index| self.read(it.signal, index)));
        words.collect()
    }
}

/// Where one source is in its items.
#[derive(Clone, Debug, Default)]
struct Cursor {
    /// The item that is on offer, or will be next.
    next: u32,
    /// The live items, as runs of (first, count).
    live: Vec<(u32, u32)>,
}

pub struct Concrete<'a, P> {
    pub ports: P,
    interface: &'a Interface,
    traffic: Arc<Traffic>,
    cursors: List<SourceId, Cursor>,
    /// Each control's resting value.
    rests: Vec<Vec<u64>>,
    /// The steps that have ended since power-up.
    steps: u32,
    /// If set, it gets every port's value each time that they are sampled.
    pub sampled: Option<Vec<Vec<u64>>>,
    /// In a transform, the expected item that each sink shows next.
    delivered: List<SinkId, u32>,
    /// A reset has cut some traffic short.
    was_interrupted: bool,
    /// If set, it gets each item that a transform delivers.
    pub recorded: Option<List<SinkId, Outputs>>,
}

impl<'a, P: Ports> Concrete<'a, P> {
    pub fn new(interface: &'a Interface, ports: P, traffic: Arc<Traffic>) -> Self {
        let cursors = interface.sources.ids().map(|_| Cursor::default()).collect();
        let rests = interface
            .controls
            .iter()
            .map(|control| control.rest.words(control.signal.width))
            .collect();
        let delivered = interface.sinks.ids().map(|_| 0).collect();
        Self {
            ports,
            interface,
            traffic,
            cursors,
            rests,
            steps: 0,
            sampled: None,
            delivered,
            was_interrupted: false,
            recorded: None,
        }
    }

    pub fn traffic(&self) -> &Arc<Traffic> {
        &self.traffic
    }

    /// The item that a source has on offer, or will offer next.
    pub fn next(&self, source: SourceId) -> u32 {
        self.cursors[source].next
    }

    /// How many items a transform's sink has delivered since the last reset.
    #[inline]
    pub fn delivered(&self, sink: SinkId) -> u32 {
        self.delivered[sink]
    }

    /// Goes on with traffic that starts at each stream's next item.
    pub fn go_on_with(&mut self, traffic: Arc<Traffic>) {
        for Cursor { next, live } in self.cursors.iter_mut() {
            *next = 0;
            live.iter_mut().for_each(|(first, _)| *first = 0);
        }
        self.delivered.fill(0);
        self.traffic = traffic;
    }

    #[inline]
    pub fn code(&mut self, codec: &mut impl Codec) {
        if self.traffic.expected.is_some() {
            self.delivered.iter_mut().for_each(|count| codec.number(count));
            codec.flag(&mut self.was_interrupted);
        }
        for cursor in self.cursors.iter_mut() {
            codec.number(&mut cursor.next);
            codec.length(&mut cursor.live);
            for (first, count) in &mut cursor.live {
                codec.number(first);
                codec.number(count);
            }
        }
    }

    #[inline]
    fn item(&self, source: SourceId, mut rank: u32) -> (&Items, u32) {
        let items = &self.traffic.sources[source];
        for &(first, count) in &self.cursors[source].live {
            if rank < count {
                return (items, items.after(first, rank));
            }
            rank -= count;
        }
        unreachable!("the scoreboard asks only for live items")
    }

    /// What a field of the link's sink should show: the item's bits where they are compared and
    /// present, and its own elsewhere.
    fn due(&self, link: &Link, rank: u32, to: usize, lanes: Option<(u32, u32)>) -> Vec<u64> {
        let (source, field) =
            (&self.interface.sources[link.source], &self.interface.sinks[link.sink].fields[to]);
        let ((items, item), mut due) =
            (self.item(link.source, rank), self.ports.value(field.signal));

        for pair in link.pairs.iter().filter(|pair| {
            pair.to == to && pair.is_by_lane == lanes.is_some() && pair.policy == Sideband::Every
        }) {
            let (from_lane, to_lane) = lanes.unwrap_or_default();
            let (from_low, to_low) =
                (pair.from_low + from_lane * pair.width, pair.to_low + to_lane * pair.width);
            let (from, row) = (&source.fields[pair.from], items.row(item));
            let (width, mut item) =
                (framing::granule(source, from), PlainBeat { previous: &[], words: row });
            let granules = (0..from.signal.width).step_by(width as usize);
            for low in granules.filter(|&low| framing::is_present(&mut item, source, from, low)) {
                let (start, end) = (low.max(from_low), (low + width).min(from_low + pair.width));
                if start < end {
                    copy_bits(
                        &mut due,
                        to_low + start - from_low,
                        bits(&row[from.words.clone()], start, end - start),
                    );
                }
            }
        }
        due
    }
}

impl<P: Ports> Payloads for Concrete<'_, P> {
    #[inline]
    fn has_more(&self, source: SourceId) -> bool {
        self.cursors[source].next < self.traffic.sources[source].len()
    }

    #[inline]
    fn offer(&mut self, source: SourceId) {
        let Cursor { next, live } = &mut self.cursors[source];
        match live.last_mut() {
            Some((first, count)) if self.traffic.sources[source].after(*first, *count) == *next => {
                *count += 1
            }
            _ => live.push((*next, 1)),
        }
    }

    #[inline]
    fn accept(&mut self, source: SourceId) {
        let next = &mut self.cursors[source].next;
        *next = self.traffic.sources[source].after(*next, 1);
    }

    #[inline]
    fn retire(&mut self, source: SourceId, mut rank: u32) {
        let (items, live) = (&self.traffic.sources[source], &mut self.cursors[source].live);
        let mut run = 0;
        while rank >= live[run].1 {
            rank -= live[run].1;
            run += 1;
        }
        let (first, count) = live[run];
        live[run] = (items.after(first, rank + 1), count - rank - 1);
        if live[run].1 == 0 {
            live.remove(run);
        }
        if rank > 0 {
            live.insert(run, (first, rank));
        }
    }

    fn restart(&mut self, source: SourceId) {
        let (items, stream) = (&self.traffic.sources[source], &self.interface.sources[source]);
        let next = &mut self.cursors[source].next;
        let may_start = |item: &u32| {
            *item >= items.len() || items.word(stream, *item, FieldKind::Start) != Some(0)
        };
        if self.traffic.realigns {
            *next = (0..=items.len())
                .map(|steps| items.after(*next, steps))
                .find(may_start)
                .unwrap_or(*next);
        }
    }

    fn clear(&mut self) {
        for Cursor { next, live } in self.cursors.iter_mut() {
            let is_offering = live.last().is_some_and(|(first, count)| first + count > *next);
            *next += u32::from(is_offering && self.traffic.skips_withdrawn);
            live.clear();
        }
        match &self.traffic.expected {
            Some(expected) if expected.is_per_item && self.cursors.len() == 1 => {
                self.delivered.fill(self.cursors[SourceId::FIRST].next)
            }
            Some(_) => {
                self.was_interrupted |= self.cursors.iter().any(|cursor| cursor.next > 0);
                self.cursors.fill(Cursor::default());
                self.delivered.fill(0);
            }
            None => {}
        }
    }

    #[inline]
    fn is_known_to_owe(&self, sink: SinkId) -> bool {
        let outputs = self.traffic.expected.as_ref().map(|expected| &expected.sinks[sink]);
        outputs.is_some_and(|it| it.is_complete && self.delivered[sink] < it.len())
    }

    fn is_owed(&mut self, sink: SinkId) -> bool {
        self.is_known_to_owe(sink)
    }

    #[inline]
    fn compare(&mut self, sink: SinkId) -> Comparison {
        let Some(expected) = &self.traffic.expected else { return Comparison::Unknown };
        let (outputs, rule) = (&expected.sinks[sink], expected.reference.rule());
        let Some((row, mask)) = outputs.get(self.delivered[sink]) else {
            return if outputs.is_complete {
                Comparison::Surplus(rule)
            } else {
                Comparison::Unknown
            };
        };
        let stream = &self.interface.sinks[sink];
        // A block that aborts a packet may pad it with a stale byte, which no reset needs to clear.
        let is_padding = |field: &Field| {
            self.was_interrupted
                && field.kind == FieldKind::Data
                && self.interface.ends_bad_packet(stream, row)
        };
        let is_same = stream.fields.iter().all(|field| {
            let mut words = field.words.clone().enumerate();
            words.all(|(index, word)| {
                (self.ports.read(field.signal, index) ^ row[word]) & mask[word] == 0
            }) || is_padding(field)
        });
        if is_same { Comparison::Same } else { Comparison::Differs(rule) }
    }

    #[inline]
    fn deliver(&mut self, sink: SinkId) {
        self.delivered[sink] += 1;
        if let Some(recorded) = &mut self.recorded {
            let stream = &self.interface.sinks[sink];
            recorded[sink].push(stream, &self.ports.row(stream), |_| true);
        }
    }

    #[inline]
    fn ends_packet(&mut self, source: SourceId, rank: u32) -> bool {
        let (items, item) = self.item(source, rank);
        items.ends_packet(&self.interface.sources[source], item)
    }

    fn destination(&mut self, source: SourceId, rank: u32) -> Option<SinkId> {
        let ((items, item), stream) = (self.item(source, rank), &self.interface.sources[source]);
        let routes = stream.routes.as_ref()?;
        routes.sink(items.row(item)[stream.fields[routes.field].words.start])
    }

    #[inline]
    fn shows(&mut self, link: &Link, rank: u32) -> bool {
        let (source, sink) =
            (&self.interface.sources[link.source], &self.interface.sinks[link.sink]);
        let (items, item) = self.item(link.source, rank);
        let is = |signal: Signal, due: &[u64]| {
            due.iter().enumerate().all(|(index, word)| self.ports.read(signal, index) == *word)
        };
        link.pairs.iter().filter(|pair| !pair.is_by_lane && pair.policy == Sideband::Every).all(
            |pair| {
                let (from, to) = (&source.fields[pair.from], sink.fields[pair.to].signal);
                let (row, is_whole) =
                    (&items.row(item)[from.words.clone()], pair.width == from.signal.width);
                // Without `keep`, `strb` or `empty` every bit counts, so a mismatch needs no second
                // look.
                let may_be_excused =
                    !is_whole || source.fields.iter().any(|field| field.kind > FieldKind::Start);
                is_whole && is(to.slice(pair.to_low, pair.width), row)
                    || may_be_excused && is(to, &self.due(link, rank, pair.to, None))
            },
        ) && link.tags.iter().all(|&(tag, value)| is(tag, &[value.into()]))
    }

    fn digest(&mut self, sink: SinkId) -> u32 {
        let fields = self.interface.sinks[sink].fields.iter();
        fields.fold(0, |digest: u32, field| digest.rotate_left(5) ^ self.hash(field.signal))
    }

    fn hash(&mut self, signal: Signal) -> u32 {
        let hash = FxBuildHasher.hash_one(self.ports.value(signal));
        (hash ^ hash >> 32) as u32
    }

    #[inline]
    fn output(&mut self, signal: Signal) -> Option<u32> {
        Some(self.ports.read(signal, 0) as u32)
    }

    fn is_kept(&mut self, source: SourceId, rank: u32, lane: u32) -> bool {
        let ((items, item), stream) = (self.item(source, rank), &self.interface.sources[source]);
        let lanes = self.interface.lanes.map_or(1, |lanes| lanes.from);
        stream.field(FieldKind::Keep).is_none_or(|keep| {
            bits(&items.row(item)[keep.words.clone()], lane * keep.signal.width / lanes, 1).all()
        })
    }

    fn shows_sideband(&mut self, link: &Link, pair: &Pair, ranks: Range<u32>) -> bool {
        let from = &self.interface.sources[link.source].fields[pair.from];
        let shown = self.ports.value(self.interface.sinks[link.sink].fields[pair.to].signal);
        let mut due = vec![0; from.words.len()];
        for (items, item) in ranks.map(|rank| self.item(link.source, rank)) {
            due.iter_mut()
                .zip(&items.row(item)[from.words.clone()])
                .for_each(|(due, word)| *due |= word);
        }
        bits(&shown, pair.to_low, pair.width) == bits(&due, pair.from_low, pair.width)
    }

    fn shows_lane(&mut self, link: &Link, rank: u32, from: u32, to: u32) -> bool {
        let (source, sink) =
            (&self.interface.sources[link.source], &self.interface.sinks[link.sink]);
        let (items, item) = self.item(link.source, rank);
        link.pairs.iter().filter(|pair| pair.is_by_lane).all(|pair| {
            let due = &items.row(item)[source.fields[pair.from].words.clone()];
            let shown =
                self.ports.value(sink.fields[pair.to].signal.slice(to * pair.width, pair.width));
            bits(&shown, 0, pair.width) == bits(due, from * pair.width, pair.width)
        })
    }
}

impl<P: Ports> Wires for Concrete<'_, P> {
    #[inline]
    fn drive(&mut self, signal: Signal, value: u64) {
        self.ports.write(signal, &[value]);
    }

    #[inline]
    fn sense(&mut self, signal: Signal) -> bool {
        self.ports.read(signal, 0) != 0
    }
}

impl<P: Ports> Simulator for Concrete<'_, P> {
    const MODELS_METASTABILITY: bool = P::MODELS_METASTABILITY;

    fn unsteadiness(&mut self, signal: Signal, domain: DomainId) -> Option<String> {
        self.ports.unsteadiness(signal, domain)
    }

    #[inline]
    fn drive_payload(&mut self, source: SourceId, is_offered: bool) {
        let (items, next) = (&self.traffic.sources[source], self.cursors[source].next);
        let idle = || {
            self.traffic.idle_bus(self.steps.wrapping_add(1), source).unwrap_or(items.junk(next))
        };
        let row = if is_offered { items.row(next) } else { idle() };
        for field in &self.interface.sources[source].fields {
            self.ports.write(field.signal, &row[field.words.clone()]);
        }
    }

    fn drive_control(&mut self, control: usize, pick: Option<u16>) {
        let (signal, rest) = (self.interface.controls[control].signal, &self.rests[control]);
        match (pick, self.traffic.stirs.get(control).filter(|values| !values.is_empty())) {
            (Some(pick), Some(values)) => self
                .ports
                .write(signal, &values[usize::from(pick) % values.len()].words(signal.width)),
            (Some(_), None) => {
                self.ports.write(signal, &rest.iter().map(|word| !word).collect::<Vec<_>>())
            }
            (None, _) => self.ports.write(signal, rest),
        }
    }

    #[inline]
    fn settle(&mut self, instant: Instant) {
        self.ports.settle(instant);
        self.steps = self.steps.wrapping_add((instant == Instant::Rise).into());
        if let (Instant::Fall, Some(sampled)) = (instant, &mut self.sampled) {
            let ports = &self.interface.ports;
            *sampled =
                (0..ports.len()).map(|port| self.ports.value(Signal::whole(ports, port))).collect();
        }
    }

    #[inline]
    fn take_fault(&mut self) -> Option<Box<Fault>> {
        self.ports.take_fault()
    }

    fn difference(&mut self, sink: SinkId) -> Option<Difference> {
        let (expected, item) = (self.traffic.expected.as_ref()?, self.delivered[sink]);
        let fields = expected.sinks[sink].get(item).into_iter().flat_map(|(row, mask)| {
            let ports = &self.ports;
            self.interface.sinks[sink].fields.iter().map(move |field| {
                let shown = ports.value(field.signal);
                let due = field
                    .words
                    .clone()
                    .zip(&shown)
                    .map(|(word, own)| row[word] & mask[word] | own & !mask[word]);
                Mismatch { signal: field.signal, due: due.collect(), shown }
            })
        });
        let mismatches = fields.filter(|field| field.shown != field.due).collect();
        Some(Difference { reference: expected.reference.clone(), item, mismatches })
    }

    fn mismatches(&mut self, link: &Link, rank: u32, lanes: Option<(u32, u32)>) -> Vec<Mismatch> {
        let fields = self.interface.sinks[link.sink].fields.iter().enumerate();
        let compared = fields.map(|(to, field)| Mismatch {
            signal: field.signal,
            shown: self.ports.value(field.signal),
            due: self.due(link, rank, to, lanes),
        });
        let tags = link.tags.iter().map(|&(signal, tag)| Mismatch {
            signal,
            shown: self.ports.value(signal),
            due: vec![tag.into()],
        });
        compared.chain(tags).filter(|mismatch| mismatch.shown != mismatch.due).collect()
    }
}
