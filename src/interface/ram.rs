//! Describes the RAM that is attached to a FIFO controller, and sets how it behaves.

use stallproof_sim::{Ram, ReadDuringWrite};
use stallproof_support::text::{count, list};

use super::block::{Interface, OutsideRam};
use crate::design::{RamCollision, Value};

impl OutsideRam {
    /// Whether a read can meet a write. One through logic alone sees the old word until the edge.
    pub fn can_collide(&self) -> bool {
        self.ports.has_one_clock() && self.latency > Some(0)
    }

    pub(super) fn describe(&self) -> String {
        let Ram { write_address, write_data, .. } = &self.ports;
        let doubt = if self.is_latency_guessed {
            " (a guess, since none works; see --ram-latency)"
        } else {
            ""
        };
        let latency = self.latency.map(|edges| format!(", read latency {edges}{doubt}"));
        format!(
            "{} of {}{}, on {}",
            count(1_u32 << write_address.width, "word"),
            count(write_data.width, "bit"),
            latency.unwrap_or_default(),
            list(self.ports.ports())
        )
    }
}

impl Interface {
    /// Sets how the RAM behaves, if there is one.
    pub fn set_ram(&mut self, latency: Option<u32>, collision: Option<RamCollision>) {
        let Some(ram) = &mut self.ram else { return };
        (ram.latency, ram.collision) = (latency, collision);
        let read = match collision {
            Some(RamCollision::Old) => ReadDuringWrite::Old,
            Some(RamCollision::New) => ReadDuringWrite::New,
            None => ReadDuringWrite::Unknown,
        };
        let value = Value::from(u128::from(Ram::setting(latency.unwrap_or(0), read)));
        let control = self.controls.iter_mut().find(|control| control.signal == ram.setting);
        control.into_iter().for_each(|control| control.rest.clone_from(&value));
    }

    /// Makes the RAM give an unknown word to a read that meets a write.
    pub fn spoil_ram_collisions(&mut self) {
        self.set_ram(self.ram.as_ref().and_then(|ram| ram.latency), None);
    }
}
