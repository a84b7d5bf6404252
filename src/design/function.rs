//! An output that the user gives as a function of the input.

use std::ops::Range;
use std::sync::Arc;

use stallproof_support::nearest;

use super::value::{Value, narrow};

/// One item, as it goes into the block.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    /// Each payload input, with where its value lies in `words`.
    pub(crate) fields: &'a [(String, Range<usize>)],
    pub(crate) words: &'a [u64],
}

impl Item<'_> {
    /// The value on a payload input.
    ///
    /// # Panics
    /// If `port` is no payload input, or is wider than 128 bits.
    #[track_caller]
    pub fn get(&self, port: &str) -> u128 {
        narrow(self.words(port))
            .unwrap_or_else(|| panic!("`{port}` is wider than 128 bits; use `words`"))
    }

    /// The value on a payload input of any width, as 64-bit words, lowest first.
    ///
    /// # Panics
    /// If `port` is no payload input.
    #[track_caller]
    pub fn words(&self, port: &str) -> &[u64] {
        match self.fields.iter().find(|(name, _)| name == port) {
            Some((_, words)) => &self.words[words.clone()],
            None => panic!(
                "there is no payload input `{port}`{}",
                nearest(port, self.fields.iter().map(|(name, _)| name.as_str()))
            ),
        }
    }
}

pub type Function = Arc<dyn Fn(Item) -> Value + Send + Sync>;
