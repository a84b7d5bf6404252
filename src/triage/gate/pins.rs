//! Hashes a design as it is now, without simulating it.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use stallproof_support::text::list;
use stallproof_support::{IoContext, Result, digest_file, refuse};
use walkdir::WalkDir;

use super::lock::{Listing, LockEntry, differences, hash};
use super::stream::Inference;
use crate::check::Compiled;
use crate::design::{self, Design, RtlRole, Settings};
use crate::interface::Interface;

/// The contract's entry for the ports as inferred. A design with no stream has none.
const RESOLVED_PORTS: &str = "resolved_ports";

/// A design, compiled if it can be, and pinned.
pub struct PinnedDesign {
    pub design: Design,
    /// `Err` says why there is no stream to check.
    pub stream: Result<Compiled, String>,
    pub pins: LockEntry,
    /// The design's own files, whether they are the oracle or the patch.
    rtl: Listing,
}

impl PinnedDesign {
    pub fn new(
        design: &Design,
        locked: Option<&LockEntry>,
        announce: &dyn Fn(&str),
    ) -> Result<Self> {
        let loaded = locked.map_or(&[][..], |locked| &locked.loaded);
        let had_stream = locked.is_some_and(|locked| locked.contract.contains_key(RESOLVED_PORTS));
        let error = match Inference::of(design, announce)? {
            Inference::Stream(compiled) => {
                return Self::pin(design, listing(design, &compiled), Ok(*compiled), loaded);
            }
            Inference::NoStream { error, compiled, is_intended: true } if !had_stream => {
                let files = match compiled {
                    Some(compiled) => listing(design, &compiled),
                    None => listed_files(design)?,
                };
                return Self::pin(design, files, Err(error.to_string()), loaded);
            }
            Inference::NoStream { error, .. } => error,
        };
        // An oracle that was edited until it no longer builds is still an edited oracle.
        let Some(locked) = locked else { return Err(error) };
        let files = hash_files(&design.root, locked.oracle.keys().map(PathBuf::from))?;
        let mut pinned = Self::pin(design, files, Err(error.to_string()), loaded)?;
        let LockEntry { mut contract, oracle, fixtures, loaded, .. } = pinned.pins;
        contract.extend(
            locked
                .contract
                .get_key_value(RESOLVED_PORTS)
                .map(|(key, ports)| (key.clone(), ports.clone())),
        );
        pinned.pins = LockEntry::new(contract, oracle, fixtures, loaded);
        if pinned.pins.oracle_hash == locked.oracle_hash { Err(error) } else { Ok(pinned) }
    }

    /// The bundled design, whose digests the build script took.
    pub fn bundled(design: &Design) -> Result<Self> {
        let compiled = Compiled::bundled();
        Self::pin(design, listing(design, &compiled), Ok(compiled), &[])
    }

    fn pin(
        design: &Design,
        mut rtl: Listing,
        stream: Result<Compiled, String>,
        loaded: &[PathBuf],
    ) -> Result<Self> {
        let (root, settings) = (&design.root, &design.settings);
        let interface =
            stream.as_ref().ok().map(|compiled| compiled.interface(design)).transpose()?;
        rtl.extend(hash_files(root, loaded.iter().cloned())?);
        let mut oracle = hash_files(root, walk(root, &settings.ci.oracle)?)?;
        if settings.ci.rtl != Some(RtlRole::Patch) {
            oracle.extend(rtl.clone());
        }
        let fixtures = hash_files(root, walk(root, &settings.ci.fixtures)?)?;
        let pins = LockEntry::new(
            contract(settings, interface.as_ref()),
            oracle,
            fixtures,
            loaded.to_vec(),
        );
        Ok(Self { design: design.clone(), stream, pins, rtl })
    }

    /// The entry for the lock, given what a check of the design loaded.
    pub fn into_lock_entry(self, loaded: &[PathBuf]) -> Result<LockEntry> {
        let Self { design, stream, rtl, .. } = self;
        let settings = &design.settings;
        if let Some(missing) = settings
            .ci
            .oracle
            .iter()
            .chain(&settings.ci.fixtures)
            .find(|path| !design.root.join(path).exists())
        {
            refuse!(
                "{} is under `oracle` or `fixtures`, and there is no such file or folder",
                missing.display()
            );
        }
        if let Some(missing) = sources(&design)?
            .iter()
            .find(|path| stream.is_err() && !design.root.join(path).is_file())
        {
            refuse!("{} is under `sources`, and there is no such file", missing.display());
        }

        Ok(Self::pin(&design, rtl, stream, loaded)?.pins)
    }

    pub fn verilator(&self) -> Option<String> {
        self.stream.as_ref().ok().map(|compiled| compiled.manifest.verilator.clone())
    }

    /// The patch id where there is no base to compare with.
    pub fn own_patch_id(&self) -> String {
        hash(&self.rtl)
    }

    fn digests(&self) -> Listing {
        self.rtl
            .iter()
            .chain(&self.pins.oracle)
            .chain(&self.pins.fixtures)
            .map(|(path, digest)| (path.clone(), digest.clone()))
            .collect()
    }

    /// Every file that a pin covers, relative to the project unless it was given as absolute.
    pub fn files(&self) -> Vec<PathBuf> {
        self.digests().into_keys().map(PathBuf::from).collect()
    }

    /// Refuses to go on if a pinned file is no longer what was pinned.
    pub fn require_unchanged(&self) -> Result<()> {
        let (pinned, now) = (self.digests(), hash_files(&self.design.root, self.files())?);
        let changes: Vec<_> = differences(&pinned, &now).collect();
        if !changes.is_empty() {
            refuse!(
                "{} while the gate ran, so its attempts would not be one experiment; keep the command and `clean` off the pinned files",
                list(changes)
            );
        }
        Ok(())
    }
}

/// Every key of the design but where its RTL is, and the resolved ports.
fn contract(settings: &Settings, interface: Option<&Interface>) -> Listing {
    let mut settings = settings.clone();
    (settings.build.sources, settings.build.include_dirs) = Default::default();
    let keys = serde_json::json!(settings);
    let keys =
        keys.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.to_string()));
    keys.chain(interface.map(|interface| {
        (RESOLVED_PORTS.to_owned(), serde_json::json!(interface.roles()).to_string())
    }))
    .collect()
}

fn listing(design: &Design, compiled: &Compiled) -> Listing {
    compiled.files.iter().map(|(path, digest)| (name(&design.root, path), digest.clone())).collect()
}

fn sources(design: &Design) -> Result<Vec<PathBuf>> {
    if design.settings.build.sources.is_empty() {
        return Ok(Vec::new());
    }
    let (sources, lists) = design::resolve(&design.root, &design.settings)?;
    Ok([sources.files, sources.libraries, lists].concat())
}

/// The files of a design that Verilator has not read: its sources, and the headers it could include.
fn listed_files(design: &Design) -> Result<Listing> {
    let is_header = |path: &PathBuf| {
        path.extension().is_some_and(|extension| {
            ["vh", "svh", "h", "inc"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        })
    };
    let headers =
        walk(&design.root, &design.settings.build.include_dirs)?.into_iter().filter(is_header);
    hash_files(&design.root, sources(design)?.into_iter().chain(headers))
}

/// The files at or under `paths`. Python's caches are left out, since running a test writes them.
fn walk(root: &Path, paths: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for path in paths.iter().map(|path| root.join(path)).filter(|path| path.exists()) {
        for entry in WalkDir::new(&path)
            .follow_links(true)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "__pycache__")
        {
            let entry = entry.cannot_read(&path)?;
            if entry.file_type().is_file() {
                files.insert(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// A file that is missing is left out, which changes the hash as any other edit does.
fn hash_files(root: &Path, paths: impl IntoIterator<Item = PathBuf>) -> Result<Listing> {
    let mut listing = Listing::new();
    for path in paths {
        match digest_file(&root.join(&path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            digest => drop(listing.insert(name(root, &path), digest.cannot_read(&path)?)),
        }
    }
    Ok(listing)
}

/// A path that does not depend on where the checkout is.
fn name(root: &Path, path: &Path) -> String {
    let relative = path
        .strip_prefix(root)
        .unwrap_or(path)
        .components()
        .filter(|part| *part != Component::CurDir);
    relative.collect::<PathBuf>().to_string_lossy().into_owned()
}
