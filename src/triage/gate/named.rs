//! The oracle of a design that has no `oracle` key: the files that its command names. Without
//! them, a patch could replace the test with `exit 0`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use stallproof_support::Result;

use super::git::Repository;
use super::listing::{Listing, hash_files, relative, walk};
use super::lock::{LOCK_FILE, LockEntry};
use super::script::Paths;
use super::tree;
use crate::design::{CONFIG_FILE, Design};
use crate::triage::out;

pub struct Named<'a> {
    design: &'a Design,
    repository: Option<&'a Repository>,
    /// The design's RTL and fixtures, the config and the lock, which other pins answer for.
    pinned_otherwise: HashSet<PathBuf>,
}

impl<'a> Named<'a> {
    pub fn new<'b>(
        design: &'a Design,
        repository: Option<&'a Repository>,
        pinned_otherwise: impl Iterator<Item = &'b String>,
    ) -> Self {
        let names = pinned_otherwise.map(String::as_str).chain([CONFIG_FILE, LOCK_FILE]);
        let real = names.filter_map(|name| design.root.join(name).canonicalize().ok());
        Self { design, repository, pinned_otherwise: real.collect() }
    }

    /// For a new lock entry: the paths that the command names, and the files there.
    pub fn find(&self) -> Result<(Vec<PathBuf>, Listing)> {
        let (root, ci) = (&self.design.root, &self.design.settings.ci);
        let Some(regression) = ci.regression.as_ref().filter(|_| ci.oracle.is_empty()) else {
            return Ok(Default::default());
        };
        let paths = Paths::of(&regression.command, root);
        let junit = regression.junit.iter().map(|junit| root.join(junit));
        let written: HashSet<_> =
            paths.written.into_iter().chain(junit).filter_map(|path| resolve(&path)).collect();
        let top = self.repository.map_or(root, |repository| &repository.top);
        let mut watched: Vec<_> = paths.read.iter().filter_map(|path| resolve(path)).collect();
        watched.retain(|path| path.starts_with(top) && !root.starts_with(path));

        let untracked = match self.repository {
            Some(repository) => repository.untracked()?.iter().map(|path| top.join(path)).collect(),
            None => walk(root, &watched)?,
        };
        let mut files = self.at(&watched, &untracked);
        files.retain(|file| !written.contains(file) && !tree::is_build_product(root, file));
        files.extend(self.tracked_at(&watched)?);

        // A makefile that does not exist is watched, since it would take the place of one that does.
        watched.retain(|path| !path.exists() || files.iter().any(|file| file.starts_with(path)));
        if files.is_empty() {
            return Ok(Default::default());
        }
        let watched: BTreeSet<_> = watched.iter().map(|path| relative(root, path)).collect();
        Ok((watched.into_iter().collect(), self.hash(&files)?))
    }

    /// The files that `locked` pinned as they are now, and any that git has come to track beside them.
    pub fn now(&self, locked: &LockEntry) -> Result<Listing> {
        let root = &self.design.root;
        let watched: Vec<_> =
            locked.watched.iter().filter_map(|path| resolve(&root.join(path))).collect();
        let mut added = self.tracked_at(&watched)?;
        added.retain(|file| !locked.named.contains_key(&*relative(root, file).to_string_lossy()));
        let mut listing = hash_files(root, locked.named.keys())?;
        listing.extend(self.hash(&added)?);
        Ok(listing)
    }

    fn tracked_at(&self, watched: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
        Ok(match self.repository.filter(|_| !watched.is_empty()) {
            Some(repository) => self.at(watched, &repository.tracked()?.files),
            None => BTreeSet::new(),
        })
    }

    /// Those of `files` that are at or under a watched path, and are for this pin to cover.
    fn at(&self, watched: &[PathBuf], files: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let under = watched.iter().flat_map(|path| {
            files.range(path.clone()..).take_while(move |file| file.starts_with(path))
        });
        let is_wanted = |file: &&PathBuf| {
            file.is_file()
                && !out::is_result(file)
                && file.canonicalize().is_ok_and(|real| !self.pinned_otherwise.contains(&real))
        };
        under.filter(is_wanted).cloned().collect()
    }

    fn hash(&self, files: &BTreeSet<PathBuf>) -> Result<Listing> {
        let root = &self.design.root;
        hash_files(root, files.iter().map(|file| relative(root, file)))
    }
}

/// The path as git lists it: with no `..`, and through no link to a folder.
fn resolve(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        return path.canonicalize().ok();
    }
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
