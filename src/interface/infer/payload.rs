//! Pairs each payload input with the output that hands it on.

use stallproof_sim::Direction;
use stallproof_support::text::{list, quote};
use stallproof_support::{Error, Result, refuse};

use super::handshake::stem;
use super::{Pool, SUPPORTED};
use crate::design::Role;
use crate::interface::Handshake;
use crate::interface::name::{AFFIXES, CONTROL, DATA, Name, READING, SIDES, WRITING};
use crate::scoreboard::{FieldKind, Layout};

pub(super) const LAST: &[&str] = &["last", "eop", "eof", "endofpacket"];
const MAX_PAYLOAD_BITS: u64 = 65_536;

#[derive(Clone, Copy)]
struct Pair {
    input: usize,
    output: usize,
    kind: FieldKind,
}

/// One side's ports that may be payload.
struct Stream {
    stem: Name,
    /// Whether a port that starts with the stem is surely part of it. A FIFO's `rd_count` is not.
    is_prefixed: bool,
    ports: Vec<usize>,
}

impl Stream {
    fn new(pool: &Pool, handshake: &Handshake, ports: impl Iterator<Item = usize>) -> Self {
        let stem = stem(&pool.names[handshake.request.port]).without(&[&["i", "o"]]);
        // `in_cfg` travels with `in_valid`; `scan_in` does not.
        let may_travel =
            |name: &Name| !name.has(CONTROL) || !stem.0.is_empty() && name.0.starts_with(&stem.0);
        let mut ports: Vec<_> = ports.filter(|&port| may_travel(&pool.names[port])).collect();
        ports.sort_unstable();
        ports.dedup();
        Self { is_prefixed: !stem.0.is_empty() && !handshake.gated, stem, ports }
    }

    /// What is left of a name that should be the same on the other side. `loose` also drops any
    /// word for a side or for data, as in `wr_data` and `q`.
    fn key(&self, name: &Name, loose: bool) -> Name {
        let key = name.without_stem(&self.stem);
        if loose {
            return key.without(&[AFFIXES, SIDES, WRITING, READING, DATA]);
        }
        // `in_i` and `in_q` are a complex sample, so an affix goes only if something remains.
        let bare = key.without(&[&["i", "o"]]);
        if bare.0.is_empty() && !self.stem.0.is_empty() { key } else { bare }
    }

    fn has_member(&self, name: &Name) -> bool {
        self.stem.0.iter().any(|word| name.0.contains(word))
    }
}

/// `set_aside` has the ignored and tied ports. They are paired too, so that one end stands for both.
pub(super) fn pair(
    pool: &mut Pool,
    input: &Handshake,
    output: &Handshake,
    set_aside: &[usize],
    computed: &[String],
) -> Result<Layout> {
    let computed: Vec<_> =
        computed.iter().map(|name| pool.find(name, "expect")).collect::<Result<_>>()?;
    if let Some(&port) =
        computed.iter().find(|&&port| pool.ports[port].direction != Direction::Output)
    {
        refuse!("expect: `{}` is not an output of {}", pool.name(port), pool.top);
    }
    let given =
        |role| pool.given(role).map(|lines| lines.iter().map(|line| line.port).collect::<Vec<_>>());
    let (data_in, mut data_out, last_in, last_out) =
        (given(Role::InData)?, given(Role::OutData)?, given(Role::InLast)?, given(Role::OutLast)?);
    data_out.retain(|port| !computed.contains(port));
    let stream = |handshake, direction, given: [&[usize]; 2]| {
        let aside =
            set_aside.iter().copied().filter(|&port| pool.ports[port].direction == direction);
        let mut stream = Stream::new(pool, handshake, pool.free(direction).chain(aside));
        stream.ports.extend(given.concat());
        stream.ports.retain(|port| !computed.contains(port));
        stream
    };
    let mut pairing = Pairing {
        inputs: stream(input, Direction::Input, [&data_in, &last_in]),
        outputs: stream(output, Direction::Output, [&data_out, &last_out]),
        pairs: Vec::new(),
        pool,
    };

    for (inputs, outputs, kind) in
        [(&data_in, &data_out, FieldKind::Data), (&last_in, &last_out, FieldKind::Last)]
    {
        if inputs.len() == outputs.len() {
            inputs
                .iter()
                .zip(outputs)
                .for_each(|(&input, &output)| pairing.add(Pair { input, output, kind }));
        }
    }
    let named = [&data_in[..], &data_out, &last_in, &last_out].concat();
    pairing.by_name(false);
    pairing.by_name(true);
    pairing
        .pairs
        .retain(|pair| !set_aside.contains(&pair.input) && !set_aside.contains(&pair.output));
    for stream in [&mut pairing.inputs, &mut pairing.outputs] {
        stream.ports.retain(|port| !set_aside.contains(port));
    }
    for pair in &mut pairing.pairs {
        if last_in.contains(&pair.input) || last_out.contains(&pair.output) {
            pair.kind = FieldKind::Last;
        }
    }
    if computed.is_empty() {
        pairing.by_width(&named)?;
    }
    pairing.refuse_doubts(&named, !computed.is_empty())?;
    pairing.into_layout(&computed, &data_in)
}

struct Pairing<'a> {
    pool: &'a Pool<'a>,
    inputs: Stream,
    outputs: Stream,
    pairs: Vec<Pair>,
}

impl Pairing<'_> {
    fn add(&mut self, pair: Pair) {
        self.inputs.ports.retain(|&port| port != pair.input);
        self.outputs.ports.retain(|&port| port != pair.output);
        self.pairs.push(pair);
    }

    fn width(&self, port: usize) -> u32 {
        self.pool.ports[port].width
    }

    fn flags(&self, input: usize, output: usize) -> String {
        let setting = |role: Role, port| quote(format!("{role}={}", self.pool.name(port)));
        format!("--port {} --port {}", setting(Role::InData, input), setting(Role::OutData, output))
    }

    fn doubt(&self, input: usize, output: usize) -> Error {
        let (name, flags) = (|port| self.pool.name(port), self.flags(input, output));
        Error::Input(format!(
            "`{}` and `{}` of {} may be a sideband or no part of the stream; settle it with {flags} or --ignore {}",
            name(input),
            name(output),
            self.pool.top,
            quote(name(input))
        ))
    }

    /// Pairs the ports whose key is one input's and one output's alone.
    fn by_name(&mut self, loose: bool) {
        let names = &self.pool.names;
        let keys = |stream: &Stream| {
            stream
                .ports
                .iter()
                .map(|&port| (stream.key(&names[port], loose), port))
                .collect::<Vec<_>>()
        };
        let (inputs, outputs) = (keys(&self.inputs), keys(&self.outputs));
        for (key, input) in &inputs {
            let sharing = |keys: &[(Name, usize)]| {
                keys.iter()
                    .filter(|(other, _)| other == key)
                    .map(|(_, port)| *port)
                    .collect::<Vec<_>>()
            };
            if let ([_], [output]) = (&sharing(&inputs)[..], &sharing(&outputs)[..]) {
                let kind = if key.has(LAST) && self.width(*input) == 1 {
                    FieldKind::Last
                } else if names[*input].has(DATA) || key.0.is_empty() {
                    FieldKind::Data
                } else {
                    FieldKind::Sideband
                };
                self.add(Pair { input: *input, output: *output, kind });
            }
        }
    }

    /// Where names gave no data, or the user named one end of it, the only port as wide will do.
    fn by_width(&mut self, named: &[usize]) -> Result<()> {
        let has_data = self
            .pairs
            .iter()
            .any(|pair| pair.kind == FieldKind::Data || self.width(pair.input) > 1);
        let both = self
            .inputs
            .ports
            .iter()
            .flat_map(|&input| self.outputs.ports.iter().map(move |&output| (input, output)));
        let mut options: Vec<_> =
            both.filter(|&(input, output)| self.width(input) == self.width(output)).collect();
        let is_data = |port: usize| self.pool.names[port].has(DATA);
        let is_named =
            |&(input, output): &(usize, usize)| named.contains(&input) || named.contains(&output);
        if options.iter().any(is_named) || has_data {
            options.retain(is_named);
        } else {
            // A stray pair of one-bit ports is more likely to be control and status.
            options.retain(|&(input, output)| {
                self.width(input) > 1
                    || is_data(input) && is_data(output)
                    || self.inputs.ports.len() == 1 && self.outputs.ports.len() == 1
            });
        }
        match options[..] {
            [] => {}
            [(input, output)] => self.add(Pair { input, output, kind: FieldKind::Data }),
            _ => {
                let flags: Vec<_> = options
                    .iter()
                    .take(8)
                    .map(|&(input, output)| self.flags(input, output))
                    .collect();
                refuse!(
                    "the payload of {} can be read in {} ways; settle it with {}",
                    self.pool.top,
                    options.len(),
                    flags.join(" or ")
                );
            }
        }
        Ok(())
    }

    fn refuse_doubts(&self, named: &[usize], is_computed: bool) -> Result<()> {
        let (top, name) = (self.pool.top, |port| self.pool.name(port));
        let is_member = |pair: &Pair| {
            self.inputs.has_member(&self.pool.names[pair.input])
                || self.outputs.has_member(&self.pool.names[pair.output])
        };
        let mut data_first = self.pairs.clone();
        data_first.sort_by_key(|pair| pair.kind != FieldKind::Data);
        for pair @ &Pair { input, output, kind } in &data_first {
            if self.width(input) != self.width(output) {
                refuse!(
                    "{top} takes {} bits on `{}` and gives {} on `{}`, so it converts widths, and {SUPPORTED}{}",
                    self.width(input),
                    name(input),
                    self.width(output),
                    name(output),
                    if kind == FieldKind::Data {
                        String::new()
                    } else {
                        format!(
                            "; if this port is no payload, pass --ignore {}",
                            quote(name(input))
                        )
                    },
                );
            }
            if kind == FieldKind::Sideband
                && !named.contains(&input)
                && !is_member(pair)
                && self.pairs.iter().any(is_member)
            {
                return Err(self.doubt(input, output));
            }
        }
        let members = |stream: &Stream| {
            let is_member = |port: &&usize| {
                stream.is_prefixed && self.pool.names[**port].0.starts_with(&stream.stem.0)
            };
            stream.ports.iter().filter(is_member).copied().collect::<Vec<_>>()
        };
        for input in members(&self.inputs).into_iter().filter(|_| !is_computed) {
            if let Some(output) = members(&self.outputs)
                .into_iter()
                .find(|&output| self.width(output) == self.width(input))
            {
                return Err(self.doubt(input, output));
            }
        }
        // Data that has no partner would be tied off or left unread, and the block passed on the rest.
        let strays = self.inputs.ports.iter().filter(|_| !is_computed).chain(&self.outputs.ports);
        if let Some(&port) = strays.into_iter().find(|port| named.contains(port)) {
            refuse!(
                "`{}` of {top} has no partner on the other side; give as many --port in_data as --port out_data, in matching order",
                name(port)
            );
        }
        if !is_computed && self.pairs.iter().all(|pair| pair.kind == FieldKind::Last) {
            let describe = |stream: &Stream| match &stream.ports[..] {
                [] => "none".to_owned(),
                ports => list(
                    ports
                        .iter()
                        .map(|&port| format!("{} of {} bits", name(port), self.width(port))),
                ),
            };
            refuse!(
                "{top} has no payload that is as wide going in ({}) as coming out ({}), and {SUPPORTED}",
                describe(&self.inputs),
                describe(&self.outputs)
            );
        }
        Ok(())
    }

    fn into_layout(mut self, computed: &[usize], data_in: &[usize]) -> Result<Layout> {
        self.pairs.sort_by_key(|pair| (pair.kind as u8, pair.input));
        if computed.is_empty() && self.pairs.iter().all(|pair| pair.kind != FieldKind::Data) {
            let widest = self
                .pairs
                .iter_mut()
                .filter(|pair| pair.kind == FieldKind::Sideband)
                .min_by_key(|pair| std::cmp::Reverse(self.pool.ports[pair.input].width));
            widest.into_iter().for_each(|pair| pair.kind = FieldKind::Data);
        }
        let mut layout = Layout::default();
        if !computed.is_empty() {
            // A function's operands are the ports named as such, or else the rest of the stream.
            let names = &self.pool.names;
            let is_operand = |port: &usize| match data_in {
                [] => {
                    self.inputs.has_member(&names[*port])
                        || names[*port].has(DATA)
                        || self.inputs.stem.0.is_empty() && self.width(*port) > 1
                }
                _ => data_in.contains(port),
            };
            for port in self.inputs.ports.iter().copied().filter(is_operand) {
                Layout::push(&mut layout.inputs, port, self.width(port), FieldKind::Data, None);
            }
            for &port in computed {
                Layout::push(&mut layout.outputs, port, self.width(port), FieldKind::Data, None);
            }
        }
        for &Pair { input, output, mut kind } in &self.pairs {
            if kind == FieldKind::Last && layout.last().is_some() {
                kind = FieldKind::Sideband;
            }
            let source = Layout::push(&mut layout.inputs, input, self.width(input), kind, None);
            Layout::push(&mut layout.outputs, output, self.width(output), kind, Some(source));
        }
        let bits: u64 = layout.inputs.iter().map(|field| u64::from(field.width)).sum();
        if bits == 0 {
            refuse!(
                "{} has no payload input for the function; name each with the role in_data",
                self.pool.top
            );
        }
        if bits > MAX_PAYLOAD_BITS {
            refuse!(
                "the payload of {} has {bits} bits, and the limit is {MAX_PAYLOAD_BITS} payload bits; check a narrower configuration",
                self.pool.top
            );
        }
        Ok(layout)
    }
}
