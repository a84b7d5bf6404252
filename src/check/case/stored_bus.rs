//! A run on a bus block, as a case file stores it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stallproof_sim::PowerUp;

use crate::design::{Behaviour, Value};
use crate::model::bus::BusScript;
use crate::testbench::Setup;
use crate::trial::Trial;
#[cfg(feature = "cli")]
use stallproof_support::{Result, refuse};

#[derive(Serialize, Deserialize)]
pub struct StoredBusRun {
    /// Each port with its bytes of data. The script knows a port by its place here.
    buses: Vec<(String, u32)>,
    /// The seed of the power-up state.
    power_up: u64,
    reset_cycles: u32,
    behaviours: Vec<Behaviour>,
    /// The value of each input that is on no bus, and those of them that move at random.
    rests: BTreeMap<String, Value>,
    stirred: Vec<String>,
    script: BusScript,
}

fn buses(setup: &Setup) -> Vec<(String, u32)> {
    setup.interface.buses.iter().map(|bus| (bus.name.clone(), bus.bytes)).collect()
}

impl StoredBusRun {
    pub fn new(Trial { setup, power_up, .. }: &Trial, script: &BusScript) -> Self {
        let Setup { interface, environment, .. } = setup;
        let name = |index: usize| interface.name(interface.controls[index].signal);
        let rests =
            interface.controls.iter().enumerate().map(|(index, it)| (name(index), it.rest.clone()));
        Self {
            buses: buses(setup),
            power_up: if let PowerUp::Random(seed) = power_up { *seed } else { 0 },
            reset_cycles: environment.reset_cycles,
            behaviours: environment.behaviours.clone(),
            rests: rests.collect(),
            stirred: environment.stirred.iter().map(|&index| name(index)).collect(),
            script: script.clone(),
        }
    }

    /// The trial, on the block as it is now. An error is the end of a sentence about the file.
    #[cfg(feature = "cli")]
    pub fn trial(self, mut setup: Setup) -> Result<Trial> {
        /// No wait that this program stores comes near this.
        const LIMIT: u32 = 1 << 17;
        let (script, ports) = (self.script, &setup.interface.buses);
        if self.buses != buses(&setup) || !script.transactions.iter().all(|it| it.fits(ports)) {
            refuse!("has transactions that the block's ports no longer fit; run the check again");
        }
        if !(1..=LIMIT).contains(&self.reset_cycles)
            || script.pause > LIMIT
            || !script.pace.len().is_multiple_of(ports.len().max(1))
            || !script.transactions.is_sorted_by_key(|transaction| transaction.group)
        {
            refuse!("has a run that this program would not have made; run the check again");
        }
        (setup.environment.reset_cycles, setup.environment.stirred) =
            (self.reset_cycles, Vec::new());
        setup.environment.behaviours = self.behaviours;
        for (index, control) in setup.interface.controls.iter_mut().enumerate() {
            let name = control.signal.name(&setup.interface.ports);
            let rest = self.rests.get(&name).filter(|rest| rest.fits(control.signal.width));
            control.rest = rest.unwrap_or(&control.rest).clone();
            setup.environment.stirred.extend(self.stirred.contains(&name).then_some(index));
        }
        Ok(Trial::on_bus(setup, PowerUp::Random(self.power_up), script))
    }
}
