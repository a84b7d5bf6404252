//! Where an attempt runs. No attempt sees what another left behind, or is writing.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use stallproof_support::{Error, IoContext, Result, Scratch, refuse};

use super::git::Repository;
use super::listing::relative;
use super::pins::PinnedDesign;
use super::tree;
use crate::design::CONFIG_FILE;
use crate::triage::out;

pub struct Workspace {
    /// The project's folder, or its copy.
    pub root: PathBuf,
    /// Removes the copy when it is dropped, or when this process dies.
    _copy: Option<Scratch>,
    /// Keeps other runs out of the project's folder.
    _turn: Option<File>,
}

impl Workspace {
    /// Waits until no other thread or process is running in the project's own folder.
    pub fn in_place(root: &Path) -> Result<Self> {
        // The config is the one file that a `clean` cannot remove. NFS locks only a file that is
        // open for writing, and some version control leaves files read-only.
        let path = root.join(CONFIG_FILE);
        let config = File::options().append(true).open(&path).or_else(|_| File::open(&path));
        let config = config.and_then(|config| config.lock().map(|()| config));
        Ok(Self { root: root.to_owned(), _copy: None, _turn: Some(config.cannot("lock", &path)?) })
    }

    /// A fresh copy of the pinned files and of [`tree::files`].
    pub fn copy(pinned: &PinnedDesign, repository: Option<&Repository>) -> Result<Self> {
        let root = &pinned.design.root;
        let top = repository.map_or(root, |repository| &repository.top);
        let mut files = BTreeSet::from_iter(tree::files(root, repository)?);
        // A file that was named by an absolute path is read where it is.
        let pinned: Vec<_> = pinned.files().into_iter().filter(|file| file.is_relative()).collect();
        files.extend(pinned.iter().flat_map(|file| steps_to(file, root, top)));

        // The copy reaches up as far as a path such as `../rtl` does.
        let is_anchor = |anchor: &&Path| files.iter().all(|file| file.starts_with(anchor));
        let anchor = top.ancestors().find(is_anchor).unwrap_or(top);
        let scratch = Scratch::new(&std::env::temp_dir(), "stallproof-attempt")?;
        let copier = Copier { top, anchor, scratch: scratch.path() };
        let copied_root = copier.twin(root);
        fs::create_dir_all(&copied_root).cannot("create", &copied_root)?;
        for file in &files {
            copier.copy(file).map_err(|error| {
                let (file, scratch) = (file.display(), scratch.path().display());
                Error::Machine(format!(
                    "cannot copy {file} to {scratch}: {error}; TMPDIR says where copies go"
                ))
            })?;
        }
        if let Some(file) = pinned.iter().find(|file| !copied_root.join(file).exists()) {
            refuse!(
                "{} is pinned, and cannot be put in the fresh copy; name it by an absolute path, or set regression.clean to run in place",
                file.display()
            );
        }
        Ok(Self { root: copied_root, _copy: Some(scratch), _turn: None })
    }
}

/// Each folder and link on the way from `root` to a file, and the file itself. The way ends at a
/// link that leaves `top`, since the copy of that link leads to the real file.
fn steps_to(file: &Path, root: &Path, top: &Path) -> Vec<PathBuf> {
    let (mut steps, mut at) = (Vec::new(), root.to_owned());
    for part in file.components() {
        if part == Component::ParentDir {
            at.pop();
        } else {
            at.push(part);
        }
        steps.push(at.clone());
        if at.is_symlink() {
            at = target_of(&at);
            if !at.starts_with(top) {
                break;
            }
            steps.push(at.clone());
        }
    }
    steps
}

/// Where a link leads in the end, even if nothing is there yet.
fn target_of(link: &Path) -> PathBuf {
    let spelt = link.with_file_name(link.read_link().unwrap_or_default());
    let through_real_folder = spelt.ancestors().find_map(|existing| {
        let rest = spelt.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    through_real_folder.unwrap_or(spelt)
}

struct Copier<'a> {
    /// The top of the repository, or else the project's folder.
    top: &'a Path,
    /// The folder that `scratch` stands for.
    anchor: &'a Path,
    scratch: &'a Path,
}

impl Copier<'_> {
    fn twin(&self, path: &Path) -> PathBuf {
        self.scratch.join(relative(self.anchor, path))
    }

    fn copy(&self, from: &Path) -> io::Result<()> {
        let to = self.twin(from);
        // It may be tracked but deleted, or under a folder that has become a link.
        let (Ok(original), Err(_)) = (from.symlink_metadata(), to.symlink_metadata()) else {
            return Ok(());
        };
        fs::create_dir_all(if original.is_dir() { &to } else { to.parent().unwrap_or(&to) })?;
        if original.is_symlink() {
            // A link into the project must lead into the copy, or the command would write through it.
            let mut target = target_of(from);
            if target.starts_with(self.top) {
                if target.is_dir() {
                    fs::create_dir_all(self.twin(&target))?;
                }
                target = Path::new(".").join(relative(from.parent().unwrap_or(from), &target));
            }
            std::os::unix::fs::symlink(target, &to)?;
        } else if original.is_file() {
            match fs::copy(from, &to) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                // `make` decides by times, and in a new clone a committed simulation is as new as its RTL.
                copied => {
                    copied?;
                    let time = if is_compiled(&to) {
                        UNIX_EPOCH + Duration::from_secs(1 << 17)
                    } else {
                        original.modified()?
                    };
                    File::open(&to)?.set_modified(time)?;
                }
            }
        }
        Ok(())
    }
}

/// Whether a file is a program or one of Icarus's simulations.
fn is_compiled(path: &Path) -> bool {
    let is_executable = path.metadata().is_ok_and(|file| file.permissions().mode() & 0o100 != 0);
    let head = if is_executable { out::head(path) } else { String::new() };
    head.starts_with("\x7fELF") || tree::is_icarus_model(&head)
}
