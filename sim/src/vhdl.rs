//! VHDL sources. GHDL synthesises the entity, and its netlist is written as Verilog for the other
//! tools. That Verilog is then compared with GHDL's own simulation of the VHDL.
//!
//! GHDL can write Verilog itself, but before 5.0 it drops `when others`, misplaces variable slices,
//! and gets signed arithmetic and wide constants wrong. Its netlist has fewer faults, and
//! the known ones are worked round or refused.

mod compare;
mod copies;
mod gates;
mod ghdl;
mod names;
mod netlist;
mod numeric;
mod ports;
mod project;
mod stimulus;
mod testbench;
mod verilog;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use stallproof_support::{IoContext, Result, digest};

use self::ghdl::Ghdl;
pub(crate) use self::project::NEEDS_GENERIC;
use self::project::Project;
pub use self::stimulus::Drive;
use crate::cache::Entry;
use crate::compile::SOURCE_HASH;
use crate::{Cache, Sources};

const VERILOG: &str = "design.sv";
const PORTS: &str = "ports.json";

/// An entity that has been turned into Verilog.
#[derive(Debug)]
pub(crate) struct Synthesised {
    project: Project,
    ghdl: Ghdl,
    entry: Entry,
    /// Covers all that the entry was made from.
    key: String,
}

impl Synthesised {
    /// Runs GHDL, or finds its result in the cache.
    pub fn new(sources: &Sources, cache: &Cache, announce: &dyn Fn(&str)) -> Result<Self> {
        let (project, ghdl) = (Project::read(sources)?, Ghdl::find()?);
        let key = digest(format!("{} {} {SOURCE_HASH}", ghdl.identity()?, project.identity()));
        // A file's name may be computed, so no key can cover the files that VHDL opens.
        let fits = |_: &Path| !project.reads_files();
        let entry = cache.entry(&key, fits, |directory| {
            announce("synthesising");
            let modules = netlist::parse(&ghdl.synthesise(&project, directory)?)?;
            let ports = ports::find(&ghdl, &project, &modules[0], directory)?;
            let verilog = verilog::write(&project, &modules, &ports)?;
            let ports = serde_json::to_string(&ports).cannot("write to", directory)?;
            fs::write(directory.join(PORTS), ports).cannot("write to", directory)?;
            fs::write(directory.join(VERILOG), verilog).cannot("write to", directory)
        })?;
        Ok(Self { project, ghdl, entry, key })
    }

    /// What Verilator and Yosys are given.
    pub fn verilog(&self) -> Sources {
        Sources {
            root: self.project.root.clone(),
            files: vec![self.entry.path.join(VERILOG)],
            top: Some(self.project.top.name.clone()),
            ..Sources::default()
        }
    }

    /// The VHDL, and the data files that it names, with their digests.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        self.project.digests.clone()
    }

    pub fn unchecked_architectures(&self) -> Vec<String> {
        self.project.passed_over()
    }

    fn ports(&self) -> Result<Vec<ports::FlatPort>> {
        let path = self.entry.path.join(PORTS);
        serde_json::from_slice(&fs::read(&path).cannot("load", &path)?).cannot("load", &path)
    }
}
