//! The case file: all that it takes to run a failure again.
//!
//! These types are the format. Version 2 only adds keys to version 1, and the default of each is
//! what version 1 did.

mod stored_bus;
mod stored_reference;
mod stored_trial;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stallproof_support::{IoContext, Result, files, output};

use self::stored_bus::StoredBusRun;
use self::stored_trial::StoredTrial;
use super::compiled::Compiled;
use super::options::Options;
use crate::design::{Design, Rule, Settings};
use crate::trial::{Script, Search, Trial};

pub const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Case {
    version: u32,
    pub design: String,
    pub rule: Rule,
    edge: Option<u32>,
    /// The project's folder, from the case file's and from anywhere, so that either may be moved.
    pub root_from_case: Option<PathBuf>,
    pub root: PathBuf,
    pub bundled: bool,
    pub settings: Settings,
    pub seed: u64,
    pub only: Option<Search>,
    pub verilator: String,
    pub files: BTreeMap<PathBuf, String>,
    /// The outputs that the user's functions gave.
    pub computed: Vec<String>,
    /// Without either of these, the case is the whole check.
    pub run: Option<StoredTrial>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bus_run: Option<StoredBusRun>,
}

impl Case {
    pub fn new(
        compiled: &Compiled,
        design: &Design,
        options: &Options,
        (rule, edge): (Rule, Option<u32>),
        trial: Option<&Trial>,
    ) -> Self {
        // The folder is made only when there is something to put in it.
        let _ = output::create_folder(&options.out);
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let bus_run = trial.and_then(|trial| match &trial.script {
            Script::Bus(script) => Some(StoredBusRun::new(trial, script)),
            _ => None,
        });
        let of_streams = trial.filter(|_| bus_run.is_none());
        Self {
            version: VERSION,
            design: design.name.clone(),
            rule,
            edge,
            root_from_case: pathdiff::diff_paths(real(&design.root), real(&options.out)),
            root: design.root.clone(),
            bundled: compiled.is_bundled(),
            settings: design.settings.clone(),
            seed: design.seed,
            only: options.only,
            verilator: compiled.manifest.verilator.clone(),
            files: compiled.files.clone(),
            computed: design.functions.keys().cloned().collect(),
            run: of_streams.map(|trial| StoredTrial::new(trial, &design.settings)),
            bus_run,
        }
    }

    pub fn write(mut self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(&self).cannot("write", path)?;
        // A run that is too long to store can still be found again from its seed.
        if text.len() as u64 >= files::LIMIT_MIB << 20
            && (self.run.take().is_some() || self.bus_run.take().is_some())
        {
            return self.write(path);
        }
        output::write(path, text + "\n")
    }
}
