//! A project as the gate sees it. Under `--base` the lock, the policy and the list of designs are
//! the merge base's, so that a patch cannot clear itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stallproof_support::{Result, digest, files, refuse};

use super::git::Repository;
use super::lock::{LOCK_FILE, Listing, Lock, LockEntry, hash};
use super::pins::PinnedDesign;
use crate::design::{CONFIG_FILE, Config, Design, Policy, select_names};

/// What the patch is compared with, and what review has let through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub base: Option<String>,
    pub accept_lock: Option<String>,
}

pub struct Project {
    pub config: Config,
    pub lock: Lock,
    pub repository: Option<Repository>,
    /// With the base resolved to a commit.
    pub review: Review,
    /// The digest of the patch's own lock, policy and list of designs.
    pub lock_digest: String,
    /// The merge base's config and lock, where they are the ones that count.
    authority: Option<(Config, Lock)>,
    diff: Listing,
    untracked: BTreeSet<PathBuf>,
}

impl Project {
    pub fn open(here: &Path, review: &Review) -> Result<Self> {
        let config = Config::find(here)?;
        let (lock, repository) =
            (Lock::read(&config.root)?, Repository::of(&config.root.join(CONFIG_FILE))?);
        let mut project = Self::of(config, lock);
        project.review.accept_lock = review.accept_lock.clone().filter(|digest| !digest.is_empty());
        if let Some(accepted) =
            project.review.accept_lock.as_ref().filter(|accepted| **accepted != project.lock_digest)
        {
            refuse!(
                "--accept-lock {accepted} is not the digest of this lock and [gate], so they are not what was reviewed; the gate prints their digest when run without it"
            );
        }
        match (&review.base, &repository) {
            (None, _) => {}
            (Some(_), None) => refuse!(
                "--base needs a git repository, and {} is not part of one",
                project.config.root.display()
            ),
            (Some(revision), Some(repository)) => {
                let commit = repository.merge_base(revision)?;
                if project.review.accept_lock.is_none() {
                    project.authority = as_in(repository, &commit, here)?;
                }
                (project.diff, project.untracked) =
                    (repository.diff(&commit)?, repository.untracked()?);
                project.review.base = Some(commit);
            }
        }
        Ok(Self { repository, ..project })
    }

    /// A project that is judged by its own lock, outside git.
    pub fn of(config: Config, lock: Lock) -> Self {
        let names: Vec<_> = config.designs.iter().map(|design| &design.name).collect();
        let lock_digest = digest(serde_json::json!([lock, config.policy, names]).to_string());
        let (diff, untracked) = Default::default();
        Self {
            config,
            lock,
            repository: None,
            review: Review::default(),
            lock_digest,
            authority: None,
            diff,
            untracked,
        }
    }

    /// What keys the default ledger. It is the same for every clone, wherever CI puts it.
    pub fn identity(&self) -> String {
        let root = &self.config.root;
        let in_remote = |repository: &Repository| {
            Some(format!(
                "{} {}",
                repository.origin()?,
                root.strip_prefix(&repository.top).ok()?.display()
            ))
        };
        self.repository.as_ref().and_then(in_remote).unwrap_or_else(|| root.display().to_string())
    }

    pub fn policy(&self) -> &Policy {
        self.authority.as_ref().map_or(&self.config.policy, |(base, _)| &base.policy)
    }

    /// The designs that `wanted` names, or all. Those that the patch removes are among them.
    pub fn names(&self, wanted: &[String]) -> Result<Vec<String>> {
        let designs = self
            .config
            .designs
            .iter()
            .chain(self.authority.iter().flat_map(|(base, _)| &base.designs));
        let names: BTreeSet<_> = designs.map(|design| design.name.as_str()).collect();
        Ok(select_names(&Vec::from_iter(names), wanted)?.into_iter().map(String::from).collect())
    }

    pub fn design(&self, name: &str) -> Option<&Design> {
        let designs = &self.config.designs;
        designs
            .binary_search_by(|design| design.name.as_str().cmp(name))
            .ok()
            .map(|index| &designs[index])
    }

    fn base_entry(&self, name: &str) -> Option<&LockEntry> {
        self.authority.as_ref()?.1.design.get(name)
    }

    /// The lock that the design is judged by.
    pub fn locked(&self, name: &str) -> Option<&LockEntry> {
        self.base_entry(name).or(self.lock.design.get(name))
    }

    /// Whether the base has no lock for it.
    pub fn is_new(&self, name: &str) -> bool {
        self.review.base.is_some()
            && self.review.accept_lock.is_none()
            && self.base_entry(name).is_none()
    }

    /// What the patch changes that would bind the next one, if it were merged without review.
    pub fn unreviewed(&self, name: &str) -> Vec<String> {
        let own = self.lock.design.get(name).map(LockEntry::pins);
        let changes = [
            (
                *self.policy() != self.config.policy,
                format!("the patch changes [gate] in {CONFIG_FILE}"),
            ),
            (
                self.base_entry(name).is_some_and(|base| Some(base.pins()) != own),
                format!("the patch changes {LOCK_FILE}"),
            ),
        ];
        changes.into_iter().filter_map(|(changed, what)| changed.then_some(what)).collect()
    }

    /// The hash of the diff. An untracked file is part of it only if a pin covers it, so that a
    /// stray log does not make this checkout differ from host B's.
    pub fn patch_id(&self, pinned: Option<&PinnedDesign>) -> Result<String> {
        let Some(repository) = self.repository.as_ref().filter(|_| self.review.base.is_some())
        else {
            return Ok(pinned.map_or_else(|| digest(""), PinnedDesign::own_patch_id));
        };
        let mut diff = self.diff.clone();
        for file in pinned
            .iter()
            .flat_map(|pinned| pinned.files())
            .filter_map(|file| self.config.root.join(file).canonicalize().ok())
        {
            if let Some(path) = file
                .strip_prefix(&repository.top)
                .ok()
                .filter(|path| self.untracked.contains(*path))
            {
                diff.insert(
                    path.to_string_lossy().into_owned(),
                    format!("- {}", repository.content(path)?),
                );
            }
        }
        Ok(hash(&diff))
    }
}

/// The config and lock that a gate in `here` would have found in `commit`. Looking from `here`,
/// not from the patch's config, means that moving the config does not make its designs new.
fn as_in(repository: &Repository, commit: &str, here: &Path) -> Result<Option<(Config, Lock)>> {
    for directory in
        here.ancestors().map_while(|directory| directory.strip_prefix(&repository.top).ok())
    {
        let read = |name: &str| {
            let path = directory.join(name);
            let label = PathBuf::from(format!("{commit:.12}:{}", path.display()));
            repository
                .file_in(commit, &path)
                .map(|bytes| bytes.map(|bytes| (files::decode(&bytes), label)))
        };
        if let Some((text, label)) = read(CONFIG_FILE)? {
            let config = Config::parse(&text, &label, &repository.top.join(directory))?;
            let lock =
                read(LOCK_FILE)?.map(|(text, label)| Lock::parse(&text, &label)).transpose()?;
            return Ok(Some((config, lock.unwrap_or_default())));
        }
    }
    Ok(None)
}
