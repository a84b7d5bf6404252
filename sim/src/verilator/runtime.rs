//! Verilator's `verilated` runtime and our harness, compiled once for each toolchain. With them
//! ready, a design costs one small translation unit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use stallproof_support::tool::succeed;
use stallproof_support::{IoContext, Result, digest};

use crate::cache::Entry;
use crate::{Cache, Toolchain};

const HEADERS: [(&str, &str); 2] = [
    ("model.h", include_str!("../../cpp/model.h")),
    ("harness.h", include_str!("../../cpp/harness.h")),
];

/// Split so that two cores finish at about the same time.
const UNITS: [(&str, &str); 3] = [
    ("verilated", "#include \"harness.h\"\n#include <verilated.cpp>\n"),
    (
        "support",
        "#include \"harness.h\"\n#include <verilated_threads.cpp>\n#include <verilated_vcd_c.cpp>\n",
    ),
    ("harness", include_str!("../../cpp/harness.cpp")),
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

/// This linker takes a third of the usual one's time, which is a tenth of a small design's check.
pub(crate) const GOLD: &str = "-fuse-ld=gold";

const ABOUT: &str = "tools.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct ToolVersions {
    pub version: String,
    pub root: PathBuf,
    pub has_gold: bool,
    is_clang: bool,
}

pub(crate) struct Runtime {
    pub toolchain: Toolchain,
    pub about: ToolVersions,
    entry: Entry,
}

impl Runtime {
    /// The cache key, which covers everything that the runtime is built from.
    pub fn key(toolchain: &Toolchain) -> Result<String> {
        Ok(digest(format!("{} {HEADERS:?} {UNITS:?} {FLAGS:?} {GOLD}", toolchain.identity()?)))
    }

    pub fn get(toolchain: &Toolchain, cache: &Cache, announce: &dyn Fn(&str)) -> Result<Self> {
        let build = |directory: &Path| {
            announce("compiling Verilator's runtime, once");
            build(toolchain, directory)
        };
        let entry = cache.entry(&Self::key(toolchain)?, |_| true, build)?;
        let path = entry.path.join(ABOUT);
        let about = serde_json::from_slice(&fs::read(&path).cannot("load", &path)?)
            .cannot("load", &path)?;
        Ok(Self { toolchain: toolchain.clone(), about, entry })
    }

    /// A compiler command for a design, with the harness precompiled.
    pub fn compiler(&self) -> Command {
        let mut command = compiler(&self.toolchain, &self.about.root);
        command.arg("-include").arg(self.entry.path.join("harness.h"));
        command
    }

    /// A compiler command that only knows where Verilator's headers are.
    pub fn plain_compiler(&self) -> Command {
        plain_compiler(&self.toolchain, &self.about.root)
    }

    /// The system library that the objects need: clang does not inline all of their atomics.
    pub fn system_library(&self) -> Option<&'static str> {
        (self.about.is_clang && cfg!(target_os = "linux")).then_some("atomic")
    }

    pub fn objects(&self) -> impl Iterator<Item = PathBuf> {
        UNITS.iter().map(|(unit, _)| self.entry.path.join(format!("{unit}.o")))
    }
}

fn compiler(toolchain: &Toolchain, verilator_root: &Path) -> Command {
    let mut command = plain_compiler(toolchain, verilator_root);
    command.args(FLAGS);
    command
}

fn plain_compiler(toolchain: &Toolchain, verilator_root: &Path) -> Command {
    let mut command = toolchain.compiler();
    for directory in ["include", "include/vltstd"] {
        command.arg("-isystem").arg(verilator_root.join(directory));
    }
    command
}

fn build(toolchain: &Toolchain, directory: &Path) -> Result<()> {
    let about = ToolVersions {
        version: toolchain.verilator_version()?,
        root: toolchain.verilator_root()?,
        has_gold: succeed(toolchain.compiler().args([GOLD, "-Wl,--version"])).is_ok(),
        is_clang: toolchain.is_clang()?,
    };
    let write = |name: &str, text: &str| {
        fs::write(directory.join(name), text).cannot("write to", directory)
    };
    for (name, text) in HEADERS {
        write(name, text)?;
    }
    let compile = |arguments: &[&str]| {
        let mut command = compiler(toolchain, &about.root);
        command.arg("-c").args(arguments).current_dir(directory);
        command
    };
    let mut jobs = Vec::new();
    for (unit, text) in UNITS {
        write(&format!("{unit}.cc"), text)?;
        jobs.push(compile(&[&format!("{unit}.cc"), "-o", &format!("{unit}.o")]));
    }
    let mut precompile = compile(&["-xc++-header", "harness.h", "-o", "precompiled"]);
    if about.is_clang {
        // Without this, clang would later look for the headers here, but this directory gets
        // renamed.
        precompile.args(["-Xclang", "-fmodules-embed-all-files"]);
    }
    jobs.push(precompile);

    std::thread::scope(|scope| {
        let running: Vec<_> = jobs.iter_mut().map(|job| scope.spawn(|| succeed(job))).collect();
        running.into_iter().try_for_each(|job| job.join().expect("no panic").map(drop))
    })?;
    // The precompiled header gets its name last, so that no unit reads half of it.
    fs::rename(directory.join("precompiled"), directory.join("harness.h.gch"))
        .cannot("write to", directory)?;
    write(ABOUT, &serde_json::json!(about).to_string())
}
