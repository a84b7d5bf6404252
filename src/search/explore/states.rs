//! States in bulk: a snapshot of the design, with the reference model beside it.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_128;

use crate::model::Reference;
use crate::search::rig::Rig;

/// A state is remembered by 128 bits of hash. Among 2³¹ states, the chance that two share one is
/// below 10⁻²⁰.
pub type Key = u128;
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
        rig.save(&mut self.snapshots);
        let end = self.snapshots.len();
        rig.reference.hash(&mut Append(&mut self.snapshots));
        let key = xxh3_128(&self.snapshots[start..]);
        if known.contains(&key) {
            self.snapshots.truncate(start);
        } else {
            self.snapshots.truncate(end);
            self.entries.push((rig.reference, tag(key)));
        }
    }
}

/// Lays a value's fields after a snapshot, so that one pass hashes both.
struct Append<'a>(&'a mut Vec<u8>);

impl Hasher for Append<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        0
    }
}
