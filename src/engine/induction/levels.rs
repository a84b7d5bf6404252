//! What a status must show for each number of items, as a few straight stretches.

use stallproof_sim::formal::{System, Word, constant, resize};
use stallproof_sim::netlist::Net;

use crate::model::{Expectation, StatusCheck};

/// The width of the arithmetic. A status has at most 32 bits, and what is not needed folds away.
const WIDTH: usize = 36;
/// It is above any number of items.
pub const ENDLESS: u32 = 1 << 30;

/// From `first` items to `last`, a status starts at `value` and moves by `slope` with each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub first: u32,
    pub last: u32,
    /// Without one, the status may show anything.
    pub value: Option<u32>,
    slope: i64,
}

pub fn stretches(check: &StatusCheck) -> Vec<Stretch> {
    let stretch = |first, last, value, slope| Stretch { first, last, value, slope };
    let when_empty = match check.expectation {
        Expectation::ExactLevel => return vec![stretch(0, ENDLESS, Some(0), 1)],
        Expectation::ExactSpace { capacity } => {
            return vec![
                stretch(0, capacity, Some(capacity), -1),
                stretch(capacity + 1, ENDLESS, Some(0), 0),
            ];
        }
        Expectation::Rises { when_empty }
        | Expectation::Falls { when_empty }
        | Expectation::Flag { when_empty } => when_empty,
    };
    let (mut all, mut first) = (vec![stretch(0, 0, Some(when_empty), 0)], 1);
    while let Some(rest @ &[value, ..]) = check.by_items.get(first as usize..) {
        let step = |pair: &[Option<u32>]| match *pair {
            [Some(before), Some(after)] => Some(i64::from(after) - i64::from(before)),
            [None, None] => Some(0),
            _ => None,
        };
        let slope = rest.get(..2).and_then(step);
        let steps =
            rest.windows(2).take_while(|pair| slope.is_some() && step(pair) == slope).count();
        // A single step is more likely a threshold than a slope.
        let steps = if steps == 1 && slope != Some(0) { 0 } else { steps as u32 };
        all.push(stretch(first, first + steps, value, slope.filter(|_| steps > 0).unwrap_or(0)));
        first += steps + 1;
    }
    all.push(stretch(first, ENDLESS, None, 0));
    all
}

impl Stretch {
    pub fn has(self, system: &System, items: &[Net]) -> Net {
        system.and(
            system.reaches(items, self.first.into()),
            !system.reaches(items, u64::from(self.last) + 1),
        )
    }

    /// Whether the stretch has this number of items, and demands another value for it.
    pub fn forbids(self, system: &System, items: &[Net], shown: &[Net]) -> Net {
        let Some(value) = self.value else { return Net::ZERO };
        let scaled = system.times(&resize(items, WIDTH), self.slope);
        let due = system.plus(&scaled, i64::from(value) - self.slope * i64::from(self.first));
        // The bits above these are 0 wherever the stretch applies.
        let largest =
            i64::from(value).max(i64::from(value) + self.slope * i64::from(self.last - self.first));
        let width = shown.len().max((64 - largest.leading_zeros()) as usize).min(WIDTH);
        system.and(self.has(system, items), !system.equal(&due[..width], &resize(shown, width)))
    }

    /// Whether it allows `shown` for some number of items from `least` to `most`. For a slope that is
    /// no power of two it says no, which can only cost the proof.
    pub fn allows_within(self, system: &System, [least, most]: &[Word; 2], shown: &[Net]) -> Net {
        let overlaps = system.and(
            system.reaches(most, self.first.into()),
            !system.reaches(least, u64::from(self.last) + 1),
        );
        let Some(value) = self.value else { return overlaps };
        if self.slope == 0 {
            return system.and(overlaps, system.is(shown, value.into()));
        }
        let (size, shift) = (self.slope.unsigned_abs(), self.slope.trailing_zeros() as usize);
        let width =
            shown.len().max(most.len() + shift).max(32 - value.leading_zeros() as usize) + 2;
        let (shown, value) = (resize(shown, width), constant(value.into(), width));
        let moved = if self.slope > 0 {
            system.subtract(&shown, &value)
        } else {
            system.subtract(&value, &shown)
        };
        let items = system.plus(&resize(&moved[shift..], width), self.first.into());
        system.all([
            size.is_power_of_two().into(),
            !moved[width - 1],
            system.is(&moved[..shift], 0),
            self.has(system, &items),
            !system.less(&items, &resize(least, width)),
            !system.less(&resize(most, width), &items),
        ])
    }
}
