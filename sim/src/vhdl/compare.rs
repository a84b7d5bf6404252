//! Compares the Verilog that was made from an entity with GHDL's simulation of the entity, on random
//! stimulus. A difference is a fault of the synthesis, so the design gets no verdict.

use std::fs;
use std::path::Path;

use stallproof_support::{Error, IoContext, Result, Scratch, digest, refuse};
use xxhash_rust::xxh3::xxh3_64;

use super::ghdl::errors;
use super::ports::FlatPort;
use super::{Synthesised, testbench};
use crate::{Cache, FaultKind, Instance, Model, PowerUp};

const CYCLES: usize = 1000;
/// The cycles of each clock in reset, which must outlast a reset synchroniser.
const RESET_CYCLES: usize = 16;
/// The inputs change, one clock rises, and it falls. Nothing changes at once with a clock, since
/// VHDL and Verilog would order the two differently.
const STEPS_IN_CYCLE: usize = 3;
/// A range check may stop GHDL, since the stimulus is not legal. It then starts again, this often.
const MOST_RUNS: u64 = 4;
const POWER_UPS: u64 = 12;

/// An input bit that is not driven at random.
#[derive(Clone, Copy, Debug)]
pub struct Drive {
    /// Its port's index in the manifest.
    pub port: usize,
    pub bit: u32,
    pub is_clock: bool,
    /// The level of a clock between its pulses, or of a reset when it is released.
    pub rest: bool,
}

/// Where a port is in the model, and in a line of the stimulus or the log.
struct Column<'a> {
    port: &'a FlatPort,
    index: usize,
    start: usize,
}

impl Synthesised {
    /// A comparison that finds no difference is cached.
    pub fn compare(&self, build: &Path, drives: &[Drive], cache: &Cache) -> Result<()> {
        let key = digest(format!("{} {:?} {drives:?}", self.key, self.entry.path.file_name()));
        cache.entry(&key, |_| true, |folder| self.simulate(build, drives, folder)).map(drop)
    }

    fn simulate(&self, build: &Path, drives: &[Drive], folder: &Path) -> Result<()> {
        let (model, ports) = (Model::load(build)?, self.ports()?);
        let (mut columns, mut start) = (Vec::new(), 0);
        for port in &ports {
            let index = model.manifest().ports.iter().position(|own| own.name == port.name);
            let index = index.ok_or(Error::Internal(format!("the port {} is lost", port.name)))?;
            columns.push(Column { port, index, start });
            start += port.width as usize;
        }
        let scratch = Scratch::new(folder, "simulation")?;
        let (input, log) = (scratch.path().join("stimulus"), scratch.path().join("log"));
        let text = testbench::write(&self.project, &ports, &input, &log);
        let simulation = self.ghdl.elaborate(&self.project, &text, &scratch)?;

        let clocks = drives.iter().filter(|drive| drive.is_clock).count();
        let in_reset = RESET_CYCLES * clocks.max(1);
        let mut compared = 0;
        for seed in 1..=MOST_RUNS {
            let lines = stimulus(&columns, drives, in_reset, CYCLES - compared, seed);
            fs::write(&input, lines).cannot("write", &input)?;
            let output = simulation.run(&[])?;
            let logged = fs::read(&log).unwrap_or_default();
            let steps: Vec<_> = logged.chunks_exact(start + 1).collect();
            self.replay(&model, &columns, &steps, in_reset * STEPS_IN_CYCLE)?;
            compared += (steps.len() / STEPS_IN_CYCLE).saturating_sub(in_reset);
            if compared == CYCLES {
                break;
            } else if seed == MOST_RUNS && compared == 0 {
                refuse!("GHDL cannot simulate the VHDL past its reset:\n{}", errors(&output));
            }
        }
        Ok(())
    }

    /// VHDL's `U` acts as 0 in one place and as 1 in another. So a bit that GHDL knows must have
    /// that value from at least one of several power-up states.
    fn replay(
        &self,
        model: &Model,
        columns: &[Column],
        steps: &[&[u8]],
        skip: usize,
    ) -> Result<()> {
        let apply = |instance: &mut Instance, step: &[u8]| {
            for column in columns.iter().filter(|column| column.port.is_input) {
                instance.write(column.index, &column.words(step, b'1'));
            }
        };
        let Some(first) = steps.first() else { return Ok(()) };
        let start = |instance: &mut Instance| {
            instance.mute();
            apply(instance, first);
        };
        let mut instances: Vec<_> = ([PowerUp::Zeros].into_iter())
            .chain((1..POWER_UPS).map(PowerUp::Random))
            .map(|state| model.power_up(state, None, start).0)
            .collect();
        for (time, step) in steps.iter().enumerate() {
            for instance in &mut instances {
                apply(instance, step);
                // Logic that does not settle is for the check to report.
                if instance.eval(time as u64 + 1).is_err_and(|fault| fault.kind != FaultKind::Stop)
                {
                    return Ok(());
                }
            }
            for column in columns.iter().filter(|column| !column.port.is_input && time >= skip) {
                let (ones, zeros) = (column.words(step, b'1'), column.words(step, b'0'));
                let first_difference = |word: usize| {
                    let values = instances.iter().map(|instance| instance.read(column.index, word));
                    let wrong = values.map(|value| ones[word] & !value | zeros[word] & value);
                    let always = wrong.fold(!0, |all, wrong| all & wrong);
                    (always != 0).then(|| 64 * word + always.trailing_zeros() as usize)
                };
                if let Some(bit) = (0..ones.len()).find_map(first_difference) {
                    refuse!(
                        "GHDL's synthesis of {} differs from its simulation, so no verdict on it could be \
                         trusted: {} is '{}' in the simulation alone, {} cycles after reset. Look for an \
                         incomplete sensitivity list, a `translate_off` region or a test of a signal that is \
                         still 'U'. Otherwise the fault is GHDL's, and another release may not have it",
                        self.project.top.name,
                        column.port.scalars.get(bit).unwrap_or(&column.port.name),
                        char::from(column.of(step)[bit]),
                        (time - skip) / STEPS_IN_CYCLE
                    );
                }
            }
        }
        Ok(())
    }
}

impl Column<'_> {
    fn of<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        &line[self.start..][..self.port.width as usize]
    }

    /// The port's bits that are `digit` in a line.
    fn words(&self, line: &[u8], digit: u8) -> Vec<u64> {
        let word =
            |bits: &[u8]| bits.iter().rfold(0, |all, &bit| all << 1 | u64::from(bit == digit));
        self.of(line).chunks(64).map(word).collect()
    }
}

/// The reset comes first, with the other inputs low. Each port's odds of a 1 then change now and
/// again, so that a FIFO both fills and drains.
fn stimulus(
    columns: &[Column],
    drives: &[Drive],
    in_reset: usize,
    cycles: usize,
    seed: u64,
) -> Vec<u8> {
    let place = |drive: &Drive| {
        let column = columns.iter().find(|column| column.index == drive.port);
        column.expect("every port has a column").start + drive.bit as usize
    };
    let digit = |level| b'0' + u8::from(level);
    let clocks: Vec<_> = drives.iter().filter(|drive| drive.is_clock).collect();
    let mut line = vec![b'0'; columns.iter().map(|column| column.port.width as usize).sum()];
    line.push(b'\n');
    let mut counter = seed << 32;
    let mut below = |bound: usize| {
        counter += 1;
        xxh3_64(&counter.to_le_bytes()) as usize % bound
    };
    let (mut lines, mut odds) = (Vec::new(), vec![0; columns.len()]);
    for cycle in 0..in_reset + cycles {
        for (column, odds) in columns.iter().zip(&mut odds).filter(|(it, _)| it.port.is_input) {
            if cycle >= in_reset && (cycle - in_reset) % 64 == 0 {
                *odds = [10, 50, 90][below(3)];
            }
            line[column.start..][..column.port.width as usize]
                .fill_with(|| digit(below(100) < *odds));
        }
        for drive in drives {
            line[place(drive)] = digit(drive.rest != (!drive.is_clock && cycle < in_reset));
        }
        let turn = if cycle < in_reset { cycle } else { below(1 << 16) };
        let clock = clocks.get(turn % clocks.len().max(1));
        for is_pulse in [false, true, false] {
            if let Some(clock) = clock {
                line[place(clock)] = digit(clock.rest != is_pulse);
            }
            lines.extend(&line);
        }
    }
    lines
}
