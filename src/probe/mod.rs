//! The short runs that learn how a block works and measure its data sheet.
//!
//! [`learn`] runs first and settles what port names cannot tell. [`measure`] then takes the figures.

/// Under `--verbose`, says what a probe tried, what it saw and what it concluded.
macro_rules! explain {
    ($context:expr, $($sentence:tt)*) => {
        if $context.plan.is_verbose {
            let probe = module_path!().rsplit("::").next().unwrap_or_default();
            $context.client.explain(format!("probe {probe}: {}", format_args!($($sentence)*)));
        }
    };
}

pub mod bus;
mod conventions;
mod copied_input;
mod copies;
mod credits;
mod data_sheet;
mod domains;
mod drops;
mod flush;
mod holes;
mod journal;
mod layout;
pub mod learn;
pub mod measure;
mod no_ready;
mod packets;
mod paths;
mod payload;
mod qualifiers;
mod ram;
mod reset_outputs;
mod rests;
mod routing;
mod sidebands;
mod status;
pub mod survivors;
mod timing;
mod transform;
mod undisturbed;

pub use data_sheet::{CutThrough, Figures, Measured, Region};
pub use measure::test_claim;
pub use undisturbed::hands_on;
