//! The items that the source sends, and what should come out for each.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Where each payload port's value sits in an item, which is a row of 64-bit words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub inputs: Vec<Field>,
    pub outputs: Vec<Field>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// The index of its port in the design.
    pub port: usize,
    pub width: u32,
    pub words: Range<usize>,
    pub kind: FieldKind,
    /// For an output, the input field that it hands on. `None` if the user computes it.
    pub source: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FieldKind {
    Data,
    Sideband,
    /// High on the item that ends a packet.
    Last,
}

impl Field {
    /// Clears the bits of `item` that lie above this field's width.
    fn trim(&self, item: &mut [u64]) {
        item[self.words.end - 1] &= u64::MAX >> (self.width.wrapping_neg() % 64);
    }
}

impl Layout {
    /// Adds a field after the others, and returns its index.
    pub fn push(
        fields: &mut Vec<Field>,
        port: usize,
        width: u32,
        kind: FieldKind,
        source: Option<usize>,
    ) -> usize {
        let start = fields.last().map_or(0, |field| field.words.end);
        fields.push(Field {
            port,
            width,
            words: start..start + width.div_ceil(64) as usize,
            kind,
            source,
        });
        fields.len() - 1
    }

    pub fn input_words(&self) -> usize {
        self.inputs.last().map_or(0, |field| field.words.end)
    }

    pub fn output_words(&self) -> usize {
        self.outputs.last().map_or(0, |field| field.words.end)
    }

    /// The input word that holds `last`.
    pub fn last(&self) -> Option<usize> {
        self.inputs
            .iter()
            .find(|field| field.kind == FieldKind::Last)
            .map(|field| field.words.start)
    }

    pub fn is_computed(&self) -> bool {
        self.outputs.iter().any(|field| field.source.is_none())
    }

    pub fn trim_input(&self, item: &mut [u64]) {
        self.inputs.iter().for_each(|field| field.trim(item));
    }

    /// What comes out for these inputs, with the computed fields left 0.
    pub fn hand_on(&self, inputs: &[u64]) -> Vec<u64> {
        let mut outputs = vec![0; inputs.len() / self.input_words() * self.output_words()];
        for (input, output) in
            inputs.chunks(self.input_words()).zip(outputs.chunks_mut(self.output_words()))
        {
            for field in &self.outputs {
                if let Some(source) = field.source {
                    output[field.words.clone()]
                        .copy_from_slice(&input[self.inputs[source].words.clone()]);
                }
            }
        }
        outputs
    }
}

/// A sequence of items. An item is known by its index, so equal payloads stay distinct, and a
/// payload of 0 is an item like any other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transactions {
    inputs: Vec<u64>,
    outputs: Vec<u64>,
    /// What the idle bus carries while each item, and then the end, is next.
    junk: Vec<u64>,
    ends_packet: Vec<bool>,
    input_words: usize,
    output_words: usize,
    /// Whether the first item follows the last. Otherwise the source is then done.
    pub repeats: bool,
}

impl Transactions {
    pub fn new(layout: &Layout, inputs: Vec<u64>, outputs: Vec<u64>, repeats: bool) -> Self {
        let (input_words, last) = (layout.input_words(), layout.last());
        let items = || inputs.chunks(input_words);
        let mut junk = Vec::with_capacity(inputs.len() + input_words);
        let nothing = vec![0; input_words];
        let before = items().next_back().filter(|_| repeats).unwrap_or(&nothing);
        for (previous, next) in
            [before].into_iter().chain(items()).zip(items().chain([&nothing[..]]))
        {
            push_junk(&mut junk, layout, previous, next);
        }
        Self {
            ends_packet: items().map(|item| last.is_none_or(|word| item[word] == 1)).collect(),
            repeats: repeats && !inputs.is_empty(),
            inputs,
            outputs,
            junk,
            input_words,
            output_words: layout.output_words(),
        }
    }

    /// These items only, once.
    pub fn select(&self, layout: &Layout, items: &[u32]) -> Self {
        let inputs = items.iter().flat_map(|&item| self.input(item)).copied().collect();
        let outputs = items.iter().flat_map(|&item| self.output(item)).copied().collect();
        Self::new(layout, inputs, outputs, false)
    }

    pub fn len(&self) -> u32 {
        self.ends_packet.len() as u32
    }

    pub fn after(&self, item: u32) -> u32 {
        if self.repeats && item + 1 == self.len() { 0 } else { item + 1 }
    }

    pub fn input(&self, item: u32) -> &[u64] {
        &self.inputs[item as usize * self.input_words..][..self.input_words]
    }

    pub fn output(&self, item: u32) -> &[u64] {
        &self.outputs[item as usize * self.output_words..][..self.output_words]
    }

    pub fn junk(&self, next: u32) -> &[u64] {
        &self.junk[next as usize * self.input_words..][..self.input_words]
    }

    pub fn ends_packet(&self, item: u32) -> bool {
        self.ends_packet[item as usize]
    }

    /// The number of items in the longest packet, ended or not.
    pub fn longest_packet(&self) -> usize {
        self.ends_packet.split_inclusive(|&ends| ends).map(<[bool]>::len).max().unwrap_or(0)
    }
}

/// Junk differs from the items on either side of it, so a block that latches without looking is
/// caught. Case files hold only the items, so this function must never change.
fn push_junk(junk: &mut Vec<u64>, layout: &Layout, previous: &[u64], next: &[u64]) {
    let start = junk.len();
    for salt in 1..=16_u64 {
        junk.truncate(start);
        let scramble = |(a, b): (&u64, &u64)| {
            (a ^ b.rotate_left(29))
                .wrapping_add(salt)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(23)
        };
        junk.extend(previous.iter().zip(next).map(scramble));
        layout.trim_input(&mut junk[start..]);
        if junk[start..] != *previous && junk[start..] != *next {
            return;
        }
    }
    // A one-bit bus has no third value.
    junk.truncate(start);
    junk.extend(previous.iter().map(|word| !word));
    layout.trim_input(&mut junk[start..]);
}

#[cfg(test)]
impl Transactions {
    /// Items of one port, and of a `last` port if `lasts` has any.
    pub fn of(width: u32, data: &[u64], lasts: &[u64], repeats: bool) -> Self {
        let mut layout = Layout::default();
        for (width, kind) in [(width, FieldKind::Data), (1, FieldKind::Last)]
            .into_iter()
            .take(1 + lasts.len().min(1))
        {
            let source = Layout::push(&mut layout.inputs, 0, width, kind, None);
            Layout::push(&mut layout.outputs, 0, width, kind, Some(source));
        }
        let item = |(index, word): (usize, &u64)| [Some(*word), lasts.get(index).copied()];
        let inputs: Vec<_> = data.iter().enumerate().flat_map(item).flatten().collect();
        Self::new(&layout, inputs.clone(), layout.hand_on(&inputs), repeats)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn junk_is_what_stored_cases_saw() {
        insta::assert_compact_json_snapshot!(
            Transactions::of(8, &[0, 9, 255, 12], &[], false).junk
        );
    }

    #[test]
    fn junk_never_passes_for_the_item_before_it() {
        for width in [1, 2, 64] {
            let traffic = Transactions::of(width, &[0, 1, 1, 0, 0], &[], true);
            for item in 0..traffic.len() {
                assert_ne!(traffic.junk(traffic.after(item)), traffic.input(item));
            }
        }
    }

    #[test]
    fn an_open_packet_counts_towards_the_longest() {
        assert_eq!(
            Transactions::of(8, &[1, 2, 3, 4, 5], &[0, 1, 0, 0, 0], false).longest_packet(),
            3
        );
    }
}
