//! A `Bender.yml` as a source. The real `bender` resolves its dependencies and lists its files.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use stallproof_sim::{Library, Sources, find_tool};
use stallproof_support::tool::run_on_input;
use stallproof_support::{IoContext, Result, files, refuse, text};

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
    pub manifests: BTreeSet<PathBuf>,
    groups: Vec<Group>,
}

/// Some files of a package, as `bender sources` prints them.
#[derive(Deserialize)]
struct Group {
    files: Vec<PathBuf>,
    include_dirs: Vec<PathBuf>,
    defines: BTreeMap<String, Option<String>>,
}

impl Package {
    pub fn read(root: &Path, manifest: &Path, settings: &Settings) -> Result<Self> {
        let groups = list(root, manifest, settings, &[])?;
        let mut sources = Sources { root: root.to_owned(), ..Sources::default() };
        for Group { files, include_dirs, defines } in &groups {
            sources.files.extend(files.iter().cloned());
            sources.include_dirs.extend(include_dirs.iter().map(|it| Path::new(".").join(it)));
            sources.defines.extend(
                defines.clone().into_iter().map(|(name, value)| (name, value.unwrap_or_default())),
            );
        }
        for paths in [&mut sources.files, &mut sources.include_dirs] {
            let mut listed = HashSet::new();
            paths.retain(|path| listed.insert(path.clone()));
        }
        if sources.files.is_empty() {
            refuse!(
                "{} lists no files for the targets {}; look at its `sources`",
                manifest.display(),
                text::list(TARGETS)
            );
        }
        let exists = |path: &PathBuf| root.join(path).is_file();
        let beside =
            [MANIFEST, "Bender.lock", "Bender.local"].map(|name| manifest.with_file_name(name));
        let of_packages = groups.iter().filter_map(|group| {
            group.files.first()?.ancestors().map(|folder| folder.join(MANIFEST)).find(exists)
        });
        let manifests = beside.into_iter().filter(exists).chain(of_packages).collect();
        Ok(Self { sources, groups, manifests })
    }

    /// The package's files without those of its dependencies.
    #[cfg(feature = "cli")]
    pub fn own_files(root: &Path, manifest: &Path, settings: &Settings) -> Result<Vec<PathBuf>> {
        Ok(list(root, manifest, settings, &["--no-deps"])?
            .into_iter()
            .flat_map(|it| it.files)
            .collect())
    }

    /// Leaves out the files that `top` does not need, since Verilator may reject some of those.
    pub fn narrow_to(&mut self, top: &str) -> Result<()> {
        let library = Library::of_package(&self.sources)?;
        if let Some(module) = library.modules().iter().rfind(|module| module.is_named(top)) {
            let needs = library.needs(module);
            if let Some((name, [first, second])) = library.rivals(&needs) {
                refuse!(
                    "{MANIFEST} lists both {} and {}, which define `{name}`, and tools differ in which they take; put one under a target",
                    first.display(),
                    second.display()
                );
            }

            self.sources.files.retain(|file| needs.files.contains(file));
        }
        Ok(())
    }

    /// Keeps only the defines of the files that are left. Verilator has one set for all files, so
    /// this refuses one that would reach a file which tests it and is not meant to have it.
    pub fn scope_defines(&mut self, stated: impl Fn(&str) -> bool) -> Result<()> {
        let Self { sources: Sources { root, files, defines, .. }, groups, .. } = self;
        let has = |file: &PathBuf, name: &str| {
            groups.iter().any(|it| it.defines.contains_key(name) && it.files.contains(file))
        };
        defines.retain(|name, _| files.iter().any(|file| has(file, name)));
        for name in defines.keys().filter(|name| !stated(name)) {
            for file in files.iter().filter(|file| !has(file, name)) {
                let text = files::read(&root.join(file), files::LIMIT_MIB)?;
                if text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name) {
                    refuse!(
                        "{MANIFEST} defines {name} for some files and not for {}, which uses it, and Verilator has one set of defines for all; pass -D {name} to define it everywhere",
                        file.display()
                    );
                }
            }
        }
        Ok(())
    }
}

fn list(root: &Path, manifest: &Path, settings: &Settings, flags: &[&str]) -> Result<Vec<Group>> {
    let real = root.join(manifest).canonicalize().cannot_read(manifest)?;
    let advice = "Bender.yml needs it. Install it (`cargo install bender --no-default-features`, or a \
        release from pulp-platform/bender on GitHub), or set BENDER to its executable.";
    let mut command = Command::new(find_tool("BENDER", "bender", "Bender", advice)?);
    command.current_dir(real.with_file_name("")).args(["sources", "--flatten"]).args(flags);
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
    let groups = serde_json::from_slice(&output.stdout);
    let mut groups: Vec<Group> = groups.cannot("read what Bender lists for", manifest)?;
    for path in groups.iter_mut().flat_map(|it| it.files.iter_mut().chain(&mut it.include_dirs)) {
        *path = pathdiff::diff_paths(&path, &project).unwrap_or(path.clone());
    }
    Ok(groups)
}
