//! What a transform's trial was compared with, as a case file stores it.
//!
//! A run of RTL is made again for a replay, since a fix may change it. What came from a function or
//! from vectors is stored, as a column for each output.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::design::Value;
use crate::interface::Interface;
use crate::testbench::{Expected, Reference};

/// An output has no value in an item in which it is not compared.
pub type Columns = BTreeMap<String, Vec<Option<Value>>>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredReference {
    Undisturbed,
    Module(String),
    /// For each sink, how many items it has and whether those are all.
    Vectors {
        file: String,
        sinks: Vec<(u32, bool)>,
    },
    Function,
}

impl StoredReference {
    pub fn new(
        interface: &Interface,
        Expected { reference, sinks, .. }: &Expected,
    ) -> (Self, Columns) {
        let stored = match reference.clone() {
            Reference::Undisturbed => return (Self::Undisturbed, Columns::new()),
            Reference::Module(name) => return (Self::Module(name), Columns::new()),
            Reference::Vectors(file, _) => Self::Vectors {
                file,
                sinks: sinks.iter().map(|it| (it.len(), it.is_complete)).collect(),
            },
            Reference::Function => Self::Function,
        };
        let columns = interface.sinks.entries().flat_map(|(id, sink)| {
            sink.fields.iter().map(move |field| {
                let values = (0..).map_while(|item| sinks[id].get(item)).map(|(row, mask)| {
                    let is_compared = mask[field.words.clone()].iter().any(|word| *word != 0);
                    is_compared.then(|| Value::from_words(&row[field.words.clone()]))
                });
                (interface.name(field.signal), values.collect())
            })
        });
        (stored, columns.collect())
    }

    /// For a run of RTL, it has no items as yet.
    #[cfg(feature = "cli")]
    pub fn expected(self, interface: &Interface, columns: &Columns) -> Expected {
        use crate::interface::Id;
        let longest = columns.values().map(Vec::len).max().unwrap_or(0) as u32;
        let (reference, sizes) = match self {
            Self::Undisturbed => (Reference::Undisturbed, Vec::new()),
            Self::Module(name) => (Reference::Module(name), Vec::new()),
            Self::Vectors { file, sinks } => {
                (Reference::Vectors(file, vec![0; interface.sinks.len()]), sinks)
            }
            Self::Function => (Reference::Function, vec![(longest, true)]),
        };
        let sinks = interface.sinks.entries().map(|(id, sink)| {
            let (count, is_complete) = sizes.get(id.index()).copied().unwrap_or_default();
            let mut outputs = crate::testbench::Outputs::new(sink);
            for item in 0..count.min(longest) as usize {
                let value = |index: usize| {
                    columns.get(&interface.name(sink.fields[index].signal))?.get(item)?.as_ref()
                };
                let words = sink.fields.iter().enumerate().flat_map(|(index, field)| {
                    value(index).cloned().unwrap_or_default().words(field.signal.width)
                });
                outputs.push(sink, &words.collect::<Vec<_>>(), |index| value(index).is_some());
            }
            outputs.is_complete = is_complete;
            outputs
        });
        Expected {
            is_per_item: reference == Reference::Function,
            reference,
            sinks: sinks.collect(),
        }
    }
}
