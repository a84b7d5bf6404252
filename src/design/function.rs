//! An output that the user gives as a function of the input.

use std::sync::Arc;

use stallproof_support::nearest;

use crate::design::Value;
use crate::interface::Interface;

/// One item, as it goes into the block.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    interface: &'a Interface,
    words: &'a [u64],
}

impl Item<'_> {
    /// The value on a payload input.
    ///
    /// # Panics
    /// If `port` is no payload input, or is wider than 128 bits.
    #[track_caller]
    pub fn get(&self, port: &str) -> u128 {
        crate::design::narrow(self.words(port))
            .unwrap_or_else(|| panic!("`{port}` is wider than 128 bits; use `words`"))
    }

    /// The value on a payload input of any width, as 64-bit words, lowest first.
    ///
    /// # Panics
    /// If `port` is no payload input.
    #[track_caller]
    pub fn words(&self, port: &str) -> &[u64] {
        let fields = || {
            self.interface
                .layout
                .inputs
                .iter()
                .map(|field| (self.interface.name(field.port), field))
        };
        match fields().find(|(name, _)| *name == port) {
            Some((_, field)) => &self.words[field.words.clone()],
            None => panic!(
                "there is no payload input `{port}`{}",
                nearest(port, fields().map(|(name, _)| name))
            ),
        }
    }
}

pub type Function = Arc<dyn Fn(Item) -> Value + Send + Sync>;

/// What should come out for each of `inputs`.
pub fn apply<'a>(
    functions: impl Iterator<Item = (&'a String, &'a Function)>,
    interface: &Interface,
    inputs: &[u64],
) -> Vec<u64> {
    let layout = &interface.layout;
    let mut outputs = layout.hand_on(inputs);
    for (port, function) in functions {
        let fields = layout.outputs.iter().filter(|field| interface.name(field.port) == port);
        for field in fields {
            for (words, output) in
                inputs.chunks(layout.input_words()).zip(outputs.chunks_mut(layout.output_words()))
            {
                output[field.words.clone()]
                    .copy_from_slice(&function(Item { interface, words }).words(field.width));
            }
        }
    }
    outputs
}
