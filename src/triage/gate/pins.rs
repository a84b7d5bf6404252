//! Hashes a design as it is now, without simulating it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use stallproof_support::text::list;
use stallproof_support::{Error, Result, digest, refuse};

use super::contract::{RESOLVED_PORTS, contract};
use super::git::Repository;
use super::listing::{Listing, differences, hash, hash_files, name, walk};
use super::lock::{self, LockEntry};
use super::named::Named;
use super::stream::Inference;
use super::test_files;
use super::tree::has_extension;
use crate::check::Compiled;
use crate::design::{self, Design, RtlRole};
use crate::triage::stored::old_lock;

/// A larger file is not read to see whether only its line ends have changed.
const LARGEST_TEXT: u64 = 64 << 20;

/// The entry of the contract for the files that a reference has at its revision.
const REVISION: &str = "against_files";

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
    /// `locked` says which files to hash besides those that the config names.
    pub fn new(
        design: &Design,
        locked: Option<&LockEntry>,
        repository: Option<&Repository>,
        announce: &dyn Fn(&str),
    ) -> Result<Self> {
        let had_stream = locked.is_some_and(|locked| locked.contract.contains_key(RESOLVED_PORTS));
        let stays_without =
            locked.filter(|locked| !had_stream && !old_lock::may_gain_stream(locked.version));
        let pin = |rtl, stream| Self::pin(design, rtl, stream, locked, repository);
        let (compiled, reason) = match Inference::of(design, announce)? {
            Inference::Stream(compiled) if stays_without.is_none() => {
                return pin(compiled_files(design, &compiled), Ok(*compiled));
            }
            Inference::Stream(compiled) => {
                (Some(compiled), "it was locked with none; lock it again to check it".to_owned())
            }
            Inference::NoStream { error, compiled, is_intended: true } if !had_stream => {
                (compiled, error.to_string())
            }
            Inference::NoStream { error, .. } => return Self::broken(design, locked, error),
        };
        let Some(compiled) = compiled else { return pin(listed_files(design)?, Err(reason)) };
        let pinned = pin(compiled_files(design, &compiled), Err(reason.clone()))?;
        // If release 0.1.0 could not compile the design, it pinned the files that the config lists.
        if let Some(locked) = stays_without.filter(|locked| locked.pins() != pinned.pins.pins()) {
            let as_listed = pin(listed_files(design)?, Err(reason))?;
            if as_listed.pins.oracle_hash == locked.oracle_hash {
                return Ok(as_listed);
            }
        }
        Ok(pinned)
    }

    /// A design that no longer builds. If its oracle was edited, that is the finding, not `error`.
    fn broken(design: &Design, locked: Option<&LockEntry>, error: Error) -> Result<Self> {
        let Some(locked) = locked else { return Err(error) };
        let files = hash_files(&design.root, locked.oracle.keys())?;
        // Without a build, RTL cannot be told from test files, so only locked files are compared.
        let mut pinned = Self::pin(design, files, Err(error.to_string()), Some(locked), None)?;
        pinned.pins.named.retain(|file, _| locked.named.contains_key(file));
        for key in [RESOLVED_PORTS, REVISION] {
            pinned
                .pins
                .contract
                .extend(locked.contract.get(key).map(|it| (key.to_owned(), it.clone())));
        }
        pinned.pins = pinned.pins.hashed();
        if pinned.pins.oracle_hash == locked.oracle_hash { Err(error) } else { Ok(pinned) }
    }

    /// The bundled design, whose digests the build script took.
    pub fn bundled(design: &Design, locked: Option<&LockEntry>) -> Result<Self> {
        let compiled = Compiled::bundled();
        Self::pin(design, compiled_files(design, &compiled), Ok(compiled), locked, None)
    }

    fn pin(
        design: &Design,
        mut rtl: Listing,
        stream: Result<Compiled, String>,
        locked: Option<&LockEntry>,
        repository: Option<&Repository>,
    ) -> Result<Self> {
        let (root, settings) = (&design.root, &design.settings);
        let interface =
            stream.as_ref().ok().map(|compiled| compiled.interface(design)).transpose()?;
        let mut oracle = walk(root, &settings.ci.oracle)?;
        if !locked.is_some_and(|locked| old_lock::pins_logs(locked.version)) {
            let is_listed = |file: &Path| settings.ci.oracle.iter().any(|it| root.join(it) == file);
            oracle.retain(|file| is_listed(file) || !test_files::is_run_log(root, file));
        }
        let mut pins = LockEntry {
            version: Some(lock::VERSION),
            contract: contract(settings, interface.as_ref(), locked)?,
            oracle: hash_files(root, oracle)?,
            fixtures: hash_files(
                root,
                walk(root, &settings.ci.fixtures)?
                    .into_iter()
                    .chain(settings.reference.vectors.clone()),
            )?,
            ..LockEntry::default()
        };
        match stream.as_ref().ok().and_then(|compiled| compiled.reference.as_ref()) {
            // With no sources of its own, a reference is the design with other parameters.
            _ if settings.reference.against.is_empty() => {}
            Some(reference) if settings.reference.revision().is_some() => {
                let digests = reference.files.values().cloned().collect::<String>();
                pins.contract.insert(REVISION.to_owned(), digest(digests));
            }
            reference => {
                pins.oracle.extend(reference.into_iter().flat_map(|it| named(root, &it.files)))
            }
        }
        if let Some(locked) = locked {
            (pins.loaded, pins.watched) = (locked.loaded.clone(), locked.watched.clone());
            rtl.extend(hash_files(root, &pins.loaded)?);
            if !pins.watched.is_empty() {
                let named = Named::new(design, repository, rtl.keys().chain(pins.fixtures.keys()));
                pins.named = named.now(locked)?;
            }
        }
        if settings.ci.rtl != Some(RtlRole::Patch) {
            pins.oracle.extend(rtl.clone());
        }
        Ok(Self { design: design.clone(), stream, pins: pins.hashed(), rtl })
    }

    /// The same design with the pins of a new lock entry, given what its check loaded.
    pub fn for_lock(self, loaded: Vec<PathBuf>, repository: Option<&Repository>) -> Result<Self> {
        let Self { design, stream, rtl, .. } = self;
        let (root, ci) = (&design.root, &design.settings.ci);
        let mut pinned_paths = ci.oracle.iter().chain(&ci.fixtures);
        if let Some(missing) = pinned_paths.find(|path| !root.join(path).exists()) {
            refuse!(
                "{} is under `oracle` or `fixtures`, and there is no such file or folder{}",
                missing.display(),
                design::path_advice(missing)
            );
        }
        if let Some(missing) =
            sources(&design)?.iter().find(|path| stream.is_err() && !root.join(path).is_file())
        {
            let advice = design::path_advice(missing);
            refuse!("{} is under `sources`, and there is no such file{advice}", missing.display());
        }
        let draft = LockEntry { version: Some(lock::VERSION), loaded, ..LockEntry::default() };
        let pinned = Self::pin(&design, rtl, stream, Some(&draft), repository)?;
        let pinned_otherwise = pinned.rtl.keys().chain(pinned.pins.fixtures.keys());
        let (watched, named) = Named::new(&design, repository, pinned_otherwise).find()?;
        Ok(Self { pins: LockEntry { watched, named, ..pinned.pins }.hashed(), ..pinned })
    }

    pub fn verilator(&self) -> Option<String> {
        self.stream.as_ref().ok().map(|compiled| compiled.manifest.verilator.clone())
    }

    /// Whether its command runs in the project's own folder, not in a fresh copy.
    pub fn runs_in_place(&self) -> bool {
        let regression = self.design.settings.ci.regression.as_ref();
        regression.is_some_and(|regression| regression.clean.is_some())
    }

    /// The hash of the design's own files.
    pub fn rtl_hash(&self) -> String {
        hash(&self.rtl)
    }

    /// The design's own files.
    pub fn rtl_files(&self) -> impl Iterator<Item = &String> {
        self.rtl.keys()
    }

    /// Every file that a pin covers, with its digest.
    pub fn digests(&self) -> Listing {
        let files = self.rtl.iter().chain(self.pins.files());
        files.map(|(path, digest)| (path.clone(), digest.clone())).collect()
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
                "{} while the gate ran, so its attempts would not be one experiment; if you edited it, run the gate again, and otherwise keep the command and `clean` off the pinned files",
                list(changes)
            );
        }
        Ok(())
    }

    /// The files that differ from `locked` in nothing but their line ends.
    pub fn line_end_changes(&self, locked: &LockEntry) -> Vec<String> {
        let now = self.digests();
        let changed =
            locked.files().filter(|(name, was)| now.get(*name).is_some_and(|is| is != *was));
        changed
            .filter(|(name, was)| has_other_line_ends(&self.design.root.join(name), was))
            .map(|(name, _)| name.clone())
            .collect()
    }
}

fn has_other_line_ends(path: &Path, locked_digest: &str) -> bool {
    let is_small = path.metadata().is_ok_and(|file| file.len() <= LARGEST_TEXT);
    let Some(Ok(bytes)) = is_small.then(|| std::fs::read(path)) else { return false };
    let lines: Vec<_> = bytes
        .split(|&byte| byte == b'\n')
        .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
        .collect();
    ["\n", "\r\n"].iter().any(|end| digest(lines.join(end.as_bytes())) == locked_digest)
}

fn compiled_files(design: &Design, compiled: &Compiled) -> Listing {
    named(&design.root, &compiled.files)
}

fn named(root: &Path, files: &BTreeMap<PathBuf, String>) -> Listing {
    files.iter().map(|(path, digest)| (name(root, path), digest.clone())).collect()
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
    let mut headers = walk(&design.root, &design.settings.build.include_dirs)?;
    headers.retain(|path| has_extension(path, &["vh", "svh", "h", "inc"]));
    hash_files(&design.root, sources(design)?.into_iter().chain(headers))
}
