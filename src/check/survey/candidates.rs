//! Makes a design of each module in a library whose ports could be a stream.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use stallproof_sim::{Direction, Library, Manifest, Module, Needs, Port, vet};
use stallproof_support::text::list;
use stallproof_support::{Result, nearest, refuse};
use wildmatch::WildMatch;

use crate::design::{Design, Package, Settings, is_bender_manifest, resolve};
use crate::interface::has_handshake;

pub struct Survey {
    pub(super) candidates: Vec<StreamModule>,
    /// The modules whose ports' names show no stream.
    pub passed_over: Vec<String>,
    pub(super) skipped: Vec<String>,
}

pub(super) struct StreamModule {
    pub design: Design,
    pub file: PathBuf,
    /// The ports that are declared with a range.
    pub vectors: Vec<String>,
    /// Whether its ports could not be read from the text, so that only a build can find a stream.
    pub are_ports_hidden: bool,
}

impl Survey {
    /// Each design starts as `shared`, and keeps those of its parameters that the module has. If
    /// `shared` names a top, that is the only module. `skip` has globs for modules and files.
    pub fn of(shared: &Design, folders: &[PathBuf], skip: &[String]) -> Result<Self> {
        let manifest = folders.iter().find(|folder| is_bender_manifest(folder));
        let (library, mut modules) = match manifest {
            Some(_) if folders.len() > 1 => {
                refuse!("name a Bender.yml alone; it lists the folders and packages that it needs")
            }
            Some(manifest) => of_package(shared, manifest)?,
            None => {
                let library = Library::scan(&shared.root, folders)?;
                let modules = library.modules();
                (library, modules)
            }
        };
        let (build, places) =
            (&shared.settings.build, list(folders.iter().map(|folder| folder.display())));
        let globs: Vec<_> = skip
            .iter()
            .map(|glob| WildMatch::new(glob.trim_start_matches("./").trim_end_matches('/')))
            .collect();
        let is_skipped = |name: &str, file: &Path| {
            // Any run of folders in the path will do, so `old` and `old/*` both match `rtl/old/x.v`.
            let parts: Vec<_> = file.iter().map(|part| part.to_string_lossy()).collect();
            let runs =
                (1..=parts.len()).flat_map(|length| parts.windows(length)).map(|run| run.join("/"));
            let whole = [name.to_owned(), file.to_string_lossy().into()];
            runs.chain(whole).any(|text| globs.iter().any(|glob| glob.matches(&text)))
        };

        let skipped = modules.extract_if(.., |module| is_skipped(&module.name, &module.file));
        let skipped = skipped.map(|module| module.name).collect();
        // `-G` is checked against all modules, so that adding `--top` never makes a flag wrong.
        let is_known = |name: &&String| modules.iter().any(|module| module.has_parameter(name));
        if let Some(name) = build.parameters.keys().find(|name| !is_known(name)) {
            let known = modules.iter().flat_map(|module| &module.parameters).map(String::as_str);
            refuse!("no module under {places} has a parameter `{name}`{}", nearest(name, known));
        }
        let mut passed_over = Vec::new();
        if let Some(top) = &build.top {
            let guess = nearest(top, modules.iter().map(|module| module.name.as_str()));
            modules.retain(|module| module.is_named(top));
            if modules.is_empty() {
                refuse!("there is no module `{top}` under {places}{guess}");
            }
        } else {
            let others = modules.extract_if(.., |module| !could_have_stream(module));
            passed_over.extend(others.map(|module| module.name));
        }

        let has_namesake =
            |one: &Module| modules.iter().filter(|other| other.name == one.name).count() > 1;
        let mut candidates: Vec<_> = (modules.iter())
            .map(|module| StreamModule {
                design: design(shared, &library, manifest, module, has_namesake(module)),
                file: module.file.clone(),
                vectors: module.vectors.clone(),
                are_ports_hidden: module.ports.is_none() && build.top.is_none(),
            })
            .collect();
        // A bad flag or a missing shared file is reported once, and not as an error of every module.
        if let Some(StreamModule { design, .. }) = candidates.first() {
            design.settings.validate()?;
            // What a package refuses is a matter of one module.
            if manifest.is_none() {
                let (mut sources, _) = resolve(&design.root, &design.settings)?;
                sources.files.retain(|file| !library.has(file));
                vet(&sources)?;
            }
        }
        for (file, error) in library
            .unread
            .into_iter()
            .filter(|(file, _)| build.top.is_none() && !is_skipped("", file))
        {
            let mut design = shared.clone();
            (design.name, design.error) = (file.display().to_string(), Some(error));
            candidates.push(StreamModule {
                design,
                file,
                vectors: Vec::new(),
                are_ports_hidden: false,
            });
        }
        // The largest go first, so that the threads end at about the same time.
        candidates.sort_by_cached_key(|candidate| {
            Reverse(shared.root.join(&candidate.file).metadata().map_or(0, |file| file.len()))
        });
        if candidates.is_empty() {
            refuse!(
                "no module under {places} has a ready/valid stream; testbenches are passed over"
            );
        }
        Ok(Self { candidates, passed_over, skipped })
    }

    /// The names of the designs that will be checked.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.candidates.iter().map(|candidate| candidate.design.name.as_str())
    }
}

/// A Bender package with its own modules. `--top` may also name a module of a dependency.
fn of_package(shared: &Design, manifest: &Path) -> Result<(Library, Vec<Module>)> {
    let Design { root, settings, .. } = shared;
    let library = Library::of_package(&Package::read(root, manifest, settings)?.sources)?;
    let mut modules = library.modules();
    if settings.build.top.is_none() {
        let own = Package::own_files(root, manifest, settings)?;
        modules.retain(|module| own.contains(&module.file));
    }
    Ok((library, modules))
}

/// Widths and directions are unknown before a build, so each port is tried as a one-bit input and
/// output. That may let a module with no stream through, but never leaves out one that has one.
fn could_have_stream(module: &Module) -> bool {
    let Some(names) = &module.ports else { return true };
    let ports = names.iter().flat_map(|name| {
        [Direction::Input, Direction::Output].map(|direction| Port {
            name: name.clone(),
            direction,
            width: 1,
        })
    });
    has_handshake(&Manifest { ports: ports.collect(), ..Manifest::default() }, &Settings::default())
}

fn design(
    shared: &Design,
    library: &Library,
    manifest: Option<&PathBuf>,
    module: &Module,
    has_namesake: bool,
) -> Design {
    let mut design = shared.clone();
    design.name = module.name.clone();
    if has_namesake {
        design.name += &format!("@{}", module.file.display());
    }
    // A design of a package names the package, so that it follows later changes to its file list.
    let package = manifest.map(|file| Needs { files: vec![file.clone()], ..Needs::default() });
    let needs = package.unwrap_or_else(|| library.needs(module));
    let build = &mut design.settings.build;
    build.top = Some(module.name.clone());
    build.sources.extend(needs.files.iter().map(|file| file.to_string_lossy().into_owned()));
    build.include_dirs.extend(needs.include_dirs);
    build.parameters.retain(|name, _| module.has_parameter(name));
    design
}
