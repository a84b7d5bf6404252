//! What every probe and engine of one check shares.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::client::Client;
use super::finding::Search;
use super::generator::Generator;
use super::hints::Hints;
use super::references::References;
use super::run::Run;
use super::spool::Spool;
use crate::catalogue::{Refusable, refuse_as};
use crate::design::Settings;
use crate::interface::Interface;
use crate::testbench::{Setup, Traffic, VerilatorTestbench, rejection};
use serde::{Deserialize, Serialize};
use stallproof_sim::{Model, PowerUp};

/// What the worker is asked to check.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub interface: Interface,
    pub settings: Settings,
    pub references: References,
    pub seed: u64,
    pub jobs: usize,
    pub only: Option<Search>,
    /// The proof has one of this many equal parts of its budget.
    pub shares: u32,

    pub is_verbose: bool,
}

impl Plan {
    pub fn power_up(&self) -> PowerUp {
        PowerUp::Random(self.seed)
    }
}

pub struct Context<'a> {
    pub dut: &'a Model,
    pub plan: &'a Plan,
    pub client: &'a dyn Client,
    loaded: Mutex<BTreeSet<PathBuf>>,
    reference: OnceLock<Model>,
    hints: OnceLock<Hints>,
    /// The user's vectors, once they have been read.
    pub(super) vectors: OnceLock<Spool>,
}

impl<'a> Context<'a> {
    pub fn new(dut: &'a Model, plan: &'a Plan, client: &'a dyn Client) -> Self {
        Self {
            dut,
            plan,
            client,
            loaded: Mutex::default(),
            reference: OnceLock::new(),
            hints: OnceLock::new(),
            vectors: OnceLock::new(),
        }
    }

    /// The module that `--against` names.
    pub fn reference_model(&self) -> &Model {
        self.reference.get_or_init(|| {
            let (directory, _) = self.plan.references.module.as_ref().expect("there is one");
            Model::load(directory).unwrap_or_else(|error| panic!("{error}"))
        })
    }

    pub fn hints(&self) -> &Hints {
        self.hints.get_or_init(|| Hints::new(self.dut, &self.plan.interface))
    }

    pub fn generator<'s>(&self, setup: &'s Setup) -> Generator<'s> {
        Generator::new(setup)
    }

    /// Sixteen different items from each source, each a packet of its own.
    pub fn singles(&self, setup: &Setup) -> Arc<Traffic> {
        self.generator(setup).distinct(16, &[1], self.plan.seed)
    }

    /// This check's own power-up state, and some others that show whether an outcome depends on it.
    pub fn power_ups(&self) -> impl Iterator<Item = PowerUp> + use<> {
        let seed = self.plan.seed;
        (0..=8).map(move |step| PowerUp::Random(seed.wrapping_add(step)))
    }

    /// Runs a script on a new testbench, from this check's own power-up state.
    pub fn run<T>(
        &self,
        setup: &Setup,
        traffic: &Arc<Traffic>,
        script: impl FnOnce(&mut Run) -> T,
    ) -> T {
        self.run_from(self.plan.power_up(), setup, traffic, script)
    }

    pub fn run_from<T>(
        &self,
        power_up: PowerUp,
        setup: &Setup,
        traffic: &Arc<Traffic>,
        script: impl FnOnce(&mut Run) -> T,
    ) -> T {
        let mut testbench = VerilatorTestbench::power_up(self.dut, setup, traffic, power_up, None);
        let result = script(&mut Run::new(&mut testbench));
        self.note_loads(&testbench);
        result
    }

    pub fn note_loads(&self, testbench: &VerilatorTestbench) {
        self.note_files(testbench.simulator.ports.loaded_files());
    }

    pub fn note_files(&self, loaded: Vec<PathBuf>) {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner).extend(loaded);
    }

    /// The files that any testbench has given to `$readmem`.
    pub fn loaded_files(&self) -> Vec<PathBuf> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Whether a snapshot holds all of the design's state.
    pub fn can_snapshot(&self) -> bool {
        self.dut.manifest().hidden.is_empty()
    }
}

/// Refuses a design that lacks a file that it loads, or rejects its parameters, as it powers up.
pub fn refuse_bad_start(testbench: &VerilatorTestbench) -> Refusable<()> {
    let ports = &testbench.simulator.ports;
    require(&ports.loaded_files())?;
    ports.first_fault.as_ref().and_then(rejection).map_or(Ok(()), Err)
}

/// Verilator only warns of a missing `$readmem` file, and runs on with a memory full of junk.
pub fn require(loaded: &[PathBuf]) -> Refusable<()> {
    match loaded.iter().find(|file| !file.is_file()) {
        Some(file) => refuse_as!(
            MissingFile,
            "the RTL loads {} with $readmem, and there is no such file; the path is taken from the project's folder",
            file.display()
        ),
        None => Ok(()),
    }
}
