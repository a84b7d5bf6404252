//! The rules `hold`, `order` and `occupancy` on one link, from a few counters and one tracked item.
//!
//! The item is picked freely, so what holds for it holds for every item.

use stallproof_sim::formal::{Word, constant, resize};
use stallproof_sim::netlist::{Net, PortBit, Stepper};

use super::parts::{Pace, Parts, Role};
use super::ports::{self, Ports};
use super::resets::Timing;
use super::sources::Source;
use crate::design::Rule;
use crate::engine::prove::view::View;
use crate::interface::{FieldKind, Id, Link, List, SinkId, SourceId};

/// An invariant may name this many places at the head of the queue, for the stages of a pipeline.
const MOST_PLACES: u32 = 8;

/// One step of the DUT, after its clocks have ticked.
pub struct Step<'s, 'a> {
    pub dut: &'s mut Stepper<'a>,
    pub view: &'s View,
    pub is_data: Vec<bool>,
    pub timing: &'s Timing,
    pub sources: &'s List<SourceId, Source>,
    pub ports: &'s Ports,
}

/// What one link holds.
pub struct Contents {
    /// The items inside, before the step and after it.
    pub inside: Word,
    pub inside_after: Word,
    /// Something inside must come out, even if nothing more goes in.
    pub is_owed: Net,
    /// The tracked item is one of the next few to come out.
    pub is_near_head: Net,
}

/// What happens on one link on this step.
#[derive(Clone, Copy)]
struct Events<'a> {
    index: usize,
    link: &'a Link,
    accepted: Net,
    shown: Net,
    taken: Net,
}

impl Step<'_, '_> {
    /// An error completes "induction does not cover …".
    pub fn judge_links(&mut self, parts: &mut Parts) -> Result<Vec<Contents>, String> {
        let (system, interface) = (parts.system, &parts.setup.interface);
        let mut unclaimed: List<SinkId, _> = self.ports.valid.iter().copied().collect();
        let mut all = Vec::new();
        for (index, link) in interface.links.iter().enumerate() {
            let has_rivals = interface.links.iter().filter(|it| it.sink == link.sink).count() > 1;
            let is_own = if has_rivals { self.shows_some_item(parts, index) } else { Net::ONE };
            let shown = system.and(unclaimed[link.sink], is_own);
            unclaimed[link.sink] = system.and(unclaimed[link.sink], !is_own);
            let due = self.sources[link.source].due[link.sink];
            let accepted = system.and(self.ports.accepted[link.source], due);
            let taken = system.and(shown, self.ports.ready[link.sink]);
            let events = Events { index, link, accepted, shown, taken };
            all.push(self.judge_link(parts, events));
            if has_rivals && !interface.may_interleave && self.sources[link.source].has_packets {
                self.judge_interleaving(parts, events)?;
            }
        }
        unclaimed.iter().for_each(|&net| parts.demand(Rule::Order, net));
        Ok(all)
    }

    /// Whether the sink shows data of this link's source. It does not depend on the tracked item, so
    /// each delivery belongs to the same link whichever item that is.
    fn shows_some_item(&self, parts: &mut Parts, index: usize) -> Net {
        let (setup, view) = (parts.setup, self.view);
        let interface = &setup.interface;
        let link = &interface.links[index];
        let compared = view.comparisons[index].iter().map(|it| it.0);
        let Some(bit) = compared.min_by_key(|it| view.kind(it.input)) else { return Net::ZERO };
        let driven = (self.ports.carries[link.source], self.timing.is_resetting);
        let mut token = self.dut.token(bit.input, driven, &self.is_data);
        let is_shown = token.is_shown(bit.output, interface.sinks[link.sink].domain.index());
        for place in token.finish() {
            let name = format!("{} has data of input {}", place.name, link.source.index());
            parts.name(name, vec![place.holds], Role::Flag);
        }
        is_shown
    }

    fn judge_link(&mut self, parts: &mut Parts, events: Events) -> Contents {
        let (system, setup, timing) = (parts.system, parts.setup, self.timing);
        let Events { link, accepted, shown, taken, .. } = events;
        let (source, watched) = (&self.sources[link.source], self.ports.watched[link.sink]);

        let inside = parts.count("items inside", setup.sizing.depth.max(2) + 2);
        let inside_after = system.count(&inside, accepted, taken);
        timing.connect(parts, &inside, &inside_after);
        let is_empty = system.is(&inside, 0);
        let is_offered = system.and(source.is_offering, source.due[link.sink]);
        let is_invented = system.or(system.and(shown, !is_offered), system.and(taken, !accepted));
        let overflows = system.all([system.all(inside.iter().copied()), accepted, !taken]);
        parts.demand(Rule::Occupancy, system.and(is_empty, is_invented));
        parts.demand(Rule::Occupancy, overflows);

        let was_stalled = parts.flag("stalled");
        timing.connect(
            parts,
            &[was_stalled],
            &[system.mux(watched, was_stalled, system.and(shown, !taken))],
        );
        parts.forbid(Rule::Hold, system.all([was_stalled, watched, !shown]));

        let mut is_owed = !is_empty;
        if source.has_packets {
            is_owed = self.follow_packets(parts, events, (&inside, &inside_after));
        }
        if setup.contract.has_registered_read {
            let is_reading = parts.flag("reading");
            timing.connect(parts, &[is_reading], &[system.mux(watched, is_reading, taken)]);
            is_owed = system.or(is_owed, system.and(is_reading, !watched));
            if let Some(strobe) = setup.interface.sinks[link.sink].read_strobe {
                let is_high = ports::read(self.dut, strobe.signal)[0].invert_if(strobe.inverted);
                parts.forbid(Rule::Occupancy, system.and(watched, system.xor(is_high, is_reading)));
            }
        }
        let is_near_head = self.track(parts, events, &inside);
        Contents { inside, inside_after, is_owed, is_near_head }
    }

    /// The rule `order`, for the tracked item. Returns whether it is about to come out.
    fn track(&mut self, parts: &mut Parts, events: Events, inside: &[Net]) -> Net {
        let (system, timing) = (parts.system, self.timing);
        let Events { link, accepted, shown, taken, .. } = events;
        let (source, watched) = (&self.sources[link.source], self.ports.watched[link.sink]);
        let [was_offered, is_inside, is_read] = ["on offer", "inside", "being read"]
            .map(|place| parts.flag(format!("tracked item {place}")));
        let ahead = system.register(inside.len());
        parts.name("items ahead of it", ahead.clone(), Role::Rank);

        for place in 0..parts.setup.sizing.delay.min(MOST_PLACES) {
            let is_there = system.and(is_inside, system.is(&ahead, place.into()));
            parts.name(format!("it is inside with {place} ahead"), vec![is_there], Role::Flag);
        }
        let is_free = !system.any([was_offered, is_inside, is_read]);
        let picks =
            system.all([is_free, source.is_new, source.due[link.sink], parts.input(Pace::Pick)]);
        let is_offered = system.or(was_offered, picks);
        let ahead_now = system.choose(is_inside, inside, &ahead);
        let is_head = system.and(system.or(is_inside, is_offered), system.is(&ahead_now, 0));
        let leaves = system.and(is_head, taken);
        let stays = system.and(system.or(is_inside, system.and(is_offered, accepted)), !leaves);
        timing.connect(
            parts,
            &[was_offered, is_inside],
            &[system.and(is_offered, !accepted), stays],
        );
        timing.connect(
            parts,
            &ahead,
            &system.mask(stays, &system.count(&ahead_now, Net::ZERO, taken)),
        );

        let (mut is_compared, mut is_done) = (system.and(is_head, shown), leaves);
        if parts.setup.contract.has_registered_read {
            timing.connect(parts, &[is_read], &[system.mux(watched, is_read, leaves)]);
            (is_compared, is_done) = (system.and(is_read, watched), system.and(is_read, watched));
        }
        let driven = system.and(is_offered, self.ports.carries[link.source]);
        for is_right in
            self.compare(parts, events, (driven, system.or(is_done, timing.is_resetting)), picks)
        {
            parts.demand(Rule::Order, system.and(is_compared, !is_right));
        }
        system.and(is_inside, !system.reaches(&ahead, 4))
    }

    /// For each bit that is compared, whether the sink shows the tracked item's, and steadily.
    fn compare(
        &mut self,
        parts: &mut Parts,
        events: Events,
        token: (Net, Net),
        picks: Net,
    ) -> Vec<Net> {
        let (system, Events { index, link, .. }) = (parts.system, events);
        let domain = parts.setup.interface.sinks[link.sink].domain.index();
        let has_value = |dut: &mut Stepper, output: PortBit, due: Net| {
            let shown = dut.read(output).expect("the view has every output that is judged");
            system.and(!system.xor(shown, due), !dut.is_unsteady(output, domain))
        };
        let mut all = Vec::new();
        for (bit, _) in &self.view.comparisons[index] {
            let mut token = self.dut.token(bit.input, token, &self.is_data);
            let mut is_right = token.is_shown(bit.output, domain);
            for place in token.finish() {
                parts.name(format!("it is in {}", place.name), vec![place.holds], Role::Flag);
                if let Some((address, words)) = place.address {
                    parts.name(
                        format!("its address in {}", place.name),
                        address,
                        Role::Address(words),
                    );
                }
            }
            // No path hands this bit on as it is, so the DUT works it out again.
            if is_right == Net::ZERO {
                let kept =
                    parts.flag(format!("its {}", parts.setup.interface.ports[bit.input.port].name));
                let due = system.mux(picks, kept, self.sources[link.source].item[&bit.input]);
                system.connect(kept, due);
                is_right = has_value(self.dut, bit.output, due);
            }
            all.push(is_right);
        }
        for &(tag, value) in &link.tags {
            let due = constant(value.into(), tag.width as usize);
            all.extend(tag.bits().zip(due).map(|(output, due)| has_value(self.dut, output, due)));
        }
        all
    }

    /// The `last` that the sink shows. On any step that `order` has passed, it is that of the item.
    fn last_shown(&mut self, index: usize) -> Option<(PortBit, Net)> {
        let mut compared = self.view.comparisons[index].iter().map(|it| it.0);
        let last = compared.find(|it| self.view.kind(it.input) == Some(FieldKind::Last))?;
        Some((last.output, self.dut.read(last.output)?))
    }

    fn judge_interleaving(&mut self, parts: &mut Parts, events: Events) -> Result<(), String> {
        let (system, Events { index, link, shown, taken, .. }) = (parts.system, events);
        let (_, last) = self.last_shown(index).ok_or("a merge that does not hand on `last`")?;
        let owns = parts.flag("in the middle of a packet");
        self.timing.connect(parts, &[owns], &[system.mux(taken, owns, !last)]);
        parts.demand(Rule::Order, system.all([owns, self.ports.valid[link.sink], !shown]));
        Ok(())
    }

    /// Counts the items whose packets have ended, and returns whether there are any.
    fn follow_packets(
        &mut self,
        parts: &mut Parts,
        events: Events,
        (inside, after): (&[Net], &[Net]),
    ) -> Net {
        let (system, timing, most) = (parts.system, self.timing, (1 << inside.len()) - 1);
        let Events { index, link, accepted, shown, taken } = events;
        let source = &self.sources[link.source];
        let (finished, ends) =
            (parts.count("items of whole packets", most), system.and(accepted, source.is_last));
        let has_finished = !system.is(&finished, 0);
        let fewer = system.count(&finished, Net::ZERO, system.and(taken, has_finished));
        timing.connect(parts, &finished, &system.choose(ends, &fewer, after));
        if source.sent.len() > 1 {
            let width = inside.len().max(source.sent.len()) + 1;
            let start = system.subtract(&resize(inside, width), &resize(&source.sent, width));
            parts.name("start of the open packet", start, Role::SignedCount);
        }

        // A memory gives any `last` to the logic that reads it. But `order` holds for every item, so
        // on earlier steps the sink has shown only what fits the number of packets inside.
        let setup = parts.setup;
        let is_plain = setup.interface.links.len() == 1 && !setup.contract.has_registered_read;
        if let Some((_, last)) =
            self.last_shown(index).filter(|it| is_plain && self.dut.is_steering_read(it.0))
        {
            let packets = parts.count("whole packets inside", most);
            let leaves = system.and(taken, last);
            timing.connect(parts, &packets, &system.count(&packets, ends, leaves));
            let is_only = system.and(system.is(&packets, 1), !system.is(&finished, 1));
            let fits = system.mux(
                last,
                system.or(!has_finished, !system.equal(&packets, &finished)),
                system.and(has_finished, !is_only),
            );
            let is_offered = system.is(inside, 0);
            system.assume(
                system.or(!shown, system.mux(is_offered, fits, !system.xor(last, source.is_last))),
            );
        }
        has_finished
    }
}
