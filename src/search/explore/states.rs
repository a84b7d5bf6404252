//! Saved states in bulk, and how each was reached.

use crate::search::pool::{Key, save_with_key};
use crate::testbench::{Stimulus, VerilatorTestbench};

pub type Keys = rustc_hash::FxHashSet<Key>;

/// A stimulus in a state, by the state's number.
#[derive(Clone, Copy)]
pub struct Step {
    pub state: u32,
    pub stimulus: Stimulus,
}

/// A list of states, each with a tag.
pub struct States<T> {
    bytes: Vec<u8>,
    /// Where each one ends.
    entries: Vec<(usize, T)>,
}

impl<T> Default for States<T> {
    fn default() -> Self {
        Self { bytes: Vec::new(), entries: Vec::new() }
    }
}

impl<T: Copy> States<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.entries[..])
    }

    pub fn get(&self, index: usize) -> (&[u8], T) {
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].0);
        let (end, tag) = self.entries[index];
        (&self.bytes[start..end], tag)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], T)> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn push(&mut self, state: &[u8], tag: T) {
        self.bytes.extend_from_slice(state);
        self.entries.push((self.bytes.len(), tag));
    }

    /// Adds the testbench's state, unless its key is `known`.
    pub fn capture(
        &mut self,
        testbench: &mut VerilatorTestbench,
        known: &Keys,
        tag: impl FnOnce(Key) -> T,
    ) {
        let start = self.bytes.len();
        let key = save_with_key(testbench, &mut self.bytes);
        if known.contains(&key) {
            self.bytes.truncate(start);
        } else {
            self.entries.push((self.bytes.len(), tag(key)));
        }
    }
}
