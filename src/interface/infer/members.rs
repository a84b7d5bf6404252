//! Shares the ports that may be payload among the streams of one side.

use stallproof_sim::Direction;

use super::handshake::{Handshake, VALID, stem};
use super::pool::Pool;
use crate::interface::flow::Flow;
use crate::interface::name::{AFFIXES, DATA, Name, READING, SIDES, WRITING};
use crate::interface::signal::Signal;

/// One stream, with the signals that may be its payload.
#[derive(Clone)]
pub struct Candidate {
    pub handshake: Handshake,
    pub stem: Name,
    /// What its ports' names start with. That is the stem, or the `req` of `req_valid`, which is a
    /// handshake word too and so no part of the stem.
    pub prefix: Name,
    pub members: Vec<Member>,
}

#[derive(Clone)]
pub struct Member {
    pub signal: Signal,
    /// The whole port, if the signal is this stream's share of it.
    pub bus: Option<Signal>,
    pub name: Name,
    /// The name without the stream's stem.
    rest: Name,
}

impl Candidate {
    /// What is left of a name that should be the same on the other side. `loose` also drops any
    /// word for a side or for data, as in `wr_data` and `q`.
    pub fn key(&self, member: &Member, loose: bool) -> Name {
        if loose {
            return member.rest.without(&[AFFIXES, SIDES, WRITING, READING, DATA]);
        }
        // `in_i` and `in_q` are a complex sample, so an affix goes only if something remains.
        let bare = member.rest.without(&[&["i", "o"]]);
        if bare.0.is_empty() && !self.stem.0.is_empty() { member.rest.clone() } else { bare }
    }

    pub fn shares_a_word(&self, member: &Member) -> bool {
        self.stem.0.iter().any(|word| member.name.0.contains(word))
    }

    /// Whether its name says that it is surely part of the stream. A FIFO's `rd_count` does not.
    pub fn surely_owns(&self, member: &Member) -> bool {
        !self.prefix.0.is_empty()
            && self.handshake.flow != Flow::Enable
            && member.name.0.starts_with(&self.prefix.0)
    }
}

/// The streams of one side. `given` has the ports that the user named as its payload.
pub fn share(
    pool: &Pool,
    handshakes: &[Handshake],
    direction: Direction,
    given: &[usize],
) -> Vec<Candidate> {
    let stems: Vec<_> = handshakes
        .iter()
        .map(|handshake| stem(&pool.names[handshake.named.signal.port]).without(&[&["i", "o"]]))
        .collect();
    // Ports that were set aside are paired too, so that naming one end stands for both.
    let aside = (0..pool.ports.len())
        .filter(|&port| pool.is_set_aside(port) && pool.ports[port].direction == direction);
    let mut ports: Vec<_> =
        pool.unclaimed(direction).chain(aside).chain(given.iter().copied()).collect();
    ports.sort_unstable();
    ports.dedup();

    let mut streams = Vec::new();
    for (handshake, stem) in handshakes.iter().zip(&stems) {
        let prefix = prefix(pool, handshake, stem);
        let owned = ports.iter().filter_map(|&port| {
            let name = &pool.names[port];
            // `in_cfg` travels with `in_valid`; `scan_in` does not.
            let is_prefixed = !stem.0.is_empty() && name.0.starts_with(&stem.0);
            if name.is_control() && !is_prefixed && !given.contains(&port) {
                return None;
            }
            if handshakes.len() == 1 {
                return Some((port, name.without_stem(&prefix)));
            }
            let claims =
                handshakes.iter().zip(&stems).map(|(other, stem)| claim(pool, other, stem, port));
            let best = claims.flatten().map(|(strength, _)| strength).max();
            match claim(pool, handshake, stem, port) {
                Some((strength, rest)) => (Some(strength) == best).then_some((port, rest)),
                // Data that no sink claims may be one bus that they all share.
                None => {
                    (best.is_none() && direction == Direction::Output).then(|| (port, name.clone()))
                }
            }
        });
        let owned: Vec<_> = owned.collect();
        let count = handshake.streams();
        streams.extend((0..count).map(|index| {
            let members =
                owned.iter().filter_map(|(port, rest)| member(pool, *port, rest, index, count));
            Candidate {
                handshake: handshake.part(index),
                stem: stem.clone(),
                prefix: prefix.clone(),
                members: members.collect(),
            }
        }));
    }
    streams
}

fn prefix(pool: &Pool, handshake: &Handshake, stem: &Name) -> Name {
    let valid = pool.names[handshake.valid.signal.port].without(&[&["i", "o"]]);
    match valid.0.split_last() {
        Some((last, before)) if stem.0.is_empty() && VALID.contains(&last.as_str()) => {
            Name(before.to_vec())
        }
        _ => stem.clone(),
    }
}

/// How strongly a port's name ties it to a handshake, and the rest of that name.
fn claim(pool: &Pool, handshake: &Handshake, stem: &Name, port: usize) -> Option<(usize, Name)> {
    let name = &pool.names[port];
    if !stem.0.is_empty() && stem.0.iter().all(|word| name.0.contains(word)) {
        return Some((stem.0.concat().len(), name.without_stem(stem)));
    }
    // AXI glues the channel to the field, as in `s_awaddr`, and only `s_awvalid` shows where.
    let input = pool.name(handshake.named.signal.port).to_lowercase();
    let prefix = ["valid", "ready"].iter().find_map(|word| Some(&input[..input.rfind(word)?]))?;
    let lower = pool.name(port).to_lowercase();
    let rest = lower.strip_prefix(prefix).filter(|_| !prefix.is_empty())?;
    Some((stem.0.concat().len(), Name::new(rest)))
}

/// What stream `index` of `count` has of a port: an element of an array, a slice, or a shared bus.
fn member(pool: &Pool, port: usize, rest: &Name, index: u32, count: u32) -> Option<Member> {
    let whole = pool.whole(port);
    let mut member =
        Member { signal: whole, bus: None, name: pool.names[port].clone(), rest: rest.clone() };
    if count == 1 {
        return Some(member);
    }
    if let Some((array, number)) = element(pool.name(port)) {
        let elements = pool.ports.iter().filter_map(|other| element(&other.name));
        let numbers: Vec<_> =
            elements.filter(|(other, _)| *other == array).map(|(_, number)| number).collect();
        if numbers.len() == count as usize {
            member.rest = member.rest.without_stem(&Name(vec![number.to_string()]));
            let rank = numbers.iter().filter(|&&other| other < number).count();
            return (rank == index as usize).then_some(member);
        }
    }
    if whole.width.is_multiple_of(count) {
        return Some(Member { signal: whole.part(index, count), bus: Some(whole), ..member });
    }
    (pool.ports[port].direction == Direction::Output).then_some(member)
}

/// `data[3]` is element 3 of `data`, and `beat[3].last` of `beat.last`.
fn element(name: &str) -> Option<(String, u32)> {
    let (array, rest) = name.split_once('[')?;
    let (number, after) = rest.split_once(']')?;
    Some((format!("{array}{after}"), number.parse().ok()?))
}
