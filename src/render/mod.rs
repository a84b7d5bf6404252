//! Shows results: in the terminal, as JUnit XML, on GitHub and as a page. No verdict is decided here.

mod bus_sheet;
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
