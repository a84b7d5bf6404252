//! A design as the user states it: its files, its ports' roles and its contract.

mod behaviour;
mod bender;
mod builder;
mod ci;
mod config;
mod file_list;
mod flow;
mod formula;
mod function;
mod keys;
mod kind;
mod range;
mod rate;
mod role;
mod rule;
mod scalar;
mod settings;
#[cfg(all(test, feature = "cli"))]
mod tests;
mod value;

pub use behaviour::Behaviour;
#[cfg(feature = "cli")]
pub(crate) use bender::{Package, is_bender_manifest};
pub use builder::Design;
pub use ci::*;
pub use config::Config;
#[cfg(feature = "cli")]
pub use config::{CONFIG_FILE, CONFIG_VERSION, parse_toml, select_names};
pub use file_list::resolve;
pub use flow::{FirstCredits, MAX_CREDITS, MaxRate, PerSide, RamCollision};
pub use function::{Function, Item};
pub use kind::Kind;
pub use range::ValueRange;
pub use rate::Rate;
pub use role::Role;
pub use rule::{Rule, Rules};
pub use scalar::*;
pub use settings::*;
pub use value::{Value, hex, narrow};
