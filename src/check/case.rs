//! The case file: all that it takes to run a failure again.

#[cfg(feature = "cli")]
mod replay;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stallproof_sim::PowerUp;
use stallproof_support::{IoContext, Result, files};

#[cfg(feature = "cli")]
pub use self::replay::{Replay, replay};
use super::{Compiled, Options};
use crate::check::Failure;
use crate::design::{Design, Rule, Settings, Value};
use crate::interface::Interface;
use crate::scoreboard::Field;
use crate::search::{Script, Search, Sizing, Trial};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Case {
    version: u32,
    design: String,
    rule: Rule,
    edge: Option<u32>,
    /// The project's folder, from the case file's and from anywhere, so that either may be moved.
    root_from_case: Option<PathBuf>,
    root: PathBuf,
    bundled: bool,
    settings: Settings,
    seed: u64,
    only: Option<Search>,
    verilator: String,
    files: BTreeMap<PathBuf, String>,
    /// The outputs that the user's functions gave.
    computed: Vec<String>,
    /// Without this, the case is the whole check.
    run: Option<StoredRun>,
}

/// Items are stored by port name, so that a case outlives a change to the ports around them.
#[derive(Serialize, Deserialize)]
struct StoredRun {
    terms: Sizing,
    power_up: PowerUp,
    inputs: BTreeMap<String, Vec<Value>>,
    computed: BTreeMap<String, Vec<Value>>,
    repeats: bool,
    script: Script,
}

impl Case {
    pub fn new(
        compiled: &Compiled,
        design: &Design,
        options: &Options,
        failure: &Failure,
        run: Option<(&Interface, Sizing, &Trial)>,
    ) -> Self {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self {
            version: VERSION,
            design: design.name.clone(),
            rule: failure.rule,
            edge: failure.edge,
            root_from_case: pathdiff::diff_paths(real(&design.root), real(&options.out)),
            root: design.root.clone(),
            bundled: compiled.is_bundled(),
            settings: design.settings.clone(),
            seed: design.seed,
            only: options.only,
            verilator: compiled.manifest.verilator.clone(),
            files: compiled.files.clone(),
            computed: design.functions.keys().cloned().collect(),
            run: run.map(|(interface, terms, trial)| StoredRun::new(interface, terms, trial)),
        }
    }

    pub fn write(mut self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(&self).cannot("write", path)?;
        // A run that is too long to store can still be found again from its seed.
        if text.len() as u64 >= files::LIMIT_MIB << 20 && self.run.take().is_some() {
            return self.write(path);
        }
        files::write(path, text + "\n")
    }
}

impl StoredRun {
    fn new(
        interface: &Interface,
        terms: Sizing,
        Trial { power_up, traffic, script }: &Trial,
    ) -> Self {
        let column = |field: &Field, is_input: bool| {
            let row = |item| if is_input { traffic.input(item) } else { traffic.output(item) };
            let values =
                (0..traffic.len()).map(|item| Value::from_words(&row(item)[field.words.clone()]));
            (interface.name(field.port).to_owned(), values.collect())
        };
        let computed = interface.layout.outputs.iter().filter(|field| field.source.is_none());
        Self {
            terms,
            power_up: *power_up,
            inputs: interface.layout.inputs.iter().map(|field| column(field, true)).collect(),
            computed: computed.map(|field| column(field, false)).collect(),
            repeats: traffic.repeats,
            script: script.clone(),
        }
    }
}
