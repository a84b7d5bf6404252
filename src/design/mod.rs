//! A design as the user states it: its files, its ports' roles and its contract.

mod builder;
mod config;
mod file_list;
mod function;
mod role;
mod rule;
mod settings;
mod value;

pub use builder::Design;
pub use config::{Config, DEFAULT_SEED, MAX_REPLAY_BUDGET};
pub use file_list::resolve;
pub use function::{Function, Item, apply};
pub use role::Role;
pub use rule::{Rule, Rules};
pub use settings::{CycleModel, MAX_CAPACITY, Scalar, Settings};
pub use value::{Value, hex, narrow};
#[cfg(feature = "cli")]
pub use {
    config::{CONFIG_FILE, CONFIG_VERSION, Policy, parse_toml, select_names},
    settings::{Regression, RtlRole},
};
