//! Any legal manager of AXI4-Lite or APB, and the rules that it holds a subordinate to, as a circuit
//! around the netlist. It is to the proof what `model::bus::Manager` is to a simulation.

use stallproof_sim::formal::{System, Word, constant};
use stallproof_sim::netlist::{Net, Stepper};

use crate::design::{Behaviour, Rule};
use crate::interface::{ApbPins, Bus, Channel, Part, Signal, bits};
use crate::testbench::Setup;

/// The sizes of the monitor's counters. A block that outgrows them is not proved.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub outstanding: u32,
    pub wait: u32,
}

/// What one channel does on a step.
#[derive(Clone, Default)]
pub struct Choice {
    /// We make a new offer, or we are ready.
    pub acts: Option<Net>,
    pub payload: Vec<(Part, Word)>,
}

pub struct Monitor {
    /// Some rule breaks on this step, or a counter overflows.
    pub has_failed: Net,
    /// The step is outside every reset sequence.
    pub is_running: Net,
    /// For each bus, its channels.
    pub choices: Vec<[Choice; 5]>,
    /// Each free input, with its value.
    pub free: Vec<(Signal, Word)>,
}

/// Reads or writes of one port, for the rule `progress`.
struct Work {
    /// A whole request is on offer, or is inside.
    is_pending: Net,
    moves: Net,
    /// We are holding the block up: a response is stalled, or half of a write is missing.
    is_withheld: Net,
}

struct Builder<'a, 's> {
    system: &'s System,
    stepper: &'a mut Stepper<'s>,
    setup: &'a Setup,
    bounds: Bounds,
    is_in_reset: Net,
    is_running: Net,
    failures: Vec<(Rule, Net)>,
}

fn width_for(most: u32) -> usize {
    most.ilog2() as usize + 1
}

pub fn build<'s>(
    system: &'s System,
    stepper: &mut Stepper<'s>,
    setup: &Setup,
    bounds: Bounds,
) -> Monitor {
    let mut builder = Builder {
        system,
        stepper,
        setup,
        bounds,
        is_in_reset: Net::ZERO,
        is_running: Net::ONE,
        failures: Vec::new(),
    };
    let ends_reset = builder.sequence_resets();
    let (is_stirred, free) = builder.drive_controls();
    let buses = &setup.interface.buses;
    // Every input is driven before any output is read, since a path may lead from one to the other.
    let driven: Vec<_> = buses.iter().map(|bus| builder.drive(bus)).collect();
    let work = buses.iter().zip(&driven).flat_map(|(bus, driven)| match bus.apb {
        Some(pins) => vec![builder.follow_apb(pins, driven)],
        None => builder.follow_axi(bus, driven),
    });
    let work: Vec<_> = work.collect();
    builder.judge_progress(&work, is_stirred);

    builder.stepper.tick(&[Net::ONE]);
    for bus in buses.iter().filter(|bus| bus.apb.is_none()) {
        let valids =
            [Channel::B, Channel::R].into_iter().filter_map(|it| Some(bus.pins(it)?.valid));
        let raised =
            valids.flat_map(Signal::bits).filter_map(|bit| builder.stepper.read_after(bit));
        builder.failures.push((Rule::Reset, system.and(ends_reset, system.any(raised))));
    }
    let judged = builder.failures.iter().filter(|(rule, _)| !setup.contract.waived.contains(*rule));
    Monitor {
        has_failed: system.any(judged.map(|(_, net)| *net)),
        is_running: builder.is_running,
        free,
        choices: driven.into_iter().map(|it| it.map(|it| it.choice)).collect(),
    }
}

/// Our side of one channel.
#[derive(Clone)]
struct Driven {
    choice: Choice,
    /// Our valid, or our ready.
    level: Net,
    /// The latch that says that our offer of the step before still stands.
    stands: Net,
}

impl Builder<'_, '_> {
    fn write(&mut self, signal: Signal, value: &[Net]) {
        signal.bits().zip(value).for_each(|(bit, &net)| self.stepper.drive(bit, net));
    }

    fn read(&mut self, signal: Signal) -> Word {
        signal
            .bits()
            .map(|bit| self.stepper.read(bit).unwrap_or_else(|| self.system.input()))
            .collect()
    }

    fn free(&self, width: u32) -> Word {
        (0..width).map(|_| self.system.input()).collect()
    }

    /// A reset comes at power-up, and again on any step. Returns whether this is its last edge.
    fn sequence_resets(&mut self) -> Net {
        let (system, Setup { interface, environment, .. }) = (self.system, self.setup);
        if interface.resets.is_empty() {
            return Net::ZERO;
        }
        let (reset, end) =
            (environment.reset_cycles, environment.reset_cycles + environment.idle_cycles);
        let since = system.register(width_for(end));
        let starts = if self.setup.checks_reset() { system.input() } else { Net::ZERO };
        let age = system.mask(!starts, &since);
        self.is_in_reset = !system.reaches(&age, reset.into());
        self.is_running = system.reaches(&age, end.into());
        system.connect_word(&since, &system.count(&age, !self.is_running, Net::ZERO));
        for pin in interface.resets.iter().map(|reset| reset.pin) {
            self.write(
                pin.signal,
                &[if pin.inverted { !self.is_in_reset } else { self.is_in_reset }],
            );
        }
        system.is(&age, (reset - 1).into())
    }

    /// Returns whether the free inputs may be away from their rest on this step, and their values.
    fn drive_controls(&mut self) -> (Net, Vec<(Signal, Word)>) {
        let (system, Setup { interface, environment, .. }) = (self.system, self.setup);
        let mut free = Vec::new();
        if environment.stirred.is_empty() {
            return (Net::ZERO, free);
        }
        let is_stirred = system.and(self.is_running, system.input());
        for control in environment.stirred.iter().map(|&index| &interface.controls[index]) {
            let (width, words) = (control.signal.width, control.rest.words(control.signal.width));
            let rest: Word = bits(&words, 0, width).iter().by_vals().map(Net::from).collect();
            let value = system.choose(is_stirred, &rest, &self.free(width));
            self.write(control.signal, &value);
            free.push((control.signal, value));
        }
        (is_stirred, free)
    }

    fn drive(&mut self, bus: &Bus) -> [Driven; 5] {
        let system = self.system;
        let idle = || Driven { choice: Choice::default(), level: Net::ZERO, stands: Net::ZERO };
        let mut all = [(); 5].map(|()| idle());
        let Some(apb) = bus.apb else {
            for channel in Channel::ALL {
                let Some(pins) = bus.pins(channel) else { continue };
                let wants = system.and(self.is_running, system.input());
                all[channel as usize] = if channel.is_request() {
                    self.offer(bus, &[channel], wants)
                } else {
                    Driven {
                        choice: Choice { acts: Some(wants), payload: Vec::new() },
                        level: wants,
                        ..idle()
                    }
                };
                let pin = if channel.is_request() { Some(pins.valid) } else { pins.ready };
                pin.into_iter().for_each(|pin| self.write(pin, &[all[channel as usize].level]));
            }
            return all;
        };
        // An APB transfer is one offer, which stands from its setup phase until `pready`.
        let address = Channel::address(bus.has(Channel::Aw));
        let transfer =
            self.offer(bus, &[address, Channel::W], system.and(self.is_running, system.input()));
        let direction = match bus.halves().collect::<Vec<_>>()[..] {
            [is_write] => Net::from(is_write),
            _ => system.input(),
        };
        let is_write = self.held(transfer.stands, vec![direction])[0];
        let is_in_access = system.and(transfer.level, transfer.stands);
        self.write(apb.select, &[transfer.level]);
        self.write(apb.enable, &[system.mux(transfer.level, system.input(), is_in_access)]);
        self.write(apb.write, &[is_write]);
        for (channel, driven) in
            Channel::ALL.into_iter().zip(&mut all).filter(|(it, _)| it.is_request())
        {
            let is_own = if channel == Channel::Ar { !is_write } else { is_write };
            let acts = transfer.choice.acts.map(|acts| system.and(acts, is_own));
            *driven = Driven { choice: Choice { acts, ..transfer.choice.clone() }, ..transfer };
        }
        all
    }

    /// `new`, or what it was on the step before for as long as an offer stands.
    fn held(&self, stands: Net, new: Word) -> Word {
        let hold = |new: Net| {
            if new == Net::ZERO || new == Net::ONE {
                return new;
            }
            let before = self.system.latch(Some(false));
            let now = self.system.mux(stands, new, before);
            self.system.connect(before, now);
            now
        };
        new.into_iter().map(hold).collect()
    }

    /// Drives the payload of these channels with any legal value, which is held with the offer.
    fn offer(&mut self, bus: &Bus, channels: &[Channel], wants: Net) -> Driven {
        let (system, environment) = (self.system, &self.setup.environment);
        let (stands, mut payload) = (system.latch(Some(false)), Vec::new());
        for &(part, signal) in
            channels.iter().filter_map(|&it| bus.pins(it)).flat_map(|it| &it.parts)
        {
            let (width, mut value) = (signal.width as usize, self.free(signal.width));
            match part {
                Part::Other => value = constant(0, width),
                Part::Last | Part::Burst => value = constant(1, width),
                Part::Strobes if !environment.has(Behaviour::PartialWrite) => value.fill(Net::ONE),
                Part::Address if !environment.has(Behaviour::UnalignedBurst) => {
                    value
                        .iter_mut()
                        .take(bus.bytes.ilog2() as usize)
                        .for_each(|it| *it = Net::ZERO);
                }
                _ => {}
            }
            let value = self.held(stands, value);
            self.write(signal, &value);
            payload.push((part, value));
        }
        let level = system.and(self.is_running, system.or(stands, wants));
        Driven { choice: Choice { acts: Some(system.and(level, !stands)), payload }, level, stands }
    }

    fn follow_apb(&mut self, pins: ApbPins, driven: &[Driven; 5]) -> Work {
        let (system, Driven { level, stands, .. }) = (self.system, &driven[0]);
        let is_ready = pins.ready.map_or(Net::ONE, |ready| self.read(ready)[0]);
        let ends = system.all([*level, *stands, is_ready]);
        system.connect(*stands, system.and(*level, !ends));
        Work { is_pending: *level, moves: ends, is_withheld: Net::ZERO }
    }

    fn follow_axi(&mut self, bus: &Bus, driven: &[Driven; 5]) -> Vec<Work> {
        let system = self.system;
        let half = |is_write: bool| {
            let response = Channel::response(is_write);
            let (is_shown, is_taken) =
                self.follow_response(bus, response, driven[response as usize].level);
            let requests: &[_] = if is_write { &[Channel::Aw, Channel::W] } else { &[Channel::Ar] };
            let (mut moves, mut seen, mut levels) = (is_taken, Vec::new(), Vec::new());
            for &channel in requests {
                let Driven { level, stands, .. } = driven[channel as usize];
                let ready = bus.pins(channel).and_then(|pins| pins.ready);
                let is_accepted = system.and(level, ready.map_or(Net::ONE, |it| self.read(it)[0]));
                system.connect(stands, system.and(level, !is_accepted));
                // The transfers of this channel that have not been answered.
                let inside = system.register(width_for(self.bounds.outstanding + 1));
                let next = system.count(&inside, is_accepted, is_taken);
                system.connect_word(&inside, &system.mask(!self.is_in_reset, &next));
                let is_early =
                    system.and(is_accepted, self.setup.contract.allows_early_response.into());
                let is_unasked = system.all([is_shown, system.is(&inside, 0), !is_early]);
                self.failures.push((Rule::Response, is_unasked));
                self.failures.push((Rule::Halt, system.all(inside.iter().copied())));
                moves = system.or(moves, is_accepted);
                seen.push(inside);
                levels.push(level);
            }
            let has_some = |nth: usize| system.or(levels[nth], !system.is(&seen[nth], 0));
            // The other half of a write has been offered or accepted, and this one is not on offer.
            let lags = |nth: usize| {
                let (own, other) = (&seen[nth], &seen[1 - nth]);
                let is_behind = system.or(
                    system.less(own, other),
                    system.and(levels[1 - nth], system.equal(own, other)),
                );
                system.and(is_behind, !levels[nth])
            };
            let is_halved = if is_write { system.or(lags(0), lags(1)) } else { Net::ZERO };
            Work {
                is_pending: system.all((0..requests.len()).map(has_some)),
                moves,
                is_withheld: system.or(is_halved, system.and(is_shown, !is_taken)),
            }
        };
        bus.halves().map(half).collect()
    }

    /// Judges a response channel by itself. Returns whether it shows a response, and whether we take it.
    fn follow_response(&mut self, bus: &Bus, channel: Channel, is_ready: Net) -> (Net, Net) {
        let (system, Some(pins)) = (self.system, bus.pins(channel)) else {
            return (Net::ZERO, Net::ZERO);
        };
        let is_shown = system.and(!self.is_in_reset, self.read(pins.valid)[0]);
        let (was_stalled, mut holds) = (system.latch(Some(false)), is_shown);
        system.connect(was_stalled, system.and(is_shown, !is_ready));
        for &(part, signal) in &pins.parts {
            let (value, before) = (self.read(signal), system.register(signal.width as usize));
            system.connect_word(&before, &value);
            holds = system.and(holds, system.equal(&value, &before));
            let is_wrong = match part {
                Part::Response => system.is(&value, 1),
                Part::Last => !value[0],
                _ => Net::ZERO,
            };
            self.failures.push((Rule::Response, system.and(is_shown, is_wrong)));
        }
        self.failures.push((Rule::Hold, system.all([was_stalled, !self.is_in_reset, !holds])));
        (is_shown, system.and(is_shown, is_ready))
    }

    /// Counts the steps on which the block could move and does not. With `--fair`, the reads and the
    /// writes of each port are counted apart, so that one cannot stand in for another.
    fn judge_progress(&mut self, work: &[Work], is_stirred: Net) {
        let system = self.system;
        let is_withheld = system.any(work.iter().map(|it| it.is_withheld));
        for rivals in work.chunks(if self.setup.contract.is_fair { 1 } else { work.len().max(1) }) {
            let is_pending = system.any(rivals.iter().map(|it| it.is_pending));
            let moves = system.any(rivals.iter().map(|it| it.moves));
            let waits = system.all([is_pending, !moves, !is_stirred, self.is_running]);
            let waited = system.register(width_for(self.bounds.wait + 1));
            let next = system.count(&waited, !is_withheld, Net::ZERO);
            system.connect_word(&waited, &system.mask(waits, &next));
            self.failures
                .push((Rule::Progress, system.reaches(&waited, (self.bounds.wait + 1).into())));
        }
    }
}
