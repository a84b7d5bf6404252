//! The inputs on which GHDL and Verilator are compared: random ones, or those of a waveform.
//!
//! Each step is a line with one character for each bit of each port. No input changes in the same
//! step as a clock, since VHDL and Verilog would order the two differently.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use vcd::{Command, ScopeItem, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::ports::FlatPort;

/// The inputs change, one clock rises, and it falls.
pub(super) const STEPS_IN_CYCLE: usize = 3;
/// The cycles of each clock in reset, which must outlast a reset synchroniser.
const RESET_CYCLES: usize = 16;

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

/// Where a port is in the model, and in a line.
pub(super) struct Column {
    pub port: FlatPort,
    pub index: usize,
    pub start: usize,
}

impl Column {
    pub fn range(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.port.width as usize
    }

    /// The port's bits that are `digit` in a line.
    pub fn words(&self, line: &[u8], digit: u8) -> Vec<u64> {
        let word =
            |bits: &[u8]| bits.iter().rfold(0, |all, &bit| all << 1 | u64::from(bit == digit));
        line[self.range()].chunks(64).map(word).collect()
    }
}

pub(super) struct Layout<'a> {
    pub columns: Vec<Column>,
    pub drives: &'a [Drive],
}

fn digit(level: bool) -> u8 {
    b'0' + u8::from(level)
}

impl Layout<'_> {
    /// A line with every bit low.
    pub fn blank(&self) -> Vec<u8> {
        let width = self.columns.last().map_or(0, |last| last.range().end);
        [vec![b'0'; width], vec![b'\n']].concat()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| column.port.is_input)
    }

    /// The place in a line, and the level at rest, of each clock or else of each reset.
    fn pins(&self, are_clocks: bool) -> Vec<(usize, bool)> {
        let drives = self.drives.iter().filter(|drive| drive.is_clock == are_clocks);
        let place = |drive: &Drive| {
            let column = self.inputs().find(|column| column.index == drive.port)?;
            Some((column.start + drive.bit as usize, drive.rest))
        };
        drives.filter_map(place).collect()
    }

    /// How many of `steps` come before the end of the first reset.
    pub fn steps_in_reset(&self, steps: &[&[u8]]) -> usize {
        let resets = self.pins(false);
        let is_reset = |step: &&[u8]| resets.iter().any(|&(at, rest)| step[at] != digit(rest));
        let first = steps.iter().position(is_reset);
        first.map_or(0, |first| first + steps[first..].iter().take_while(|it| is_reset(it)).count())
    }

    /// A reset with the other inputs low, and then `cycles` more. Each port's odds of a 1 change
    /// now and again, so that a FIFO both fills and drains.
    pub fn random(&self, cycles: usize, seed: u64) -> Vec<u8> {
        let mut counter = seed << 32;
        let mut below = |bound: usize| {
            counter += 1;
            xxh3_64(&counter.to_le_bytes()) as usize % bound
        };
        let (clocks, resets) = (self.pins(true), self.pins(false));
        let in_reset = if resets.is_empty() { 0 } else { RESET_CYCLES * clocks.len().max(1) };
        let (mut line, mut lines) = (self.blank(), Vec::new());
        let mut odds = vec![0; self.columns.len()];
        for cycle in 0..in_reset + cycles {
            for (column, odds) in self.inputs().zip(&mut odds) {
                if cycle >= in_reset && (cycle - in_reset) % 64 == 0 {
                    *odds = [10, 50, 90][below(3)];
                }
                line[column.range()].fill_with(|| digit(below(100) < *odds));
            }
            resets.iter().for_each(|&(at, rest)| line[at] = digit(rest != (cycle < in_reset)));
            let turn = if cycle < in_reset { cycle } else { below(1 << 16) };
            for is_pulse in [false, true, false] {
                for (index, &(at, rest)) in clocks.iter().enumerate() {
                    line[at] = digit(rest != (is_pulse && index == turn % clocks.len()));
                }
                lines.extend(&line);
            }
        }
        lines
    }

    /// The inputs of a waveform that a check wrote. An unknown bit is taken as 0.
    pub fn of_waveform(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut parser = vcd::Parser::new(BufReader::new(File::open(path)?));
        let header = parser.parse_header()?;
        let mut codes = Vec::new();
        for item in header.find_scope(&["TOP"]).map_or(&[][..], |scope| &scope.items) {
            if let ScopeItem::Var(variable) = item {
                let index =
                    variable.index.filter(|it| matches!(it, vcd::ReferenceIndex::BitSelect(_)));
                let name = variable.reference.trim_start_matches('\\');
                let indexed =
                    format!("{name}{}", index.map(|it| it.to_string()).unwrap_or_default());
                let column =
                    self.inputs().find(|it| it.port.name == name || it.port.name == indexed);
                codes.extend(column.map(|column| (variable.code, column)));
            }
        }
        if codes.len() < self.inputs().count() {
            return Err(io::Error::other("it lacks an input"));
        }
        let clocks = self.pins(true);
        let (mut line, mut last, mut lines) = (self.blank(), None::<Vec<u8>>, Vec::new());
        let mut has_values = false;
        for command in parser.chain([Ok(Command::Timestamp(0))]) {
            let (code, bits): (_, Vec<_>) = match command? {
                Command::ChangeScalar(code, value) => (code, vec![value]),
                Command::ChangeVector(code, vector) => (code, vector.iter().collect()),
                Command::Timestamp(_) if has_values => {
                    if let Some(mut clocked) = last.replace(line.clone()) {
                        clocks.iter().for_each(|&(at, _)| clocked[at] = line[at]);
                        lines.extend(clocked);
                    }
                    lines.extend(&line);
                    continue;
                }
                _ => continue,
            };
            has_values = true;
            for (_, column) in codes.iter().filter(|(known, _)| *known == code) {
                let mut lowest_first = bits.iter().rev();
                line[column.range()].fill_with(|| digit(lowest_first.next() == Some(&Value::V1)));
            }
        }
        Ok(lines)
    }
}
