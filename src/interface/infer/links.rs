//! Joins the sources to the sinks, and says what is compared along each link.

use super::handshake::Handshake;
use super::members::{Candidate, Member, share};
use super::payload::{Given, Match, Pairing};
use super::pool::Pool;
use super::strays::{self, refuse_strays};
use super::{kind, others, transform, unpaired};
use crate::catalogue::{Refusable, refuse_as};
use crate::design::{First, Kind, Role, Sideband};
use crate::interface::block::{Interface, Lanes, Selector};
use crate::interface::ids::{DomainId, Id, SinkId, SourceId};
use crate::interface::name::{LAST, SELECT, START};
use crate::interface::stream::{FieldKind, Link, Pair, Side, Stream};
use stallproof_sim::Direction;
use stallproof_support::text::{count, quote};

/// An interface with every port accounted for, and as yet no clock domains.
pub fn connect(
    pool: &mut Pool,
    sources: &[Handshake],
    sinks: &[Handshake],
    computed: &[String],
) -> Refusable<Interface> {
    let given = given(pool, computed)?;
    let streams =
        |handshakes: &[Handshake]| handshakes.iter().map(Handshake::streams).sum::<u32>() as usize;
    let selector = match (streams(sources), streams(sinks), pool.settings.ports.kind) {
        (ins @ 2.., 1, None | Some(Kind::Merge | Kind::Switch)) => kind::selector(pool, ins)?,
        _ => None,
    };
    selector.iter().for_each(|signal| pool.claim(signal.port));
    let pool = &*pool;
    let mut inputs = given.side(0);
    inputs.extend(pool.given_ports(Role::Select)?.into_iter().filter(|_| selector.is_none()));
    let sources = share(pool, sources, Direction::Input, &inputs);
    let sinks = share(pool, sinks, Direction::Output, &given.side(1));

    let is_select_stream = |source: &Candidate| {
        source.stem.has(SELECT) && sources.len() > 1 && kind::partners(&sources, &sinks).is_none()
    };
    let is_transform = pool.settings.ports.kind == Some(Kind::Transform);
    if let Some(source) = sources.iter().find(|it| !is_transform && is_select_stream(it)) {
        let valid = pool.name(source.handshake.named.signal.port);
        refuse_as!(
            Unsupported,
            "`{valid}` shows that the select of {} is a stream of its own, which is not supported",
            pool.top
        );
    }
    let kind = kind::first_guess(pool, &sources, &sinks)?;
    if sources.len() + sinks.len() > 2 && !given.computed.is_empty() {
        refuse_as!(
            BadFlag,
            "expect: {} has several streams, and a function takes one item and gives one; compare it with `against` or `vectors`",
            pool.top
        );
    }
    let mut interface = Interface {
        top: pool.top.to_owned(),
        ports: pool.ports.to_vec(),
        kind,
        clocks: Vec::new(),
        resets: Vec::new(),
        sources: sources.iter().map(|source| bare(source.handshake, Side::Source)).collect(),
        sinks: sinks.iter().map(|sink| bare(sink.handshake, Side::Sink)).collect(),
        links: Vec::new(),
        buses: Vec::new(),
        as_buses: None,
        lanes: None,
        selector: selector.map(|signal| Selector {
            signal,
            values: (0..sources.len() as u64).collect(),
            is_exclusive: false,
            is_registered: false,
        }),
        controls: Vec::new(),
        status_ports: Vec::new(),
        ignored: pool.ignored.clone(),
        possible_selects: match kind {
            Kind::Fork | Kind::Route | Kind::Switch => {
                kind::possible_selects(pool, &sources, usize::MAX)?
            }
            _ => Vec::new(),
        },
        unpaired_inputs: Vec::new(),
        possible_operands: Vec::new(),
        unpaired_outputs: Vec::new(),
        unsteady_outputs: Vec::new(),
        other_lasts: Vec::new(),
        may_interleave: pool.settings.contract.interleave == Some(true),
        lane_order: None,
        are_domains_guessed: false,
        may_acknowledge_late: false,
        ram: None,
        ranges: Vec::new(),
        has_named_pairs: false,
        doubt: None,
    };
    interface.may_acknowledge_late =
        interface.sources.iter().any(|source| interface.acknowledgement(source).is_some());

    if is_transform {
        transform::connect(pool, &given, [&sources, &sinks], &mut interface)?;
        return strays::refuse_too_wide(&interface).map(|()| interface);
    }

    let partners = kind::partners(&sources, &sinks);
    let mut pairings = Vec::new();
    for (source, sink) in
        (0..sources.len()).flat_map(|source| (0..sinks.len()).map(move |sink| (source, sink)))
    {
        if kind != Kind::Channels
            || sink == partners.as_ref().map_or(source, |partners| partners[source])
        {
            let pairing = Pairing::new(pool, &given, &sources[source], &sinks[sink])?;
            pairings.push((SourceId::new(source), SinkId::new(sink), pairing));
        }
    }
    let mut builder = Builder { pool, given: &given, interface: &mut interface };
    builder.correct_kind(&mut pairings)?;
    pairings
        .iter()
        .try_for_each(|(source, sink, pairing)| builder.link(*source, *sink, pairing))?;
    let aside = pairings.iter().flat_map(|(.., pairing)| &pairing.aside);
    refuse_strays(pool, &given, &interface, aside.map(|it| it.input.signal.port))?;
    others::account(pool, &mut interface)?;
    unpaired::find(pool, &given, &sources, &sinks, &mut interface);
    Ok(interface)
}

fn given(pool: &Pool, computed: &[String]) -> Refusable<Given> {
    let computed: Vec<_> =
        computed.iter().map(|name| pool.find(name, "expect")).collect::<Refusable<_>>()?;
    if let Some(&port) =
        computed.iter().find(|&&port| pool.ports[port].direction != Direction::Output)
    {
        refuse_as!(BadFlag, "expect: `{}` is not an output of {}", pool.name(port), pool.top);
    }
    let both = |input, output| Refusable::Ok([pool.given_ports(input)?, pool.given_ports(output)?]);
    let mut data = both(Role::InData, Role::OutData)?;
    data[1].retain(|port| !computed.contains(port));
    Ok(Given {
        data,
        last: both(Role::InLast, Role::OutLast)?,
        keep: both(Role::InKeep, Role::OutKeep)?,
        computed,
    })
}

fn bare(Handshake { flow, valid, ready, .. }: Handshake, side: Side) -> Stream {
    Stream {
        side,
        flow,
        valid,
        ready,
        domain: DomainId::FIRST,
        fields: Vec::new(),
        routes: None,
        unpaired: Vec::new(),
        read_strobe: None,
        first_symbol: First::High,
        drops_null_beats: false,
        answers: None,
    }
}

struct Builder<'a> {
    pool: &'a Pool<'a>,
    given: &'a Given,
    interface: &'a mut Interface,
}

/// The widest data of a pairing.
fn data<'a>(pairing: &'a Pairing) -> Option<&'a Match> {
    let data = pairing.matches.iter().filter(|found| found.kind == FieldKind::Data);
    data.rev().max_by_key(|found| found.input.signal.width)
}

impl Builder<'_> {
    /// Data of another width makes a buffer a converter, and data side by side makes a merge a join.
    fn correct_kind(&mut self, pairings: &mut [(SourceId, SinkId, Pairing)]) -> Refusable<()> {
        let outputs: Vec<_> = pairings
            .iter()
            .map(|(.., pairing)| data(pairing).map(|found| found.output.signal))
            .collect();
        let widths = |pairing: &Pairing| {
            data(pairing).map(|found| (found.input.signal.width, found.output.signal.width))
        };
        let (first, stated) = (&pairings[0].2, self.pool.settings.ports.kind);
        match (self.interface.kind, widths(first)) {
            (Kind::Buffer, Some((from, to))) if from != to && stated.is_none() => {
                self.interface.kind = Kind::Resize;
            }
            (Kind::Merge, Some((from, to)))
                if stated.is_none()
                    && self.interface.selector.is_none()
                    && (from < to || outputs.iter().any(|output| *output != outputs[0])) =>
            {
                self.interface.kind = Kind::Join;
            }
            _ => {}
        }
        if self.interface.kind == Kind::Resize {
            let Some((from, to)) = widths(first) else {
                refuse_as!(
                    UnpairedPayload,
                    "{} has no data to resize; name it with --port in_data=PORT --port out_data=PORT",
                    self.pool.top
                );
            };
            let lane = self.lane_width(first, from, to);
            self.interface.lanes =
                Some(Lanes { from: from / lane, to: to / lane, is_high_first: false });
        }
        Ok(())
    }

    /// A lane is what one bit of `keep` stands for, or else the most that divides both words.
    fn lane_width(&self, pairing: &Pairing, from: u32, to: u32) -> u32 {
        let paired =
            pairing.matches.iter().flat_map(|found| [(&found.input, from), (&found.output, to)]);
        let unpaired = pairing.source.members.iter().map(|member| (member, from));
        let members =
            paired.chain(unpaired).chain(pairing.sink.members.iter().map(|member| (member, to)));
        let keeps = members.filter(|(member, width)| {
            self.is_keep(member) && width.is_multiple_of(member.signal.width)
        });
        let common = |a: u32, b: u32| {
            (1..=a.min(b)).rfind(|&by| a.is_multiple_of(by) && b.is_multiple_of(by)).unwrap_or(1)
        };
        keeps.map(|(keep, width)| width / keep.signal.width).fold(common(from, to), common)
    }

    fn is_keep(&self, member: &Member) -> bool {
        match self.given.keep.concat() {
            given if given.is_empty() => member.name.has(&["keep"]),
            given => given.contains(&member.signal.port),
        }
    }

    /// Whether each output of a fork gets its own part of this input.
    fn is_split(&self, Match { input, output, kind }: &Match) -> bool {
        let has_lanes = *kind == FieldKind::Data || input.name.has(&["keep", "strb"]);
        self.interface.kind == Kind::Fork && has_lanes && output.signal.width < input.signal.width
    }

    /// What a sideband means to the stimulus and to the comparison.
    fn meaning(&self, found: &Match, pairing: &Pairing) -> FieldKind {
        let (name, width) = (&found.input.name, found.input.signal.width);
        let has_last = pairing.matches.iter().any(|found| found.kind == FieldKind::Last);
        let data = data(pairing).map_or(0, |data| data.input.signal.width);
        let has_lanes = data > width && data.is_multiple_of(width);
        let is_resize = self.interface.kind == Kind::Resize;
        match found.kind {
            // A join only concatenates, so `last` and the like are plain sidebands there.
            _ if self.interface.kind == Kind::Join && found.kind != FieldKind::Data => {
                FieldKind::Sideband
            }
            // A splitter cuts `keep` and `strb` along with the data, so they are compared bit for
            // bit.
            _ if self.is_split(found) && found.kind != FieldKind::Data => FieldKind::Sideband,
            FieldKind::Data | FieldKind::Sideband
                if has_lanes && (self.is_keep(&found.input) || self.is_keep(&found.output)) =>
            {
                FieldKind::Keep
            }
            FieldKind::Data | FieldKind::Sideband if has_lanes && name.has(&["strb"]) => {
                FieldKind::Strobe
            }
            FieldKind::Sideband if has_last && width == 1 && name.has(START) => FieldKind::Start,
            FieldKind::Sideband
                if has_last
                    && data > 0
                    && Stream::symbols(data, width).is_some()
                    && name.has(&["empty"])
                    && !is_resize =>
            {
                FieldKind::Empty
            }
            kind => kind,
        }
    }

    fn link(&mut self, source: SourceId, sink: SinkId, pairing: &Pairing) -> Refusable<()> {
        let mut link = Link { source, sink, pairs: Vec::new(), tags: Vec::new() };

        for found in &pairing.matches {
            let kind = self.meaning(found, pairing);
            let from = self.interface.sources[source].add(found.input.signal, kind);
            let to = self.interface.sinks[sink].add(found.output.signal, kind);
            // Each input of a join may have a `last`. A probe finds which one the output's is.
            let is_taken =
                self.interface.links.iter().flat_map(|it| &it.pairs).any(|pair| pair.to == to);
            if self.interface.kind == Kind::Join && found.kind == FieldKind::Last && is_taken {
                self.interface.other_lasts.push((source, from));
                continue;
            }
            link.pairs.extend(self.pair(found, kind, from, to)?);
        }
        if self.interface.kind == Kind::Join && source == SourceId::FIRST {
            self.add_shared_last(pairing, &mut link);
        }
        if self.interface.kind == Kind::Resize {
            // The narrow side often has no `keep`.
            let keep = |stream: &Candidate| {
                stream
                    .members
                    .iter()
                    .find(|member| self.is_keep(member))
                    .map(|member| member.signal)
            };
            let (input, output) = (keep(&pairing.source), keep(&pairing.sink));
            input.map(|signal| self.interface.sources[source].add(signal, FieldKind::Keep));
            output.map(|signal| self.interface.sinks[sink].add(signal, FieldKind::Keep));
        }
        for Match { input, output, .. } in &pairing.aside {
            let ports = [input.signal.port, output.signal.port];
            // An input that is ignored takes its output with it. One whose output is ignored is still driven.
            if self.pool.ignored.contains(&ports[0]) {
                self.interface.ignored.push(ports[1]);
            }
            // An ignored strobe is still driven, since it must be low wherever `keep` is.
            let stream = &mut self.interface.sources[source];
            let fits = stream
                .field(FieldKind::Keep)
                .is_some_and(|keep| keep.signal.width == input.signal.width);
            if fits
                && input.name.has(&["strb"])
                && !self.pool.is_tied(ports[0])
                && !self.pool.freed.contains(&ports[0])
            {
                stream.add(input.signal, FieldKind::Strobe);
                self.interface.ignored.push(ports[0]);
            }
        }
        self.interface.links.push(link);
        Ok(())
    }

    /// A join of packed streams may have one `last` for them all, which goes with the first.
    fn add_shared_last(&mut self, pairing: &Pairing, link: &mut Link) {
        let pool = self.pool;
        let is_last = |port: &usize| pool.names[*port].has(LAST) && pool.ports[*port].width == 1;
        let output = pairing.sink.members.iter().find(|member| is_last(&member.signal.port));
        let is_shared =
            |port: &usize| is_last(port) && !pairing.source.handshake.valid.signal.is_whole;
        if let (Some(input), Some(output)) =
            (pool.unclaimed(Direction::Input).find(is_shared), output)
        {
            let from =
                self.interface.sources[link.source].add(pool.whole(input), FieldKind::Sideband);
            let to = self.interface.sinks[link.sink].add(output.signal, FieldKind::Sideband);
            link.pairs.push(Pair::whole(from, to, 1));
        }
    }

    /// Which bits of a matched input come out where.
    fn pair(
        &self,
        found: &Match,
        kind: FieldKind,
        from: usize,
        to: usize,
    ) -> Refusable<Option<Pair>> {
        let (input, output) = (found.input.signal.width, found.output.signal.width);
        let mut pair = Pair::whole(from, to, input.min(output));
        if let Some(lanes) = self.interface.lanes {
            let scales = input != output
                && input * lanes.to == output * lanes.from
                && input.is_multiple_of(lanes.from);
            match kind {
                // The scoreboard judges these itself, since they move to other beats.
                FieldKind::Keep | FieldKind::Last => return Ok(None),
                FieldKind::Start => return Ok(Some(Pair { policy: Sideband::First, ..pair })),
                _ if scales => {
                    return Ok(Some(Pair { width: input / lanes.from, is_by_lane: true, ..pair }));
                }
                _ => pair.is_held = true,
            }
        }
        // The bits of a concatenated word that earlier links already cover.
        let taken = |is_shared: &dyn Fn(&Pair) -> bool| {
            let pairs = self.interface.links.iter().flat_map(|link| &link.pairs);
            pairs.filter(|pair| is_shared(pair)).map(|pair| pair.width).sum::<u32>()
        };
        let (name, top) = (|member: &Member| self.pool.name(member.signal.port), self.pool.top);
        let (to_low, from_low) = (taken(&|pair| pair.to == to), taken(&|pair| pair.from == from));
        match self.interface.kind {
            Kind::Join if to_low + input <= output => Ok(Some(Pair { to_low, ..pair })),
            Kind::Join => refuse_as!(
                Unsupported,
                "the inputs of {top} do not fit side by side in `{}`, so it computes its output, which is not supported for a join; --ignore {} leaves that out",
                name(&found.output),
                quote(name(&found.output))
            ),
            _ if input == output => Ok(Some(pair)),
            _ if self.is_split(found) && from_low + output <= input => {
                Ok(Some(Pair { from_low, ..pair }))
            }
            _ if kind == FieldKind::Sideband
                && !found.input.name.has(&["keep", "strb", "empty"]) =>
            {
                Ok(Some(pair))
            }
            block => refuse_as!(
                Unsupported,
                "{top} takes {} on `{}` and gives {output} on `{}`, which is not supported in a {block}; if this port is no payload, pass --ignore {}",
                count(input, "bit"),
                name(&found.input),
                name(&found.output),
                quote(name(&found.input))
            ),
        }
    }
}
