//! Other readings of the same ports, for the probes to choose between.

use std::mem::take;

use super::block::{Control, Interface};
use super::ids::{Id, List, SinkId, SourceId};
use super::name::{LAST, Name};
use super::signal::Signal;
use super::stream::{Field, FieldKind, Pair, Routes, Unpaired};
use crate::design::Kind;

/// What the ports of a block with several streams leave open.
#[derive(Clone, Copy)]
pub enum Question {
    /// Which value of a multiplexer's select picks which source.
    WhichSource,
    /// Whether an input picks the sink, and which value picks which.
    WhichSink,
    MergeOrJoin,
    ChannelsOrSwitch,
}

impl Question {
    /// The kind that a probe may find, and the one that the ports suggest.
    pub fn kinds(self) -> [Kind; 2] {
        match self {
            Self::WhichSource | Self::MergeOrJoin => [Kind::Join, Kind::Merge],
            Self::WhichSink => [Kind::Route, Kind::Fork],
            Self::ChannelsOrSwitch => [Kind::Switch, Kind::Channels],
        }
    }
}

impl Interface {
    /// `is_stated` says that the user gave the kind.
    pub fn open_question(&self, is_stated: bool) -> Option<Question> {
        match self.kind {
            Kind::Merge if self.selector.is_some() => Some(Question::WhichSource),
            Kind::Route | Kind::Switch => Some(Question::WhichSink),
            _ if is_stated => None,
            Kind::Merge => Some(Question::MergeOrJoin),
            Kind::Fork => Some(Question::WhichSink),
            Kind::Channels => Some(Question::ChannelsOrSwitch),
            _ => None,
        }
    }

    /// The lowest value of the select that picks each stream, if there is a select and each has one.
    pub fn select_map(&self) -> Option<Vec<u64>> {
        if let Some(selector) = &self.selector {
            return Some(selector.values.to_vec());
        }
        let table = &self.sources[SourceId::FIRST].routes.as_ref()?.table;
        self.sinks.ids().map(|sink| Some(table.iter().find(|(_, to)| *to == sink)?.0)).collect()
    }

    /// Demands that these values pick the streams, whatever was measured.
    pub fn declare_select_map(&mut self, values: &[u64]) {
        self.selector.iter_mut().for_each(|it| it.values = values.iter().copied().collect());
        let declared: Vec<_> = values.iter().copied().zip(self.sinks.ids()).collect();
        for routes in self.sources.iter_mut().take(1).flat_map(|source| &mut source.routes) {
            routes.table.retain(|(value, _)| !values.contains(value));
            routes.table.extend(&declared);
            routes.table.sort_by_key(|(value, _)| *value);
        }
    }

    /// Whether value `i`, or else bit `i`, picks stream `i`, and no other value picks any.
    pub fn has_plain_selects(&self) -> bool {
        let selector = self.selector.iter().map(|it| it.values.iter().copied().zip(0..).collect());
        let tables = self.sources.iter().flat_map(|source| &source.routes);
        let tables =
            tables.map(|it| it.table.iter().map(|(value, sink)| (*value, sink.index())).collect());
        selector.chain(tables).all(|map: Vec<(u64, usize)>| {
            map.iter().all(|&(value, stream)| value == stream as u64)
                || map.iter().all(|&(value, stream)| value == 1 << stream)
        })
    }

    /// The selects of the streams that have packets.
    pub fn packet_selects(&self) -> Vec<&str> {
        let routed = self.sources.iter().filter(|source| source.has_packets());
        let routed = routed.filter_map(|it| Some(it.fields[it.routes.as_ref()?.field].signal));
        let selector = self.selector.as_ref().filter(|_| self.has_packets());
        let selects = routed.chain(selector.map(|selector| selector.signal));
        let mut names: Vec<_> = selects.map(|signal| self.port_name(signal)).collect();
        names.dedup();
        names
    }

    /// Makes the block a route or a switch with these selects. As yet, 0 leads to the first sink.
    pub fn steer_by(&mut self, selects: &List<SourceId, Signal>) {
        self.kind = if self.sources.len() == 1 { Kind::Route } else { Kind::Switch };
        self.controls.retain(|control| selects.iter().all(|it| it.port != control.signal.port));
        for (id, &select) in selects.entries() {
            let field = self.sources[id].add(select, FieldKind::Select);
            self.sources[id].routes =
                Some(Routes { field, table: vec![(0, SinkId::FIRST)], is_sampled: false });
        }
    }

    /// The same join with its output's `last` paired with another source's, for each that has one.
    /// In the final reading it pairs with none, as when it is the AND or the OR of them.
    pub fn with_other_lasts(&self) -> Vec<Self> {
        let mut unpaired = self.clone();
        let is_last = |pair: &mut Pair| {
            let signal = self.sinks[SinkId::FIRST].fields[pair.to].signal;
            signal.width == 1 && Name::new(self.port_name(signal)).has(LAST)
        };
        let taken =
            unpaired.links.iter_mut().find_map(|link| link.pairs.extract_if(.., is_last).next());
        let Some(Pair { to, .. }) = taken else { return Vec::new() };
        let paired = self.other_lasts.iter().map(|&(source, from)| {
            let mut other = unpaired.clone();
            other.links[source.index()].pairs.push(Pair::whole(from, to, 1));
            other
        });
        let mut readings: Vec<_> = paired.collect();
        let sink = &mut unpaired.sinks[SinkId::FIRST];
        sink.unpaired.push(Unpaired { signal: sink.fields[to].signal, is_tag: false });
        readings.push(unpaired);
        readings
    }

    /// Drives the unpaired inputs as payload, and no longer holds them as controls. They come after
    /// the other fields, so that the junk of a stored case stays what it was.
    pub fn drive_unpaired_inputs(&mut self) {
        let is_control = |(_, input): &(SourceId, Signal)| {
            self.controls.iter().any(|it| it.signal.port == input.port)
        };
        self.unpaired_inputs = self.unpaired_inputs.iter().copied().filter(is_control).collect();
        for &(source, input) in &self.unpaired_inputs {
            self.controls.retain(|control| control.signal.port != input.port);
            self.sources[source].add(input, FieldKind::Unpaired);
        }
    }

    /// Takes an input out of a transform's payload, and makes it a setting.
    pub fn hold_input(&mut self, id: SourceId, signal: Signal) {
        let source = &mut self.sources[id];
        source.remove(signal);

        let (domain, rest) = (source.domain, self.in_range(signal, Default::default()));
        self.controls.push(Control {
            signal,
            rest,
            stated: None,
            is_flush: false,
            is_named_flush: false,
            is_setting: true,
            domain,
        });
    }

    /// The same fork with a part of its shared data bus for each output, if it has such a bus.
    pub fn split(&self) -> Option<Self> {
        let count = self.sinks.len() as u32;
        let bus = self.sinks.first()?.data()?.signal;
        let is_shared =
            self.sinks.iter().all(|sink| sink.data().is_some_and(|data| data.signal == bus));
        if self.kind != Kind::Fork || !is_shared || !bus.width.is_multiple_of(count) {
            return None;
        }
        let mut other = self.clone();
        for link in &mut other.links {
            let (sink, index) = (&mut other.sinks[link.sink], link.sink.index() as u32);
            for (to, Field { signal, kind, .. }) in take(&mut sink.fields).into_iter().enumerate() {
                let has_lanes =
                    signal == bus || matches!(kind, FieldKind::Keep | FieldKind::Strobe);
                if !has_lanes || !signal.width.is_multiple_of(count) {
                    sink.add(signal, kind);
                    continue;
                }
                let part = signal.part(index, count);
                sink.add(part, kind);
                for pair in link.pairs.iter_mut().filter(|pair| pair.to == to) {
                    (pair.from_low, pair.width) = (index * part.width, part.width);
                }
            }
        }
        // As in a splitter with separate outputs, the byte qualifiers are compared as the data is.
        for stream in other.sources.iter_mut().chain(other.sinks.iter_mut()) {
            for field in &mut stream.fields {
                if matches!(field.kind, FieldKind::Keep | FieldKind::Strobe) {
                    field.kind = FieldKind::Sideband;
                }
            }
        }
        Some(other)
    }

    /// The same block with everything that is packed in the opposite order, if anything is.
    pub fn mirrored(&self) -> Option<Self> {
        let mut other = self.clone();
        if let Some(lanes) = &mut other.lanes {
            lanes.is_high_first = true;
            return Some(other);
        }
        let mut differs = false;
        for link in &mut other.links {
            for Pair { from, from_low, to, to_low, width, .. } in &mut link.pairs {
                let (source, sink) =
                    (&self.sources[link.source].fields[*from], &self.sinks[link.sink].fields[*to]);
                differs |= source.signal.width != sink.signal.width;
                *from_low = source.signal.width - *from_low - *width;
                *to_low = sink.signal.width - *to_low - *width;
            }
        }
        differs.then_some(other)
    }
}
