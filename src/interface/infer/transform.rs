//! Shares the ports of a transform among its streams. Nothing is paired, since any output may be
//! computed from any input.

use stallproof_sim::Direction;

use super::members::{Candidate, Member};
use super::others;
use super::payload::Given;
use super::pool::Pool;
use super::unpaired::{OPERAND, RESULT, STATE, SWITCHES};
use crate::catalogue::Refusable;
use crate::interface::block::{Belongs, Interface};
use crate::interface::ids::SinkId;
use crate::interface::name::{AFFIXES, DATA, LAST, Name, SIDES, START};
use crate::interface::signal::Signal;
use crate::interface::stream::{FieldKind, Link, Stream};

/// These name payload even without the stream's stem.
const FRAMING: &[&str] = &["keep", "strb", "user"];
const ARGUMENTS: &[&str] =
    &["op", "opcode", "operation", "cmd", "func", "funct", "rnd", "tag", "dividend", "divisor"];
const LETTERS: &[&str] = &["a", "b", "c", "x", "y", "z"];
const CONFIGURATION: &[&str] = &["cfg", "config", "conf", "csr"];

pub fn connect(
    pool: &Pool,
    given: &Given,
    sides: [&[Candidate]; 2],
    interface: &mut Interface,
) -> Refusable<()> {
    // A function is written for the inputs that it names, with all the others at rest.
    let has_function = !given.computed.is_empty();
    let [inputs, outputs] = [Direction::Input, Direction::Output].map(|direction| {
        let side = usize::from(direction == Direction::Output);
        let stated = given.side(side).into_iter().chain(given.computed.iter().copied());
        let mut ports: Vec<_> = pool.unclaimed(direction).chain(stated).collect();
        ports.retain(|&port| pool.ports[port].direction == direction);
        ports.sort_unstable();
        ports.dedup();
        ports
    });
    let streams = [&mut *interface.sources, &mut *interface.sinks];
    for (side, (streams, ports)) in streams.into_iter().zip([&inputs, &outputs]).enumerate() {
        let sharing = Sharing { pool, given, own: sides[side], other: sides[1 - side] };
        let mut payloads = vec![Vec::new(); streams.len()];
        for &port in ports {
            for (index, signal) in sharing.owners(port) {
                payloads[index].push(signal);
            }
        }
        for (stream, payload) in streams.iter_mut().zip(payloads) {
            add_fields(pool, given, stream, &payload);
        }
    }
    let link = |source, sink| Link { source, sink, pairs: Vec::new(), tags: Vec::new() };
    let sinks = interface.sinks.ids();
    let links =
        interface.sources.ids().flat_map(|from| sinks.clone().map(move |to| link(from, to)));
    interface.links = links.collect();

    interface.has_named_pairs = has_named_pairs(sides, interface);
    others::account(pool, interface)?;
    for control in interface.controls.iter_mut().filter(|it| it.stated.is_none() && !it.is_flush) {
        let name = &pool.names[control.signal.port];
        let is_switch = name.has(SWITCHES) || name.is_control();
        let is_configuration = name.has(CONFIGURATION);
        control.is_setting = !has_function && (is_configuration || !is_switch);
        if control.is_setting && !is_configuration && interface.sources.len() == 1 {
            interface.possible_operands.push(control.signal);
        }
    }
    let is_of_source = |port| sides[0].iter().any(|source| has_stem(pool, source, port));
    let loose = interface.other_outputs().filter(|it| outputs.contains(&it.port));
    let loose = loose.filter(|it| interface.sinks.len() == 1 && !is_of_source(it.port));
    let belongs = |it: Signal| match pool.names[it.port].has(STATE) {
        true => (SinkId::FIRST, it, Belongs::AsState),
        false => (SinkId::FIRST, it, Belongs::Perhaps),
    };
    interface.unpaired_outputs = loose.map(belongs).collect();
    Ok(())
}

/// Whether some payload output is named like a payload input, as in a block that hands it on.
fn has_named_pairs([sources, sinks]: [&[Candidate]; 2], interface: &Interface) -> bool {
    let keys = |named: &[Candidate], streams: &[Stream]| {
        let mut keys = Vec::new();
        for (named, stream) in named.iter().zip(streams) {
            let members = stream.fields.iter().filter_map(|field| member(named, field.signal.port));
            keys.extend(members.map(|member| named.key(member, true)));
        }
        keys
    };
    let inputs = keys(sources, &interface.sources);
    keys(sinks, &interface.sinks).iter().any(|key| inputs.contains(key))
}

fn shared_words(pool: &Pool, stream: &Candidate, port: usize) -> usize {
    pool.names[stream.handshake.valid.signal.port].shared_words(&pool.names[port])
}

fn has_stem(pool: &Pool, stream: &Candidate, port: usize) -> bool {
    member(stream, port).is_some_and(|it| stream.surely_owns(it))
        || shared_words(pool, stream, port) > 0
}

fn member(stream: &Candidate, port: usize) -> Option<&Member> {
    stream.members.iter().find(|member| member.signal.port == port)
}

/// The streams of one side, and those of the other.
struct Sharing<'a> {
    pool: &'a Pool<'a>,
    given: &'a Given,
    own: &'a [Candidate],
    other: &'a [Candidate],
}

impl Sharing<'_> {
    /// The streams whose payload a port surely is, each with its part of the port.
    fn owners(&self, port: usize) -> Vec<(usize, Signal)> {
        let (pool, name) = (self.pool, &self.pool.names[port]);
        let is_stated = (0..2).any(|side| self.given.side(side).contains(&port))
            || self.given.computed.contains(&port);
        let handshake = |stream: &Candidate| stream.handshake.valid.signal.port;
        let is_alone = self.own.iter().all(|it| handshake(it) == handshake(&self.own[0]));
        let members = self.own.iter().enumerate().filter_map(|(index, stream)| {
            let member = member(stream, port)?;
            let is_claimed = !is_alone && self.shares_a_word(stream, member);
            let is_owned = is_claimed || is_alone && self.is_payload(stream, member);
            (is_stated && (is_alone || is_claimed) || is_owned && !self.is_state(stream, member))
                .then_some((index, member.signal))
        });
        let members: Vec<_> = members.collect();
        let is_single = members
            .iter()
            .all(|it| handshake(&self.own[it.0]) == handshake(&self.own[members[0].0]));
        if is_alone || !members.is_empty() && is_single {
            return members;
        }
        // Fields of a side stream may lack its stem, and then go with the stream that has no packets.
        let has_packets = |stream: &Candidate| {
            stream.members.iter().any(|it| it.name.has(LAST) && stream.shares_a_word(it))
        };
        let of_stem =
            |it: &Candidate| it.stem.0.iter().filter(|word| name.0.contains(word)).count();
        let fit = |it| (shared_words(pool, it, port), !has_packets(it), of_stem(it));
        let best = self.own.iter().map(fit).max().filter(|(words, ..)| *words > 0 || is_stated);
        let fitting: Vec<_> =
            (0..self.own.len()).filter(|&it| Some(fit(&self.own[it])) == best).collect();
        match fitting[..] {
            [index, ..] if is_stated => match self.slices(&fitting, pool.whole(port)) {
                slices if slices.len() > 1 => slices,
                _ => vec![(index, pool.whole(port))],
            },
            _ if name.has(STATE) || name.is_control() => Vec::new(),
            [index] => vec![(index, pool.whole(port))],
            _ => self.slices(&fitting, pool.whole(port)),
        }
    }

    /// A slice of the port for each of these streams, if they are one vector of handshakes.
    fn slices(&self, streams: &[usize], whole: Signal) -> Vec<(usize, Signal)> {
        let valid = |index: usize| self.own[index].handshake.valid.signal.port;
        let count = streams.len() as u32;
        let is_vector = streams.windows(2).all(|pair| valid(pair[0]) == valid(pair[1]))
            && whole.width.is_multiple_of(count);
        let parts = (0..count).filter(|_| is_vector).map(|nth| whole.part(nth, count));
        streams.iter().copied().zip(parts).collect()
    }

    /// An output must also start like a stream that has a prefix. `error_payload_short` only tells
    /// of `m_payload`.
    fn shares_a_word(&self, stream: &Candidate, member: &Member) -> bool {
        let port = member.signal.port;
        stream.shares_a_word(member)
            && (self.pool.ports[port].direction == Direction::Input
                || stream.prefix.0.is_empty()
                || stream.stem.0.contains(&member.name.0[0]))
    }

    /// For the only handshake of its side.
    fn is_payload(&self, stream: &Candidate, member: &Member) -> bool {
        let (pool, name, port) = (self.pool, &member.name, member.signal.port);
        let bare = |name: &Name| name.without(&[AFFIXES]);
        let is_letter = matches!(&bare(name).0[..], [word] if LETTERS.contains(&word.as_str()));
        // Beside `o_dma_valid`, an `o_pc` that is named like some `i_pc` is more likely a status.
        let has_own_name = !stream.stem.without(&[AFFIXES, SIDES, &["axis"]]).0.is_empty();
        let has_twin = !has_own_name
            && self.other.iter().flat_map(|it| &it.members).any(|it| bare(&it.name) == bare(name));
        // `ctl_user` goes with a `ctl_valid`, although that may be no stream here.
        let is_valid = |other: usize| {
            pool.names[other].head() == "valid" && name.shared_words(&pool.names[other]) > 0
        };
        let is_of_other = self.other.iter().any(|other| has_stem(pool, other, port))
            || pool.unclaimed(pool.ports[port].direction).any(is_valid);
        let is_read =
            !self.given.computed.is_empty() && stream.stem.0.is_empty() && member.signal.width > 1;
        // Beside a vector of streams with a prefix, a bare `tag` belongs to none of them.
        let is_argument =
            name.has(ARGUMENTS) && (self.own.len() == 1 || stream.prefix.0.is_empty());
        let is_named =
            is_argument || [DATA, OPERAND, RESULT, LAST, FRAMING].iter().any(|it| name.has(it));
        has_stem(pool, stream, port)
            || self.shares_a_word(stream, member) && !name.has(SWITCHES)
            || (is_named || is_letter || has_twin || is_read) && !is_of_other && !name.has(SWITCHES)
    }

    /// Whether an output tells of the DUT, as `out_count` does, and not of the item that it shows.
    fn is_state(&self, stream: &Candidate, member: &Member) -> bool {
        let rest = stream.key(member, false);
        let has_packets = stream.members.iter().any(|it| it.name.has(LAST));
        self.pool.ports[member.signal.port].direction == Direction::Output
            && rest.has(STATE)
            && !rest.has(&["payload", "bits"])
            && !(has_packets && rest.head() == "empty")
    }
}

fn add_fields(pool: &Pool, given: &Given, stream: &mut Stream, payload: &[Signal]) {
    let side = stream.side as usize;
    let find = |stated: &[usize], is_named: &dyn Fn(&Name, u32) -> bool| {
        let named = payload.iter().find(|it| is_named(&pool.names[it.port], it.width));
        payload.iter().find(|it| stated.contains(&it.port)).or(named).copied()
    };
    let last = find(&given.last[side], &|name, width| width == 1 && LAST.contains(&name.head()));
    let is_qualifier = |it: &&Signal| {
        Some(**it) == last
            || given.keep[side].contains(&it.port)
            || pool.names[it.port].has(FRAMING)
    };
    let others = payload.iter().filter(|it| !is_qualifier(it)).rev();
    let data = others.max_by_key(|it| (pool.names[it.port].has(DATA), it.width)).copied();
    let bits = data.map_or(0, |data| data.width);
    let mask = |stated: &[usize], word| {
        let found = find(stated, &|name, _| name.head() == word);
        found.filter(|mask| bits > mask.width && bits.is_multiple_of(mask.width))
    };
    let framed = |is_named: &dyn Fn(&Name, u32) -> bool| last.and(find(&[], is_named));
    let is_empty =
        |name: &Name, width| name.head() == "empty" && Stream::symbols(bits, width).is_some();
    let special = [
        (data, FieldKind::Data),
        (last, FieldKind::Last),
        (mask(&given.keep[side], "keep"), FieldKind::Keep),
        (mask(&[], "strb"), FieldKind::Strobe),
        (framed(&|name, width| width == 1 && START.contains(&name.head())), FieldKind::Start),
        (data.and(framed(&is_empty)), FieldKind::Empty),
    ];
    for &signal in payload {
        let kind = special.iter().find(|(found, _)| *found == Some(signal));
        stream.add(signal, kind.map_or(FieldKind::Sideband, |(_, kind)| *kind));
    }
}
