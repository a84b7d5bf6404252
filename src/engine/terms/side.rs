//! One copy of the design as a simulator, so that the usual testbench drives and judges it. The DUT's
//! side owns the reference's testbench, and steps that only as far as it needs to.

use std::cell::RefCell;
use std::ops::Range;

use stallproof_sim::Fault;
use stallproof_sim::netlist::{Net, Origin};

use super::beat::{TermBeat, field_bits};
use super::problem::Problem;
use super::world::{DUT, REFERENCE, World};
use crate::design::Behaviour;
use crate::interface::{DomainId, Interface, Link, Pair, Signal, SinkId, SourceId, bits};
use crate::model::{Comparison, Payloads};
use crate::protocol::{Pack, Wires, framing};
use crate::testbench::{Instant, Mismatch, Simulator, Stimulus, Testbench};

/// What the solver may spend on whether two outputs that are spelt differently are equal.
const CONFLICTS: u64 = 20_000;

/// The reference may take many edges for one of the DUT's, and is stopped after this much work.
pub const MOST_WORK_PER_EDGE: u64 = 20_000_000;

pub struct Side<'w, 'a> {
    problem: &'a Problem<'a>,
    pub world: &'w RefCell<World<'a>>,
    copy: usize,
    interface: &'a Interface,
    pub reference: Option<Box<Testbench<'a, Self>>>,
    /// A register changed on the last edge.
    has_changed: bool,
    /// Why what this edge showed cannot be trusted.
    pub doubt: Option<String>,
}

impl<'w, 'a> Side<'w, 'a> {
    pub fn dut(problem: &'a Problem<'a>, world: &'w RefCell<World<'a>>) -> Self {
        let side = |copy, interface| Self {
            problem,
            world,
            copy,
            interface,
            reference: None,
            has_changed: false,
            doubt: None,
        };
        let reference = problem
            .reference
            .map(|(_, setup)| Testbench::new(setup, side(REFERENCE, &setup.interface)));
        Self { reference: reference.map(Box::new), ..side(DUT, &problem.setup.interface) }
    }

    /// Drives the controls of both copies, whose terms are new after each load.
    pub fn hold_controls(&mut self) {
        let world = &mut *self.world.borrow_mut();
        let binding =
            self.problem.module.as_ref().and(self.problem.context.plan.references.module.as_ref());
        for (control, tokens) in self.interface.controls.iter().zip(&world.settings) {
            let twin =
                binding.map_or(Some(control.signal.port), |(_, it)| it.twin(control.signal.port));
            let ports =
                [Some(self.interface), self.reference.as_ref().map(|it| &it.setup.interface)];
            let wholes = [Some(control.signal.port), twin].into_iter().zip(ports);
            for (copy, whole) in world.copies.iter_mut().zip(wholes) {
                let (Some(port), Some(interface)) = whole else { continue };
                let signal = Signal::whole(&interface.ports, port);
                let rest = control.rest.words(signal.width);
                for (at, is_high) in signal.bits().zip(bits(&rest, 0, signal.width)) {
                    let token = tokens.get(at.bit as usize).copied();
                    copy.write(at, token.unwrap_or((*is_high && !control.is_setting).into()));
                }
            }
        }
        world.copies.iter_mut().for_each(|copy| copy.invalidate());
    }

    /// Steps the reference until it has taken all that the DUT has, or has come to rest.
    pub fn catch_up(&mut self) {
        let is_behind =
            |world: &World| world.feeds.iter().any(|it| it.taken[REFERENCE] < it.taken[DUT]);
        while !self.problem.is_function && is_behind(&self.world.borrow()) && self.step_reference()
        {
        }
    }

    /// Returns whether that changed anything.
    fn step_reference(&mut self) -> bool {
        let Some(reference) = &mut self.reference else { return false };
        if self.problem.is_function {
            return reference.simulator.evaluate();
        }
        let edges = self.world.borrow().reference_edges;
        if edges > 4 * self.problem.setup.sizing.patience
            || self.world.borrow().terms.work > MOST_WORK_PER_EDGE
        {
            self.doubt =
                Some("a register that never rests, such as a timer, changes the output".into());
            return false;
        }
        self.world.borrow_mut().reference_edges += 1;
        let [mut before, mut after] = [Vec::new(), Vec::new()];
        reference.code(&mut Pack(&mut before));
        let edge = reference.step(Stimulus::STREAM).unwrap_or_default();
        reference.code(&mut Pack(&mut after));
        let is_possible = !self.world.borrow().terms.is_impossible;
        let has_moved = edge.accepted.any() || edge.delivered.any();
        is_possible && (has_moved || reference.simulator.has_changed || before != after)
    }

    /// Gives a function the next item of every source, if they all have one.
    fn evaluate(&mut self) -> bool {
        let has_item =
            |feed: &super::world::Feed| (feed.taken[REFERENCE] as usize) < feed.items.len();
        let has_items = self.world.borrow().feeds.iter().all(has_item);
        if has_items {
            self.interface.sources.ids().for_each(|id| self.drive_payload(id, true));
            self.interface.sources.ids().for_each(|id| self.accept(id));
            self.interface.sinks.ids().for_each(|id| self.deliver(id));
        }
        has_items
    }

    fn shown(&mut self, sink: SinkId) -> Vec<Net> {
        let World { terms, copies, .. } = &mut *self.world.borrow_mut();
        let bits = self.interface.sinks[sink].fields.iter().flat_map(|field| field.signal.bits());
        bits.map(|at| copies[self.copy].read(terms, at)).collect()
    }

    /// Whether two items are equal in all that is present. If they may not be, the path takes it
    /// that they are not.
    fn are_equal(&mut self, sink: SinkId, shown: &[Net], mut due: Vec<Net>) -> bool {
        let (terms, stream) = (&mut self.world.borrow_mut().terms, &self.interface.sinks[sink]);
        let mut differs = Net::ZERO;
        for field in &stream.fields {
            for (bit, index) in (0..).zip(field_bits(stream, field)) {
                if terms.simplest(shown[index]) != terms.simplest(due[index]) {
                    let is_present = framing::is_present(
                        &mut TermBeat { terms, stream, bits: &mut due },
                        stream,
                        field,
                        bit,
                    );
                    let is_wrong = terms.xor(shown[index], due[index]);
                    let counts = terms.and(is_present, is_wrong);
                    differs = terms.or(differs, counts);
                }
            }
        }
        // The solver would read the spelling of a hidden operator as its meaning.
        let can_solve = self.problem.precision.has_arithmetic;
        let are_equal =
            differs == Net::ZERO || can_solve && terms.is_never(differs, &mut { CONFLICTS });
        if !are_equal && can_solve {
            terms.assume(differs);
        }
        are_equal
    }
}

impl Wires for Side<'_, '_> {
    fn drive(&mut self, signal: Signal, value: u64) {
        if self.interface.clocks.iter().all(|clock| clock.pin.signal != signal) {
            let copy = &mut self.world.borrow_mut().copies[self.copy];
            signal
                .bits()
                .zip(0..)
                .for_each(|(at, bit)| copy.write(at, (value >> bit & 1 == 1).into()));
        }
    }

    fn sense(&mut self, signal: Signal) -> bool {
        let World { terms, copies, .. } = &mut *self.world.borrow_mut();
        signal.bits().any(|at| {
            let term = copies[self.copy].read(terms, at);
            terms.decide(term)
        })
    }
}

impl Payloads for Side<'_, '_> {
    fn has_more(&self, source: SourceId) -> bool {
        self.world.borrow_mut().has_more(source, self.copy)
    }

    fn has_ended(&self, source: SourceId) -> bool {
        let feed = &self.world.borrow().feeds[source];
        feed.has_ended && feed.taken[self.copy] as usize == feed.items.len()
    }

    fn accept(&mut self, source: SourceId) {
        self.world.borrow_mut().feeds[source].taken[self.copy] += 1;
    }

    fn clear(&mut self) {
        if self.copy == DUT {
            self.world.borrow_mut().restart();
        }
        if let Some(reference) = self.reference.as_mut().filter(|_| !self.problem.is_function) {
            let (setup, side) =
                (reference.setup, Self { reference: None, doubt: None, ..reference.simulator });
            **reference = Testbench::new(setup, side);
            reference.start();
        }
    }

    fn is_owed(&mut self, sink: SinkId) -> bool {
        while self.world.borrow().outputs[sink].is_empty() && self.step_reference() {}
        self.copy == DUT && !self.world.borrow().outputs[sink].is_empty()
    }

    fn compare(&mut self, sink: SinkId) -> Comparison {
        let Some((reference, _)) = self.problem.reference.filter(|_| self.copy == DUT) else {
            return Comparison::Unknown;
        };
        if !self.is_owed(sink) {
            return Comparison::Surplus(reference.rule());
        }
        let (shown, due) = (self.shown(sink), self.world.borrow().outputs[sink][0].clone());
        if !self.are_equal(sink, &shown, due) {
            return Comparison::Differs(reference.rule());
        }
        // Why two spellings are equal is forgotten with the operands, and the item may yet stall.
        self.world.borrow_mut().outputs[sink][0] = shown;
        Comparison::Same
    }

    fn deliver(&mut self, sink: SinkId) {
        if self.copy == DUT {
            let world = &mut *self.world.borrow_mut();
            world.outputs[sink].pop_front();
            world.stalled[sink].clear();
        } else {
            let shown = self.shown(sink);
            self.world.borrow_mut().outputs[sink].push_back(shown);
        }
    }

    /// 0 for what the sink showed as it first stalled, and 1 for anything else.
    fn digest(&mut self, sink: SinkId) -> u32 {
        let shown = self.shown(sink);
        let before = std::mem::replace(&mut self.world.borrow_mut().stalled[sink], shown.clone());
        u32::from(!before.is_empty() && !self.are_equal(sink, &shown, before))
    }

    // The rest are for blocks that hand their items on.
    fn offer(&mut self, _: SourceId) {}
    fn retire(&mut self, _: SourceId, _: u32) {}
    fn restart(&mut self, _: SourceId) {}

    fn ends_packet(&mut self, _: SourceId, _: u32) -> bool {
        true
    }

    fn destination(&mut self, _: SourceId, _: u32) -> Option<SinkId> {
        None
    }

    fn shows(&mut self, _: &Link, _: u32) -> bool {
        false
    }

    fn output(&mut self, _: Signal) -> Option<u32> {
        None
    }

    fn is_kept(&mut self, _: SourceId, _: u32, _: u32) -> bool {
        false
    }

    fn shows_sideband(&mut self, _: &Link, _: &Pair, _: Range<u32>) -> bool {
        false
    }

    fn shows_lane(&mut self, _: &Link, _: u32, _: u32, _: u32) -> bool {
        false
    }
}

impl Simulator for Side<'_, '_> {
    const MODELS_METASTABILITY: bool = false;

    /// The reference's idle bus is 0, so that it comes to rest.
    fn drive_payload(&mut self, source: SourceId, is_offered: bool) {
        let World { terms, copies, feeds, .. } = &mut *self.world.borrow_mut();
        let (copy, feed) = (&mut copies[self.copy], &feeds[source]);
        let stream = &self.interface.sources[source];
        let mut item =
            feed.items.get(feed.taken[self.copy] as usize).filter(|_| is_offered).cloned();
        let is_clean =
            self.copy == REFERENCE && self.problem.setup.environment.has(Behaviour::AbsentBytes);
        if let Some(bits) = item.as_mut().filter(|_| is_clean && !self.problem.is_function) {
            framing::clear_absent(&mut TermBeat { terms, stream, bits }, stream);
        }
        let bits = stream.fields.iter().flat_map(|field| field.signal.bits());
        for (index, at) in bits.enumerate() {
            let junk = || {
                copy.edge
                    .map_or(Net::ZERO, |edge| terms.unknown(Origin::Input { at, edge: edge + 1 }))
            };
            let term = item.as_ref().map_or_else(junk, |item| item[index]);
            copy.write(at, term);
        }
    }

    fn drive_control(&mut self, control: usize, pick: Option<u16>) {
        let World { terms, copies, .. } = &mut *self.world.borrow_mut();
        let control = &self.interface.controls[control];
        let (width, rest) = (control.signal.width, control.rest.words(control.signal.width));
        for (at, is_high) in control.signal.bits().zip(bits(&rest, 0, width)) {
            let term = if pick.is_some() && width > 1 {
                terms.any()
            } else {
                (*is_high != pick.is_some()).into()
            };
            copies[self.copy].write(at, term);
        }
    }

    fn settle(&mut self, instant: Instant) {
        if instant == Instant::Rise {
            let World { terms, copies, .. } = &mut *self.world.borrow_mut();
            self.has_changed = copies[self.copy].clock(terms);
        }
    }

    fn take_fault(&mut self) -> Option<Box<Fault>> {
        None
    }

    fn mismatches(&mut self, _: &Link, _: u32, _: Option<(u32, u32)>) -> Vec<Mismatch> {
        Vec::new()
    }

    fn unsteadiness(&mut self, _: Signal, _: DomainId) -> Option<String> {
        None
    }
}
