//! The forms that results are shown in. Nothing here decides anything.

#[cfg(feature = "cli")]
pub mod html;
#[cfg(feature = "cli")]
pub mod junit;
mod summary;
pub mod terminal;
#[cfg(feature = "cli")]
pub mod triage;
