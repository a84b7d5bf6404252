//! The build cache: directories that appear whole or not at all, trimmed oldest first.
//!
//! A *shelf* holds the entries for one key, and the lock that its builder takes. A reader holds a
//! shared lock on its entry, which keeps `trim` away. Each entry is named by the checksum of its
//! files, so one that was cut off or altered is noticed, and is built again.

mod inputs;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use stallproof_support::{Error, IoContext, Result, Scratch, refuse};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

pub(crate) use self::inputs::Inputs;

const DEFAULT_LIMIT: u64 = 2 << 30;
const IN_USE: &str = "in-use";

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

    /// A folder of our own, so that `trim` never removes other files under the root.
    fn shelves(&self) -> PathBuf {
        self.root.join("builds-v1")
    }

    /// An undamaged entry under `key` that `fits`. If there is none, `build` fills a new directory.
    pub(crate) fn entry(
        &self,
        key: &str,
        fits: impl Fn(&Path) -> bool,
        build: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Entry> {
        let shelf = self.shelves().join(&key[..32]);
        let find = || {
            let mut entries = subdirectories(&shelf).filter_map(Entry::open);
            entries.find(|entry| fits(&entry.path) && is_whole(&entry.path))
        };
        if let Some(entry) = find() {
            return Ok(entry);
        }
        let _builder = lock_shelf(&shelf)?;
        if let Some(entry) = find() {
            return Ok(entry);
        }
        subdirectories(&shelf).filter(|path| !is_whole(path)).for_each(|path| _ = remove(&path));

        let staging = Scratch::new(&shelf, "staging")?;
        build(staging.path())?;
        File::create(staging.path().join(IN_USE)).cannot("write to", staging.path())?;
        let path = shelf.join(checksum(staging.path()).cannot("read", staging.path())?);
        if !is_whole(&path) {
            let _ = fs::remove_dir_all(&path);
            fs::rename(staging.path(), &path).cannot("create", &path)?;
        }
        // The builder's lock keeps `trim` away until the entry has its own.
        let entry = Entry::open(path.clone())
            .ok_or_else(|| Error::Machine(format!("cannot lock {}", path.display())))?;
        // Taking stock of a full cache costs as much as a small build. So it is done at random, about
        // once for each 64th of the limit that is added.
        if xxh3_64(path.as_os_str().as_encoded_bytes()) % (self.limit / 64 + 1) <= size(&path) {
            self.trim(self.limit);
        }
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
                (used.unwrap_or(SystemTime::UNIX_EPOCH), size(&path), path)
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

fn size(entry: &Path) -> u64 {
    let files = WalkDir::new(entry).into_iter().flatten();
    files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
}

fn is_whole(entry: &Path) -> bool {
    checksum(entry).is_ok_and(|name| entry.ends_with(name))
}

/// Covers the name and the bytes of each file. It is XXH3, since a precompiled header is 70 MB.
fn checksum(entry: &Path) -> io::Result<String> {
    let mut hasher = Xxh3Default::new();
    for file in WalkDir::new(entry).min_depth(1).sort_by_file_name() {
        let file = file?;
        hasher.update(format!("{:?} {}", file.file_name(), file.metadata()?.len()).as_bytes());
        let mut reader = BufReader::with_capacity(1 << 17, File::open(file.path())?);
        while let block @ [_, ..] = reader.fill_buf()? {
            hasher.update(block);
            let length = block.len();
            reader.consume(length);
        }
    }
    Ok(format!("{:032x}", hasher.digest128()))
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
    remove(path)?;
    if subdirectories(shelf).next().is_none() {
        let _ = fs::remove_dir_all(shelf);
    }
    Some(())
}

/// Removes an entry that is not in use. The caller holds the shelf's lock.
fn remove(path: &Path) -> Option<()> {
    let in_use = File::options().write(true).open(path.join(IN_USE)).ok();
    in_use.as_ref().map_or(Ok(()), File::try_lock).ok()?;
    fs::remove_dir_all(path).ok()
}
