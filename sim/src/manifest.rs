//! What is known about a compiled design without running it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stallproof_support::text::list;
use stallproof_support::{IoContext, Result};

use crate::{HiddenState, Ram};

/// The name of the design's instance in each module that stallproof generates around it.
pub(crate) const INSTANCE: &str = "stallproof_dut";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub top: String,
    /// Sorted by name, since Verilator's own order differs between versions.
    pub ports: Vec<Port>,
    /// The parameters whose defaults are plain numbers.
    pub defaults: BTreeMap<String, u64>,
    /// The user's files that Verilator read, with their digests.
    pub files: BTreeMap<PathBuf, String>,
    /// The VHDL architectures that a later one of their entity replaced.
    pub unchecked_architectures: Vec<String>,
    /// State that a snapshot would miss.
    pub hidden: Vec<HiddenState>,
    /// The inputs on whose falling edge alone the design acts.
    pub falling_edge: Vec<String>,
    /// The inputs of an interface that its modport hides from the design, such as the clock of the
    /// interface's own assertions.
    pub outside_modport: Vec<String>,
    /// Some port is of a named type or is an interface, so it may hold a packed struct.
    pub may_have_structs: bool,
    /// What to say if ports are missing: the types of some were left at a placeholder.
    pub placeholders: Option<String>,
    /// The RAM that the wrapper has attached. Its ports are not among `ports`.
    pub ram: Option<Ram>,
    /// How many of the RTL's assertions were compiled in, apart from checks of parameters.
    pub assertions: usize,
    /// The Verilator version, such as `5.006`.
    pub verilator: String,
    /// Verilator's lint warnings.
    pub warnings: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// As the RTL spells it: `in_data`, `s_axis.tdata`, `lanes[0]` or `m_axis[1].tdata`.
    pub name: String,
    pub direction: Direction,
    pub width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Input,
    Output,
    Inout,
}

impl Manifest {
    const FILE: &str = "manifest.json";

    pub(crate) fn load(directory: &Path) -> Result<Self> {
        let path = directory.join(Self::FILE);
        serde_json::from_slice(&fs::read(&path).cannot("load", &path)?).cannot("load", &path)
    }

    pub(crate) fn store(&self, directory: &Path) -> Result<()> {
        let text = serde_json::to_vec(self).cannot("write to", directory)?;
        fs::write(directory.join(Self::FILE), text).cannot("write to", directory)
    }
}

impl Direction {
    fn keyword(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Output => "output",
            Self::Inout => "inout",
        }
    }

    pub(crate) fn from_keyword(keyword: &str) -> Option<Self> {
        [Self::Input, Self::Output, Self::Inout].into_iter().find(|one| one.keyword() == keyword)
    }
}

impl Port {
    /// Text that is compiled into a model, to show which manifest it belongs to.
    pub(crate) fn widths<'a>(ports: impl IntoIterator<Item = &'a Self>) -> String {
        list(ports.into_iter().map(|port| port.width))
    }

    /// As in the header of a generated Verilog module.
    pub(crate) fn declaration(&self) -> String {
        format!("\n  {} wire [{}:0] \\{} ", self.direction.keyword(), self.width - 1, self.name)
    }

    /// How many 64-bit words hold its value.
    pub fn words(&self) -> usize {
        self.width.div_ceil(64) as usize
    }
}
