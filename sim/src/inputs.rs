//! The files that a build depends on, by content, so that a cache entry is never stale.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use stallproof_support::{digest, digest_file};

use crate::Sources;

const FILE: &str = "inputs.json";

/// A digest for each file that was read, and `None` for each that would be read if it existed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Inputs(BTreeMap<PathBuf, Option<String>>);

impl Inputs {
    pub fn of(sources: &Sources, read: &[PathBuf]) -> Self {
        let mut searched = sources.include_dirs.clone();
        searched.push(PathBuf::new());
        searched.extend(read.iter().filter_map(|file| file.parent().map(Path::to_owned)));
        searched.sort();
        searched.dedup();

        let mut paths = read.to_vec();
        // A file that was found by searching is shadowed by a new one in an earlier directory.
        for found in read.iter().filter(|file| !sources.files.contains(file)) {
            for name in searched.iter().filter_map(|directory| found.strip_prefix(directory).ok()) {
                for rival in searched.iter().map(|directory| directory.join(name)) {
                    paths.extend([rival.with_extension("v"), rival.with_extension("sv"), rival]);
                }
            }
        }
        paths.sort();
        paths.dedup();
        let state = |path: PathBuf| (path.clone(), digest_file(&sources.root.join(path)).ok());
        Self(paths.into_iter().map(state).collect())
    }

    pub fn digest_of(&self, file: &Path) -> Option<String> {
        self.0.get(file)?.clone()
    }

    /// Whether a file was saved while Verilator ran, so that its digest may not be of what was read.
    pub fn edited_since(&self, root: &Path, start: SystemTime) -> bool {
        let build = start..=SystemTime::now();
        let saved = |path| fs::metadata(root.join(path)).and_then(|file| file.modified());
        self.0.keys().any(|path| saved(path).is_ok_and(|time| build.contains(&time)))
    }

    /// Writes the list into an entry, and returns a name for that entry.
    pub fn store(&self, entry: &Path) -> std::io::Result<String> {
        let text = serde_json::to_vec(self)?;
        fs::write(entry.join(FILE), &text)?;
        Ok(digest(text))
    }

    /// Whether the entry was built from the files as they are now.
    pub fn unchanged(entry: &Path, root: &Path) -> bool {
        let stored = fs::read(entry.join(FILE)).ok();
        stored.and_then(|text| serde_json::from_slice(&text).ok()).is_some_and(|Self(files)| {
            files.iter().all(|(path, state)| digest_file(&root.join(path)).ok() == *state)
        })
    }
}
