//! Makes the traffic for each search. Values are drawn here, and then made legal.

mod biased;
mod identity;

use std::collections::HashSet;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::identity::Identity;

use crate::design::{Behaviour, Value};
use crate::interface::{Field, FieldKind, Id, SourceId, Stream};
use crate::protocol::PlainBeat;
use crate::protocol::framing::{self, Place};
use crate::testbench::{Items, Setup, Traffic};

/// How many values a wide free input takes in one run.
const STIRS: usize = 32;

/// The random numbers for one use of the seed. They are the same in every release.
pub fn random_numbers(seed: u64, purpose: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(purpose);
    random
}

pub struct Generator<'a> {
    setup: &'a Setup,
    identity: Identity,
}

/// One source's items while they are being made.
struct Batch {
    rows: Vec<Vec<u64>>,
    /// The length of each packet, over and over.
    lengths: Vec<u32>,
    /// Which of the source's routes each packet takes, over and over.
    routes: Vec<usize>,
}

impl<'a> Generator<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self { setup, identity: Identity::new(setup) }
    }

    /// For a run that judges nothing, and so need not tell items apart.
    pub fn unstamped(self) -> Self {
        Self { identity: Identity::none(), ..self }
    }

    /// Whether the data is wide enough to show which item is which, wherever the rules need that.
    pub fn tells_items_apart(&self) -> bool {
        self.identity.is_enough
    }

    /// The longest packet that may be sent, if it is shorter than `wanted`.
    pub fn packet_of(&self, wanted: u32) -> u32 {
        self.setup.contract.max_packet.map_or(wanted, |most| most.min(wanted))
    }

    /// Each value on every payload port, once.
    pub fn listed(&self, values: &[Value], packet: u32) -> Arc<Traffic> {
        self.traffic(false, &mut random_numbers(0, 0), |id, stream, _| {
            let row = |value: &Value| {
                stream.fields.iter().flat_map(|field| value.words(field.signal.width)).collect()
            };
            Batch {
                rows: values.iter().map(row).collect(),
                lengths: vec![packet],
                routes: self.every_sink(id),
            }
        })
    }

    /// Full-width random items, with repeats and special values among them.
    pub fn random(
        &self,
        count: usize,
        mut length: impl FnMut(&mut ChaCha8Rng) -> u32,
        random: &mut ChaCha8Rng,
    ) -> Arc<Traffic> {
        self.traffic(true, random, |_, stream, random| {
            let mut rows = Vec::with_capacity(count);
            while rows.len() < count {
                let mut row = draw(stream, random);
                let mut repeats = 1;
                match random.random_range(0..32) {
                    fill @ (0 | 1) => {
                        row.fill(0_u64.wrapping_sub(fill));
                        repeats = random.random_range(1..4);
                    }
                    2 | 3 => repeats = random.random_range(2..6),
                    _ => stream
                        .fields
                        .iter()
                        .for_each(|field| specialise(field, &mut row[field.words.clone()], random)),
                }
                rows.extend(std::iter::repeat_n(row, repeats));
            }
            rows.truncate(count);
            let mut left = count as u32;
            let lengths = std::iter::from_fn(|| {
                let length = (left > 0).then(|| self.packet_of(length(random)))?;
                left = left.saturating_sub(length);
                Some(length)
            });
            let lengths: Vec<_> = lengths.collect();
            let choices = stream.routes.as_ref().map_or(1, |routes| routes.table.len());
            Batch {
                rows,
                routes: lengths.iter().map(|_| random.random_range(0..choices)).collect(),
                lengths,
            }
        })
    }

    /// A repeating sequence of whole items that all come out different, if the payload is wide
    /// enough for that. Each is followed by its complement, so every bit takes both values.
    pub fn distinct(&self, period: usize, lengths: &[u32], seed: u64) -> Arc<Traffic> {
        self.traffic(true, &mut random_numbers(seed, 2), |id, stream, random| {
            let (mut rows, mut seen) = (Vec::new(), HashSet::new());
            // Drawing every word of a narrow bus takes about ln(period) rounds.
            for _ in 0..24 {
                let drawn = (0..period.max(16)).flat_map(|_| {
                    let row = draw(stream, random);
                    [row.iter().map(|word| !word).collect(), row].into_iter().rev()
                });
                let drawn: Vec<_> = drawn.map(|row| whole_item(stream, row)).collect();
                let looks = self.looks(stream, &drawn);
                rows.extend(
                    drawn
                        .into_iter()
                        .zip(looks)
                        .filter_map(|(row, look)| seen.insert(look).then_some(row)),
                );
                if rows.len() >= period {
                    break;
                }
            }
            // The payload is too narrow for distinct items, so the rest are random repeats.
            while rows.len() < period {
                rows.push(rows[random.random_range(0..seen.len())].clone());
            }
            rows.truncate(period);
            let lengths = lengths.iter().map(|&length| self.packet_of(length)).collect();
            Batch { rows, lengths, routes: self.every_sink(id) }
        })
    }

    /// How many different items each source has, up to 2³².
    pub fn variety(&self) -> u64 {
        let bits = |stream: &Stream| {
            let fields = stream.fields.iter().filter(|field| is_shown(field));
            fields.map(|field| u64::from(field.signal.width)).sum::<u64>().min(32)
        };
        1 << self.setup.interface.streams().map(bits).min().unwrap_or(0)
    }

    /// For each item, the values by which a sink can tell it from the others.
    pub fn looks(&self, stream: &Stream, rows: &[Vec<u64>]) -> Vec<Vec<u64>> {
        let shown = || stream.fields.iter().filter(|field| is_shown(field));
        let look =
            |row: &Vec<u64>| shown().flat_map(|it| &row[it.words.clone()]).copied().collect();
        rows.iter().map(look).collect()
    }

    /// A route to each sink in turn. Pairs of sources start at different sinks, so there is both
    /// contention and parallel traffic.
    fn every_sink(&self, id: SourceId) -> Vec<usize> {
        let Some(routes) = &self.setup.interface.sources[id].routes else { return vec![0] };
        let first_to = |sink| routes.table.iter().position(|(_, to)| *to == sink);
        let mut firsts: Vec<_> = self.setup.interface.sinks.ids().filter_map(first_to).collect();
        let start = id.index() / 2 % firsts.len();
        firsts.rotate_left(start);
        firsts
    }

    fn traffic(
        &self,
        repeats: bool,
        random: &mut ChaCha8Rng,
        mut batch: impl FnMut(SourceId, &Stream, &mut ChaCha8Rng) -> Batch,
    ) -> Arc<Traffic> {
        let Setup { interface, environment, .. } = self.setup;
        let salt = random.clone().random();
        let sources = interface.sources.entries().map(|(id, stream)| {
            let mut batch = batch(id, stream, random);
            self.identity.make_alike_if_narrow(stream, &mut batch);
            frame(self.setup, stream, &mut batch);
            self.identity.stamp(id, stream, salt, &mut batch.rows);
            Items::new(stream, batch.rows.len() as u32, batch.rows.concat(), repeats)
        });
        let mut traffic = Traffic::new(sources.collect());
        traffic.stirs = vec![Vec::new(); interface.controls.len()];
        for &index in
            environment.stirred.iter().filter(|&&index| interface.controls[index].signal.width > 1)
        {
            let signal = interface.controls[index].signal;
            let field = Field { signal, words: 0..signal.words(), kind: FieldKind::Data };
            traffic.stirs[index].extend((0..STIRS).map(|_| {
                let mut words: Vec<u64> = field.words.clone().map(|_| random.random()).collect();
                (0..3).for_each(|_| specialise(&field, &mut words, random));
                Value::from_words(&Value::from_words(&words).words(signal.width))
            }));
        }
        Arc::new(traffic)
    }
}

/// Cuts the items into packets, of which the last item ends one, and makes each item legal.
fn frame(Setup { interface, environment, .. }: &Setup, stream: &Stream, batch: &mut Batch) {
    let unframed = framing::unframed_length(interface);
    let lengths =
        batch.lengths.iter().map(|&length| if stream.has_packets() { length } else { unframed });
    let (mut rest, mut previous) = (&mut batch.rows[..], &[][..]);
    for (length, &route) in lengths.cycle().zip(batch.routes.iter().cycle()) {
        let length = rest.len().min(length as usize);
        let Some(packet) = rest.split_off_mut(..length).filter(|_| length > 0) else { return };
        for (index, row) in packet.iter_mut().enumerate() {
            // The row is still random here, so it can pick the select's value.
            let wandering = stream
                .routes
                .as_ref()
                .filter(|_| index > 0 && environment.has(Behaviour::HeldSelect));
            let route = wandering.map_or(route, |it| {
                row[stream.fields[it.field].words.start] as usize % it.table.len()
            });
            let place = Place { is_first: index == 0, is_last: index + 1 == length, route };
            let mut item = PlainBeat { previous, words: &mut row[..] };
            framing::frame(&mut item, interface, stream, place, &environment.behaviours);
            stream.trim(item.words);
            framing::qualify(&mut item, stream);
            for field in
                stream.fields.iter().filter(|it| interface.range_of(it.signal.port).is_some())
            {
                let words = &mut row[field.words.clone()];
                let value = interface.in_range(field.signal, Value::from_words(words));
                words.copy_from_slice(&value.words(field.signal.width));
            }
            previous = row;
        }
    }
}

/// The same item with every lane present.
fn whole_item(stream: &Stream, mut row: Vec<u64>) -> Vec<u64> {
    for field in &stream.fields {
        match field.kind {
            FieldKind::Keep | FieldKind::Strobe => row[field.words.clone()].fill(u64::MAX),
            FieldKind::Empty => row[field.words.clone()].fill(0),
            _ => {}
        }
    }
    stream.trim(&mut row);
    row
}

/// Whether a field is free to take any value, and shows at a sink.
fn is_shown(field: &Field) -> bool {
    matches!(field.kind, FieldKind::Data | FieldKind::Sideband)
}

fn draw(stream: &Stream, random: &mut ChaCha8Rng) -> Vec<u64> {
    (0..stream.words()).map(|_| random.random()).collect()
}

/// Sometimes replaces a random value by a corner value, such as 0, all ones or a single bit.
fn specialise(field: &Field, words: &mut [u64], random: &mut ChaCha8Rng) {
    let is_mask = matches!(field.kind, FieldKind::Keep | FieldKind::Strobe);
    let (bit, small) = (random.random_range(0..field.signal.width) as usize, words[0] & 0xff);
    match random.random_range(0..if is_mask { 12 } else { 32 }) {
        0 => words.fill(0),
        1 => words.fill(u64::MAX),
        2 => {
            words.fill(0);
            words[0] = small;
        }
        // A single bit, or all but one.
        fill @ (3 | 4) => {
            words.fill(3_u64.wrapping_sub(fill));
            words[bit / 64] ^= 1 << (bit % 64);
        }
        // A full mask is the commonest there is.
        5..=9 if is_mask => words.fill(u64::MAX),
        _ => {}
    }
}
