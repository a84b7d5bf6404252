//! The short runs that measure a bus block: its address map, and its data sheet.

mod candidates;
mod figures;
mod gaps;
mod map;
mod prober;
mod setup;
mod solve;
mod windows;

pub use setup::{as_stated, reading};

use self::prober::Prober;
use super::data_sheet::Measured;
use crate::catalogue::{Caveat, Gap};
use crate::testbench::Setup;
use crate::trial::{Context, Finding};

/// Measures the block, and gives `setup` the windows that traffic is aimed at. Every run is judged.
pub fn measure(
    context: &Context,
    setup: &mut Setup,
    measured: &mut Measured,
) -> Result<Vec<Caveat<Gap>>, Box<Finding>> {
    measured.paths = figures::paths(context, setup);
    let prober = Prober::new(context, setup)?;
    let maps = map::measure(&prober)?;
    let sheet = measured.bus.get_or_insert_default();
    sheet.map = map::describe(&maps, &setup.interface.buses);
    let (windows, gaps) = windows::choose(&prober, &maps, sheet)?;
    explain!(context, "traffic is aimed at {} windows of addresses", windows.len());
    setup.contract.windows = windows;
    figures::measure(&Prober::new(context, setup)?, measured)?;
    Ok(gaps)
}
