//! The build cache: directories that appear whole or not at all, trimmed oldest first.
//!
//! A *shelf* holds the entries for one key, and the lock that its builder takes. A reader holds a
//! shared lock on its entry, which keeps `trim` away.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use stallproof_support::{Error, IoContext, Result, Scratch, refuse};
use walkdir::WalkDir;

const DEFAULT_LIMIT: u64 = 2 << 30;
const IN_USE: &str = "in-use";
const STAGING: &str = "staging";

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
    limit: u64,
}

#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

impl Cache {
    /// The user's cache, or where `STALLPROOF_CACHE` says.
    pub fn from_env() -> Result<Self> {
        let root = match std::env::var_os("STALLPROOF_CACHE").filter(|root| !root.is_empty()) {
            Some(root) => std::path::absolute(&root).cannot("find", &root)?,
            None => directories::ProjectDirs::from("", "", "stallproof")
                .ok_or(Error::Machine("no home directory: set STALLPROOF_CACHE".into()))?
                .cache_dir()
                .to_owned(),
        };
        let limit = match std::env::var("STALLPROOF_CACHE_MIB") {
            Err(_) => DEFAULT_LIMIT,
            Ok(text) => match text.parse::<u32>() {
                Ok(mebibytes) => u64::from(mebibytes) << 20,
                Err(_) => refuse!("STALLPROOF_CACHE_MIB is `{text}`; give a whole number of MiB"),
            },
        };
        Ok(Self { root, limit })
    }

    pub fn at(root: PathBuf) -> Self {
        Self { root, limit: DEFAULT_LIMIT }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// The version in this name changes with the layout, and keeps `trim` off other files.
    fn shelves(&self) -> PathBuf {
        self.root.join("builds-v1")
    }

    /// An entry under `key` that `fits`, made by `build` if there is none. `build` fills the
    /// directory that it is given, and returns the entry's name.
    pub(crate) fn entry(
        &self,
        key: &str,
        fits: impl Fn(&Path) -> bool,
        build: impl FnOnce(&Path) -> Result<String>,
    ) -> Result<Entry> {
        let shelf = self.shelves().join(&key[..32]);
        let find = || entries(&shelf).filter_map(Entry::open).find(|entry| fits(&entry.path));
        if let Some(entry) = find() {
            return Ok(entry);
        }
        let _builder = lock_shelf(&shelf)?;
        if let Some(entry) = find() {
            return Ok(entry);
        }

        let scratch = Scratch::new(&shelf, STAGING)?;
        let staging = scratch.path().to_owned();
        let path = shelf.join(&build(&staging)?[..32]);
        File::create(staging.join(IN_USE)).cannot("write to", &staging)?;
        let mut entry = Entry::open(staging.clone())
            .ok_or_else(|| Error::Machine(format!("cannot lock {}", staging.display())))?;
        // Anything already there did not fit, so it is damaged.
        let _ = fs::remove_dir_all(&path);
        fs::rename(&staging, &path).cannot("create", &path)?;
        entry.path = path;
        self.trim(self.limit);
        Ok(entry)
    }

    pub fn usage(&self) -> Usage {
        let stock = self.stock();
        Usage { entries: stock.len(), bytes: stock.iter().map(|(_, bytes, _)| bytes).sum() }
    }

    /// Removes the entries that have gone longest unused, until at most `limit` bytes remain or
    /// all that remain are in use.
    pub fn trim(&self, limit: u64) {
        let stock = self.stock();
        let mut total: u64 = stock.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, path) in stock {
            if total <= limit {
                break;
            }
            if evict(&path).is_some() {
                total -= bytes;
            }
        }
    }

    /// Every entry with its last use and size, oldest first.
    fn stock(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let mut stock: Vec<_> = subdirectories(&self.shelves())
            .flat_map(|shelf| subdirectories(&shelf))
            .map(|path| {
                let used = fs::metadata(path.join(IN_USE)).and_then(|file| file.modified());
                let files = WalkDir::new(&path).into_iter().flatten();
                let bytes = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
                (used.unwrap_or(SystemTime::UNIX_EPOCH), bytes, path)
            })
            .collect();
        stock.sort();
        stock
    }
}

/// A finished entry, safe from trimming while this lives.
#[derive(Debug)]
pub(crate) struct Entry {
    pub path: PathBuf,
    _in_use: File,
}

impl Entry {
    fn open(path: PathBuf) -> Option<Self> {
        let in_use = File::open(path.join(IN_USE)).ok()?;
        in_use.lock_shared().ok()?;
        // A read-only cache still serves; it only forgets the order of use.
        let _ = in_use.set_modified(SystemTime::now());
        // It may have been evicted while we waited for the lock.
        path.join(IN_USE).exists().then_some(Self { path, _in_use: in_use })
    }
}

fn subdirectories(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let children = fs::read_dir(directory).into_iter().flatten().flatten();
    children.map(|child| child.path()).filter(|path| path.is_dir())
}

fn entries(shelf: &Path) -> impl Iterator<Item = PathBuf> {
    let staged = |path: &Path| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGING))
    };
    subdirectories(shelf).filter(move |path| !staged(path))
}

fn lock_shelf(shelf: &Path) -> Result<File> {
    let path = shelf.join("lock");
    loop {
        fs::create_dir_all(shelf).cannot("create the build cache at", shelf)?;
        let lock = File::create(&path).cannot("write to the build cache at", shelf)?;
        lock.lock().cannot("lock", &path)?;
        // Eviction removes an empty shelf, lock and all.
        if path.exists() {
            return Ok(lock);
        }
    }
}

/// Removes an entry, or an abandoned staging directory, unless someone is using its shelf or it.
fn evict(path: &Path) -> Option<()> {
    let shelf = path.parent()?;
    let builder = File::create(shelf.join("lock")).ok()?;
    builder.try_lock().ok()?;
    if let Ok(in_use) = File::options().write(true).open(path.join(IN_USE)) {
        in_use.try_lock().ok()?;
        // Without this file it is no entry, so a kill from here on leaves nothing half usable.
        fs::remove_file(path.join(IN_USE)).ok()?;
    }
    fs::remove_dir_all(path).ok()?;
    if subdirectories(shelf).next().is_none() {
        let _ = fs::remove_dir_all(shelf);
    }
    Some(())
}
