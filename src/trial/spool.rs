//! The items of a file of vectors, as rows of words in temporary files, so that a file of any length
//! is parsed once and takes little memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::design::Value;

/// Streams are numbered with the sources first.
pub struct Spool {
    /// The file as the user named it.
    pub name: String,
    pub sections: Vec<Section>,
    /// Each stream's file, and the words in each of its records.
    pub streams: Vec<(File, usize)>,
}

/// The items that are sent after one reset.
#[derive(Clone)]
pub struct Section {
    /// By port.
    pub settings: BTreeMap<usize, Value>,
    pub streams: Vec<Range<u64>>,
}

impl Section {
    pub fn items(&self) -> u64 {
        self.streams.iter().map(|items| items.end - items.start).sum()
    }
}

impl Spool {
    pub fn items(&self) -> u64 {
        self.sections.iter().map(Section::items).sum()
    }

    pub fn has_items(&self, stream: usize) -> bool {
        self.sections.last().is_some_and(|last| last.streams[stream].end > 0)
    }

    pub fn words(&self, stream: usize) -> usize {
        self.streams[stream].1
    }

    pub fn read(&self, stream: usize, items: Range<u64>) -> Vec<u64> {
        let (file, size) = (&self.streams[stream].0, 8 * self.words(stream) as u64);
        let mut bytes = vec![0; ((items.end - items.start) * size) as usize];
        file.read_exact_at(&mut bytes, items.start * size).expect("the items were written");
        bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
    }
}
