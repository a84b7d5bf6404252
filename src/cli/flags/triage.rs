//! The flags that name the base, the host and the ledger.

use std::path::PathBuf;

use clap::Args;
use stallproof_support::{Result, refuse};

use crate::cli::console::Console;
use crate::triage::gate::{Project, Review};
use crate::triage::ledger::{Ledger, default_path};

#[derive(Args)]
pub struct ReviewFlags {
    /// Take the lock, [gate] and the list of designs from the merge base of REV and HEAD
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Use the patch's own lock and [gate], if this is their digest
    #[arg(long, value_name = "DIGEST")]
    accept_lock: Option<String>,
}

impl ReviewFlags {
    pub fn review(&self) -> Review {
        Review { base: self.base.clone(), accept_lock: self.accept_lock.clone() }
    }
}

#[derive(Args)]
pub struct HostFlags {
    /// This host's name [default: $STALLPROOF_HOST_ID, or the host name]
    #[arg(long, value_name = "NAME")]
    host_id: Option<String>,
}

impl HostFlags {
    pub fn id(&self) -> Result<String> {
        let from_env = std::env::var("STALLPROOF_HOST_ID").ok().filter(|id| !id.is_empty());
        let id = self
            .host_id
            .clone()
            .or(from_env)
            .unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into());
        if id.trim().is_empty() {
            refuse!("host_id is empty; give --host-id a name");
        }
        Ok(id)
    }
}

#[derive(Args)]
pub struct LedgerFlags {
    /// The ledger's file, or `none` [default: one for the project in the user's data directory]
    #[arg(long, value_name = "PATH")]
    ledger: Option<PathBuf>,
}

impl LedgerFlags {
    /// The ledger's file, if the flag names one.
    pub fn named(&self, console: &Console) -> Option<PathBuf> {
        self.ledger
            .as_ref()
            .filter(|path| path.as_os_str() != "none")
            .map(|path| console.path(path))
    }

    /// The ledger to write to, which is started if need be.
    pub fn open(&self, console: &Console, project: &Project) -> Result<Option<Ledger>> {
        match &self.ledger {
            Some(path) if path.as_os_str() == "none" => Ok(None),
            Some(path) => Ledger::open(&console.path(path)).map(Some),
            None => Ledger::open(&default_path(project)?).map(Some),
        }
    }

    /// The ledger to read. One that is named must exist, and needs no project.
    pub fn existing(&self, console: &Console) -> Result<Ledger> {
        let path = match &self.ledger {
            Some(path) => console.path(path),
            None => {
                let project = Project::open(&console.here, &Review::default())?;
                return Ledger::open(&default_path(&project)?);
            }
        };
        if !path.exists() {
            refuse!("there is no ledger at {}; `stallproof gate` starts one", path.display());
        }
        Ledger::open(&path)
    }
}
