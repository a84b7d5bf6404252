//! States in bulk: a snapshot of the design, with the reference model beside it.

use crate::scoreboard::Reference;
use crate::search::key::{Key, save_with_key};
use crate::search::rig::Rig;

pub type Keys = rustc_hash::FxHashSet<Key>;

/// A list of states, each with a tag.
pub struct States<T> {
    snapshots: Vec<u8>,
    entries: Vec<(Reference, T)>,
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

    pub fn get(&self, index: usize) -> (&[u8], Reference, T) {
        let size = self.snapshots.len() / self.entries.len();
        let (reference, tag) = self.entries[index];
        (&self.snapshots[index * size..][..size], reference, tag)
    }

    pub fn push(&mut self, snapshot: &[u8], reference: Reference, tag: T) {
        self.snapshots.extend_from_slice(snapshot);
        self.entries.push((reference, tag));
    }

    /// Adds the rig's state, unless its key is `known`.
    pub fn capture(&mut self, rig: &Rig, known: &Keys, tag: impl FnOnce(Key) -> T) {
        let start = self.snapshots.len();
        let key = save_with_key(rig, &mut self.snapshots);
        if known.contains(&key) {
            self.snapshots.truncate(start);
        } else {
            self.entries.push((rig.reference, tag(key)));
        }
    }
}
