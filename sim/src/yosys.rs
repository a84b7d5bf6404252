//! Running Yosys on a design, and keeping the netlist beside its Verilated model.

mod cells;
mod import;
mod json;
mod memory;
mod script;
mod slices;
mod wiring;
mod words;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use stallproof_support::tool::{failure, run_on_input};
use stallproof_support::{Error, IoContext, Result};

use crate::hdl::DesignText;
use crate::limits::limit_cpu;
use crate::netlist::Netlist;
use crate::{Port, Toolchain};
pub(crate) use script::TOP;
use script::{FrontEnd, Script};

pub(crate) const FILE: &str = "netlist.bin";
/// Yosys unrolls loops slowly, and the other searches must not wait on it for long.
const MOST_CPU_SECONDS: u64 = 30;
const INSTALL: &str = "Install it (`apt-get install yosys`, `dnf install yosys`, `brew install yosys`, \
    or `yosys` from conda-forge), or set YOSYS to its executable";
const UPGRADE: &str = "Yosys 0.67 and later read far more SystemVerilog: get `yosys` from conda-forge \
    or the OSS CAD Suite, and set YOSYS to its executable";

/// Why a design has no netlist. A Yosys that is killed, or runs out of memory or disk, is an
/// [`Error::Machine`] and never this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoNetlist {
    pub cause: NoNetlistCause,
    /// With what to do about it.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NoNetlistCause {
    YosysMissing,
    /// The design or the machine may be at fault, so this is not cached.
    YosysCrashed,
    /// Yosys rejects the design, or the design is too large.
    Unreadable,
}

impl NoNetlist {
    fn unreadable(reason: String) -> Self {
        Self { cause: NoNetlistCause::Unreadable, reason }
    }
}

/// Looks at `YOSYS`, beside this executable and on `PATH`, and starts no process.
pub fn find_yosys() -> Result<PathBuf, NoNetlist> {
    let named = std::env::var_os("YOSYS").filter(|name| !name.is_empty());
    // The wheel brings a current Yosys, which reads more than a distribution's does.
    let own = std::env::current_exe().map(|path| path.with_file_name("stallproof-yosys"));
    let own = own.ok().filter(|path| path.is_file()).map(Into::into);
    let found = which::which(named.clone().or(own).unwrap_or("yosys".into())).ok();
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        let place = named.map_or("on PATH".into(), |name| format!("at YOSYS={}", name.display()));
        NoNetlist {
            cause: NoNetlistCause::YosysMissing,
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

pub(crate) fn store(netlist: &Result<Netlist, NoNetlist>, directory: &Path) -> Result<()> {
    let path = directory.join(FILE);
    let bytes = postcard::to_stdvec(netlist).map_err(std::io::Error::other);
    bytes.and_then(|bytes| fs::write(&path, bytes)).cannot("write", &path)
}

/// Reads what [`store`] wrote.
pub(crate) fn decode(bytes: &[u8]) -> Result<Netlist, NoNetlist> {
    postcard::from_bytes(bytes).expect("the cache has checked these bytes")
}

/// Tries each of `texts` with each front end, since each reads designs that the other refuses.
/// Yosys runs in `root`, where the design's `$readmem` files are.
pub(crate) fn read(
    texts: impl Iterator<Item = Result<DesignText>>,
    ports: &[Port],
    root: &Path,
) -> Result<Result<Netlist, NoNetlist>> {
    let yosys = &match find_yosys() {
        Ok(yosys) => yosys,
        Err(missing) => return Ok(Err(missing)),
    };
    let (mut has_slang, mut first_error, mut crash) = (true, None, None);
    let mut tried = String::new();
    for design in texts {
        let design = match design {
            Ok(design) if design.text != tried => design,
            Err(error) if !error.is_input() => return Err(error),
            // A view may not even preprocess, as when it includes a vendor's file.
            _ => continue,
        };
        let script = Script::write(&design)?;
        for front_end in [FrontEnd::Slang, FrontEnd::Verilog] {
            if front_end == FrontEnd::Slang && !has_slang {
                continue;
            }
            let run = |commands: String| {
                let mut command = Command::new(yosys);
                command.current_dir(root.join(".")).args(["-q", "-p", &commands]);
                run_on_input(limit_cpu(&mut command, MOST_CPU_SECONDS))
            };
            let is_wide = ports.iter().any(|port| port.width as usize > 2 * slices::SLICE);
            let output = if is_wide && !has_slang {
                script.run_in_slices(run)?
            } else {
                run(script.commands(front_end))?
            };
            if output.status.success() {
                // The releases that have `read_slang` get these right.
                let misread_x = if has_slang { None } else { script.misread_x()? };
                let misread_array = (!has_slang).then(|| script.misread_array()).flatten();
                let misread = script.misread_name(&output).or(misread_x).or(misread_array);
                let Some(error) = misread else { return import(&script, front_end, ports) };
                first_error.get_or_insert(error);
                continue;
            } else if output.status.signal() == Some(libc::SIGXCPU) {
                let reason = format!(
                    "Yosys did not finish in {MOST_CPU_SECONDS} s. Check the design at a smaller size"
                );
                return Ok(Err(NoNetlist::unreadable(reason)));
            } else if output.status.signal().is_some() {
                crash = Some(output.status);
                continue;
            }
            let error = script
                .first_error(&output)
                .ok_or_else(|| failure(&Command::new(yosys), &output))?;
            if error.contains("No such command: read_slang") {
                has_slang = false;
            } else {
                first_error.get_or_insert(error);
            }
        }
        tried = design.text;
    }
    if let Some(status) = crash {
        let reason = format!("Yosys crashed ({status}). Set YOSYS to another release");
        return Ok(Err(NoNetlist { cause: NoNetlistCause::YosysCrashed, reason }));
    }
    let error = first_error.unwrap_or_default();
    let advice = if has_slang { String::new() } else { format!(". {UPGRADE}") };
    Ok(Err(NoNetlist::unreadable(format!(
        "Yosys cannot read the design: {}{advice}",
        error.trim_end_matches('.')
    ))))
}

fn import(
    script: &Script,
    front_end: FrontEnd,
    ports: &[Port],
) -> Result<Result<Netlist, NoNetlist>> {
    let netlist = match serde_json::from_str::<json::JsonFile>(&script.json()?) {
        // Yosys does not check its writes.
        Err(error) if error.is_eof() => {
            let folder = script.folder().display();
            return Err(Error::Machine(format!(
                "Yosys could not write all of its netlist to {folder}; is that disk full?"
            )));
        }
        Err(error) => Err(format!("what Yosys wrote cannot be read: {error}")),
        Ok(design) => {
            let version = design.creator.split(" (").next().unwrap_or_default();
            let reader = format!("{version}, {}", front_end.command());
            let top = design.modules.get(TOP).ok_or("Yosys wrote no top module".to_owned());
            top.and_then(|top| import::read(top, ports, reader))
        }
    };
    Ok(netlist.map_err(NoNetlist::unreadable))
}

#[cfg(test)]
mod tests;
