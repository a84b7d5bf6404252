//! Running Yosys on a design, and keeping the netlist beside its Verilated model.

mod cells;
mod json;
mod memory;
mod module;
mod script;
mod wiring;
mod words;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use stallproof_support::tool::run;
use stallproof_support::{IoContext, Result};

use crate::elaboration::Elaboration;
use crate::limits::limit_cpu;
use crate::netlist::Netlist;
use crate::{Manifest, Toolchain};
use script::{FrontEnd, Script};

pub(crate) const FILE: &str = "netlist.bin";
/// Yosys unrolls loops slowly, and the other searches must not wait on it for long.
const MOST_CPU_SECONDS: u64 = 30;
const INSTALL: &str = "Install it (`apt-get install yosys`, `dnf install yosys`, `brew install yosys`, \
    or `yosys` from conda-forge), or set YOSYS to its executable";
const UPGRADE: &str = "Yosys 0.67 and later read far more SystemVerilog: get `yosys` from conda-forge \
    or the OSS CAD Suite, and set YOSYS to its executable";

/// A change to any of these changes a design's netlist, so it empties the cache.
pub(crate) const PIPELINE: &[&str] = &[
    include_str!("netlist/graph.rs"),
    include_str!("netlist/logic.rs"),
    include_str!("netlist/reduce.rs"),
    include_str!("yosys.rs"),
    include_str!("yosys/cells.rs"),
    include_str!("yosys/json.rs"),
    include_str!("yosys/memory.rs"),
    include_str!("yosys/module.rs"),
    include_str!("yosys/script.rs"),
    include_str!("yosys/wiring.rs"),
    include_str!("yosys/words.rs"),
];

/// Why a design has no netlist.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct NoNetlist {
    /// There is no Yosys at all, as against one that cannot read the design.
    pub is_yosys_missing: bool,
    /// With what to do about it.
    pub reason: String,
}

impl NoNetlist {
    fn because(reason: String) -> Self {
        Self { is_yosys_missing: false, reason }
    }
}

/// Looks at `YOSYS` and `PATH`, and starts no process.
pub fn find_yosys() -> Result<PathBuf, NoNetlist> {
    let named = std::env::var_os("YOSYS").filter(|name| !name.is_empty());
    let found = which::which(named.as_deref().unwrap_or("yosys".as_ref())).ok();
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        let place = named.map_or("on PATH".into(), |name| format!("at YOSYS={}", name.display()));
        NoNetlist {
            is_yosys_missing: true,
            reason: format!("Yosys was not found {place}. {INSTALL}"),
        }
    })
}

/// Tells one Yosys from another, for the cache.
pub(crate) fn identity() -> Result<String> {
    find_yosys().map_or_else(|missing| Ok(missing.reason), |yosys| Toolchain::fingerprint(&yosys))
}

/// For a build script: has Cargo run it again when Yosys changes, or may have been installed.
pub(crate) fn rerun_if_changed() {
    let places = find_yosys().map(|yosys| vec![yosys]).unwrap_or_else(|_| {
        println!("cargo::rerun-if-env-changed=PATH");
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).filter(|place| place.is_absolute() && place.is_dir()).collect()
    });
    places.iter().for_each(|place| println!("cargo::rerun-if-changed={}", place.display()));
}

/// Writes the netlist into `directory`, or else why there is none.
pub(crate) fn extract(design: &Elaboration, manifest: &Manifest, directory: &Path) -> Result<()> {
    let netlist = match find_yosys() {
        Ok(yosys) => read(&yosys, design, manifest)?,
        Err(missing) => Err(missing),
    };
    let path = directory.join(FILE);
    let bytes = postcard::to_stdvec(&netlist).map_err(std::io::Error::other);
    bytes.and_then(|bytes| fs::write(&path, bytes)).cannot("write", &path)
}

/// Reads what [`extract`] wrote.
pub(crate) fn decode(bytes: &[u8]) -> Result<Netlist, NoNetlist> {
    let damaged = "the cached netlist is damaged; run `stallproof cache --clear`";
    postcard::from_bytes(bytes).unwrap_or_else(|_| Err(NoNetlist::because(damaged.into())))
}

/// Tries each front end, since each reads designs that the other refuses. Most RTL hides its
/// assertions behind `SYNTHESIS`, but some refuses to be synthesised.
fn read(
    yosys: &Path,
    design: &Elaboration,
    manifest: &Manifest,
) -> Result<Result<Netlist, NoNetlist>> {
    let script = Script::write(design, manifest)?;
    let json = script.path("netlist.json");
    let (mut has_slang, mut first_error) = (true, None);
    for defines_synthesis in [true, false] {
        for front_end in [FrontEnd::Slang, FrontEnd::Verilog] {
            if front_end == FrontEnd::Slang && !has_slang {
                continue;
            }
            let mut command = Command::new(yosys);
            command.current_dir(design.sources.root.join(".")).args(["-q", "-p"]);
            let output = run(limit_cpu(
                command.arg(script.commands(front_end, defines_synthesis, &json)),
                MOST_CPU_SECONDS,
            ))?;
            if output.status.success() {
                return Ok(import(&json, front_end, manifest).map_err(NoNetlist::because));
            } else if output.status.signal() == Some(libc::SIGXCPU) {
                let reason = format!(
                    "Yosys did not finish in {MOST_CPU_SECONDS} s. Check the design at a smaller size"
                );
                return Ok(Err(NoNetlist::because(reason)));
            } else if matches!(
                output.status.signal(),
                Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT)
            ) {
                // That says nothing about the design, and must not be cached.
                return Err(stallproof_support::tool::failure(&command, &output));
            }
            let error = first_error_line(&output);
            if error.contains("No such command: read_slang") {
                has_slang = false;
            } else {
                first_error.get_or_insert(error);
            }
        }
    }
    let error = script.restore(&first_error.unwrap_or_default(), &design.sources.root);
    let advice = if has_slang { String::new() } else { format!(". {UPGRADE}") };
    Ok(Err(NoNetlist::because(format!(
        "Yosys cannot read the design: {}{advice}",
        error.trim_end_matches('.')
    ))))
}

fn first_error_line(output: &Output) -> String {
    let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    let line = said.lines().find(|line| line.contains("error: ") || line.contains("ERROR: "));
    line.map_or(format!("it ended with {}", output.status), |line| {
        line.replace("ERROR: ", "").replace("error: ", "")
    })
}

fn import(json: &Path, front_end: FrontEnd, manifest: &Manifest) -> Result<Netlist, String> {
    let unreadable =
        |error: &dyn std::fmt::Display| format!("what Yosys wrote cannot be read: {error}");
    let text = fs::read(json).map_err(|error| unreadable(&error))?;
    let design: json::Design = serde_json::from_str(&String::from_utf8_lossy(&text))
        .map_err(|error| unreadable(&error))?;
    let top = design.modules.get(script::TOP).ok_or_else(|| unreadable(&"it has no top module"))?;
    let version = design.creator.split(" (").next().unwrap_or_default();
    module::read(top, &manifest.ports, format!("{version}, {}", front_end.command()))
}

#[cfg(test)]
mod tests;
