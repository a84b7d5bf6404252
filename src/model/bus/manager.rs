//! The manager that we play on a subordinate port. It issues the script's transactions, and judges
//! the rule `response`.

use std::collections::VecDeque;

use super::readback::Readback;
use super::story::Story;
use crate::design::Rule;
use crate::interface::{Channel, Part};
use crate::protocol::bus::{Beat, BusBreach, Link, Verdict};

/// The reads or the writes of one port, as indices into the script.
#[derive(Default)]
struct Half {
    all: Vec<usize>,
    /// How many of them have had their address taken.
    addressed: usize,
    /// Those that have started and still need a response, oldest first.
    open: VecDeque<usize>,
}

/// The early responses that are let pass, although AXI forbids them.
#[derive(Clone, Copy)]
pub struct Leniency {
    /// Any response on the edge that accepts its request.
    pub same_edge: bool,
    /// A write's DECERR before its data, which is then a condition on the addresses.
    pub early_decerr: bool,
}

pub struct Manager {
    /// The reads, and then the writes.
    halves: [Half; 2],
    /// How many writes have had all of their data taken, and how many beats of the next have.
    sent: usize,
    beat: u32,
    leniency: Leniency,
}

impl Manager {
    pub fn new(bus: usize, story: &Story, leniency: Leniency) -> Self {
        let halves = [false, true].map(|is_write| {
            let all = story.script.transactions.iter().enumerate();
            let own = all.filter(|(_, it)| it.bus == bus && it.is_write == is_write);
            Half { all: own.map(|(index, _)| index).collect(), ..Half::default() }
        });
        Self { halves, sent: 0, beat: 0, leniency }
    }

    /// Moves on from the transactions that a reset cut off.
    pub fn reset(&mut self, story: &Story) {
        for half in &mut self.halves {
            half.addressed = half.all.partition_point(|&it| story.records[it].offered.is_some());
            half.open.clear();
        }
        (self.sent, self.beat) = (self.halves[1].addressed, 0);
    }

    /// Makes offers on the channels that `pace` allows, and is ready on the others that it does.
    #[inline]
    pub fn act(&mut self, link: &mut Link, pace: u8, story: &mut Story, readback: &mut Readback) {
        link.ready = pace;
        if story.script.habits.waits_for_valid {
            link.ready &= link.stalled();
        }
        for channel in [Channel::Aw, Channel::W, Channel::Ar] {
            let half = &mut self.halves[usize::from(channel != Channel::Ar)];
            let next = if channel == Channel::W { self.sent } else { half.addressed };
            let may_offer = pace & channel.bit() != 0 && link.is_free(channel);
            let Some(&index) = half.all.get(next).filter(|_| may_offer) else { continue };
            if story.records[index].offered.is_none() {
                if !story.may_start(index) {
                    continue;
                }
                (story.records[index].offered, story.latest) = (Some(story.edge), Some(index));
                story.records[index].is_sending = story.transaction(index).is_write;
                half.open.push_back(index);
                readback.start(index, story);
            }
            let transaction = story.transaction(index);
            if channel != Channel::W {
                link.offer(channel, Beat::of(&transaction.request));
                continue;
            }
            let mut beat = Beat::default()
                .with(Part::Strobes, transaction.strobes[self.beat as usize])
                .with(Part::Last, (self.beat + 1 == transaction.request.beats).into());
            let word = &transaction.data[(self.beat * link.bus.bytes) as usize..];
            (0..link.bus.bytes).for_each(|lane| beat.set_byte(lane, word[lane as usize]));
            link.offer(channel, beat);
        }
    }

    /// Follows the transfers of this edge.
    #[inline]
    pub fn observe(&mut self, link: &Link, story: &mut Story, readback: &mut Readback) -> Verdict {
        if link.taken | link.shown == 0 {
            return Ok(());
        }
        for (half, channel) in self.halves.iter_mut().zip([Channel::Ar, Channel::Aw]) {
            if link.took(channel).is_some() {
                story.records[half.all[half.addressed]].addressed = Some(story.edge);
                half.addressed += 1;
            }
        }
        if link.took(Channel::W).is_some() {
            let index = self.halves[1].all[self.sent];
            self.beat += 1;
            if self.beat == story.transaction(index).request.beats {
                story.records[index].is_sending = false;
                (story.records[index].sent, self.sent, self.beat) =
                    (Some(story.edge), self.sent + 1, 0);
            }
        }
        // On a port with no B channel, a write is over once it has been taken.
        while let Some(&index) = self.halves[1].open.front().filter(|_| !link.bus.has(Channel::B)) {
            let record = &mut story.records[index];
            if record.addressed.and(record.sent).is_none() {
                break;
            }
            record.finished = Some(story.edge);
            self.halves[1].open.pop_front();
            readback.answer(index, None, story)?;
        }
        [false, true].into_iter().try_for_each(|it| self.take_response(it, link, story, readback))
    }

    #[inline]
    fn take_response(
        &mut self,
        is_write: bool,
        link: &Link,
        story: &mut Story,
        readback: &mut Readback,
    ) -> Verdict {
        let channel = Channel::response(is_write);
        let Some(beat) = link.shows(channel) else { return Ok(()) };
        let place = self.judge(is_write, beat, link, story)?;
        let open = &mut self.halves[usize::from(is_write)].open;
        let (index, edge) = (open[place], story.edge);
        let beats = if is_write { 1 } else { story.transaction(index).request.beats };
        let record = &mut story.records[index];
        record.answered.get_or_insert(edge);
        if link.took(channel).is_none() {
            return Ok(());
        }
        record.responses.push((edge, beat.get(Part::Response) as u8));
        if !is_write {
            record.data.extend((0..link.bus.bytes).map(|lane| beat.byte(lane)));
        }
        if record.responses.len() == beats as usize {
            record.finished = Some(edge);
            open.remove(place);
        }
        readback.answer(index, Some(beat), story)
    }

    /// Finds the transaction that a response belongs to, as its place among the open ones.
    #[inline]
    fn judge(&self, is_write: bool, beat: &Beat, link: &Link, story: &Story) -> Verdict<usize> {
        let (channel, bus) = (Channel::response(is_write), link.bus);
        let valid = bus.pins(channel).map(|pins| pins.valid);
        let breach = |words: String| {
            let valid = valid.map(|valid| link.name(valid)).unwrap_or_default();
            BusBreach::new(Rule::Response, format!("{valid} is high, but {words}"))
        };
        let (open, id) = (&self.halves[usize::from(is_write)].open, beat.get(Part::Id));
        let has_id = |&index: &usize| story.transaction(index).request.id == id;
        let Some(place) = open.iter().position(|it| has_id(it) || bus.id_bits(is_write) == 0)
        else {
            let noun = if is_write { "write" } else { "read" };
            return Err(match open.is_empty() {
                true => {
                    breach(format!("no {noun} is waiting for a response")).expecting(valid, &[0])
                }
                false => breach(format!("no {noun} with the id {id} is waiting for a response")),
            });
        };
        let (index, name) = (open[place], || story.name(open[place]));
        let record = &story.records[index];
        let is_excused = self.leniency.early_decerr && beat.get(Part::Response) == Beat::DECERR;
        let whole = match is_write && !is_excused {
            true => record.addressed.zip(record.sent).map(|(address, data)| address.max(data)),
            false => record.addressed,
        };
        let too_early = match whole {
            None if record.addressed.is_none() => Some("has not had its address accepted"),
            None => Some("has not had all of its data accepted"),
            Some(edge) if edge == story.edge && !self.leniency.same_edge => Some(
                "is only being accepted on this edge, and AXI puts a response after that; if every manager of this block allows it, pass --early-response",
            ),
            Some(_) => None,
        };
        if let Some(why) = too_early {
            return Err(breach(format!("{} {why}", name())).expecting(valid, &[0]));
        }
        if beat.get(Part::Response) == Beat::EXOKAY {
            return Err(breach(format!("{} gets EXOKAY, and was not exclusive", name())));
        }
        let (nth, beats) =
            (record.responses.len() as u32 + 1, story.transaction(index).request.beats);
        let (last, is_last) = (bus.part(channel, Part::Last), u64::from(nth == beats));
        if let Some(signal) = last.filter(|_| beat.get(Part::Last) != is_last) {
            let (signal, wrong) = (link.name(signal), 1 - is_last);
            let words = format!("{signal} is {wrong} on beat {nth} of {beats} of {}", name());
            return Err(breach(words).expecting(last, &[is_last]));
        }
        Ok(place)
    }
}
