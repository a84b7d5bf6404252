//! A thread pool with a testbench for each thread.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use rayon::ThreadPool;
use stallproof_sim::PowerUp;
use stallproof_support::{Error, Result};

use super::testbench::{Setup, Testbench};

pub struct TestbenchPool<'a> {
    pub setup: Setup<'a>,
    pub power_up: PowerUp,
    pub pool: ThreadPool,
    rigs: Vec<Mutex<Option<Testbench<'a>>>>,
    loaded: Mutex<BTreeSet<PathBuf>>,
}

impl<'a> TestbenchPool<'a> {
    pub fn new(setup: Setup<'a>, power_up: PowerUp, jobs: usize) -> Result<Self> {
        // Verilator keeps wide temporaries on the stack.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(64 << 20).build();
        let pool = pool.map_err(|error| {
            Error::Machine(format!("cannot start {jobs} threads: {error}; lower --jobs"))
        })?;
        Ok(Self {
            setup,
            power_up,
            pool,
            rigs: (0..jobs).map(|_| Mutex::default()).collect(),
            loaded: Mutex::default(),
        })
    }

    /// Lends this thread's testbench, in whatever state it was left: `work` must restore a snapshot.
    pub fn with_rig<T>(&self, work: impl FnOnce(&mut Testbench<'a>) -> T) -> T {
        let slot = &self.rigs[self.pool.current_thread_index().unwrap_or(0)];
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        work(slot.get_or_insert_with(|| Testbench::new(self.setup, self.power_up, None)))
    }

    /// Lends a new testbench, ready for edge 0.
    pub fn with_new_rig<T>(
        &self,
        power_up: PowerUp,
        work: impl FnOnce(&mut Testbench<'a>) -> T,
    ) -> T {
        let mut testbench = Testbench::new(self.setup, power_up, None);
        let result = work(&mut testbench);
        self.note_loads(&testbench);
        result
    }

    fn note_loads(&self, testbench: &Testbench) {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner).extend(testbench.loaded_files());
    }

    /// The files that any testbench has given to `$readmem`.
    pub fn loaded_files(mut self) -> Vec<PathBuf> {
        let rigs = std::mem::take(&mut self.rigs)
            .into_iter()
            .filter_map(|testbench| testbench.into_inner().ok()?);
        rigs.for_each(|testbench| self.note_loads(&testbench));
        self.loaded.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }
}
