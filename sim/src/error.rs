//! Why no verdict could be reached.

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// Why no verdict could be reached. A design that breaks a rule is not an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Error {
    /// Bad usage or input: a typo, RTL that does not compile, ports that cannot be told apart.
    #[error("{0}")]
    Input(String),
    /// The machine: no Verilator or compiler, a full disk, a scheduler that refuses.
    #[error("{0}")]
    Machine(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an [`Error::Input`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::Input(format!($($message)*))) };
}

/// Says what was being done, and to which file, when I/O fails.
pub trait IoContext<T> {
    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let message = format!("cannot {verb} {}: {error}", path.as_ref().display());
            match (verb, error.kind()) {
                (
                    "read",
                    ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::InvalidData,
                ) => Error::Input(message),
                _ => Error::Machine(message),
            }
        })
    }
}

/// The end of a sentence about an unknown `name`: the known one that it most resembles.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let name = name.to_lowercase();
    let likeness = |other: &str| {
        let other = other.to_lowercase();
        strsim::normalized_damerau_levenshtein(&name, &other) + strsim::jaro_winkler(&name, &other)
    };
    match known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) => format!("; did you mean `{best}`?"),
        None => "; there are none".to_owned(),
    }
}
