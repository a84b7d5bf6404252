//! APB as five channels: the setup phase transfers the request, and the last edge of the access
//! phase transfers the response.

use super::{BusBreach, BusWires, Link, Verdict};
use crate::design::Rule;
use crate::interface::{ApbPins, Channel, Part};

const WRITE: u8 = Channel::Aw.bit() | Channel::W.bit();

#[derive(Clone, Copy, Default)]
pub struct Phase {
    /// The transfer under way, or else the last one, is a write.
    is_write: bool,
    is_in_setup: bool,
    is_in_access: bool,
}

fn requests(is_write: bool) -> &'static [Channel] {
    if is_write { &[Channel::Aw, Channel::W] } else { &[Channel::Ar] }
}

impl Link<'_> {
    pub(super) fn drive_apb(&mut self, wires: &mut impl BusWires, pins: ApbPins) {
        match self.bus.is_subordinate {
            true => self.drive_request(wires, pins),
            false => self.drive_response(wires, pins),
        }
    }

    fn drive_request(&mut self, wires: &mut impl BusWires, pins: ApbPins) {
        if self.apb.is_in_access {
            // `pwdata` means nothing in a read, but it is kept still, as most requesters do.
            return wires.put(pins.enable, &[1]);
        }
        let (can_write, can_read) = (self.offered & WRITE == WRITE, !self.is_free(Channel::Ar));
        self.apb.is_in_setup = can_write || can_read;
        wires.put(pins.select, &[self.apb.is_in_setup.into()]);
        if !self.apb.is_in_setup {
            // While another subordinate is selected, every other signal may move.
            let junk = self.next_junk();
            wires.put(pins.enable, &[junk.unwrap_or(0) >> 8 & 1]);
            junk.iter().for_each(|junk| wires.put(pins.write, &[junk >> 9 & 1]));
            return [Channel::Aw, Channel::W, Channel::Ar]
                .into_iter()
                .for_each(|channel| self.drive_junk(wires, channel));
        }
        let is_write = can_write && !(can_read && self.apb.is_write);
        self.apb.is_write = is_write;
        wires.put(pins.enable, &[0]);
        wires.put(pins.write, &[is_write.into()]);
        if !is_write {
            self.drive_junk(wires, Channel::W);
            let strobes = self.bus.part(Channel::W, Part::Strobes);
            strobes.into_iter().for_each(|strobes| wires.put(strobes, &[0]));
        }
        requests(is_write).iter().for_each(|&channel| self.drive_offer(wires, channel));
    }

    fn drive_response(&mut self, wires: &mut impl BusWires, pins: ApbPins) {
        let response = Channel::response(self.apb.is_write);
        let answers = self.apb.is_in_access && !self.is_free(response);
        self.drive_junk(wires, Channel::R);
        if answers {
            self.drive_offer(wires, response);
            self.stale = u8::MAX;
        }
        // Outside the access phase, `pready` may have any value.
        let junk = self.next_junk().filter(|_| !self.apb.is_in_access).unwrap_or(0);
        pins.ready
            .iter()
            .for_each(|&ready| wires.put(ready, &[junk >> 8 & 1 | u64::from(answers)]));
    }

    pub(super) fn sample_apb(&mut self, wires: &impl BusWires, pins: ApbPins) -> Verdict {
        (self.shown, self.taken) = (0, 0);
        let response = Channel::response(self.apb.is_write);
        if !self.bus.is_subordinate {
            self.follow_requester(wires, pins)?;
        }
        if std::mem::take(&mut self.apb.is_in_setup) {
            self.taken = if self.apb.is_write { WRITE } else { Channel::Ar.bit() };
            self.apb.is_in_access = true;
        } else if self.apb.is_in_access && pins.ready.is_none_or(|it| wires.get(it, 0) == 1) {
            (self.taken, self.apb.is_in_access) = (response.bit(), false);
            if self.bus.is_subordinate {
                self.read_payload(wires, response);
            }
        }
        // What the DUT sent is shown, and what we sent is no longer on offer.
        self.shown = self.taken & !self.offered;
        self.offered &= !self.taken;
        Ok(())
    }

    /// Holds the DUT's own transfers to one edge of setup, and then to a steady access.
    fn follow_requester(&mut self, wires: &impl BusWires, pins: ApbPins) -> Verdict {
        let [select, enable, write] =
            [pins.select, pins.enable, pins.write].map(|signal| wires.get(signal, 0) == 1);
        let wrong = |signal, value: bool, why: &str| {
            let message = format!("{} is {}, {why}", self.name(signal), u8::from(!value));
            Err(BusBreach::new(Rule::Hold, message).expecting(Some(signal), &[value.into()]))
        };
        if self.apb.is_in_access {
            return match () {
                _ if !self.judges_hold => Ok(()),
                _ if !select => Err(self.withdrawn(pins.select, pins.ready)),
                _ if !enable => wrong(pins.enable, true, "but the setup phase lasts only one edge"),
                _ if write != self.apb.is_write => {
                    wrong(pins.write, !write, "but it must not change during a transfer")
                }
                _ => requests(write).iter().try_for_each(|&it| self.judge_payload(wires, it)),
            };
        }
        if select && enable && self.judges_hold {
            return wrong(pins.enable, false, "so this transfer has no setup phase");
        }
        if select {
            (self.apb.is_write, self.apb.is_in_setup) = (write, true);
            requests(write).iter().for_each(|&channel| self.read_payload(wires, channel));
        }
        Ok(())
    }
}
