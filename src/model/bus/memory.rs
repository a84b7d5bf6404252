//! The memory that we play on a manager port. It answers at any legal pace, and judges whether the
//! DUT's own requests are legal.

use std::collections::VecDeque;

use super::readback::Readback;
use super::script::{Habits, Order};
use super::story::Story;
use crate::design::Rule;
use crate::interface::{Channel, Part};
use crate::protocol::bus::{Beat, BusBreach, Link, Request, Verdict, scramble};

/// The most requests, and beats without an address, that it takes before it answers any.
const MOST_REQUESTS: usize = 256;
const MOST_BEATS: usize = 1024;

/// A request that has been taken.
struct Access {
    request: Request,
    /// How many of its beats have moved.
    beats: u32,
    has_error: bool,
}

#[derive(Default)]
pub struct Memory {
    bus: usize,
    /// The writes that lack some of their data, the data that lacks its address, and the writes
    /// that lack only their response.
    filling: VecDeque<Access>,
    early_data: VecDeque<Beat>,
    written: VecDeque<Access>,
    reads: VecDeque<Access>,
    /// How many transactions it has served, over all resets.
    pub served: u32,
    /// It has dropped its habits, and takes an address or data as soon as it sees one.
    pub is_eager: bool,
}

impl Memory {
    pub fn new(bus: usize) -> Self {
        Self { bus, ..Self::default() }
    }

    pub fn reset(&mut self) {
        *self = Self { served: self.served, ..Self::new(self.bus) };
    }

    #[inline]
    pub fn act(&mut self, link: &mut Link, pace: u8, story: &Story, readback: &Readback) {
        link.ready = pace & self.willing(link, story);
        // APB2 has no wait states.
        let pace = if link.bus.apb.is_some_and(|apb| apb.ready.is_none()) { u8::MAX } else { pace };
        let may_offer =
            |link: &Link, channel: Channel| pace & channel.bit() != 0 && link.is_free(channel);
        let code = |is_error| if is_error { Beat::SLVERR | story.script.seed & 1 } else { 0 };
        if may_offer(link, Channel::B)
            && let Some(write) = choose(&mut self.written, story)
        {
            let beat = Beat::default().with(Part::Id, write.request.id);
            link.offer(Channel::B, beat.with(Part::Response, code(write.has_error)));
        }
        if may_offer(link, Channel::R)
            && let Some(Access { request, beats, .. }) = choose(&mut self.reads, story)
        {
            let (word, lanes) = request.lanes(*beats, link.bus.bytes);
            let mut beat = Beat::default()
                .with(Part::Id, request.id)
                .with(Part::Last, (beats + 1 == request.beats).into())
                .with(Part::Response, code(readback.is_faulty(self.bus, word, story)));
            beat.data.fill(scramble(story.edge.into()));
            for lane in lanes {
                beat.set_byte(lane, readback.content(self.bus, word + u64::from(lane)));
            }
            link.offer(Channel::R, beat);
        }
    }

    /// The channels on which its habits let it be ready.
    #[inline]
    fn willing(&self, link: &Link, story: &Story) -> u8 {
        let habits = if self.is_eager { Habits::default() } else { story.script.habits };
        let most = if habits.is_shallow { 1 } else { MOST_REQUESTS };
        let is_waiting = |channel: Channel| link.stalled() & channel.bit() != 0;
        let (has_address, has_data) = (!self.filling.is_empty(), !self.early_data.is_empty());
        let (takes_address, takes_data) = match habits.order {
            Order::Any => (true, true),
            Order::AddressFirst => (true, has_address),
            Order::Together => {
                (has_data || is_waiting(Channel::W), has_address || is_waiting(Channel::Aw))
            }
        };
        let willing = [
            (Channel::Aw, takes_address && self.filling.len() + self.written.len() < most),
            (Channel::W, takes_data && self.early_data.len() < MOST_BEATS),
            (Channel::Ar, self.reads.len() < most),
        ];
        let is_ready = |&(channel, is_willing): &(Channel, bool)| {
            is_willing && (!habits.waits_for_valid || is_waiting(channel))
        };
        willing.into_iter().filter(is_ready).map(|(channel, _)| channel.bit()).sum()
    }

    /// Follows the transfers of this edge.
    #[inline]
    pub fn observe(&mut self, link: &Link, story: &mut Story, readback: &mut Readback) -> Verdict {
        if link.taken == 0 {
            return Ok(());
        }
        if link.took(Channel::B).is_some() {
            self.written.pop_front();
            self.served += 1;
        }
        if let Some(read) = self.reads.front_mut().filter(|_| link.took(Channel::R).is_some()) {
            read.beats += 1;
            if read.beats == read.request.beats {
                self.reads.pop_front();
                self.served += 1;
            }
        }
        for is_write in [false, true] {
            let Some(beat) = link.took(Channel::address(is_write)) else { continue };
            let mut request = beat.request();
            // AXI4-Lite and APB move whole words, whatever the low bits of the address are.
            if link.bus.is_simple() {
                request.address &= !u64::from(link.bus.bytes - 1);
            }
            if let Some(flaw) = request.flaw(link.bus.bytes) {
                return Err(illegal(link, is_write, &request, flaw.into()));
            }
            readback.see_request(self.bus, is_write, &request, story)?;
            let queue = if is_write { &mut self.filling } else { &mut self.reads };
            queue.push_back(Access { request, beats: 0, has_error: false });
        }
        self.early_data.extend(link.took(Channel::W));
        while let Some(write) = self.filling.front_mut()
            && let Some(beat) = self.early_data.pop_front()
        {
            let word = judge_data(link, write, &beat)?;
            write.has_error |= readback.is_faulty(self.bus, word, story);
            write.beats += 1;
            readback.see_data(self.bus, word, &beat, story)?;
            if write.beats == write.request.beats {
                self.written.extend(self.filling.pop_front().filter(|_| link.bus.has(Channel::B)));
                self.served += u32::from(!link.bus.has(Channel::B));
            }
        }
        Ok(())
    }

    /// Whether it has write data that no address has come for.
    pub fn has_stray_data(&self) -> bool {
        !self.early_data.is_empty()
    }
}

/// Moves the access that is to be answered next to the front. A burst is never interrupted.
#[inline]
fn choose<'q>(queue: &'q mut VecDeque<Access>, story: &Story) -> Option<&'q Access> {
    let front = queue.front()?;
    if story.script.habits.reorders && (front.beats == 0 || front.beats == front.request.beats) {
        let pick = scramble(story.script.seed ^ u64::from(story.edge)) as usize % queue.len();
        let oldest = queue.iter().position(|it| it.request.id == queue[pick].request.id)?;
        let access = queue.remove(oldest)?;
        queue.push_front(access);
    }
    queue.front()
}

/// Returns the address of the word that the beat writes.
#[inline]
fn judge_data(link: &Link, Access { request, beats, .. }: &Access, beat: &Beat) -> Verdict<u64> {
    let (bus, nth) = (link.bus, beats + 1);
    let is_last = u64::from(nth == request.beats);
    let wrong = |part, words: String| match bus.part(Channel::W, part) {
        Some(signal) => {
            let words = format!("{} {words} on beat {nth} of {}", link.name(signal), request.beats);
            Err(illegal(link, true, request, words))
        }
        None => Ok(()),
    };
    if beat.get(Part::Last) != is_last {
        wrong(Part::Last, format!("is {}", 1 - is_last))?;
    }
    if beat.get(Part::Strobes) & !request.strobes(*beats, bus.bytes) != 0 {
        wrong(Part::Strobes, "enables a lane outside the transfer".into())?;
    }
    Ok(request.lanes(*beats, bus.bytes).0)
}

#[cold]
fn illegal(link: &Link, is_write: bool, request: &Request, why: String) -> Box<BusBreach> {
    let (verb, port) = (if is_write { "write to" } else { "read of" }, &link.bus.name);
    let message =
        format!("the block's own {verb} {:#x} on {port} is illegal: {why}", request.address);
    BusBreach::new(Rule::Response, message)
}
