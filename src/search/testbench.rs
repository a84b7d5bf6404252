//! One instance of the design beside the reference model, and the one step function.

use std::path::{Path, PathBuf};

use stallproof_sim::{Fault, FaultKind, Instance, Model, PowerUp};

use super::violation::Cause;
use super::{Heartbeat, Sizing, Violation};
use crate::design::Rule;
use crate::interface::{Handshake, Interface, Pin};
use crate::scoreboard::{Sample, Scoreboard, Stimulus, Transactions};

/// The clock's period, in the design's time units. It falls as a cycle starts, and rises halfway.
pub const CYCLE: u64 = 10;

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub model: &'a Model,
    pub interface: &'a Interface,
    pub terms: Sizing,
}

impl Setup<'_> {
    /// Whether a snapshot holds all of the design's state.
    pub fn can_snapshot(&self) -> bool {
        self.model.manifest().hidden.is_empty()
    }

    pub fn checks_reset(&self) -> bool {
        !self.interface.resets.is_empty() && !self.terms.contract.waived.contains(Rule::Reset)
    }
}

/// What happened on an edge that broke no property.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub accepted: bool,
    pub delivered: bool,
    pub out_valid: bool,
}

pub struct Testbench<'a> {
    pub setup: Setup<'a>,
    pub reference: Scoreboard,
    /// The number of the next edge.
    pub edge: u32,
    /// The first deviation in timing since this was last taken. The run goes on past it.
    pub mistimed: Option<Box<Violation>>,
    /// The payload that was shown on the last edge.
    pub shown: Vec<u64>,
    /// If set, it gets every port's value at each sample.
    pub ports: Option<Vec<Vec<u64>>>,
    /// What the design did before edge 0, or a fatal error since. Every step then fails with it.
    pub ruin: Option<Fault>,
    instance: Instance,
    /// The first fault of the edge under way.
    fault: Option<Box<Fault>>,
    cycle: u64,
    pulse: Heartbeat,
}

impl<'a> Testbench<'a> {
    /// Powers the design up and resets it, ready for edge 0.
    pub fn new(setup: Setup<'a>, power_up: PowerUp, waveform: Option<&Path>) -> Self {
        let interface = setup.interface;
        let pulse = Heartbeat::new();
        pulse.beat();
        let (instance, fault) = setup.model.power_up(power_up, waveform, |instance| {
            // The reset starts inactive, so that an asynchronous one sees an edge.
            let lines = interface
                .clocks
                .iter()
                .chain(&interface.resets)
                .chain([&interface.input.request, &interface.output.request]);
            lines.for_each(|line| instance.write(line.port, &[line.inverted.into()]));
            for (port, value) in &interface.ties {
                instance.write(*port, &value.words(interface.ports[*port].width));
            }
        });
        let mut testbench = Self {
            setup,
            reference: Scoreboard::default(),
            edge: 0,
            mistimed: None,
            shown: vec![0; interface.layout.output_words()],
            ports: None,
            ruin: None,
            instance,
            fault: None,
            cycle: 1,
            pulse,
        };
        // An assertion that trips over power-up junk is no finding.
        let counts = |fault: &Fault| fault.kind != FaultKind::Stop || fault.in_initial_block;
        testbench.ruin = fault.filter(counts);
        for cycle in 0..if interface.resets.is_empty() { 0 } else { testbench.reset_length() } {
            testbench.reset_cycle(cycle);
            let fault = testbench.fault.take().map(|fault| *fault).filter(counts);
            testbench.ruin = testbench.ruin.take().or(fault);
        }
        testbench.pulse.beat();
        testbench
    }

    /// Drives the inputs, lets logic settle, samples, judges the sample, and raises the clock.
    #[inline]
    pub fn step(
        &mut self,
        traffic: &Transactions,
        choice: Stimulus,
    ) -> Result<Edge, Box<Violation>> {
        self.pulse.beat();
        let (edge, cause) =
            if choice.reset { self.reset(traffic) } else { self.clock(traffic, choice) };
        self.pulse.beat();
        self.edge += 1;
        if cause.is_none() && self.fault.is_none() && self.ruin.is_none() {
            return Ok(edge);
        }
        self.blame(traffic, cause).map_or(Ok(edge), Err)
    }

    #[inline]
    fn clock(&mut self, traffic: &Transactions, choice: Stimulus) -> (Edge, Option<Cause>) {
        let Interface { input, output, layout, .. } = self.setup.interface;
        let offered = self.reference.offers(traffic, choice);
        let next = self.reference.next();
        self.drive_payload(if offered { traffic.input(next) } else { traffic.junk(next) });
        self.drive(input.request, offered && !input.gated);
        self.drive(output.request, choice.ready && !output.gated);
        let [pushed, popped] = if input.gated || output.gated {
            self.raise_enables([offered, choice.ready])
        } else {
            [false; 2]
        };
        self.drive_clocks(false);

        for field in &layout.outputs {
            for (index, word) in self.shown[field.words.clone()].iter_mut().enumerate() {
                *word = self.instance.read(field.port, index);
            }
        }
        // A side that wanted a transfer has had one exactly if its enable rose.
        let allowed = |side: &Handshake, wanted, enabled| {
            if side.gated && wanted { enabled } else { self.sense(side.flag) }
        };
        let (in_ready, out_valid) =
            (allowed(input, offered, pushed), allowed(output, choice.ready, popped));
        self.record_ports();
        let sample = Sample { in_ready, out_valid, payload: &self.shown };
        let judged = self.reference.judge(&self.setup.terms.contract, traffic, choice, sample);

        self.drive_clocks(true);
        let edge = Edge { accepted: judged.accepted, delivered: judged.delivered, out_valid };
        (edge, judged.breach.map(|breach| Cause { breach, edge }))
    }

    /// Raises each wanted enable once its flag allows. One flag may depend on the other enable, as
    /// in a FIFO that falls through. This is all done before the clock falls, where some designs
    /// check their inputs.
    fn raise_enables(&mut self, wanted: [bool; 2]) -> [bool; 2] {
        let sides = [self.setup.interface.input, self.setup.interface.output];
        let mut raised = [false; 2];
        loop {
            self.eval(0);
            let due = (0..2).find(|&side| {
                sides[side].gated && wanted[side] && !raised[side] && self.sense(sides[side].flag)
            });
            let Some(side) = due else { return raised };
            raised[side] = true;
            self.drive(sides[side].request, true);
        }
    }

    fn reset(&mut self, traffic: &Transactions) -> (Edge, Option<Cause>) {
        self.reference.reset();
        self.drive_payload(traffic.junk(self.reference.next()));
        (0..self.reset_length()).for_each(|cycle| self.reset_cycle(cycle));
        self.record_ports();
        (Edge::default(), None)
    }

    fn reset_length(&self) -> u32 {
        self.setup.terms.reset_cycles + self.setup.terms.idle_cycles
    }

    fn reset_cycle(&mut self, cycle: u32) {
        let interface = self.setup.interface;
        self.drive(interface.input.request, false);
        self.drive(interface.output.request, false);
        interface
            .resets
            .iter()
            .for_each(|&line| self.drive(line, cycle < self.setup.terms.reset_cycles));
        self.drive_clocks(false);
        self.drive_clocks(true);
        // The next evaluation sees this, whether it is of this sequence or of an edge.
        interface.resets.iter().for_each(|&line| self.drive(line, false));
    }

    /// Sets the stream's inputs to rest while the clock is high. The last edge's inputs would
    /// otherwise be part of the snapshot, and make one state look like several.
    pub fn park(&mut self) {
        let interface = self.setup.interface;
        self.drive(interface.input.request, false);
        self.drive(interface.output.request, false);
        for field in &interface.layout.inputs {
            self.instance.clear(field.port);
        }
        self.pulse.beat();
        self.eval(0);
        self.pulse.beat();
        // No source drives these inputs, so what an assertion thinks of them is no finding.
        self.fault = None;
    }

    /// The violation that ends the run, if any: a port rule comes before an assertion, and a
    /// deviation in timing is only noted.
    #[cold]
    fn blame(&mut self, traffic: &Transactions, cause: Option<Cause>) -> Option<Box<Violation>> {
        let edge = self.edge - 1;
        let waived = self.setup.terms.contract.waived.contains(Rule::Assertion);
        let fault = self.fault.take().filter(|fault| !waived || fault.kind != FaultKind::Stop);
        // The ports of a ruined design mean nothing.
        if let Some(ruin) = &self.ruin {
            return Some(Violation::of_fault(edge, ruin));
        }
        let (property, timing) = match cause {
            Some(cause) if cause.breach.rule() == Rule::Timing => (None, Some(cause)),
            cause => (cause, None),
        };
        if let (Some(cause), None) = (timing, &self.mistimed) {
            self.mistimed = Some(Violation::of_breach(edge, cause, self, traffic));
        }
        let property = property.map(|cause| Violation::of_breach(edge, cause, self, traffic));
        property.or_else(|| fault.map(|fault| Violation::of_fault(edge, &fault)))
    }

    #[inline]
    fn drive(&mut self, line: Pin, active: bool) {
        self.instance.write_bit(line.port, active != line.inverted);
    }

    #[inline]
    fn sense(&self, line: Pin) -> bool {
        self.instance.read_bit(line.port) != line.inverted
    }

    #[inline]
    fn drive_payload(&mut self, item: &[u64]) {
        for field in &self.setup.interface.layout.inputs {
            self.instance.write(field.port, &item[field.words.clone()]);
        }
    }

    #[inline]
    fn drive_clocks(&mut self, high: bool) {
        self.setup.interface.clocks.iter().for_each(|&line| self.drive(line, high));
        self.eval(u64::from(high) * CYCLE / 2);
        self.instance.dump();
        self.cycle += u64::from(high);
    }

    #[inline]
    fn eval(&mut self, phase: u64) {
        if self.ruin.is_none()
            && let Err(fault) = self.instance.eval(self.cycle * CYCLE + phase)
        {
            if fault.kind == FaultKind::Fatal {
                self.ruin = Some(*fault);
            } else {
                self.fault.get_or_insert(fault);
            }
        }
    }

    #[inline]
    fn record_ports(&mut self) {
        if let Some(values) = &mut self.ports {
            let ports = self.setup.interface.ports.iter().enumerate();
            *values = ports.map(|(index, port)| self.instance.value(index, port)).collect();
        }
    }

    /// When the clock last rose, in the design's time units.
    pub fn time(&self) -> u64 {
        self.cycle * CYCLE - CYCLE / 2
    }

    pub fn loaded_files(&self) -> Vec<PathBuf> {
        self.instance.loaded_files()
    }

    pub fn snapshot_size(&self) -> usize {
        self.instance.snapshot_size()
    }

    /// Appends a snapshot of the design.
    #[inline]
    pub fn save(&self, snapshots: &mut Vec<u8>) {
        self.instance.save(snapshots);
    }

    /// Goes to a state that any testbench of this design was in, before edge number `edge`.
    #[inline]
    pub fn restore(&mut self, snapshot: &[u8], reference: Scoreboard, edge: u32) {
        if self.ruin.is_some() {
            *self = Self::new(self.setup, PowerUp::Zeros, None);
            self.ruin = None;
        }
        self.instance.load(snapshot);
        (self.reference, self.edge, self.mistimed) = (reference, edge, None);
    }
}
