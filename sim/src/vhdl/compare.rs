//! Compares the Verilog that was made from an entity with GHDL's simulation of the entity. A
//! difference is a fault of the synthesis, so the design gets no verdict.

use std::fs;
use std::path::Path;
use std::process::Output;

use stallproof_support::{Error, IoContext, Result, Scratch, digest, refuse};

use super::ghdl::Session;
use super::stimulus::{Column, Drive, Layout, STEPS_IN_CYCLE};
use super::{Synthesised, testbench};
use crate::{Cache, FaultKind, Instance, Model, PowerUp};

const CYCLES: usize = 1000;
/// A range check may stop GHDL, since random stimulus is not legal. It then starts again, this often.
const MOST_RUNS: u64 = 4;
const POWER_UPS: u64 = 12;

impl Synthesised {
    /// Compares on random stimulus. A comparison that finds no difference is cached.
    pub fn compare(&self, build: &Path, drives: &[Drive], cache: &Cache) -> Result<()> {
        let key = digest(format!("{} {:?} {drives:?}", self.key, self.entry.path.file_name()));
        let compare = |folder: &Path| {
            let scratch = Scratch::new(folder, "simulation")?;
            Comparison::new(self, build, drives, &scratch)?.on_random_stimulus()
        };
        cache.entry(&key, |_| true, compare).map(drop)
    }

    /// Compares on the inputs of a counterexample, which random stimulus may never have met.
    pub fn compare_on(&self, build: &Path, drives: &[Drive], waveform: &Path) -> Result<()> {
        let scratch = Scratch::new(&std::env::temp_dir(), "stallproof-ghdl")?;
        let comparison = Comparison::new(self, build, drives, &scratch)?;
        let lines = comparison.layout.of_waveform(waveform).cannot("replay", waveform)?;
        comparison.run(&lines, &format!("on the inputs of {}", waveform.display()))?;
        if let Some(name) = comparison.input_out_of_range(&lines) {
            refuse!(
                "a rule breaks in {}, but {name} is given a value there that its subtype does not have, so that is no \
                 verdict; pass --kind transform --range {name}=LOW..HIGH, or wrap the entity in one that has a vector there",
                waveform.display()
            );
        }
        Ok(())
    }
}

struct Comparison<'a> {
    model: Model,
    layout: Layout<'a>,
    simulation: Session<'a>,
    folder: &'a Path,
}

impl<'a> Comparison<'a> {
    fn new(
        vhdl: &'a Synthesised,
        build: &Path,
        drives: &'a [Drive],
        scratch: &'a Scratch,
    ) -> Result<Self> {
        let (model, ports, folder) = (Model::load(build)?, vhdl.ports()?, scratch.path());
        let (stimulus, log) = (folder.join("stimulus"), folder.join("log"));
        let text = testbench::write(&vhdl.project, &ports, &stimulus, &log);
        let simulation = vhdl.ghdl.elaborate(&vhdl.project, &text, scratch)?;
        let mut columns: Vec<Column> = Vec::new();
        for port in ports {
            let index = model.manifest().ports.iter().position(|own| own.name == port.name);
            let index = index.ok_or(Error::Internal(format!("the port {} is lost", port.name)))?;
            columns.push(Column {
                port,
                index,
                start: columns.last().map_or(0, |it| it.range().end),
            });
        }
        Ok(Self { model, layout: Layout { columns, drives }, simulation, folder })
    }

    fn on_random_stimulus(&self) -> Result<()> {
        let mut cycles = 0;
        for seed in 1..=MOST_RUNS {
            let lines = self.layout.random(CYCLES - cycles, seed);
            let (steps, output) = self.run(&lines, "on random inputs")?;
            cycles += steps / STEPS_IN_CYCLE;
            if cycles == CYCLES {
                break;
            } else if seed == MOST_RUNS && cycles == 0 {
                refuse!(
                    "GHDL cannot simulate the VHDL past its reset:\n{}",
                    self.simulation.errors(&output)
                );
            }
        }
        Ok(())
    }

    /// Returns how many steps GHDL made after the reset, and what it printed.
    fn run(&self, lines: &[u8], occasion: &str) -> Result<(usize, Output)> {
        let stimulus = self.folder.join("stimulus");
        fs::write(&stimulus, lines).cannot("write", &stimulus)?;
        let output = self.simulation.run(&[])?;
        let log = self.log();
        let steps: Vec<_> = log.chunks_exact(self.layout.blank().len()).collect();
        let in_reset = self.layout.steps_in_reset(&steps);
        if let Some(difference) = self.first_difference(&steps, in_reset) {
            refuse!(
                "GHDL's synthesis of {} differs from its simulation, so no verdict on it could be trusted: \
                 {occasion}, {difference} in the simulation alone. Look for an incomplete sensitivity list, a \
                 `translate_off` region or a test of a signal that is still 'U'. Otherwise the fault is \
                 GHDL's, and another release may not have it",
                self.model.manifest().top
            );
        }
        Ok((steps.len() - in_reset, output))
    }

    fn log(&self) -> Vec<u8> {
        fs::read(self.folder.join("log")).unwrap_or_default()
    }

    /// An input whose value the last run had to replace with the nearest that its subtype has.
    fn input_out_of_range(&self, lines: &[u8]) -> Option<&str> {
        let (log, length) = (self.log(), self.layout.blank().len());
        let steps = || lines.chunks_exact(length).zip(log.chunks_exact(length));
        let is_replaced =
            |it: &&Column| steps().any(|(asked, got)| asked[it.range()] != got[it.range()]);
        self.layout.inputs().find(is_replaced).map(|column| column.port.name.as_str())
    }

    /// VHDL's `U` acts as 0 in one place and as 1 in another. So a bit that GHDL knows need have
    /// that value from only one of several power-up states.
    fn first_difference(&self, steps: &[&[u8]], in_reset: usize) -> Option<String> {
        let apply = |instance: &mut Instance, step: &[u8]| {
            for column in self.layout.inputs() {
                instance.write(column.index, &column.words(step, b'1'));
            }
        };
        let first = steps.first()?;
        let start = |instance: &mut Instance| {
            instance.mute();
            apply(instance, first);
        };
        let mut instances: Vec<_> = ([PowerUp::Zeros].into_iter())
            .chain((1..POWER_UPS).map(PowerUp::Random))
            .map(|state| self.model.power_up(state, None, start).0)
            .collect();
        for (time, step) in steps.iter().enumerate() {
            for instance in &mut instances {
                apply(instance, step);
                // Logic that does not settle is for the check to report.
                if instance.eval(time as u64 + 1).is_err_and(|fault| fault.kind != FaultKind::Stop)
                {
                    return None;
                }
            }
            let outputs = self.layout.columns.iter().filter(|column| !column.port.is_input);
            for column in outputs.filter(|_| time >= in_reset) {
                let (ones, zeros) = (column.words(step, b'1'), column.words(step, b'0'));
                let wrong_bit = |word: usize| {
                    let values = instances.iter().map(|instance| instance.read(column.index, word));
                    let wrong = values.map(|value| ones[word] & !value | zeros[word] & value);
                    let always = wrong.fold(!0, |all, wrong| all & wrong);
                    (always != 0).then(|| 64 * word + always.trailing_zeros() as usize)
                };
                if let Some(bit) = (0..ones.len()).find_map(wrong_bit) {
                    let name = column.port.scalars.get(bit).unwrap_or(&column.port.name);
                    return Some(format!("{name} is '{}'", char::from(step[column.start + bit])));
                }
            }
        }
        None
    }
}
