//! The rule `readback`: each written byte arrives once, where the address map sends it, and each read
//! and each error comes back to its own manager.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::script::{Fate, Judges, Route};
use super::story::{Story, response_name, spell};
use crate::design::Rule;
use crate::interface::{Channel, Part};
use crate::protocol::bus::{Beat, BusBreach, Request, Verdict, scramble};

/// With errors on, one word in this many answers with one.
const FAULTY_WORDS: u64 = 12;

/// An error that comes sooner than this many edges is no timeout.
const SHORTEST_TIMEOUT: u32 = 12;

/// A manager port, and a byte's address there.
type Place = (usize, u64);

pub struct Readback {
    is_judged: bool,
    seed: u64,
    /// What has been written to our memories, and what the DUT must hold if it is a RAM.
    contents: FxHashMap<Place, u8>,
    stored: FxHashMap<u64, u8>,
    /// The bytes that have yet to arrive, each with its transaction. A fixed burst writes one place
    /// many times, so the key has the byte's number too.
    due: BTreeMap<(Place, usize), (usize, u8)>,
    /// The transactions on their way to a memory, and the beats that each memory may yet be read for.
    forwarded: Vec<(usize, Route)>,
    unread: Vec<u64>,
}

fn breach(message: String) -> Box<BusBreach> {
    BusBreach::new(Rule::Readback, message)
}

impl Readback {
    pub fn new(story: &Story) -> Self {
        Self {
            is_judged: story.script.judges == Judges::Readback,
            seed: story.script.seed,
            contents: FxHashMap::default(),
            stored: FxHashMap::default(),
            due: BTreeMap::new(),
            forwarded: Vec::new(),
            unread: vec![0; story.buses.len()],
        }
    }

    /// A reset may cut a write short, and may clear a RAM.
    pub fn reset(&mut self) {
        self.due.clear();
        self.stored.clear();
        self.unread.fill(0);
    }

    /// A byte of one of our memories. Each starts with a value of its own.
    #[inline]
    pub fn content(&self, bus: usize, address: u64) -> u8 {
        let first = || scramble(self.seed ^ address ^ (bus as u64).rotate_right(7)) as u8;
        self.contents.get(&(bus, address)).copied().unwrap_or_else(first)
    }

    /// Whether a memory answers with an error for the word that has this byte.
    #[inline]
    pub fn is_faulty(&self, bus: usize, address: u64, story: &Story) -> bool {
        let word = address / u64::from(story.buses[bus].bytes);
        story.script.habits.has_errors
            && scramble(!self.seed ^ word ^ (bus as u64).rotate_right(7))
                .is_multiple_of(FAULTY_WORDS)
    }

    /// A manager has begun to offer a transaction.
    #[inline]
    pub fn start(&mut self, index: usize, story: &mut Story) {
        let transaction = story.transaction(index);
        let (Fate::Forwarded(route), true) = (transaction.fate, self.is_judged) else { return };
        self.forwarded.retain(|&(other, _)| !story.records[other].is_over());
        self.forwarded.push((index, route));
        // A port with no strobes takes a read for each word that is written in part.
        if !transaction.is_write || story.buses[route.bus].part(Channel::W, Part::Strobes).is_none()
        {
            self.unread[route.bus] += u64::from(route.beats) * u64::from(transaction.request.beats);
        }
        let written = transaction.written(story.buses[transaction.bus].bytes);
        for (nth, (address, value)) in written.enumerate() {
            self.due.insert(((route.bus, address.wrapping_add(route.offset)), nth), (index, value));
            story.records[index].missing += 1;
        }
    }

    /// A memory has taken an address.
    pub fn see_request(
        &mut self,
        bus: usize,
        is_write: bool,
        request: &Request,
        story: &mut Story,
    ) -> Verdict {
        story.note_request(bus, is_write, request);
        if !self.is_judged {
            return Ok(());
        }
        let verb = if is_write { "writes" } else { "reads" };
        let what = || format!("{} {verb} {:#x}", story.buses[bus].name, request.address);
        let is_alike = |(index, route): &&(usize, Route)| {
            route.bus == bus
                && story.transaction(*index).is_write == is_write
                && !story.records[*index].is_over()
        };
        let mut owners = self.forwarded.iter().filter(is_alike);
        if let Some((index, route)) = owners.clone().next()
            && owners.all(|(_, route)| route.prot != request.prot)
        {
            let (prot, owner, due) = (request.prot, story.name(*index), route.prot);
            return Err(breach(format!(
                "{} with prot {prot}, but {owner} comes out with {due} when it is made alone",
                what()
            )));
        }
        let beats = if is_write { 0 } else { request.beats.into() };
        self.unread[bus] = self.unread[bus].checked_sub(beats).ok_or_else(|| {
            breach(format!(
                "{}, which is more than was asked for, so a read is repeated or misrouted",
                what()
            ))
        })?;
        Ok(())
    }

    /// A memory has taken a beat of data for the word at `word`.
    pub fn see_data(&mut self, bus: usize, word: u64, beat: &Beat, story: &mut Story) -> Verdict {
        let lanes = (0..story.buses[bus].bytes).filter(|it| beat.get(Part::Strobes) >> it & 1 == 1);
        for lane in lanes {
            let (place, value) = ((bus, word + u64::from(lane)), beat.byte(lane));
            self.contents.insert(place, value);
            if !self.is_judged {
                continue;
            }
            let arrival =
                || format!("{} writes {value:#04x} to {:#x}", story.buses[bus].name, place.1);
            let Some((&key, &(index, due))) =
                self.due.range((place, 0)..=(place, usize::MAX)).next()
            else {
                return Err(breach(format!(
                    "{}, but no write has a byte due there, so it is repeated or misrouted",
                    arrival()
                )));
            };
            if value != due {
                let owner = story.name(index);
                return Err(breach(format!("{}, but {owner} has {due:#04x} for it", arrival())));
            }
            self.due.remove(&key);
            story.records[index].missing -= 1;
        }
        Ok(())
    }

    /// A manager has taken a beat of a response, or has finished a write that gets none.
    #[inline]
    pub fn answer(&mut self, index: usize, beat: Option<&Beat>, story: &mut Story) -> Verdict {
        let transaction = story.transaction(index);
        if !self.is_judged || transaction.fate == Fate::Unknown {
            return Ok(());
        }
        let bytes = story.buses[transaction.bus].bytes;
        let is_error = self.judge_code(index, beat, story)?;
        match (transaction.fate, beat) {
            (Fate::Stored, _) if transaction.is_write => {
                self.stored.extend(transaction.written(bytes))
            }
            // After an error, a bridge may leave out the rest of a write.
            (Fate::Forwarded(_), _) if transaction.is_write && is_error => {
                self.due.retain(|_, (owner, _)| *owner != index);
                story.records[index].missing = 0;
            }
            (Fate::Forwarded(route), Some(_)) if transaction.is_write => {
                let (port, missing) = (&story.buses[route.bus], story.records[index].missing);
                if missing > 0 && port.has(Channel::B) {
                    return Err(breach(format!(
                        "{} is answered, but {missing} of its bytes have not arrived on {}; if the block is meant to post or cache writes, pass --waive readback",
                        story.name(index),
                        port.name
                    )));
                }
            }
            (_, Some(beat)) if !is_error => self.judge_read(index, beat, story)?,
            _ => {}
        }
        Ok(())
    }

    /// Judges whether a response is an error, and returns whether the transaction met one.
    fn judge_code(&self, index: usize, beat: Option<&Beat>, story: &Story) -> Verdict<bool> {
        let transaction = story.transaction(index);
        let (bus, request) = (&story.buses[transaction.bus], transaction.request);
        let channel = Channel::response(transaction.is_write);
        let (must, may) = match transaction.fate {
            Fate::Forwarded(route) if story.script.habits.has_errors => {
                let can_fail = story.buses[route.bus].part(channel, Part::Response).is_some();
                let is_faulty = |address: u64| {
                    can_fail && self.is_faulty(route.bus, address.wrapping_add(route.offset), story)
                };
                let must = if transaction.is_write {
                    transaction.written(bus.bytes).any(|(address, _)| is_faulty(address))
                } else {
                    let nth = story.records[index].responses.len() as u32 - 1;
                    let (word, mut lanes) = request.lanes(nth, bus.bytes);
                    lanes.any(|lane| is_faulty(word + u64::from(lane)))
                };
                // An adapter may touch the rest of a word, and may keep an error for the whole burst.
                let ((first, last), rest) = (request.extent(), u64::from(bus.bytes - 1));
                let is_error = beat.is_some_and(|beat| beat.get(Part::Response) != 0);
                (must, is_error && (first & !rest..=last | rest).any(is_faulty))
            }
            fate => (fate == Fate::Refused, fate == Fate::Refused),
        };
        let (Some(beat), Some(_)) = (beat, bus.part(channel, Part::Response)) else {
            return Ok(must);
        };
        let code = beat.get(Part::Response) as u8;
        let why = match (code != 0, transaction.fate) {
            (false, Fate::Forwarded(route)) if must => {
                format!("{} answered it with an error", story.buses[route.bus].name)
            }
            (false, _) if must => "it gets an error when it is made alone".into(),
            (true, Fate::Forwarded(route)) if !may => {
                let is_slow = story.records[index]
                    .offered
                    .is_some_and(|it| story.edge - it >= SHORTEST_TIMEOUT);
                let advice =
                    "; if the block is meant to time out a slow subordinate, pass --waive readback";
                format!(
                    "{} gave it no error{}",
                    story.buses[route.bus].name,
                    if is_slow { advice } else { "" }
                )
            }
            (true, _) if !may => "its address is in the RAM".into(),
            (is_error, _) => return Ok(is_error),
        };
        let message = format!("{} gets {}, but {why}", story.name(index), response_name(code));
        let (signal, error) =
            (bus.part(channel, Part::Response), if bus.apb.is_some() { 1 } else { Beat::SLVERR });
        Err(breach(message).expecting(signal, &[if must { error } else { 0 }]))
    }

    fn judge_read(&self, index: usize, beat: &Beat, story: &Story) -> Verdict {
        let (transaction, record) = (story.transaction(index), &story.records[index]);
        let (bus, nth) = (&story.buses[transaction.bus], record.responses.len() as u32);
        let (word, lanes) = transaction.request.lanes(nth - 1, bus.bytes);
        let mut due = *beat;
        for (lane, address) in lanes.map(|lane| (lane, word + u64::from(lane))) {
            let value = match transaction.fate {
                Fate::Forwarded(it) => Some(self.content(it.bus, address.wrapping_add(it.offset))),
                _ => self.stored.get(&address).copied(),
            };
            value.into_iter().for_each(|value| due.set_byte(lane, value));
        }
        if due.data == beat.data {
            return Ok(());
        }
        let word = |beat: &Beat| spell(&(0..bus.bytes).map(|it| beat.byte(it)).collect::<Vec<_>>());
        let source = match transaction.fate {
            Fate::Forwarded(route) => {
                format!("the memory on {} holds", story.buses[route.bus].name)
            }
            _ => "what was written there is".into(),
        };
        let place =
            if transaction.request.beats > 1 { format!(" on beat {nth}") } else { String::new() };
        let message = format!(
            "{} returns {}{place}, but {source} {}",
            story.name(index),
            word(beat),
            word(&due)
        );
        let words = bus.bytes.div_ceil(8) as usize;
        Err(breach(message).expecting(bus.part(Channel::R, Part::Data), &due.data[..words]))
    }
}
