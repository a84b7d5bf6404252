//! The files of a project that a command gets to see, and one hash of them all.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use stallproof_support::{IoContext, Result, digest, digest_file};
use walkdir::WalkDir;

use super::git::Repository;
use super::listing::{Listing, relative};
use crate::triage::out;
use crate::triage::stored::LEDGER_ID;

/// Where simulators and test runners build, by default.
const BUILD_FOLDERS: &[&str] = &[
    "__pycache__",
    ".pytest_cache",
    "sim_build",
    "obj_dir",
    "vunit_out",
    "xcelium.d",
    "xsim.dir",
    "csrc",
    "simv.daidir",
];
const BUILD_EXTENSIONS: &[&str] =
    &["a", "cf", "d", "fsdb", "fst", "ghw", "log", "o", "so", "vcd", "vpd", "vvp", "wlf"];
const HDL_EXTENSIONS: &[&str] = &["v", "vh", "sv", "svh", "vhd", "vhdl"];

/// In git, the tracked files. Outside it, the project's folder without results and build caches.
/// The paths are absolute, and an empty folder is among them.
pub fn files(root: &Path, repository: Option<&Repository>) -> Result<Vec<PathBuf>> {
    if let Some(repository) = repository {
        return Ok(repository.tracked()?.files.iter().cloned().collect());
    }
    let is_left_out = |path: &Path| out::is_result(path) || path.join("CACHEDIR.TAG").is_file();
    let entries = WalkDir::new(root).min_depth(1).into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| !is_left_out(entry.path())) {
        let entry = match entry {
            // Another run's temporary file.
            Err(error) if error.io_error().is_some_and(|io| io.kind() == ErrorKind::NotFound) => {
                continue;
            }
            entry => entry.cannot_read(root)?,
        };
        let is_empty =
            |path: &Path| path.read_dir().is_ok_and(|mut inside| inside.next().is_none());
        if !entry.file_type().is_dir() || is_empty(entry.path()) {
            files.push(entry.into_path());
        }
    }
    // A script may build only what is missing.
    let is_old_model = |file: &Path| {
        is_icarus_model(&out::head(file))
            || relative(root, file).iter().any(|part| part == "sim_build" || part == "obj_dir")
    };
    files.retain(|file| {
        !(is_ledger(file) || is_draft(file) || file.is_file() && is_old_model(file))
    });
    Ok(files)
}

/// Whether a file that git does not track looks like what an earlier simulation left behind.
pub fn is_build_product(root: &Path, file: &Path) -> bool {
    let head = || out::head(file);
    is_in_build_folder(root, file)
        || has_extension(file, BUILD_EXTENSIONS)
        || file.ends_with("results.xml")
        || head().starts_with("\x7fELF")
        || is_icarus_model(&head())
}

/// Whether a file that starts with `head` is a simulation that Icarus compiled.
pub fn is_icarus_model(head: &str) -> bool {
    head.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("/vvp"))
}

fn is_in_build_folder(root: &Path, file: &Path) -> bool {
    relative(root, file).iter().any(|part| BUILD_FOLDERS.iter().any(|folder| part == *folder))
}

/// Whether a file is RTL or a testbench that a person wrote.
pub fn is_hdl(root: &Path, file: &Path) -> bool {
    has_extension(file, HDL_EXTENSIONS) && !is_in_build_folder(root, file)
}

pub fn has_extension(file: &Path, known: &[&str]) -> bool {
    let extension = file.extension().unwrap_or_default();
    known.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether it is a ledger, or the journal of one. SQLite keeps the application's id at byte 68.
fn is_ledger(file: &Path) -> bool {
    let name = file.to_string_lossy();
    let database = Path::new(name.strip_suffix("-journal").unwrap_or(&name));
    let mut header = [0; 72];
    database.is_file()
        && File::open(database).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header[68..] == LEDGER_ID.to_be_bytes()
}

/// Whether it is a result that is still being written.
fn is_draft(file: &Path) -> bool {
    file.file_name()
        .is_some_and(|name| name.len() == 10 && name.as_encoded_bytes().starts_with(b".tmp"))
}

/// Remembers digests, so that each run of a regression reads only the files that have changed.
#[derive(Default)]
pub struct Digests(Mutex<HashMap<PathBuf, (Stamp, String)>>);

/// A file's inode, size and time of last change, which no edit leaves as they were.
type Stamp = (u64, u64, i64, i64);

impl Digests {
    /// The digests of those `files` that exist, by their paths from `root`.
    pub fn listing(&self, root: &Path, files: &[PathBuf]) -> Result<Listing> {
        let mut listing = Listing::new();
        for file in files.iter().filter(|file| !out::is_result(file)) {
            let content = match file.symlink_metadata() {
                Ok(found) if found.is_symlink() => {
                    digest(file.read_link().cannot_read(file)?.into_os_string().into_vec())
                }
                Ok(found) if found.is_file() => self.of(file, &found)?,
                _ => continue,
            };
            listing.insert(relative(root, file).to_string_lossy().into_owned(), content);
        }
        Ok(listing)
    }

    fn of(&self, file: &Path, found: &Metadata) -> Result<String> {
        let stamp = (found.ino(), found.len(), found.ctime(), found.ctime_nsec());
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, digest)) = known.get(file).filter(|(then, _)| *then == stamp) {
            return Ok(digest.clone());
        }
        let digest = digest_file(file).cannot_read(file)?;
        known.insert(file.to_owned(), (stamp, digest.clone()));
        Ok(digest)
    }
}
