//! States in bulk: a snapshot of the design, with the reference model beside it.

use crate::scoreboard::Scoreboard;
use crate::search::key::{Key, save_with_key};
use crate::search::testbench::Testbench;

pub type Keys = rustc_hash::FxHashSet<Key>;

/// A list of states, each with a tag.
pub struct States<T> {
    snapshots: Vec<u8>,
    entries: Vec<(Scoreboard, T)>,
}

impl<T> Default for States<T> {
    fn default() -> Self {
        Self { snapshots: Vec::new(), entries: Vec::new() }
    }
}

impl<T: Copy> States<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn bytes(&self) -> usize {
        self.snapshots.len() + size_of_val(&self.entries[..])
    }

    pub fn get(&self, index: usize) -> (&[u8], Scoreboard, T) {
        let size = self.snapshots.len() / self.entries.len();
        let (reference, tag) = self.entries[index];
        (&self.snapshots[index * size..][..size], reference, tag)
    }

    pub fn push(&mut self, snapshot: &[u8], reference: Scoreboard, tag: T) {
        self.snapshots.extend_from_slice(snapshot);
        self.entries.push((reference, tag));
    }

    /// Adds the testbench's state, unless its key is `known`.
    pub fn capture(&mut self, testbench: &Testbench, known: &Keys, tag: impl FnOnce(Key) -> T) {
        let start = self.snapshots.len();
        let key = save_with_key(testbench, &mut self.snapshots);
        if known.contains(&key) {
            self.snapshots.truncate(start);
        } else {
            self.entries.push((testbench.reference, tag(key)));
        }
    }
}
