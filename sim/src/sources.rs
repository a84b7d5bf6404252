//! What to compile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::Ram;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Sources {
    /// Where Verilator runs. Other paths are relative to it, so a copy shares its cache entry.
    #[serde(skip)]
    pub root: PathBuf,
    /// Verilog, `.vlt` files that configure Verilator, and C or C++ for DPI.
    pub files: Vec<PathBuf>,
    /// Files whose modules are used only if something instantiates them.
    pub libraries: Vec<PathBuf>,
    /// Searched for included files, and for a missing module by its name.
    pub include_dirs: Vec<PathBuf>,
    /// File extensions for that search, beyond `.v` and `.sv`.
    pub extensions: Vec<String>,
    pub defines: BTreeMap<String, String>,
    /// Macros that Verilator would otherwise define itself.
    pub undefines: BTreeSet<String>,
    /// `PORT.NAME` sets a parameter of an interface port.
    pub parameters: BTreeMap<String, String>,
    /// Those of the parameters that are left out if the top module lacks them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub optional_parameters: BTreeSet<String>,
    /// Inferred if absent.
    pub top: Option<String>,
    pub timescale: Option<String>,
    /// The standard, such as `1364-2005`, of files that do not end in `.sv`.
    pub language: Option<String>,
    /// The standard of the files with each extension.
    pub languages_by_extension: BTreeMap<String, String>,
    /// `-I` and `-D` flags for the C and C++ files.
    pub c_flags: Vec<String>,
    /// Names that the user gave to ports. One such as `s_beat.last` makes a packed struct, and
    /// every other of its type, appear as a port for each member.
    #[serde(skip)]
    pub split: Vec<String>,
    /// What an [`Addition`](crate::Addition) has put into the wrapper.
    #[serde(skip)]
    pub opens_structs: bool,
    #[serde(skip)]
    pub ram: Option<Ram>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Verilog,
    VerilatorConfig,
    C,
    CHeader,
    Vhdl,
}

impl FileKind {
    pub fn of(file: &Path) -> Self {
        match &*file.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "vlt" => Self::VerilatorConfig,
            "c" | "cc" | "cpp" | "cxx" => Self::C,
            "hh" | "hpp" => Self::CHeader,
            "vhd" | "vhdl" => Self::Vhdl,
            _ => Self::Verilog,
        }
    }
}

impl Sources {
    pub(crate) fn files_of(&self, kind: FileKind) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(move |file| FileKind::of(file) == kind)
    }

    /// The standard in which Verilator reads a file, and all that the file includes.
    pub(crate) fn standard_of(&self, file: &Path) -> &str {
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let default = self.language.as_ref().filter(|_| extension != "sv");
        self.languages_by_extension.get(&*extension).or(default).map_or("1800-2017", String::as_str)
    }

    /// What the names in `split` are members of: `a` and `a.b` for `a[1].b.c`.
    pub(crate) fn structs_to_split(&self) -> BTreeSet<String> {
        let mut parents = BTreeSet::new();
        for name in self.split.iter().map(|name| without_indices(name)) {
            parents.extend(name.match_indices('.').map(|(end, _)| name[..end].to_owned()));
        }
        parents
    }
}

/// `a.b` for `a[1].b`.
pub(crate) fn without_indices(name: &str) -> String {
    name.split(['[', ']']).step_by(2).collect()
}
