//! A source that sends every item that its protocol allows, and holds each until it is accepted.

use std::collections::BTreeMap;

use stallproof_sim::formal::{System, Word, constant};
use stallproof_sim::netlist::{Net, PortBit};

use super::parts::{Pace, Parts, Role, bits};
use super::resets::Timing;
use crate::design::Behaviour;
use crate::engine::prove::view::ItemBit;
use crate::interface::{Field, FieldKind, Id, List, SinkId, SourceId};
use crate::protocol::framing::{self, Beat, Draft};

/// The bits of a payload that the proof has.
pub type Payload = BTreeMap<PortBit, Net>;

pub struct Source {
    /// What the stimulus asks for.
    pub wants: Net,
    /// An item is on offer on this step, and it is a new one.
    pub is_offering: Net,
    pub is_new: Net,
    /// The item on offer, and the one that would be new.
    pub item: Payload,
    pub fresh: Payload,
    /// What the bus carries when it has no item.
    pub junk: Payload,
    /// Whether the item is due on each sink.
    pub due: List<SinkId, Net>,
    /// The monitor knows where packets end. Otherwise `last` is data, and every item must come out as
    /// if it ended one, which asks more of the DUT.
    pub has_packets: bool,
    pub is_last: Net,
    /// Some of a packet has gone in, before this step, and how much if packets have a limit.
    pub in_packet: Net,
    pub sent: Word,
    was_offering: Net,
}

impl Source {
    pub fn new(
        parts: &mut Parts,
        timing: &Timing,
        id: SourceId,
        (item_bits, has_packets): (&[ItemBit], bool),
    ) -> Self {
        let (system, setup) = (parts.system, parts.setup);
        let stream = &setup.interface.sources[id];
        let (wants, was_offering) = (parts.input(Pace::Offer), parts.flag("offering"));
        let is_new = system.all([wants, timing.is_active(parts, stream.domain), !was_offering]);

        let longest = setup.contract.max_packet.filter(|_| has_packets);
        let sent = system.register(longest.map_or(1, bits));
        let in_packet = system.any(sent.iter().copied());
        parts.name("in a packet", vec![in_packet], Role::Flag);

        // The netlist may not read every bit of a select, and the monitor does.
        let select = stream.routes.iter().flat_map(|it| stream.fields[it.field].signal.bits());
        let all = item_bits.iter().map(|bit| (bit.at, bit.kind));
        let all: BTreeMap<_, _> = all.chain(select.map(|at| (at, FieldKind::Select))).collect();
        let mut input = |(&at, &kind)| match kind {
            FieldKind::Last => (at, parts.input(Pace::EndOfPacket)),
            _ => (at, system.input()),
        };
        let mut fresh = Mending { system, bits: all.iter().map(&mut input).collect() };
        let mut junk = Mending { system, bits: all.iter().map(&mut input).collect() };
        let last = stream.field(FieldKind::Last).filter(|_| has_packets);
        if let Some(last) = last {
            let must_end = longest.map(|it| system.reaches(&sent, it.saturating_sub(1).into()));
            fresh.require(last, 0, must_end.unwrap_or(Net::ZERO));
            framing::mark_start(&mut fresh, stream, !in_packet);
        }
        let held: Payload = all.keys().map(|&at| (at, system.latch(Some(false)))).collect();
        if let Some(routes) = &stream.routes {
            let select = &stream.fields[routes.field];
            let before = Mending { system, bits: held.clone() }.word(select);
            for sink in setup.interface.sinks.ids() {
                let name = format!("input {} sends to output {}", id.index(), sink.index());
                parts.name(name, vec![picks(system, &routes.table, &before, sink)], Role::Flag);
            }
            let may_move = setup.environment.has(Behaviour::HeldSelect);
            fresh.pick_route(
                select,
                &routes.table,
                system.and(in_packet, (!may_move).into()),
                &before,
            );
            junk.pick_route(select, &routes.table, system.or(in_packet, was_offering), &before);
        }
        framing::qualify(&mut fresh, stream);
        let item = held.iter().map(|(at, &held)| {
            let bit = system.mux(is_new, held, fresh.bits[at]);
            system.connect(held, bit);
            (*at, bit)
        });
        let mut item = Mending { system, bits: item.collect() };
        for (at, &held) in &held {
            let name = &setup.interface.ports[at.port].name;
            parts.name(format!("offered {name}[{}]", at.bit), vec![held], Role::Flag);
        }

        let due = setup.interface.sinks.ids().map(|sink| {
            let Some(routes) = &stream.routes else { return Net::ONE };
            let select = item.word(&stream.fields[routes.field]);
            let is_picked = picks(system, &routes.table, &select, sink);
            if !setup.environment.has(Behaviour::HeldSelect) {
                return is_picked;
            }
            // A packet stays on the sink that its first item picked.
            let was_due = parts.flag(format!("packet is due on output {}", sink.index()));
            system.connect(was_due, system.mux(in_packet, is_picked, was_due));
            system.mux(in_packet, is_picked, was_due)
        });
        Self {
            wants,
            is_offering: system.or(was_offering, is_new),
            is_new,
            due: due.collect(),
            has_packets: last.is_some(),
            is_last: last.map_or(Net::ONE, |last| item.bit(last, 0)),
            item: item.bits,
            fresh: fresh.bits,
            junk: junk.bits,
            in_packet,
            sent,
            was_offering,
        }
    }

    /// Ends the step, and returns whether a packet is open after it.
    pub fn advance(&self, parts: &Parts, timing: &Timing, is_accepted: Net) -> Net {
        let system = parts.system;
        timing.connect(parts, &[self.was_offering], &[system.and(self.is_offering, !is_accepted)]);
        let more = match self.sent.len() {
            1 => vec![Net::ONE],
            _ => system.plus(&self.sent, 1),
        };
        let next = system.choose(is_accepted, &self.sent, &system.mask(!self.is_last, &more));
        timing.connect(parts, &self.sent, &next);
        system.mux(is_accepted, self.in_packet, !self.is_last)
    }
}

/// Whether a select has one of the values that lead to this sink.
fn picks(system: &System, routes: &[(u64, SinkId)], select: &[Net], sink: SinkId) -> Net {
    system.any(routes.iter().filter(|it| it.1 == sink).map(|it| system.is(select, it.0)))
}

/// An item of free bits, which are mended until it is legal. Every legal item mends to itself.
struct Mending<'a> {
    system: &'a System,
    bits: Payload,
}

impl Mending<'_> {
    fn word(&mut self, field: &Field) -> Word {
        (0..field.signal.width).map(|index| self.bit(field, index)).collect()
    }

    fn set_word(&mut self, field: &Field, word: &[Net]) {
        word.iter().zip(0..).for_each(|(&bit, index)| self.set(field, index, bit));
    }

    /// Keeps a select among the values that lead somewhere, or as it was `before` if it `is_held`.
    fn pick_route(
        &mut self,
        select: &Field,
        routes: &[(u64, SinkId)],
        is_held: Net,
        before: &[Net],
    ) {
        let (system, free) = (self.system, self.word(select));
        let is_listed = system.any(routes.iter().map(|(value, _)| system.is(&free, *value)));
        let first = constant(routes.first().map_or(0, |it| it.0) as i64, free.len());
        self.set_word(
            select,
            &system.choose(is_held, &system.choose(is_listed, &first, &free), before),
        );
    }
}

impl Beat for Mending<'_> {
    type Bit = Net;

    fn bit(&mut self, field: &Field, index: u32) -> Net {
        let at = PortBit { port: field.signal.port, bit: field.signal.low + index };
        *self.bits.entry(at).or_insert_with(|| self.system.input())
    }

    fn and(&mut self, a: Net, b: Net) -> Net {
        self.system.and(a, b)
    }
}

impl Draft for Mending<'_> {
    fn set(&mut self, field: &Field, index: u32, value: Net) {
        self.bits.insert(PortBit { port: field.signal.port, bit: field.signal.low + index }, value);
    }

    fn limit(&mut self, field: &Field, index: u32, is_allowed: Net) {
        let value = self.system.and(self.bit(field, index), is_allowed);
        self.set(field, index, value);
    }

    fn require(&mut self, field: &Field, index: u32, is_needed: Net) {
        let value = self.system.or(self.bit(field, index), is_needed);
        self.set(field, index, value);
    }

    fn keep_below(&mut self, field: &Field, end: u32) {
        let (word, is_too_large) = (self.word(field), self.exceeds(field, end.saturating_sub(1)));
        self.set_word(field, &self.system.mask(!is_too_large, &word));
    }

    /// The field stays free, which covers its previous value too.
    fn repeat(&mut self, _: &Field) {}

    fn choose_bit(&mut self, _: &Field, _: u32) {}

    fn choose_absent(&mut self, _: &Field) -> u32 {
        unreachable!("induction declines width converters")
    }
}
