//! Verilator's `verilated` runtime and our harness, compiled once for each toolchain. With them
//! ready, a design costs one small translation unit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use stallproof_support::tool::succeed;
use stallproof_support::{Error, IoContext, Result, digest};

use crate::cache::Entry;
use crate::{Cache, Toolchain};

const HEADERS: [(&str, &str); 2] =
    [("model.h", include_str!("../cpp/model.h")), ("harness.h", include_str!("../cpp/harness.h"))];

/// Split so that two cores finish at about the same time.
const UNITS: [(&str, &str); 3] = [
    ("verilated", "#include \"harness.h\"\n#include <verilated.cpp>\n"),
    (
        "support",
        "#include \"harness.h\"\n#include <verilated_threads.cpp>\n#include <verilated_vcd_c.cpp>\n",
    ),
    ("harness", include_str!("../cpp/harness.cpp")),
];

const FLAGS: &[&str] = &[
    "-std=gnu++17",
    "-O2",
    "-pipe",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-ffunction-sections",
    "-pthread",
];

const ABOUT: &str = "verilator.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct About {
    pub version: String,
    pub root: PathBuf,
}

pub(crate) struct Runtime {
    pub toolchain: Toolchain,
    pub about: About,
    entry: Entry,
}

impl Runtime {
    /// Names all that the runtime is made from.
    pub fn key(toolchain: &Toolchain) -> Result<String> {
        Ok(digest(format!("{} {HEADERS:?} {UNITS:?} {FLAGS:?}", toolchain.identity()?)))
    }

    pub fn get(toolchain: &Toolchain, cache: &Cache, announce: &dyn Fn(&str)) -> Result<Self> {
        let key = Self::key(toolchain)?;
        let read =
            |directory: &Path| serde_json::from_slice(&fs::read(directory.join(ABOUT)).ok()?).ok();
        let entry = cache.entry(
            &key,
            |directory| read(directory).is_some(),
            |directory| {
                announce("compiling Verilator's runtime, once");
                build(toolchain, directory).map(|()| key.clone())
            },
        )?;
        let about = read(&entry.path)
            .ok_or_else(|| Error::Machine(format!("cannot read {}", entry.path.display())))?;
        Ok(Self { toolchain: toolchain.clone(), about, entry })
    }

    /// A compiler command for a design, with the harness precompiled.
    pub fn compiler(&self) -> Command {
        let mut command = compiler(&self.toolchain, &self.about.root);
        command.arg("-include").arg(self.entry.path.join("harness.h"));
        command
    }

    pub fn objects(&self) -> impl Iterator<Item = PathBuf> {
        UNITS.iter().map(|(unit, _)| self.entry.path.join(format!("{unit}.o")))
    }
}

fn compiler(toolchain: &Toolchain, verilator_root: &Path) -> Command {
    let mut command = toolchain.compiler();
    command.args(FLAGS);
    for directory in ["include", "include/vltstd"] {
        command.arg("-isystem").arg(verilator_root.join(directory));
    }
    command
}

fn build(toolchain: &Toolchain, directory: &Path) -> Result<()> {
    let about =
        About { version: toolchain.verilator_version()?, root: toolchain.verilator_root()? };
    let write = |name: &str, text: &str| {
        fs::write(directory.join(name), text).cannot("write to", directory)
    };
    for (name, text) in HEADERS {
        write(name, text)?;
    }
    // The precompiled header gets its name last, so that no unit reads half of it.
    let mut jobs = vec![["-xc++-header", "harness.h", "-o", "precompiled"].map(String::from)];
    for (unit, text) in UNITS {
        write(&format!("{unit}.cc"), text)?;
        jobs.push(["-c".into(), format!("{unit}.cc"), "-o".into(), format!("{unit}.o")]);
    }
    std::thread::scope(|scope| {
        let compile =
            |job| succeed(compiler(toolchain, &about.root).args(job).current_dir(directory));
        let running: Vec<_> = jobs.iter().map(|job| scope.spawn(move || compile(job))).collect();
        running.into_iter().try_for_each(|job| job.join().expect("no panic").map(drop))
    })?;
    fs::rename(directory.join("precompiled"), directory.join("harness.h.gch"))
        .cannot("write to", directory)?;
    write(ABOUT, &serde_json::json!(about).to_string())
}
