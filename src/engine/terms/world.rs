//! All the terms of one state: both copies of the design, and the items between them.
//!
//! Either copy may be ahead. A source makes its next item when the first of them wants it, and keeps
//! it until both have taken it. The reference's outputs wait until the DUT has delivered them.

use std::collections::VecDeque;

use stallproof_sim::netlist::{Net, Origin, Replica, Terms};

use super::beat::{TermBeat, confine, field_bits};
use super::problem::Problem;
use crate::interface::{FieldKind, List, SinkId, SourceId, Stream};
use crate::protocol::Codec;
use crate::protocol::framing::{self, Place};

pub const DUT: usize = 0;
pub const REFERENCE: usize = 1;

#[derive(Clone)]
pub struct Feed {
    pub items: VecDeque<Vec<Net>>,
    /// How many of those each copy has taken.
    pub taken: [u32; 2],
    /// The source sends no more than these.
    pub has_ended: bool,
    /// Whether the youngest item ended its packet, and how long that is so far if there is a limit.
    is_between_packets: Net,
    sent: u32,
    /// The items since the last reset, and the most since any. They are no part of the state.
    made: u32,
    pub most_made: u32,
}

pub struct World<'a> {
    problem: &'a Problem<'a>,
    pub terms: Terms,
    pub copies: [Replica<'a>; 2],
    pub feeds: List<SourceId, Feed>,
    pub outputs: List<SinkId, VecDeque<Vec<Net>>>,
    /// What each sink showed as it stalled, where no reference tells what it must show.
    pub stalled: List<SinkId, Vec<Net>>,
    /// For each control, its tokens if it is a setting.
    pub settings: Vec<Vec<Net>>,
    /// The DUT has yet to leave the reset that both copies last had.
    is_starting: bool,
    /// The reference's edges on this edge of the DUT.
    pub reference_edges: u32,
}

impl<'a> World<'a> {
    pub fn new(problem: &'a Problem<'a>, is_exact: bool) -> Self {
        let interface = &problem.setup.interface;
        let feed = Feed {
            items: VecDeque::new(),
            taken: [0; 2],
            has_ended: false,
            is_between_packets: Net::ONE,
            sent: 0,
            made: 0,
            most_made: 0,
        };
        let layouts = [&problem.dut, problem.module.as_ref().unwrap_or(&problem.dut)];
        Self {
            problem,
            terms: Terms::new(is_exact),
            copies: layouts.map(Replica::new),
            feeds: interface.sources.ids().map(|_| feed.clone()).collect(),
            outputs: interface.sinks.ids().map(|_| VecDeque::new()).collect(),
            stalled: interface.sinks.ids().map(|_| Vec::new()).collect(),
            settings: vec![Vec::new(); interface.controls.len()],
            is_starting: true,
            reference_edges: 0,
        }
    }

    pub fn power_up(&mut self) {
        let (interface, terms) = (&self.problem.setup.interface, &mut self.terms);
        let symbols = [(); 2].map(|()| terms.in_place_of(false));
        self.copies.iter_mut().for_each(|copy| copy.symbols = symbols);
        self.copies[DUT].edge = Some(0);
        self.copies[DUT].power_up(terms, self.problem.precision.has_initial_values);
        for (control, tokens) in
            interface.controls.iter().zip(&mut self.settings).filter(|it| it.0.is_setting)
        {
            *tokens = control
                .signal
                .bits()
                .map(|at| terms.unknown(Origin::Input { at, edge: 0 }))
                .collect();
            interface
                .range_of(control.signal.port)
                .into_iter()
                .for_each(|range| confine(terms, tokens, range));
        }
    }

    /// Forgets every item, and powers the reference up afresh.
    pub fn restart(&mut self) {
        for feed in self.feeds.iter_mut() {
            let (items, is_between_packets) = (VecDeque::new(), Net::ONE);
            *feed = Feed {
                items,
                taken: [0; 2],
                has_ended: false,
                is_between_packets,
                sent: 0,
                made: 0,
                ..*feed
            };
        }
        self.outputs.iter_mut().for_each(VecDeque::clear);
        self.stalled.iter_mut().for_each(Vec::clear);
        if self.problem.reference.is_some() {
            self.copies[REFERENCE].power_up(&mut self.terms, true);
        }
        self.is_starting = true;
    }

    /// Call once the DUT's reset is over.
    pub fn leave_reset(&mut self) {
        if std::mem::take(&mut self.is_starting) && !self.problem.precision.has_reset_values {
            let [dut, reference] = &mut self.copies;
            dut.generalise(reference, &mut self.terms);
        }
    }

    /// Whether a source has another item for this copy. Between packets, it may choose to have none.
    pub fn has_more(&mut self, id: SourceId, copy: usize) -> bool {
        let feed = &mut self.feeds[id];
        if feed.taken[copy] as usize == feed.items.len() && !feed.has_ended {
            let may_end = self.problem.reference.is_some()
                && self.terms.simplest(feed.is_between_packets) != Net::ZERO;
            feed.has_ended = may_end && self.terms.choose();
            match feed.has_ended {
                true => self.terms.assume(feed.is_between_packets),
                false => self.make_item(id),
            }
        }
        (self.feeds[id].taken[copy] as usize) < self.feeds[id].items.len()
    }

    fn make_item(&mut self, id: SourceId) {
        let (setup, terms, feed) = (self.problem.setup, &mut self.terms, &mut self.feeds[id]);
        let (interface, stream) = (&setup.interface, &setup.interface.sources[id]);
        let mut bits: Vec<_> = (0..width(stream)).map(|_| terms.any()).collect();
        let mut item = TermBeat { terms, stream, bits: &mut bits };
        let is_framed = stream.fields.iter().any(|field| field.kind > FieldKind::Start);
        let most = setup.contract.max_packet.filter(|_| stream.has_packets());
        if self.problem.precision.has_framing && (is_framed || most.is_some()) {
            feed.sent += 1;
            let is_last = !stream.has_packets() || Some(feed.sent) == most || item.terms.choose();
            feed.sent *= u32::from(!is_last && most.is_some());
            let place = Place { is_first: false, is_last, route: 0 };
            framing::frame(&mut item, interface, stream, place, &setup.environment.behaviours);
            framing::qualify(&mut item, stream);
        }
        framing::mark_start(&mut item, stream, feed.is_between_packets);
        for field in &stream.fields {
            let value = &bits[field_bits(stream, field)];
            interface
                .range_of(field.signal.port)
                .into_iter()
                .for_each(|range| confine(terms, value, range));
            for (at, &term) in field.signal.bits().zip(value) {
                terms.watch(term, Origin::Item { at, item: feed.made });
            }
            if field.kind == FieldKind::Last {
                feed.is_between_packets = value[0];
            }
        }
        feed.items.push_back(bits);
        feed.made += 1;
        feed.most_made = feed.most_made.max(feed.made);
    }

    /// Drops the items that both copies have taken, but for the history.
    pub fn drop_taken(&mut self) {
        for Feed { items, taken, .. } in self.feeds.iter_mut() {
            if self.problem.reference.is_none() {
                taken[REFERENCE] = taken[DUT];
            }
            let spent =
                taken[DUT].min(taken[REFERENCE]).saturating_sub(self.problem.precision.history);
            items.drain(..spent as usize);
            *taken = taken.map(|count| count - spent);
        }
    }

    /// Packs or unpacks the state's shape, and passes each of its terms to `term`.
    pub fn code(&mut self, codec: &mut impl Codec, mut term: impl FnMut(&mut Net)) {
        let Self { problem, copies, feeds, outputs, stalled, settings, is_starting, .. } = self;
        let interface = &problem.setup.interface;
        codec.flag(is_starting);
        let mut list = |codec: &mut _, terms: &mut Vec<Net>| {
            Codec::length(codec, terms);
            terms.iter_mut().for_each(&mut term);
        };
        let mut symbols = copies[DUT].symbols.to_vec();
        list(codec, &mut symbols);
        for copy in copies {
            list(codec, &mut copy.cells);
            copy.symbols = [symbols[0], symbols[1]];
        }
        settings.iter_mut().chain(stalled.iter_mut()).for_each(|terms| list(codec, terms));
        for (feed, source) in feeds.iter_mut().zip(interface.sources.iter()) {
            let Feed { taken: [dut, reference], has_ended, is_between_packets, sent, .. } = feed;
            [dut, reference, sent].into_iter().for_each(|number| codec.number(number));
            codec.flag(has_ended);
            let mut between = vec![*is_between_packets; source.has_packets().into()];
            list(codec, &mut between);
            *is_between_packets = between.pop().unwrap_or(Net::ONE);
        }
        for queue in feeds.iter_mut().map(|feed| &mut feed.items).chain(outputs.iter_mut()) {
            let mut items = Vec::from(std::mem::take(queue));
            codec.length(&mut items);
            items.iter_mut().for_each(|item| list(codec, item));
            *queue = items.into();
        }
    }
}

fn width(stream: &Stream) -> u32 {
    stream.fields.iter().map(|field| field.signal.width).sum()
}
