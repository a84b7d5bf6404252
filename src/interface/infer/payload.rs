//! Pairs each payload input of one source with the output of one sink that hands it on.

use super::members::{Candidate, Member};
use super::pool::Pool;
use crate::catalogue::{Refusable, Refusal, Refused, refuse_as};
use crate::design::Role;
use crate::interface::name::{DATA, LAST};
use crate::interface::stream::FieldKind;
use stallproof_support::text::quote;

const MEMORY: &[&str] = &["ram", "sram", "bram", "mem", "memory"];

#[derive(Clone)]
pub struct Match {
    pub input: Member,
    pub output: Member,
    /// `Data`, `Sideband` or `Last`.
    pub kind: FieldKind,
}

/// The ports that the user gave payload roles, as (inputs, outputs).
pub struct Given {
    pub data: [Vec<usize>; 2],
    pub last: [Vec<usize>; 2],
    pub keep: [Vec<usize>; 2],
    /// The outputs that the user's functions give.
    pub computed: Vec<usize>,
}

impl Given {
    pub fn side(&self, side: usize) -> Vec<usize> {
        [&self.data[side][..], &self.last[side], &self.keep[side]].concat()
    }

    pub fn has(&self, member: &Member) -> bool {
        (0..2).any(|side| self.side(side).contains(&member.signal.port))
    }
}

pub struct Pairing<'a> {
    pool: &'a Pool<'a>,
    given: &'a Given,
    /// Each keeps the members that found no partner.
    pub source: Candidate,
    pub sink: Candidate,
    pub matches: Vec<Match>,
    /// The matches of which the user set one end aside.
    pub aside: Vec<Match>,
}

impl<'a> Pairing<'a> {
    pub fn new(
        pool: &'a Pool,
        given: &'a Given,
        source: &Candidate,
        sink: &Candidate,
    ) -> Refusable<Self> {
        let (source, sink) = (source.clone(), sink.clone());
        let mut pairing =
            Self { pool, given, source, sink, matches: Vec::new(), aside: Vec::new() };

        pairing.as_given(&given.data, FieldKind::Data);
        pairing.as_given(&given.last, FieldKind::Last);
        pairing.as_given(&given.keep, FieldKind::Sideband);
        pairing.by_name(false);
        pairing.by_name(true);

        let is_aside = |member: &Member| pool.is_set_aside(member.signal.port);
        (pairing.aside, pairing.matches) = pairing
            .matches
            .drain(..)
            .partition(|found| is_aside(&found.input) || is_aside(&found.output));
        pairing.source.members.retain(|member| !is_aside(member));
        pairing.sink.members.retain(|member| !is_aside(member));
        for found in &mut pairing.matches {
            if given.last[0].contains(&found.input.signal.port)
                || given.last[1].contains(&found.output.signal.port)
            {
                found.kind = FieldKind::Last;
            }
        }
        pairing.by_width()?;
        pairing.refuse_doubts()?;
        pairing.order();
        pairing.share_buses();
        Ok(pairing)
    }

    fn add(&mut self, input: Member, output: Member, kind: FieldKind) {
        self.source.members.retain(|member| member.signal != input.signal);
        self.sink.members.retain(|member| member.signal != output.signal);
        self.matches.push(Match { input, output, kind });
    }

    fn as_given(&mut self, [inputs, outputs]: &[Vec<usize>; 2], kind: FieldKind) {
        let members = |stream: &Candidate, ports: &[usize]| {
            let member = |port: &usize| {
                stream.members.iter().find(|member| member.signal.port == *port).cloned()
            };
            ports.iter().filter_map(member).collect::<Vec<_>>()
        };
        let (inputs, outputs) = (members(&self.source, inputs), members(&self.sink, outputs));
        if inputs.len() == outputs.len() {
            inputs
                .into_iter()
                .zip(outputs)
                .for_each(|(input, output)| self.add(input, output, kind));
        }
    }

    /// Pairs the members whose key is one input's and one output's alone.
    fn by_name(&mut self, loose: bool) {
        let keyed = |stream: &Candidate| {
            stream
                .members
                .iter()
                .map(|member| (stream.key(member, loose), member.clone()))
                .collect::<Vec<_>>()
        };
        let (inputs, outputs) = (keyed(&self.source), keyed(&self.sink));
        for (key, input) in &inputs {
            // `ram_rdata` and `ram_wdata` look like a pair, but belong to a RAM outside the DUT.
            if loose && key.has(MEMORY) {
                continue;
            }
            let sharing: Vec<_> = outputs.iter().filter(|(other, _)| other == key).collect();
            if let ([(_, output)], 1) =
                (&sharing[..], inputs.iter().filter(|(other, _)| other == key).count())
            {
                let kind = if key.has(LAST) && input.signal.width == 1 {
                    FieldKind::Last
                } else if input.name.has(DATA) || key.0.is_empty() {
                    FieldKind::Data
                } else {
                    FieldKind::Sideband
                };
                self.add(input.clone(), output.clone(), kind);
            }
        }
    }

    /// If names found no data, or the user named only one end, pairs the only ports of equal width.
    /// Several pairs are taken if their last words match.
    fn by_width(&mut self) -> Refusable<()> {
        let has_data = self
            .matches
            .iter()
            .any(|found| found.kind == FieldKind::Data || found.input.signal.width > 1);
        let (inputs, outputs) = (&self.source.members, &self.sink.members);
        let both =
            inputs.iter().flat_map(|input| outputs.iter().map(move |output| (input, output)));
        let mut options: Vec<_> =
            both.filter(|(input, output)| input.signal.width == output.signal.width).collect();
        let is_given =
            |(input, output): &(&Member, &Member)| self.given.has(input) || self.given.has(output);
        if options.iter().any(is_given) || has_data {
            options.retain(is_given);
        } else {
            // A stray pair of one-bit ports is more likely to be control and status.
            let is_alone = inputs.len() == 1
                && outputs.len() == 1
                && self.source.handshake.named.signal.is_whole;
            options.retain(|(input, output)| {
                input.signal.width > 1 || input.name.has(DATA) && output.name.has(DATA) || is_alone
            });
        }
        match options[..] {
            [] => {}
            [(input, output)] => self.add(input.clone(), output.clone(), FieldKind::Data),
            _ => {
                let Some(pairs) = self.by_last_word(&options) else {
                    let flags =
                        options.iter().take(8).map(|(input, output)| self.flags(input, output));
                    refuse_as!(
                        AmbiguousPayload,
                        "the payload of {} can be read in {} ways; settle it with {}",
                        self.pool.top,
                        options.len(),
                        flags.collect::<Vec<_>>().join(" or ")
                    );
                };
                pairs
                    .into_iter()
                    .for_each(|(input, output)| self.add(input, output, FieldKind::Data));
            }
        }
        Ok(())
    }

    /// The options whose names end alike, if that gives each port exactly one partner.
    fn by_last_word(&self, options: &[(&Member, &Member)]) -> Option<Vec<(Member, Member)>> {
        let alike = options.iter().filter(|(input, output)| {
            input.name.head() == output.name.head()
                && self.source.surely_owns(input)
                && self.sink.shares_a_word(output)
        });
        let alike: Vec<_> = alike.map(|&(input, output)| (input.clone(), output.clone())).collect();
        let partners = |member: &Member| {
            alike.iter().filter(|(a, b)| [a.signal, b.signal].contains(&member.signal)).count()
        };
        let pairs_all =
            options.iter().all(|(input, output)| partners(input) == 1 && partners(output) == 1);
        pairs_all.then_some(alike)
    }

    fn flags(&self, input: &Member, output: &Member) -> String {
        let flag = |role, member: &Member| self.pool.flag(role, member.signal.port);
        format!("{} {}", flag(Role::InData, input), flag(Role::OutData, output))
    }

    fn doubt(&self, input: &Member, output: &Member) -> Refused {
        let name = |member: &Member| self.pool.name(member.signal.port);
        Refused::new(
            Refusal::AmbiguousPayload,
            format!(
                "`{}` and `{}` of {} may be a sideband or no part of the stream; settle it with {} or --ignore {}",
                name(input),
                name(output),
                self.pool.top,
                self.flags(input, output),
                quote(name(input))
            ),
        )
    }

    fn refuse_doubts(&self) -> Refusable<()> {
        let is_related = |found: &Match| {
            self.source.shares_a_word(&found.input) || self.sink.shares_a_word(&found.output)
        };
        let is_stray = |found: &&Match| {
            found.kind == FieldKind::Sideband && !self.given.has(&found.input) && !is_related(found)
        };
        if let Some(stray) =
            self.matches.iter().find(is_stray).filter(|_| self.matches.iter().any(is_related))
        {
            return Err(self.doubt(&stray.input, &stray.output));
        }
        Ok(())
    }

    /// Several sinks may share one bus that is as wide as the source's. A sideband is shared only
    /// if the data is, since one that the block cuts may add up to that width by chance.
    fn share_buses(&mut self) {
        let shared =
            |found: &Match| found.output.bus.filter(|bus| bus.width == found.input.signal.width);
        let is_sliced = |found: &Match| {
            found.kind == FieldKind::Data && found.output.bus.is_some() && shared(found).is_none()
        };
        let has_sliced_data = self.matches.iter().any(is_sliced);
        for found in self
            .matches
            .iter_mut()
            .filter(|found| found.kind != FieldKind::Sideband || !has_sliced_data)
        {
            found.output.signal = shared(found).unwrap_or(found.output.signal);
        }
    }

    /// Data, then sidebands, then `last`. Stored cases depend on this order for their junk.
    fn order(&mut self) {
        self.matches.sort_by_key(|found| (found.kind, found.input.signal));
        if self.matches.iter().all(|found| found.kind != FieldKind::Data) {
            let sidebands =
                self.matches.iter_mut().filter(|found| found.kind == FieldKind::Sideband);
            if let Some(widest) = sidebands.rev().max_by_key(|found| found.input.signal.width) {
                widest.kind = FieldKind::Data;
            }
        }
        let lasts = self.matches.iter_mut().filter(|found| found.kind == FieldKind::Last);
        lasts.skip(1).for_each(|found| found.kind = FieldKind::Sideband);
    }
}
