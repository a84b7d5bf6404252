//! Makes the traffic for each search.

use std::collections::HashSet;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Client;
use crate::design::Value;
use crate::scoreboard::{FieldKind, Layout, Transactions};

/// The generator for one use of the seed. Its stream is the same in every release.
pub fn generator(seed: u64, purpose: u64) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    generator.set_stream(purpose);
    generator
}

pub struct Items<'a> {
    pub layout: &'a Layout,
    pub client: &'a dyn Client,
}

impl Items<'_> {
    /// Each value on every payload port, once.
    pub fn listed(&self, values: &[Value], max_packet: u32) -> Transactions {
        let fields = &self.layout.inputs;
        let inputs = values
            .iter()
            .flat_map(|value| fields.iter().flat_map(|field| value.words(field.width)));
        self.frame(inputs.collect(), || max_packet, false)
    }

    /// Full-width random items, with runs of repeated, all-zero and all-ones words among them.
    pub fn random(&self, count: usize, max_packet: u32, random: &mut ChaCha8Rng) -> Transactions {
        let words = self.layout.input_words();
        let mut inputs = Vec::with_capacity(count * words);
        while inputs.len() < count * words {
            let (mut item, mut run) = (self.draw(random), 1);
            match random.random_range(0..32) {
                0 => item.fill(0),
                1 => item.fill(u64::MAX),
                2 | 3 => run = random.random_range(2..6),
                // A small number, a single bit, or all but one: random words are never these.
                kind @ 4..=6 => {
                    for field in &self.layout.inputs {
                        let bit = random.random_range(0..field.width) as usize;
                        let field = &mut item[field.words.clone()];
                        let small = field[0] & 0xff;
                        field.fill(if kind == 6 { u64::MAX } else { 0 });
                        if kind == 4 {
                            field[0] = small
                        } else {
                            field[bit / 64] ^= 1 << (bit % 64)
                        }
                    }
                }
                _ => {}
            }
            if item.iter().all(|&word| word == 0 || word == u64::MAX) {
                run = random.random_range(1..4);
            }
            self.layout.trim_input(&mut item);
            inputs.extend(item.repeat(run));
        }
        inputs.truncate(count * words);
        let length = || match random.random_range(0..4) {
            0 => max_packet,
            1 => random.random_range(1..=max_packet),
            _ => random.random_range(1..=max_packet.min(3)),
        };
        self.frame(inputs, length, true)
    }

    /// A repeating sequence whose items all come out different, if the payload is wide enough for
    /// that. Each word is followed by its complement, so every bit takes both values.
    pub fn distinct(
        &self,
        period: usize,
        max_packet: u32,
        random: &mut ChaCha8Rng,
    ) -> Transactions {
        let (words, output_words) = (self.layout.input_words(), self.layout.output_words());
        let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
        let mut rounds = 0;
        // Drawing every word of a narrow bus takes about ln(period) rounds.
        while inputs.len() < period * words && rounds < 24 {
            let mut drawn = Vec::new();
            for _ in 0..period.max(16) {
                let item = self.draw(random);
                for mut item in [item.clone(), item.iter().map(|word| !word).collect()] {
                    self.layout.trim_input(&mut item);
                    self.layout.last().into_iter().for_each(|word| item[word] = 1);
                    drawn.extend(item);
                }
            }
            for (input, output) in drawn.chunks(words).zip(self.expect(&drawn).chunks(output_words))
            {
                if seen.insert(output.to_vec()) {
                    inputs.extend(input);
                }
            }
            rounds += 1;
        }
        // Too narrow: the rest must repeat, and had better do so with no pattern.
        while inputs.len() < period * words {
            let earlier = random.random_range(0..seen.len()) * words;
            inputs.extend_from_within(earlier..earlier + words);
        }
        inputs.truncate(period * words);
        let mut lengths = [1, max_packet, max_packet.min(2)].into_iter().cycle();
        self.frame(inputs, || lengths.next().unwrap_or(1), true)
    }

    /// How many different items there are, `last` aside, up to 2³².
    pub fn variety(&self) -> u64 {
        let fields = self.layout.outputs.iter().filter(|field| field.kind != FieldKind::Last);
        1 << fields.map(|field| u64::from(field.width)).sum::<u64>().min(32)
    }

    fn draw(&self, random: &mut ChaCha8Rng) -> Vec<u64> {
        (0..self.layout.input_words()).map(|_| random.random()).collect()
    }

    /// Cuts the items into packets of the lengths given. The last item ends one.
    fn frame(
        &self,
        mut inputs: Vec<u64>,
        mut length: impl FnMut() -> u32,
        repeats: bool,
    ) -> Transactions {
        if let Some(last) = self.layout.last() {
            let items = inputs.chunks_mut(self.layout.input_words());
            let (count, mut left) = (items.len(), 0);
            for (index, item) in items.enumerate() {
                left = if left == 0 { length() } else { left } - 1;
                item[last] = u64::from(left == 0 || index + 1 == count);
            }
        }
        let outputs = self.expect(&inputs);
        Transactions::new(self.layout, inputs, outputs, repeats)
    }

    pub fn expect(&self, inputs: &[u64]) -> Vec<u64> {
        if self.layout.is_computed() {
            self.client.compute(inputs)
        } else {
            self.layout.hand_on(inputs)
        }
    }
}
