//! A fresh copy of the project, so that no attempt sees what an earlier one left behind.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use stallproof_support::{IoContext, Result, Scratch};
use walkdir::WalkDir;

use super::git::Repository;
use super::pins::PinnedDesign;

/// Removed when it is dropped, or when this process dies.
pub struct Workspace {
    /// The copy of the project's folder.
    pub root: PathBuf,
    _scratch: Scratch,
}

impl Workspace {
    /// Copies the pinned files and whatever git does not ignore, which outside git is the project's
    /// folder. The results in `out` stay behind.
    pub fn new(pinned: &PinnedDesign, repository: Option<&Repository>, out: &Path) -> Result<Self> {
        let root = &pinned.design.root;
        let mut files = repository.map_or_else(|| folder(root, out), Repository::files)?;
        // A night's results grow with every run, and would be copied by every run.
        files.retain(|file| root.starts_with(out) || !file.starts_with(out));
        // A file that was named by an absolute path is read where it is.
        let pinned = pinned.files().into_iter().filter(|file| file.is_relative());
        files.extend(pinned.filter_map(|file| root.join(file).canonicalize().ok()));

        // The copy reaches up as far as a path such as `../rtl` does.
        let anchor = root
            .ancestors()
            .find(|anchor| files.iter().all(|file| file.starts_with(anchor)))
            .unwrap_or(root);
        let scratch = Scratch::new(&std::env::temp_dir(), "stallproof-attempt")?;
        let twin = |path: &Path| scratch.path().join(path.strip_prefix(anchor).unwrap_or(path));
        let copied_root = twin(root);
        fs::create_dir_all(&copied_root).cannot("create", &copied_root)?;
        for file in &files {
            copy(file, &twin(file), anchor).cannot("copy", file)?;
        }
        Ok(Self { root: copied_root, _scratch: scratch })
    }
}

fn folder(root: &Path, out: &Path) -> Result<Vec<PathBuf>> {
    let is_output = |path: &Path| {
        path != root
            && (path == out
                || path.ends_with(stallproof_support::files::DEFAULT_OUT)
                || path.join("CACHEDIR.TAG").is_file())
    };
    let entries = WalkDir::new(root).into_iter().filter_entry(|entry| !is_output(entry.path()));
    entries.map(|entry| entry.map(|entry| entry.into_path()).cannot_read(root)).collect()
}

fn copy(from: &Path, to: &Path, anchor: &Path) -> io::Result<()> {
    // It may be tracked but deleted, listed twice, or another run's temporary file.
    let (Ok(original), Err(_)) = (from.symlink_metadata(), to.symlink_metadata()) else {
        return Ok(());
    };
    fs::create_dir_all(if original.is_dir() { to } else { to.parent().unwrap_or(to) })?;
    if original.is_symlink() {
        let outside = from.canonicalize().ok().filter(|target| !target.starts_with(anchor));
        std::os::unix::fs::symlink(outside.map_or_else(|| from.read_link(), Ok)?, to)?;
    } else if original.is_file() {
        match fs::copy(from, to) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            // `make` decides by times.
            copied => copied.and_then(|_| File::open(to)?.set_modified(original.modified()?))?,
        }
    }
    Ok(())
}
