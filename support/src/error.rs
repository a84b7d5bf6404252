//! Why no verdict could be reached.

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// Why no verdict could be reached. A design that breaks a rule is not an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Error {
    /// Bad usage or input: a typo, RTL that does not compile, ports that cannot be told apart.
    #[error("{0}")]
    Input(String),
    /// The machine: no Verilator or compiler, a full disk, a scheduler that refuses.
    #[error("{0}")]
    Machine(String),
    /// A fault of this program.
    #[error("stallproof itself failed: {0}; please report this")]
    Internal(String),
}

impl Error {
    /// Whether the user can mend it by changing the command or the files.
    pub fn is_input(&self) -> bool {
        matches!(self, Self::Input(_))
    }

    /// The same kind of error, with what was being done put before its message.
    pub fn context(self, doing: impl std::fmt::Display) -> Self {
        match self {
            Self::Input(cause) => Self::Input(format!("{doing}: {cause}")),
            Self::Machine(cause) => Self::Machine(format!("{doing}: {cause}")),
            Self::Internal(cause) => Self::Internal(format!("{doing}: {cause}")),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an [`Error::Input`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::Input(format!($($message)*))) };
}

/// Says what was being done, and to which file, when I/O fails.
pub trait IoContext<T> {
    /// For a file that the user named, whose absence is bad input.
    fn cannot_read(self, path: impl AsRef<Path>) -> Result<T>;
    /// For all other I/O, whose failure is the machine's.
    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot_read(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let message = format!("cannot read {}: {error}", path.as_ref().display());
            match error.kind() {
                ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::InvalidData => {
                    Error::Input(message)
                }
                _ => Error::Machine(message),
            }
        })
    }

    fn cannot(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            Error::Machine(format!("cannot {verb} {}: {}", path.as_ref().display(), error.into()))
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
