//! A `Bender.yml` as a source. The real `bender` resolves its dependencies and lists its files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use stallproof_sim::{Library, Sources, find_tool};
use stallproof_support::tool::run_on_input;
use stallproof_support::{IoContext, Result, refuse};

use super::Settings;

const MANIFEST: &str = "Bender.yml";
/// The RTL as it is built, without testbenches.
const TARGETS: [&str; 3] = ["rtl", "synthesis", "verilator"];

pub fn is_bender_manifest(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == MANIFEST)
}

/// What Bender lists for a package. Paths are relative to the project.
pub struct Package {
    /// The files, include folders and defines, with those of its dependencies.
    pub sources: Sources,
    /// The files that decide that list.
    pub manifests: Vec<PathBuf>,
}

impl Package {
    pub fn read(root: &Path, manifest: &Path, settings: &Settings) -> Result<Self> {
        let sources = list(root, manifest, settings, &[])?;
        let beside = ["Bender.lock", "Bender.local"].map(|name| manifest.with_file_name(name));
        let manifests = beside.into_iter().filter(|path| root.join(path).is_file());
        Ok(Self { sources, manifests: manifests.chain([manifest.to_owned()]).collect() })
    }

    /// The package's files without those of its dependencies.
    #[cfg(feature = "cli")]
    pub fn own_files(root: &Path, manifest: &Path, settings: &Settings) -> Result<Vec<PathBuf>> {
        Ok(list(root, manifest, settings, &["--no-deps"])?.files)
    }

    /// Leaves out the files that `top` does not need, since Verilator may reject some of those.
    pub fn narrow_to(&mut self, top: &str) -> Result<()> {
        let library = Library::of_package(&self.sources)?;
        if let Some(module) = library.modules().iter().rfind(|module| module.is_named(top)) {
            let needs = library.needs(module);
            self.sources.files.retain(|file| needs.files.contains(file));
        }
        Ok(())
    }
}

fn list(root: &Path, manifest: &Path, settings: &Settings, flags: &[&str]) -> Result<Sources> {
    let real = root.join(manifest).canonicalize().cannot_read(manifest)?;
    let advice = "Bender.yml needs it. Install it (`cargo install bender --no-default-features`, or a \
        release from pulp-platform/bender on GitHub), or set BENDER to its executable.";
    let mut command = Command::new(find_tool("BENDER", "bender", "Bender", advice)?);
    command.current_dir(real.with_file_name("")).args(["script", "flist-plus"]).args(flags);
    // Bender defines `TARGET_FPGA` for the target `fpga`, so that define is how a user picks it.
    let defines = settings.build.defines.keys();
    let picked = defines.filter_map(|name| name.strip_prefix("TARGET_")).map(str::to_lowercase);
    let targets = TARGETS.into_iter().map(String::from).chain(picked);
    let output = run_on_input(command.args(targets.map(|target| format!("--target={target}"))))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        refuse!("Bender cannot list the files of {}:\n{}", manifest.display(), said.trim_end());
    }

    // Bender's paths are absolute. A lock and the cache must not depend on where the project is.
    let project = root.join(".").canonicalize().cannot("find", root)?;
    let relative = |path: &str| pathdiff::diff_paths(path, &project).unwrap_or(path.into());
    let mut sources = Sources { root: root.to_owned(), ..Sources::default() };
    let (text, mut listed) = (String::from_utf8_lossy(&output.stdout), HashSet::new());
    for line in text.lines().filter(|line| !line.is_empty()) {
        if let Some(folder) = line.strip_prefix("+incdir+") {
            sources.include_dirs.push(Path::new(".").join(relative(folder)));
        } else if let Some(define) = line.strip_prefix("+define+") {
            let (name, value) = define.split_once('=').unwrap_or((define, ""));
            sources.defines.insert(name.into(), value.into());
        } else if !line.starts_with("//") && listed.insert(line) {
            sources.files.push(relative(line));
        }
    }
    Ok(sources)
}
