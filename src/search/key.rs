//! Recognises a state that has been seen before.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_128;

use super::testbench::Testbench;

/// 128 bits of hash of the design and the reference model. Among 2³¹ states, the chance that two
/// share one is below 10⁻²⁰.
pub type Key = u128;

/// Appends a snapshot of the design, and returns the key of the testbench's state.
#[inline]
pub fn save_with_key(testbench: &Testbench, snapshots: &mut Vec<u8>) -> Key {
    let start = snapshots.len();
    testbench.save(snapshots);
    let end = snapshots.len();
    testbench.reference.hash(&mut Append(snapshots));
    let key = xxh3_128(&snapshots[start..]);
    snapshots.truncate(end);
    key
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
