//! `stallproof.lock`: the oracle and fixtures that were reviewed, with enough detail to name what
//! has changed since.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stallproof_support::{Error, IoContext, Result, digest, files};

use crate::design::parse_toml;
use crate::triage::classifier::Locked;

pub const LOCK_FILE: &str = "stallproof.lock";
const VERSION: u32 = 1;

/// Digests or values, by name. It is sorted, so no directory's order counts.
pub type Listing = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    version: u32,
    #[serde(default)]
    pub design: BTreeMap<String, LockEntry>,
}

#[serde_with::apply(
    Listing => #[serde(default, skip_serializing_if = "Listing::is_empty")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockEntry {
    pub oracle_hash: String,
    pub fixture_epoch: String,
    /// What `$readmem` loads. Only a simulation can tell, and the gate hashes before it simulates.
    pub loaded: Vec<PathBuf>,
    pub contract: Listing,
    pub oracle: Listing,
    pub fixtures: Listing,
}

impl Default for Lock {
    fn default() -> Self {
        Self { version: VERSION, design: BTreeMap::new() }
    }
}

impl Lock {
    /// The lock in `root`, which is empty only if there is no such file.
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(LOCK_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&files::read(&path, files::LIMIT_MIB)?, &files::from_here(&path))
    }

    pub fn parse(text: &str, label: &Path) -> Result<Self> {
        parse_toml(text, label, VERSION).map_err(|error| Error::Input(format!("{error}\nThe lock is left as it is; if it is damaged, restore it, or delete it and run `stallproof lock`.")))
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        let path = root.join(LOCK_FILE);
        let text = toml::to_string(self).map_err(std::io::Error::other).cannot("write", &path)?;
        if text.len() as u64 >= files::LIMIT_MIB << 20 {
            stallproof_support::refuse!(
                "the lock would pass its limit of {} MiB; pin fewer files, or an archive of them",
                files::LIMIT_MIB
            );
        }
        files::write(
            &path,
            format!("# Written by `stallproof lock`. Commit it, and review its changes.\n{text}"),
        )
    }
}

impl LockEntry {
    pub fn new(
        contract: Listing,
        oracle: Listing,
        fixtures: Listing,
        loaded: Vec<PathBuf>,
    ) -> Self {
        let oracle_hash = digest(format!("{}\n{}", hash(&contract), hash(&oracle)));
        Self { oracle_hash, fixture_epoch: hash(&fixtures), loaded, contract, oracle, fixtures }
    }

    pub fn pins(&self) -> Locked {
        Locked { oracle_hash: self.oracle_hash.clone(), fixture_epoch: self.fixture_epoch.clone() }
    }

    /// What is not as `locked` has it: in the oracle if that differs, and otherwise in the fixtures.
    pub fn changes_from(&self, locked: &Self) -> Vec<String> {
        if self.oracle_hash == locked.oracle_hash {
            return differences(&locked.fixtures, &self.fixtures).collect();
        }
        let keys = differences(&locked.contract, &self.contract)
            .map(|change| format!("the design's {change}"));
        differences(&locked.oracle, &self.oracle).chain(keys).collect()
    }
}

/// The hash of a manifest with one `name value` line for each entry.
pub fn hash(listing: &Listing) -> String {
    // A line break in a name must not pass for the end of its line.
    let line = |(name, value): (&String, &String)| {
        format!("{} {value}\n", name.replace('\\', "\\\\").replace('\n', "\\n"))
    };
    digest(listing.iter().map(line).collect::<String>())
}

pub fn differences<'a>(before: &'a Listing, now: &'a Listing) -> impl Iterator<Item = String> + 'a {
    let changed = before.iter().filter_map(|(name, value)| match now.get(name) {
        None => Some(format!("{name} was removed")),
        Some(other) => (other != value).then(|| format!("{name} changed")),
    });
    changed.chain(
        now.keys()
            .filter(|name| !before.contains_key(*name))
            .map(|name| format!("{name} was added")),
    )
}
