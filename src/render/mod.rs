//! The forms that results are shown in. Nothing here decides anything.

#[cfg(feature = "cli")]
pub mod github;
#[cfg(feature = "cli")]
pub mod html;
#[cfg(feature = "cli")]
pub mod junit;
#[cfg(feature = "cli")]
pub mod ledger;
#[cfg(feature = "cli")]
mod regression;
mod summary;
#[cfg(feature = "cli")]
pub mod survey;
pub mod terminal;
#[cfg(feature = "cli")]
pub mod triage;
