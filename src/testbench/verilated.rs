//! The testbench on Verilator: its ports, its power-up and its snapshots.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stallproof_sim::{Fault, FaultKind, Instance, Model, PowerUp, Snapshot, Snapshots};

use super::concrete::{Concrete, Ports};
use super::heartbeat::Heartbeat;
use super::sequencer::Instant;
use super::setup::Setup;
use super::step::Testbench;
use super::traffic::Traffic;
use super::violation::Violation;
use crate::interface::{Interface, Pin, Signal, Stream, bits, copy_bits};
use crate::protocol::{Pack, Unpack, Wires};

pub type VerilatorTestbench<'a> = Testbench<'a, Concrete<'a, Verilated<'a>>>;

pub struct Verilated<'a> {
    model: &'a Model,
    instance: Instance,
    /// The step under way, and the time of the last evaluation.
    cycle: u64,
    time: u64,
    fault: Option<Box<Fault>>,
    /// The simulator gave up, and must not be evaluated again.
    is_dead: bool,
    /// What the design did at time 0.
    pub first_fault: Option<Fault>,
    heartbeat: Heartbeat,
    /// Each source's valid and each sink's ready.
    requests: Vec<Pin>,
    /// Room for the testbench's own state, so that saving does not allocate.
    packed: Vec<u8>,
}

impl<'a> Verilated<'a> {
    pub fn power_up(
        model: &'a Model,
        setup: &Setup,
        power_up: PowerUp,
        waveform: Option<&Path>,
    ) -> Self {
        let requests = setup.interface.handshake_inputs().collect();
        Self::start(model, &setup.interface, requests, power_up, waveform)
    }

    /// A module with no clock and no handshake, for [`Self::evaluate`].
    pub fn combinational(model: &'a Model, interface: &Interface) -> Self {
        Self::start(model, interface, Vec::new(), PowerUp::Zeros, None)
    }

    /// Puts an item on each of these sources, and lets logic settle.
    pub fn evaluate<'i>(&mut self, items: impl Iterator<Item = (&'i Stream, &'i [u64])>) {
        for (source, row) in items {
            source
                .fields
                .iter()
                .for_each(|field| self.write(field.signal, &row[field.words.clone()]));
        }
        self.settle(Instant::Rise);
    }

    fn start(
        model: &'a Model,
        interface: &Interface,
        requests: Vec<Pin>,
        power_up: PowerUp,
        waveform: Option<&Path>,
    ) -> Self {
        let heartbeat = Heartbeat::new();

        // Power-ups take turns, so the watchdog starts only in this callback.
        let (instance, first_fault) = model.power_up(power_up, waveform, |instance| {
            heartbeat.beat();
            // The reset starts inactive, so that an asynchronous one sees an edge.
            interface
                .clocks_and_resets()
                .chain(requests.iter().copied())
                .for_each(|pin| write(instance, model, pin.signal, &[pin.inverted.into()]));
            for control in &interface.controls {
                write(instance, model, control.signal, &control.rest.words(control.signal.width));
            }
        });
        heartbeat.beat();
        let is_dead = first_fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::Fatal);
        Self {
            model,
            instance,
            cycle: 1,
            time: 0,
            fault: None,
            is_dead,
            first_fault,
            heartbeat,
            requests,
            packed: Vec::new(),
        }
    }

    #[inline]
    fn eval(&mut self) -> Result<(), Box<Fault>> {
        self.heartbeat.beat();
        let outcome = if self.is_dead { Ok(()) } else { self.instance.eval(self.time) };
        self.heartbeat.beat();
        outcome
    }

    #[cold]
    fn note(&mut self, fault: Box<Fault>, instant: Instant) {
        self.is_dead |= fault.kind == FaultKind::Fatal;
        // Just after the edge, the inputs are stale. A combinational assertion that fails on them
        // is a glitch, and will fail again later if it is real.
        let is_glitch =
            instant == Instant::Rise && fault.kind == FaultKind::Stop && self.trips_again(&fault);
        if self.is_dead || self.fault.is_none() && !is_glitch {
            self.fault = Some(fault);
        }
    }

    /// Whether the assertion is combinational. Newer Verilators evaluate logic only when its inputs
    /// change, so the handshake inputs are toggled twice.
    fn trips_again(&mut self, fault: &Fault) -> bool {
        let mut again = Ok(());
        for _ in 0..2 {
            for index in 0..self.requests.len() {
                let signal = self.requests[index].signal;
                self.write(signal, &[self.read(signal, 0) ^ 1]);
            }
            again = self.eval();
            self.is_dead |= again.as_ref().is_err_and(|fault| fault.kind == FaultKind::Fatal);
        }
        again.is_err_and(|again| again.location == fault.location)
    }

    /// When the clock last rose, in the design's time units.
    pub fn time(&self) -> u64 {
        Instant::Rise.time(self.cycle - 1)
    }

    pub fn has_given_up(&self) -> bool {
        self.is_dead
    }

    pub fn loaded_files(&self) -> Vec<PathBuf> {
        self.instance.loaded_files()
    }

    pub fn snapshot_size(&self) -> usize {
        self.instance.snapshot_size()
    }

    /// Whether a snapshot holds all of the design's state.
    pub fn can_snapshot(&self) -> bool {
        self.model.manifest().hidden.is_empty()
    }

    pub fn snapshot(&self) -> Snapshots {
        let mut snapshot = Snapshots::default();
        self.instance.save(&mut snapshot, &[]);
        snapshot
    }

    /// Restores the snapshot, and drops any assertion that failed since.
    pub fn go_back(&mut self, snapshot: &Snapshots) {
        self.instance.load(snapshot.last());
        self.fault = self.fault.take().filter(|_| self.is_dead);
    }
}

#[inline(always)]
fn write(instance: &mut Instance, model: &Model, signal: Signal, value: &[u64]) {
    match signal.is_whole {
        true => instance.write(signal.port, value),
        false => write_part(instance, model, signal, value),
    }
}

fn write_part(instance: &mut Instance, model: &Model, signal: Signal, value: &[u64]) {
    let port = &model.manifest().ports[signal.port];
    if port.width <= 64 {
        let mask = (u64::MAX >> (64 - signal.width)) << signal.low;
        let others = instance.read(signal.port, 0) & !mask;
        return instance.write(signal.port, &[others | value[0] << signal.low & mask]);
    }
    let mut whole = instance.value(signal.port, port);
    copy_bits(&mut whole, signal.low, bits(value, 0, signal.width));
    instance.write(signal.port, &whole);
}

impl Ports for Verilated<'_> {
    #[inline(always)]
    fn write(&mut self, signal: Signal, value: &[u64]) {
        write(&mut self.instance, self.model, signal, value);
    }

    #[inline(always)]
    fn read(&self, signal: Signal, index: usize) -> u64 {
        if signal.is_whole {
            return self.instance.read(signal.port, index);
        }
        let (first, shift) = (signal.low as usize / 64 + index, signal.low % 64);
        let width = (signal.width - 64 * index as u32).min(64);
        let mut word = self.instance.read(signal.port, first) >> shift;
        if shift + width > 64 {
            word |= self.instance.read(signal.port, first + 1) << (64 - shift);
        }
        word & u64::MAX >> (64 - width)
    }

    #[inline]
    fn settle(&mut self, instant: Instant) {
        let before = self.time;
        // A VCD has one value for each time, so a second change of the inputs comes one unit later.
        self.time =
            instant.time(self.cycle).max((before + 1).min(Instant::Fall.time(self.cycle) - 1));
        if let Err(fault) = self.eval() {
            self.note(fault, instant);
        }
        if self.time > before {
            self.instance.dump();
        }
        self.cycle += u64::from(instant == Instant::Rise);
    }

    #[inline]
    fn take_fault(&mut self) -> Option<Box<Fault>> {
        self.fault.take()
    }
}

impl<'a> VerilatorTestbench<'a> {
    /// Powers the design up and resets it, ready for edge 0.
    pub fn power_up(
        model: &'a Model,
        setup: &'a Setup,
        traffic: &Arc<Traffic>,
        power_up: PowerUp,
        waveform: Option<&Path>,
    ) -> Self {
        let ports = Verilated::power_up(model, setup, power_up, waveform);
        // An assertion that trips over power-up junk is no finding.
        let fault = ports
            .first_fault
            .as_ref()
            .filter(|fault| fault.kind != FaultKind::Stop || fault.in_initial_block);
        let failure = fault.map(|fault| Box::new(Violation::of_fault(0, fault)));
        let mut testbench =
            Self::new(setup, Concrete::new(&setup.interface, ports, Arc::clone(traffic)));
        testbench.failure = failure;
        testbench.start();
        testbench
    }

    /// Appends the state of the design and of all around it.
    #[inline]
    pub fn save(&mut self, states: &mut Snapshots) {
        let mut packed = std::mem::take(&mut self.simulator.ports.packed);
        packed.clear();
        self.code(&mut Pack(&mut packed));
        self.simulator.code(&mut Pack(&mut packed));
        self.simulator.ports.instance.save(states, &packed);
        self.simulator.ports.packed = packed;
    }

    /// Goes to a state that any testbench of this setup and traffic saved, before edge `edge`.
    #[inline]
    pub fn restore(&mut self, state: Snapshot, edge: u32) {
        if self.simulator.ports.is_dead {
            self.simulator.ports =
                Verilated::power_up(self.simulator.ports.model, self.setup, PowerUp::Zeros, None);
        }
        let mut rest = Unpack(self.simulator.ports.instance.load(state));
        self.code(&mut rest);
        self.simulator.code(&mut rest);
        (self.edge, self.mistimed, self.failure) = (edge, None, None);
    }

    /// Sets the inputs to rest while the clock is high. The last edge's inputs would otherwise be
    /// part of the snapshot, and make one state look like several.
    pub fn park(&mut self) {
        let interface = &self.setup.interface;
        interface.handshake_inputs().for_each(|pin| self.simulator.set(pin, false));
        let ports = &mut self.simulator.ports;
        for field in interface.sources.iter().flat_map(|source| &source.fields) {
            ports.instance.clear(field.signal.port);
        }
        ports.settle(Instant::Inputs);
        // Parked inputs are no legal stimulus, so an assertion that fails on them is no finding.
        ports.fault = ports.fault.take().filter(|_| ports.is_dead);
    }
}
