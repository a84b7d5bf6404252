//! Arithmetic on a system's words, lowest bit first. The two words of an operation are equally wide.

use super::system::System;
use crate::netlist::Net;

pub type Word = Vec<Net>;

/// In two's complement.
pub fn constant(value: i64, width: usize) -> Word {
    (0..width).map(|bit| Net::from(value >> bit.min(63) & 1 == 1)).collect()
}

/// Cuts an unsigned word short, or pads it with zeros.
pub fn resize(word: &[Net], width: usize) -> Word {
    (0..width).map(|bit| word.get(bit).copied().unwrap_or(Net::ZERO)).collect()
}

impl System {
    /// Latches that power up as 0.
    pub fn register(&self, width: usize) -> Word {
        (0..width).map(|_| self.latch(Some(false))).collect()
    }

    pub fn connect_word(&self, latches: &[Net], next: &[Net]) {
        latches.iter().zip(next).for_each(|(&latch, &next)| self.connect(latch, next));
    }

    pub fn choose(&self, select: Net, low: &[Net], high: &[Net]) -> Word {
        low.iter().zip(high).map(|(&low, &high)| self.mux(select, low, high)).collect()
    }

    /// The word, or 0 unless `keeps`.
    pub fn mask(&self, keeps: Net, word: &[Net]) -> Word {
        word.iter().map(|&bit| self.and(keeps, bit)).collect()
    }

    pub fn equal(&self, a: &[Net], b: &[Net]) -> Net {
        self.all(a.iter().zip(b).map(|(&a, &b)| !self.xor(a, b)))
    }

    /// Whether an unsigned word has this value.
    pub fn is(&self, word: &[Net], value: u64) -> Net {
        let fits = value.unbounded_shr(word.len() as u32) == 0;
        self.and(fits.into(), self.equal(word, &constant(value as i64, word.len())))
    }

    /// `a < b`, unsigned.
    pub fn less(&self, a: &[Net], b: &[Net]) -> Net {
        a.iter().zip(b).fold(Net::ZERO, |less, (&a, &b)| self.mux(self.xor(a, b), less, b))
    }

    /// `a < b`, in two's complement.
    pub fn less_signed(&self, a: &[Net], b: &[Net]) -> Net {
        let top = a.len() - 1;
        self.mux(self.xor(a[top], b[top]), self.less(&a[..top], &b[..top]), a[top])
    }

    /// Whether an unsigned word is at least this.
    pub fn reaches(&self, word: &[Net], value: u64) -> Net {
        let fits = value.unbounded_shr(word.len() as u32) == 0;
        self.and(fits.into(), !self.less(word, &constant(value as i64, word.len())))
    }

    pub fn add(&self, a: &[Net], b: &[Net], mut carry: Net) -> Word {
        let bit = |(&a, &b): (&Net, &Net)| {
            let odd = self.xor(a, b);
            let sum = self.xor(odd, carry);
            carry = match (a.known(), b.known()) {
                (Some(true), _) => self.or(b, carry),
                (_, Some(true)) => self.or(a, carry),
                (Some(false), _) | (_, Some(false)) => self.and(odd, carry),
                _ => self.mux(odd, a, carry),
            };
            sum
        };
        a.iter().zip(b).map(bit).collect()
    }

    pub fn subtract(&self, a: &[Net], b: &[Net]) -> Word {
        self.add(a, &b.iter().map(|&bit| !bit).collect::<Word>(), Net::ONE)
    }

    pub fn plus(&self, word: &[Net], number: i64) -> Word {
        self.add(word, &constant(number, word.len()), Net::ZERO)
    }

    pub fn times(&self, word: &[Net], factor: i64) -> Word {
        let (width, size) = (word.len(), factor.unsigned_abs());
        let shifts = (0..width.min(64)).filter(|shift| size >> shift & 1 == 1);
        shifts.fold(constant(0, width), |total, shift| {
            let part = [&constant(0, shift), &word[..width - shift]].concat();
            if factor < 0 {
                self.subtract(&total, &part)
            } else {
                self.add(&total, &part, Net::ZERO)
            }
        })
    }

    /// The word, one more if `up`, and one less if `down`.
    pub fn count(&self, word: &[Net], up: Net, down: Net) -> Word {
        let mut toggles = self.xor(up, down);
        let bit = |&bit: &Net| {
            let next = self.xor(bit, toggles);
            toggles = self.and(toggles, self.xor(bit, down));
            next
        };
        word.iter().map(bit).collect()
    }
}
