//! The nightly regression: every design and seed through the gate, here, in shards or on Slurm.

mod folder;
mod history;
mod merge;
mod runner;
mod slurm;
mod suite;

pub use folder::{Folder, RunResult, would_remove};
pub use history::{History, Past};
pub use merge::{merge, open_shards};
pub use runner::{Progress, Runner, in_parallel};
pub use slurm::run_on_slurm;
pub use suite::{Shard, Suite};
