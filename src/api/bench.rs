//! [`Bench`]: a compiled design, stepped by hand.

use std::fmt;
use std::path::{Path, PathBuf};

use stallproof_sim::{Direction, Fault, FaultKind};
use stallproof_support::{Error, Result, nearest, output, refuse};

use crate::check::{Compiled, Halt, Options, Reply, Request, Worker, Writes};
use crate::design::{Design, Value, narrow};
use crate::interface::{Clocking, DomainId, Domains, Pin, clocking};
use crate::testbench::{CYCLE, Instant, Sequencer, describe_fault, rejection};

/// A compiled design that is stepped edge by edge, for what the rules do not cover.
///
/// It starts just after a reset, with its inputs at 0, or at 1 if they are named as active low.
/// A misspelt port, a failed assertion in the RTL, a hang and a crash each panic, as a failed
/// `assert!` would. The waveform is complete once the bench is dropped.
///
/// ```
/// let mut bench = stallproof::Design::new("elastic_buffer")
///     .source("rtl/elastic_buffer.sv")
///     .bench()?;
/// bench.poke("in_valid", 1).poke("in_data", 42).step();
/// assert_eq!(bench.peek("out_data"), 42);
/// # Ok::<(), stallproof::Error>(())
/// ```
pub struct Bench {
    worker: Worker,
    compiled: Compiled,
    clocking: Clocking,
    sequencer: Sequencer,
    waveform: PathBuf,
    /// The pokes that have not been sent to the simulator yet.
    pending: Writes,
    values: Vec<Vec<u64>>,
    cycle: u64,
    /// Until the first reset ends, registers hold random values, so a failed assertion is ignored.
    is_powering_up: bool,
}

impl Bench {
    pub(crate) fn new(design: &Design, out: PathBuf) -> Result<Self> {
        let compiled = Compiled::as_declared(design)?;
        let manifest = &compiled.manifest;
        let clocking = clocking(manifest, &design.settings)?;
        let waveform = Options::new(out).path(&design.name, "bench.vcd");
        output::reserve(&waveform)?;

        let ties = clocking
            .ties
            .iter()
            .map(|(port, value)| (*port, value.words(manifest.ports[*port].width)));
        let inputs = ties
            .chain(level(&clocking.clocks, false))
            .chain(level(&clocking.resets, false))
            .collect();
        let mut bench = Self {
            worker: compiled.start(&design.root, design.settings.budget.timeout)?,
            sequencer: Sequencer::new(
                Domains::only(DomainId::FIRST),
                design.settings.contract.reset_sequence(),
            ),
            waveform: waveform.clone(),
            compiled,
            clocking,
            pending: Vec::new(),
            values: Vec::new(),
            cycle: 1,
            is_powering_up: true,
        };
        let started = bench.ask(&Request::PowerUp { seed: design.seed, inputs, waveform });
        if let Ok(Some(fault)) = &started {
            rejection(fault).map_or(Ok(()), Err)?;
        }
        bench.judge(started?)?;
        bench.run_reset()?;
        bench.is_powering_up = false;
        Ok(bench)
    }

    /// Sets an input, which holds the value until it is poked again.
    #[track_caller]
    pub fn poke(&mut self, port: &str, value: u128) -> &mut Self {
        self.set(port, &value.into())
    }

    /// Sets an input of any width from 64-bit words, lowest first.
    #[track_caller]
    pub fn poke_words(&mut self, port: &str, words: &[u64]) -> &mut Self {
        self.set(port, &Value::from_words(words))
    }

    /// A port's value, once logic has settled after the latest pokes.
    #[track_caller]
    pub fn peek(&mut self, port: &str) -> u128 {
        match narrow(&self.peek_words(port)) {
            Some(value) => value,
            None => panic!("`{port}` is wider than 128 bits; use `peek_words`"),
        }
    }

    /// A port of any width as 64-bit words, lowest first.
    #[track_caller]
    pub fn peek_words(&mut self, port: &str) -> Vec<u64> {
        let port = self.find(port);
        if !self.pending.is_empty() {
            let settled = self.drive(Instant::Inputs, false);
            self.panic_on_error(settled);
        }
        self.values[port].clone()
    }

    /// Runs one cycle of every clock, which ends just after the rising edge.
    #[track_caller]
    pub fn step(&mut self) -> &mut Self {
        let stepped = self.run_cycle(&self.clocking.clocks.clone());
        self.panic_on_error(stepped)
    }

    /// Runs one cycle of this clock alone.
    #[track_caller]
    pub fn tick(&mut self, clock: &str) -> &mut Self {
        let port = self.find(clock);
        let Some(&clock) = self.clocking.clocks.iter().find(|pin| pin.signal.port == port) else {
            panic!("`{clock}` is not a clock; give it the role with `Design::port`");
        };
        let ticked = self.run_cycle(&[clock]);
        self.panic_on_error(ticked)
    }

    /// Runs the reset sequence. The other inputs keep their values.
    #[track_caller]
    pub fn reset(&mut self) -> &mut Self {
        let reset = self.run_reset();
        self.panic_on_error(reset)
    }

    /// Where the waveform is being written.
    pub fn waveform(&self) -> &Path {
        &self.waveform
    }

    #[track_caller]
    fn find(&self, name: &str) -> usize {
        let ports = &self.compiled.manifest.ports;
        match ports.iter().position(|port| port.name == name) {
            Some(port) => port,
            None => panic!(
                "there is no port `{name}`{}",
                nearest(name, ports.iter().map(|port| port.name.as_str()))
            ),
        }
    }

    #[track_caller]
    fn set(&mut self, name: &str, value: &Value) -> &mut Self {
        let index = self.find(name);
        let port = &self.compiled.manifest.ports[index];
        assert!(port.direction != Direction::Output, "`{name}` is an output, and cannot be poked");
        assert!(
            value.fits(port.width),
            "{value} does not fit `{name}`, whose width is {}",
            port.width
        );
        self.pending.push((index, value.words(port.width)));
        self
    }

    #[track_caller]
    fn panic_on_error(&mut self, outcome: Result<()>) -> &mut Self {
        if let Err(error) = outcome {
            panic!(
                "at time {}, {error}\nwaveform: {}",
                self.cycle * CYCLE,
                self.waveform.display()
            );
        }
        self
    }

    /// All clocks tick together during a reset, so the sequencer treats them as one domain.
    fn run_reset(&mut self) -> Result<()> {
        let (ticks, clocks) = (Domains::only(DomainId::FIRST), self.clocking.clocks.clone());
        self.sequencer.start_reset(ticks);
        while self.sequencer.is_busy() && !self.clocking.resets.is_empty() {
            self.sequencer.begin(ticks);
            self.pending.extend(level(&self.clocking.resets, self.sequencer.in_reset().any()));
            self.run_cycle(&clocks)?;
            self.sequencer.end(ticks, false);
        }
        self.pending.extend(level(&self.clocking.resets, false));
        Ok(())
    }

    fn run_cycle(&mut self, clocks: &[Pin]) -> Result<()> {
        self.drive(Instant::Inputs, true)?;
        for instant in [Instant::Fall, Instant::Rise] {
            self.pending.extend(level(clocks, instant == Instant::Rise));
            self.drive(instant, true)?;
        }
        self.cycle += 1;
        Ok(())
    }

    fn drive(&mut self, instant: Instant, dump: bool) -> Result<()> {
        let inputs = std::mem::take(&mut self.pending);
        let fault = self.ask(&Request::Drive { inputs, time: instant.time(self.cycle), dump })?;
        self.judge(fault)
    }

    fn judge(&self, fault: Option<Fault>) -> Result<()> {
        match fault.filter(|fault| !(self.is_powering_up && fault.kind == FaultKind::Stop)) {
            Some(fault) => refuse!("{}", describe_fault(&fault)),
            None => Ok(()),
        }
    }

    fn ask(&mut self, request: &Request) -> Result<Option<Fault>> {
        match self.worker.ask(request)? {
            Ok(Reply::Ports(values, fault)) => {
                self.values = values;
                Ok(fault)
            }
            Ok(reply) => Err(reply.into_error()),
            Err(Halt(cause)) => {
                self.worker.finish();
                Err(Error::Input(cause))
            }
        }
    }
}

fn level(pins: &[Pin], is_active: bool) -> impl Iterator<Item = (usize, Vec<u64>)> {
    pins.iter().map(move |pin| (pin.signal.port, vec![u64::from(is_active != pin.inverted)]))
}

impl Drop for Bench {
    fn drop(&mut self) {
        // `Close` finishes the waveform. It fails only if the simulator has died, which was reported.
        let _ = self.worker.ask(&Request::Close);
        print!("{}", self.worker.finish());
    }
}

impl fmt::Debug for Bench {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Bench")
            .field("top", &self.compiled.manifest.top)
            .field("cycle", &self.cycle)
            .finish_non_exhaustive()
    }
}
