//! What to compile.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Sources {
    /// Where Verilator runs. Other paths are relative to it, so a copy shares its cache entry.
    #[serde(skip)]
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
    /// Files whose modules are used only if something instantiates them.
    pub libraries: Vec<PathBuf>,
    /// Searched for included files, and for a missing module by its name.
    pub include_dirs: Vec<PathBuf>,
    /// File extensions for that search, beyond `.v` and `.sv`.
    pub extensions: Vec<String>,
    pub defines: BTreeMap<String, String>,
    /// `PORT.NAME` sets a parameter of an interface port.
    pub parameters: BTreeMap<String, String>,
    /// Inferred if absent.
    pub top: Option<String>,
    pub timescale: Option<String>,
}
