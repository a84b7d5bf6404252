//! A breach as a sentence, in the user's own port names.

use stallproof_support::text::{count, quote};

use super::expected::Reference;
use super::setup::Setup;
use super::simulator::{Difference, Mismatch, Simulator};
use super::violation::Violation;
use crate::design::{Rule, Sideband, hex};
use crate::interface::{FieldKind, Id, Interface, Pin, SinkId, SourceId, Stream};
use crate::model::Breach;
use crate::protocol::Misstep;

/// The wrong ports that a sentence and its table show.
const NAMED_PORTS: usize = 3;

/// `simulator` still shows the edge that was judged.
pub fn explain(
    breach: Breach,
    edge: u32,
    setup: &Setup,
    simulator: &mut impl Simulator,
) -> Violation {
    let Setup { interface, contract, .. } = setup;
    let Interface { sources, sinks, links, .. } = interface;
    let mut words = Words { interface, expected: Vec::new() };
    let unit = if interface.has_many_clocks() { "round" } else { "edge" };
    let waited = count(contract.bound.unwrap_or(0) + 1, unit);
    let (source, sink) = (&sources[SourceId::FIRST], &sinks[SinkId::FIRST]);
    let name = |source: SourceId| interface.name(sources[source].valid.signal);
    let of =
        |source| if sources.len() > 1 { format!(" from {}", name(source)) } else { String::new() };
    // Which of several sinks should have shown something is not known here.
    let unshown = |words: &mut Words, source| {
        let mut linked = links.iter().filter(|link| link.source == source);
        match (linked.next(), linked.next()) {
            (Some(link), None) => words.flag(sinks[link.sink].valid, true),
            _ => "no output is valid".to_owned(),
        }
    };
    let (the_sink, a_sink) =
        if sinks.len() > 1 { ("every sink", "a sink") } else { ("the sink", "the sink") };
    let unstalled = match sink.flow.credits() {
        Some(_) => "a credit that it has not spent".into(),
        None if sink.ready.is_none() => "no back-pressure".into(),
        None => format!("{the_sink} ready"),
    };

    let mut output = None;
    let message = match breach {
        Breach::Differs(sink, _) | Breach::Surplus(sink, _) | Breach::Missing { sink, .. } => {
            simulator.difference(sink).map_or_else(String::new, |difference| {
                output = Some((sink, difference.item));
                words.difference(breach, sink, difference, &waited)
            })
        }
        Breach::Protocol(Misstep { pin, should_be_active, why, .. }) => {
            format!("{}: {why}", words.flag(pin, should_be_active))
        }
        Breach::Changed { due: Some((link, rank)), .. } => {
            format!(
                "{}: a stalled item changed",
                words.payload(simulator.mismatches(&links[link], rank, None))
            )
        }
        Breach::Changed { sink, due: None } => {
            format!(
                "the payload of {} changed while it was stalled",
                interface.name(sinks[sink].valid.signal)
            )
        }
        Breach::Unheld(signal) => format!(
            "{} changed while its item was stalled; if it is no part of the stream, pass --ignore {}",
            interface.name(signal),
            quote(interface.port_name(signal))
        ),
        Breach::WrongStrobe(sink, is_due) => {
            let strobe = sinks[sink].read_strobe.map(|strobe| words.flag(strobe, is_due));
            format!(
                "{}: {} read on the edge before",
                strobe.unwrap_or_default(),
                if is_due { "an item was" } else { "nothing was" }
            )
        }
        Breach::WrongItem { link, rank } => format!(
            "{}: the output is not the oldest item{} that has yet to come out",
            words.payload(simulator.mismatches(&links[link], rank, None)),
            of(links[link].source)
        ),
        Breach::WrongLane { rank, from, to } => format!(
            "{}: lane {to} is not the oldest lane that has yet to come out",
            words.payload(simulator.mismatches(&links[0], rank, Some((from, to))))
        ),
        Breach::WrongSideband(pair) => {
            let pair = links[0].pairs[pair];
            let (from, to) = (
                interface.name(source.fields[pair.from].signal),
                interface.name(sink.fields[pair.to].signal),
            );
            match pair.policy {
                Sideband::Any => {
                    format!("{to} is not the OR of {from} over the beats of this word")
                }
                policy => format!(
                    "{to} is wrong: {from} belongs to the {policy} narrow beat of each wide word, and to no other"
                ),
            }
        }
        Breach::ValidInReset(sink) => {
            format!("{}: AXI forbids valid during a reset", words.flag(sinks[sink].valid, false))
        }
        Breach::WrongLast(due) => {
            let last = sink
                .field(FieldKind::Last)
                .map(|last| words.flag(Pin { signal: last.signal, inverted: false }, due));
            format!(
                "{}: the packet {} in this word",
                last.unwrap_or_default(),
                if due { "ends" } else { "does not end" }
            )
        }
        Breach::ExtraLane(lane) => {
            format!("lane {lane} is marked as present, and the packet has ended before it")
        }
        Breach::Interleaved { sink, owner, rival } => format!(
            "{} shows an item from {} in the middle of a packet from {}",
            interface.name(sinks[sink].valid.signal),
            name(rival),
            name(owner)
        ),
        Breach::Unselected(source) => {
            format!("{}: the select picks another input", words.ready(&sources[source], false))
        }
        Breach::Phantom(sink) => {
            let lack = if interface.has_many_streams() || interface.lanes.is_some() {
                "nothing is due on it"
            } else {
                "nothing is inside"
            };
            format!("{}: {lack}", words.flag(sinks[sink].valid, false))
        }
        Breach::ValidAfterReset(sink) => {
            format!("{}, on the first edge after a reset", words.flag(sinks[sink].valid, false))
        }
        Breach::DeliveredEarly(source) => {
            format!(
                "{}: an item was delivered that has not been accepted",
                words.ready(&sources[source], true)
            )
        }
        Breach::Overfull { inside } => format!(
            "{}: {} are inside, and the declared capacity is {}",
            words.ready(source, false),
            count(inside, "item"),
            contract.capacity.unwrap_or(0)
        ),
        Breach::NotOneSlot { inside: inside @ 2.. } => {
            format!("{inside} items are inside, expected at most 1 under the elastic model")
        }
        Breach::NotOneSlot { inside } => {
            format!(
                "{} under the elastic model, with {} inside",
                words.flag(sink.valid, inside == 1),
                count(inside, "item")
            )
        }
        Breach::Undrained { source, inside } => format!(
            "{}: with {}{} inside and {unstalled}, nothing came out for {waited}",
            unshown(&mut words, source),
            count(inside, "item"),
            of(source)
        ),
        Breach::Unaccepted(source) => {
            format!(
                "{}: with {unstalled}, an item was refused for {waited}",
                words.ready(&sources[source], true)
            )
        }
        Breach::Unreturned(source) => format!(
            "{}: with nothing inside, the sender is short of its {}, and none came for {waited}",
            words.ready(&sources[source], true),
            count(sources[source].flow.credits().map_or(0, |credits| credits.count), "credit")
        ),
        Breach::Unshown { source, is_inside: true } => format!(
            "{}: with {a_sink} stalled, an item was not shown for {waited}; valid must not wait for ready, or for another item",
            unshown(&mut words, source)
        ),
        Breach::Unshown { source, is_inside: false } => format!(
            "{}: with {a_sink} stalled, an offer on {} was neither accepted nor shown for {waited}, so a sink that waits for valid would wait for ever",
            unshown(&mut words, source),
            name(source)
        ),
        Breach::WrongStatus { signal, shown, due, inside } => {
            words.expected.push((interface.name(signal), hex(&[due.into()], signal.width)));
            format!(
                "{} is {shown}, expected {due}, at rest with {} inside",
                interface.name(signal),
                count(inside, "item")
            )
        }
        Breach::LateStatus { signal, shown, due, inside, lag } => {
            words.expected.push((interface.name(signal), hex(&[due.into()], signal.width)));
            format!(
                "{} is {shown}, expected {due}, with {} inside and a lag of at most {}",
                interface.name(signal),
                count(inside, "item"),
                count(lag, unit)
            )
        }
        Breach::StatusTooHigh { signal, shown, inside } => format!(
            "{} is {shown}, which is more than the block holds, with {} inside",
            interface.name(signal),
            count(inside, "item")
        ),
        Breach::Slow { rate, edges } => format!(
            "with nothing stalling, the block fell more than {edges} edges behind its declared throughput of {rate}"
        ),
        Breach::StatusTurned { signal, shown, before } => {
            format!(
                "{} went from {before} to {shown} as one more item went in",
                interface.name(signal)
            )
        }
        Breach::Moved(signal) => {
            format!("{} changed on an edge of a clock that is not its own", interface.name(signal))
        }
        Breach::Unsteady(signal, domain) => format!(
            "{} can be caught changing by {}: {}",
            interface.name(signal),
            interface.clock_name(domain),
            simulator.unsteadiness(signal, domain).unwrap_or_default()
        ),
        Breach::WrongReady(due) => {
            format!("{} under the elastic model", words.ready(source, due))
        }
        Breach::Underfull { inside } => format!(
            "{}: from empty, the block takes only {}, and the declared capacity is {}",
            words.ready(source, true),
            count(inside, "item"),
            contract.capacity.unwrap_or(0)
        ),
        Breach::Unfair { waiting, rival } => {
            format!(
                "{} was served twice while {} waited, and the block is declared fair",
                name(rival),
                name(waiting)
            )
        }
    };
    let message = match (breach, sink.flow.credits()) {
        (Breach::Undrained { .. } | Breach::Unaccepted(_), Some(credits)) => {
            format!("{message}; it may have lost one of its {}", count(credits.count, "credit"))
        }
        _ => message,
    };
    Violation {
        expected: words.expected,
        is_timeout: breach.is_timeout(),
        output,
        ..Violation::new(breach.rule(), edge, message)
    }
}

/// Makes clauses, and notes what each port that they name should have shown.
struct Words<'a> {
    interface: &'a Interface,
    expected: Vec<(String, String)>,
}

impl Words<'_> {
    fn flag(&mut self, pin: Pin, should_be_active: bool) -> String {
        let (name, level) =
            (self.interface.name(pin.signal), u8::from(should_be_active != pin.inverted));
        self.expected.push((name.clone(), level.to_string()));
        format!("{name} is {}, expected {level}", 1 - level)
    }

    fn ready(&mut self, source: &Stream, should_be_active: bool) -> String {
        match source.ready {
            Some(ready) => self.flag(ready, should_be_active),
            None => format!("on {}", self.interface.name(source.valid.signal)),
        }
    }

    /// How a transform's sink differs from its reference.
    fn difference(
        &mut self,
        breach: Breach,
        sink: SinkId,
        difference: Difference,
        waited: &str,
    ) -> String {
        let Difference { reference, item, mismatches } = difference;
        let before =
            if let Reference::Vectors(_, before) = &reference { before[sink.index()] } else { 0 };
        let (valid, item, reference) =
            (self.interface.sinks[sink].valid, before + u64::from(item), reference.name());
        let nth = format!("output item {}", item + 1);
        match breach {
            Breach::Differs(_, Rule::Hold) => {
                format!("{}: a stalled item changed", self.payload(mismatches))
            }
            Breach::Differs(..) => {
                format!("{}: {nth} differs from that of {reference}", self.payload(mismatches))
            }
            Breach::Missing { is_ready: true, .. } => {
                format!(
                    "{}: {reference} gives {nth}, and here it did not come for {waited}",
                    self.flag(valid, true)
                )
            }
            Breach::Missing { .. } => format!(
                "{}: with a sink stalled, {nth} was not shown for {waited}; valid must not wait for ready, or for another item",
                self.flag(valid, true)
            ),
            _ => format!(
                "{}: {reference} gives only {}",
                self.flag(valid, false),
                count(item, "output item")
            ),
        }
    }

    fn payload(&mut self, mismatches: Vec<Mismatch>) -> String {
        let others = mismatches.len().saturating_sub(NAMED_PORTS);
        let clauses =
            mismatches.into_iter().take(NAMED_PORTS).map(|Mismatch { signal, shown, due }| {
                let (name, observed, should) = (
                    self.interface.name(signal),
                    hex(&shown, signal.width),
                    hex(&due, signal.width),
                );
                // A difference is hard to spot in a long number.
                let word = shown.iter().zip(&due).position(|(a, b)| a != b).unwrap_or(0);
                let bit = (shown[word] ^ due[word]).trailing_zeros() % 64;
                let place = 64 * word as u32 + bit;
                let clause = match signal.width {
                    ..=64 => format!("{name} is {observed}, expected {should}"),
                    65..=256 => {
                        format!("{name} is {observed}, expected {should} (first at bit {place})")
                    }
                    _ => format!(
                        "bit {place} of {name} is {}, expected {}",
                        shown[word] >> bit & 1,
                        due[word] >> bit & 1
                    ),
                };
                self.expected.push((name, should));
                clause
            });
        match clauses.collect::<Vec<_>>() {
            clauses if clauses.is_empty() => "the payload is wrong".to_owned(),
            clauses if others == 0 => clauses.join(" and "),
            clauses => format!(
                "{}, with {}",
                clauses.join(" and "),
                count(others as u64, "more wrong port")
            ),
        }
    }
}
