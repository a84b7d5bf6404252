//! The testbench of a bus block: a manager or a memory on each port, stepped through one script.

mod own_writes;

use std::path::Path;

use stallproof_sim::{FaultKind, Model, PowerUp};
use stallproof_support::text::count;

use super::concrete::Ports;
use super::sequencer::{CYCLE, Instant, Sequencer};
use super::setup::Setup;
use super::verilated::Verilated;
use super::violation::Violation;
use crate::design::{Behaviour, Rule};
use crate::interface::{Domains, Pin, Signal};
use crate::model::bus::{BusScript, Judges, Leniency, Manager, Memory, Order, Readback, Story};
use crate::protocol::bus::{BusBreach, BusWires, Link, Verdict, scramble};

/// A deadlock is reported this many edges after the last transfer, so that the table shows that one.
const SHOWN_WAIT: u32 = 3;
/// A manager's longest burst may take this many transfers on narrower ports.
const LONGEST_BURST: u32 = 256 * 64;

impl BusWires for Verilated<'_> {
    #[inline]
    fn put(&mut self, signal: Signal, value: &[u64]) {
        self.write(signal, value);
    }

    #[inline]
    fn get(&self, signal: Signal, word: usize) -> u64 {
        self.read(signal, word)
    }
}

/// One edge, for whoever records the run.
pub struct BusEdge<'e> {
    pub number: u32,
    pub time: u64,
    pub is_in_reset: bool,
    /// The channels that made a transfer, on any port.
    pub taken: u8,
    pub ports: &'e Verilated<'e>,
}

pub struct BusTestbench<'a> {
    setup: &'a Setup,
    pub ports: Verilated<'a>,
    pub story: Story<'a>,
    sequencer: Sequencer,
    /// A link for each bus. The managers are on the first of them, and the memories on the rest.
    links: Vec<Link<'a>>,
    managers: Vec<Manager>,
    memories: Vec<Memory>,
    readback: Readback,
    /// The run stops after this edge.
    pub last_edge: u32,
    pub watcher: Option<&'a mut dyn FnMut(BusEdge<'_>)>,
}

impl<'a> BusTestbench<'a> {
    pub fn power_up(
        model: &'a Model,
        setup: &'a Setup,
        script: &'a BusScript,
        power_up: PowerUp,
        waveform: Option<&Path>,
    ) -> Self {
        let Setup { interface, environment, contract, .. } = setup;
        let (buses, story) = (&interface.buses, Story::new(&interface.buses, script));
        let link = |(index, bus)| {
            let junk = script.habits.scrambles.then_some(script.seed ^ index as u64);
            Link::new(interface, bus, junk, !contract.waived.contains(Rule::Hold))
        };
        let leniency = Leniency {
            same_edge: contract.allows_early_response,
            early_decerr: interface.is_bridge() && !environment.has(Behaviour::UnmappedAccess),
        };
        let subordinates = buses.iter().filter(|bus| bus.is_subordinate).count();
        Self {
            setup,
            ports: Verilated::power_up(model, setup, power_up, waveform),
            sequencer: Sequencer::new(
                interface.domains(),
                (environment.reset_cycles, environment.idle_cycles),
            ),
            links: buses.iter().enumerate().map(link).collect(),
            managers: (0..subordinates).map(|bus| Manager::new(bus, &story, leniency)).collect(),
            memories: (subordinates..buses.len()).map(Memory::new).collect(),
            readback: Readback::new(&story),
            story,
            last_edge: u32::MAX,
            watcher: None,
        }
    }

    /// How many transactions were completed on each port.
    pub fn completed(&self) -> Vec<u32> {
        let mut completed = vec![0; self.managers.len()];
        for (record, transaction) in self.story.records.iter().zip(&self.story.script.transactions)
        {
            completed[transaction.bus] += u32::from(record.finished.is_some());
        }
        completed.into_iter().chain(self.memories.iter().map(|memory| memory.served)).collect()
    }

    /// Runs the whole script, or up to the first rule that breaks. A waived rule ends it quietly.
    pub fn play(&mut self) -> Option<Violation> {
        let fault = self.ports.first_fault.as_ref();
        // An assertion that trips over power-up junk is no finding.
        if let Some(fault) = fault.filter(|it| it.kind != FaultKind::Stop || it.in_initial_block) {
            return Some(Violation::of_fault(0, fault));
        }
        let violation = self.reset(true).and_then(|()| self.follow_script()).err();
        violation.map(|it| *it).filter(|it| !self.setup.contract.waived.contains(it.rule))
    }

    fn follow_script(&mut self) -> Result<(), Box<Violation>> {
        let (script, sizing) = (self.story.script, self.setup.sizing);
        let willing = vec![BusScript::WILLING; self.links.len()];
        // A free input may well be what a register shows, so it rests while answers are compared.
        let may_stir = script.judges != Judges::Invariance;
        let mut paces = script.pace.chunks_exact(self.links.len());
        // The edges on which anything last moved, and on which a subordinate port last did.
        let (mut moved, mut served, mut rested) = (0, 0, 0);
        while rested <= sizing.settling() && self.story.edge <= self.last_edge {
            let (pace, edge) = (paces.next(), self.story.edge);
            match pace {
                Some(pace) if pace[0] & BusScript::RESET != 0 => self.reset(false)?,
                _ => self.cycle(pace.unwrap_or(&willing), may_stir && pace.is_some())?,
            }
            let is_excused = pace.is_some() || self.story.is_pausing();
            let (subordinates, others) = self.links.split_at(self.managers.len());
            if is_excused || subordinates.iter().any(|link| link.taken != 0) {
                (moved, served) = (edge, edge);
            } else if others.iter().any(|link| link.taken != 0) {
                moved = edge;
            }
            self.story.advance();
            if self.story.oldest().is_none() {
                // The run goes on for a while, to see a response or a write that comes twice.
                if !script.transactions.is_empty() {
                    paces = [].chunks_exact(1);
                }
                rested += u32::from(pace.is_none());
            } else if edge - moved > sizing.patience {
                return Err(self.stuck(moved, "a deadlock"));
            } else if edge - served > 8 * LONGEST_BURST + sizing.patience {
                return Err(self.stuck(served, "a livelock"));
            }
        }
        self.judge_own_writes(&willing)?;
        let stray = self.memories.iter().position(Memory::has_stray_data);
        match stray.filter(|_| script.judges == Judges::Readback) {
            Some(memory) => {
                let port = &self.links[self.managers.len() + memory].bus.name;
                let message = format!("{port} has sent write data that no address came for");
                Err(Box::new(Violation::new(Rule::Readback, self.story.edge - 1, message)))
            }
            None => Ok(()),
        }
    }

    #[cold]
    fn stuck(&self, moved: u32, how: &str) -> Box<Violation> {
        let habits = self.story.script.habits;
        let partners = match habits.order {
            _ if habits.waits_for_valid => "; each ready was waiting for its valid, as AXI allows",
            Order::Together if !self.memories.is_empty() => {
                "; the memory was waiting for both awvalid and wvalid, as AXI allows"
            }
            Order::AddressFirst if !self.memories.is_empty() => {
                "; the memory takes data only after its address, as AXI allows"
            }
            _ => "",
        };
        let (what, edges) = (self.story.deadlock(), count(self.story.edge - 1 - moved, "edge"));
        let message = format!("{what} in {edges} with nothing withheld: {how}{partners}");
        let edge = (moved + SHOWN_WAIT).min(self.story.edge - 1);
        Box::new(Violation { is_timeout: true, ..Violation::new(Rule::Progress, edge, message) })
    }

    /// A whole reset sequence, which counts as one edge.
    fn reset(&mut self, is_first: bool) -> Result<(), Box<Violation>> {
        if self.setup.interface.resets.is_empty() {
            return Ok(());
        }
        self.story.abandon();
        self.links.iter_mut().for_each(Link::reset);
        self.managers.iter_mut().for_each(|manager| manager.reset(&self.story));
        self.memories.iter_mut().for_each(Memory::reset);
        self.readback.reset();
        self.sequencer.start_reset(Domains::ALL);
        let idle = vec![0; self.links.len()];
        while self.sequencer.is_busy() {
            match self.cycle(&idle, false) {
                Err(violation) if !(is_first && violation.is_stop) => return Err(violation),
                _ => {}
            }
        }
        Ok(())
    }

    /// Drives the inputs, lowers the clocks, judges the ports, and raises the clocks.
    #[inline]
    fn cycle(&mut self, pace: &[u8], may_stir: bool) -> Result<(), Box<Violation>> {
        let Setup { interface, contract, .. } = self.setup;
        self.sequencer.begin(interface.domains());
        let is_in_reset = self.sequencer.in_reset().any();
        interface.resets.iter().for_each(|reset| self.set(reset.pin, is_in_reset));
        self.drive_controls(may_stir);
        let (subordinates, others) = self.links.split_at_mut(self.managers.len());
        for ((manager, link), &pace) in self.managers.iter_mut().zip(subordinates).zip(pace) {
            manager.act(link, pace, &mut self.story, &mut self.readback);
        }
        let paces = &pace[self.managers.len()..];
        for ((memory, link), &pace) in self.memories.iter_mut().zip(others).zip(paces) {
            memory.act(link, pace, &self.story, &self.readback);
        }
        let is_sequencing = self.sequencer.subject().any();
        for link in &mut self.links {
            link.is_quiet = is_sequencing;
            link.drive(&mut self.ports);
        }
        self.ports.settle(Instant::Inputs);
        self.drive_clocks(Instant::Fall);

        let mut judged = if is_in_reset { Ok(()) } else { self.observe() };
        if let Some(watcher) = &mut self.watcher {
            watcher(BusEdge {
                number: self.story.edge,
                time: self.ports.time() + CYCLE,
                is_in_reset: is_sequencing,
                taken: self.links.iter().fold(0, |taken, link| taken | link.taken),
                ports: &self.ports,
            });
        }
        self.sequencer.end(interface.domains(), false);
        self.drive_clocks(Instant::Rise);
        if self.sequencer.is_ending_reset() && self.setup.checks_reset() {
            judged = self.judge_reset();
        }

        let fault = self.ports.take_fault().filter(|fault| {
            fault.kind != FaultKind::Stop || !contract.waived.contains(Rule::Assertion)
        });
        match (judged, fault) {
            (Ok(()), None) => Ok(()),
            (Err(breach), _) if !self.ports.has_given_up() => Err(self.violation(*breach)),
            (_, Some(fault)) => Err(Box::new(Violation::of_fault(self.story.edge, &fault))),
            (Err(breach), None) => Err(self.violation(*breach)),
        }
    }

    /// The memories go first, so that a write may be answered on the edge that it arrives.
    #[inline]
    fn observe(&mut self) -> Verdict {
        self.links.iter_mut().try_for_each(|link| link.sample(&self.ports))?;
        let (subordinates, others) = self.links.split_at(self.managers.len());
        for (memory, link) in self.memories.iter_mut().zip(others) {
            memory.observe(link, &mut self.story, &mut self.readback)?;
        }
        for (manager, link) in self.managers.iter_mut().zip(subordinates) {
            manager.observe(link, &mut self.story, &mut self.readback)?;
        }
        Ok(())
    }

    /// AXI wants each valid low in a reset. That is judged after its last edge, by when a
    /// synchronous reset has had all of its time.
    fn judge_reset(&self) -> Verdict {
        let Some(valid) = self.links.iter().find_map(|link| link.raised_valid(&self.ports)) else {
            return Ok(());
        };
        let name = self.setup.interface.name(valid);
        let message = format!("{name} is still high at the end of a reset, which AXI forbids");
        Err(BusBreach::new(Rule::Reset, message).expecting(Some(valid), &[0]))
    }

    #[cold]
    fn violation(&self, BusBreach { rule, message, expected }: BusBreach) -> Box<Violation> {
        let expected = expected.map(|(signal, value)| (self.setup.interface.name(signal), value));
        let expected = expected.into_iter().collect();
        Box::new(Violation { expected, ..Violation::new(rule, self.story.edge, message) })
    }

    /// Each free input takes a random value, and keeps it for a while.
    #[inline]
    fn drive_controls(&mut self, may_stir: bool) {
        let Setup { interface, environment, .. } = self.setup;
        for &index in &environment.stirred {
            let control = &interface.controls[index];
            let mut junk = scramble(self.story.script.seed ^ index as u64);
            junk = scramble(junk ^ u64::from(self.story.edge >> (junk % 4)));
            let mut value = control.rest.words(control.signal.width);
            for (nth, word) in (0..).zip(&mut value).filter(|_| may_stir && junk & 3 != 0) {
                let bits = (control.signal.width - 64 * nth).min(64);
                *word = scramble(junk ^ u64::from(nth)) >> (64 - bits);
            }
            let given = self.story.script.free.get(interface.port_name(control.signal));
            if let Some(given) =
                given.and_then(|it| it.get(self.story.edge as usize)).filter(|_| may_stir)
            {
                value = given.words(control.signal.width);
            }
            self.ports.write(control.signal, &value);
        }
    }

    #[inline]
    fn set(&mut self, pin: Pin, is_active: bool) {
        self.ports.write(pin.signal, &[(is_active != pin.inverted).into()]);
    }

    #[inline]
    fn drive_clocks(&mut self, instant: Instant) {
        let clocks = &self.setup.interface.clocks;
        clocks.iter().for_each(|clock| self.set(clock.pin, instant == Instant::Rise));
        self.ports.settle(instant);
    }
}
