//! What the sinks of a transform must show, as its reference gave it.

use serde::{Deserialize, Serialize};

use crate::design::Rule;
use crate::interface::{List, SinkId, Stream};
use crate::protocol::{PlainBeat, framing};

/// Where the expected items come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reference {
    /// The DUT itself, with no gaps and no stalls.
    Undisturbed,
    /// The module that `--against` names.
    Module(String),
    /// A file of vectors, with the number of each sink's items that came before these.
    Vectors(String, Vec<u64>),
    /// The user's Rust functions.
    Function,
}

impl Reference {
    /// The rule that an output breaks by differing from it.
    pub fn rule(&self) -> Rule {
        if *self == Self::Undisturbed { Rule::Invariance } else { Rule::Equivalence }
    }

    /// As the subject of a sentence.
    pub fn name(&self) -> String {
        match self {
            Self::Undisturbed => "the run with no gaps and no stalls".into(),
            Self::Module(name) => format!("the reference {name}"),
            Self::Vectors(file, _) => file.clone(),
            Self::Function => "the function".into(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub reference: Reference,
    pub sinks: List<SinkId, Outputs>,
    /// Output `n` is a function of input `n` alone, so a run goes on from there after a reset. Any
    /// other starts again from its first item.
    pub is_per_item: bool,
}

/// One sink's items, in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outputs {
    len: u32,
    words: usize,
    /// Each item's row, and then a mask of the bits that are compared.
    rows: Vec<u64>,
    /// No item may follow these. Otherwise nothing is known of any that do.
    pub is_complete: bool,
}

impl Outputs {
    pub fn new(sink: &Stream) -> Self {
        Self { len: 0, words: sink.words(), rows: Vec::new(), is_complete: true }
    }

    /// Adds an item, of which the fields that pass a test are compared, less their absent bytes.
    pub fn push(&mut self, sink: &Stream, row: &[u64], is_given: impl Fn(usize) -> bool) {
        self.len += 1;
        self.rows.extend(row);
        let start = self.rows.len();
        self.rows.resize(start + self.words, 0);
        let (mask, mut item) = (&mut self.rows[start..], PlainBeat { previous: &[], words: row });
        for (_, field) in sink.fields.iter().enumerate().filter(|(index, _)| is_given(*index)) {
            let words = &mut mask[field.words.clone()];
            words.fill(u64::MAX);
            let granule = framing::granule(sink, field);
            for low in (0..field.signal.width).step_by(granule as usize) {
                if !framing::is_present(&mut item, sink, field, low) {
                    (low..low + granule)
                        .for_each(|bit| words[bit as usize / 64] &= !(1 << (bit % 64)));
                }
            }
        }
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// An item's row, and the mask of the bits that are compared.
    #[inline]
    pub fn get(&self, item: u32) -> Option<(&[u64], &[u64])> {
        let both =
            || self.rows[2 * item as usize * self.words..][..2 * self.words].split_at(self.words);
        (item < self.len).then(both)
    }
}
