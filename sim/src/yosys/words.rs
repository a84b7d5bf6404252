//! Arithmetic on words, lowest bit first, as gates. Yosys's own `techmap` is not used, because it
//! chooses values for `x`.

use crate::netlist::{Logic, Net};

pub(super) fn resize(word: &[Net], width: usize, is_signed: bool) -> Vec<Net> {
    let fill = word.last().copied().filter(|_| is_signed).unwrap_or(Net::ZERO);
    (0..width).map(|bit| word.get(bit).copied().unwrap_or(fill)).collect()
}

pub(super) fn constant(value: u64, width: usize) -> Vec<Net> {
    (0..width).map(|bit| Net::constant(bit < 64 && value >> bit & 1 == 1)).collect()
}

pub(super) fn invert(word: &[Net]) -> Vec<Net> {
    word.iter().map(|&bit| !bit).collect()
}

impl Logic {
    pub(super) fn zip(
        &mut self,
        a: &[Net],
        b: &[Net],
        gate: fn(&mut Self, Net, Net) -> Net,
    ) -> Vec<Net> {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub(super) fn choose_word(&mut self, select: Net, low: &[Net], high: &[Net]) -> Vec<Net> {
        low.iter().zip(high).map(|(&low, &high)| self.choose(select, low, high)).collect()
    }

    pub(super) fn differs(&mut self, a: &[Net], b: &[Net]) -> Net {
        let differences = self.zip(a, b, Self::xor);
        self.any(&differences)
    }

    /// The sum, and the carry out of it.
    pub(super) fn sum(&mut self, a: &[Net], b: &[Net], mut carry: Net) -> (Vec<Net>, Net) {
        let bits = a.iter().zip(b).map(|(&a, &b)| {
            let (odd, both, either) = (self.xor(a, b), self.and(a, b), self.or(a, b));
            let sum = self.xor(carry, odd);
            carry = self.mux(carry, both, either);
            sum
        });
        (bits.collect(), carry)
    }

    /// The difference, and whether `a` is less than `b` as unsigned numbers.
    pub(super) fn subtract(&mut self, a: &[Net], b: &[Net]) -> (Vec<Net>, Net) {
        let (difference, carry) = self.sum(a, &invert(b), Net::ONE);
        (difference, !carry)
    }

    pub(super) fn less(&mut self, a: &[Net], b: &[Net], is_signed: bool) -> Net {
        let (mut a, mut b) = (a.to_vec(), b.to_vec());
        if let (true, Some(a), Some(b)) = (is_signed, a.last_mut(), b.last_mut()) {
            std::mem::swap(a, b);
        }
        self.subtract(&a, &b).1
    }

    pub(super) fn negate_if(&mut self, negate: Net, word: &[Net]) -> Vec<Net> {
        let flipped: Vec<_> = word.iter().map(|&bit| self.xor(negate, bit)).collect();
        self.sum(&flipped, &constant(0, word.len()), negate).0
    }

    pub(super) fn multiply(&mut self, a: &[Net], b: &[Net]) -> Vec<Net> {
        let mut product = constant(0, a.len());
        for (shift, &bit) in b.iter().enumerate().filter(|(_, bit)| **bit != Net::ZERO) {
            let row: Vec<_> = a[..a.len() - shift].iter().map(|&a| self.and(bit, a)).collect();
            let (sum, _) = self.sum(&product[shift..], &row, Net::ZERO);
            product[shift..].copy_from_slice(&sum);
        }
        product
    }

    /// `base` to the power of an unsigned `exponent`.
    pub(super) fn power(&mut self, base: &[Net], exponent: &[Net]) -> Vec<Net> {
        let (mut power, mut square) = (constant(1, base.len()), base.to_vec());
        for &bit in exponent {
            let product = self.multiply(&power, &square);
            power = self.choose_word(bit, &power, &product);
            square = self.multiply(&square, &square);
        }
        power
    }

    /// The quotient, rounded towards zero, and the remainder.
    pub(super) fn divide(&mut self, a: &[Net], b: &[Net], is_signed: bool) -> [Vec<Net>; 2] {
        let sign = |word: &[Net]| resize(word, word.len() + 1, is_signed)[word.len()];
        let (dividend, divisor) = (self.negate_if(sign(a), a), self.negate_if(sign(b), b));
        let divisor = resize(&divisor, b.len() + 1, false);
        let (mut quotient, mut remainder) = (dividend.clone(), constant(0, a.len()));
        for (index, &bit) in dividend.iter().enumerate().rev() {
            remainder.insert(0, bit);
            let (difference, is_less) = self.subtract(&remainder, &divisor);
            remainder = self.choose_word(is_less, &difference[..a.len()], &remainder);
            quotient[index] = !is_less;
        }
        let is_negative = self.xor(sign(a), sign(b));
        [self.negate_if(is_negative, &quotient), self.negate_if(sign(a), &remainder)]
    }

    /// `width` bits of `word` from an unsigned `position` up. Past its end are those of `fill`,
    /// which is repeated and is at least as long as the result.
    pub(super) fn slice(
        &mut self,
        word: &[Net],
        position: &[Net],
        width: usize,
        fill: &[Net],
    ) -> Vec<Net> {
        let stages = position.len().min(word.len().next_power_of_two().ilog2() as usize);
        let at =
            |word: &[Net], bit: usize| word.get(bit).copied().unwrap_or(fill[bit % fill.len()]);
        let mut shifted = word.to_vec();
        for stage in (0..stages).rev() {
            let bits = (0..width + (1 << stage) - 1).map(|bit| {
                self.choose(position[stage], at(&shifted, bit), at(&shifted, bit + (1 << stage)))
            });
            shifted = bits.collect();
        }
        let is_past_end = self.any(&position[stages..]);
        (0..width).map(|bit| self.choose(is_past_end, at(&shifted, bit), fill[bit])).collect()
    }

    /// `word`, moved up by an unsigned `amount`, with bits of `fill` coming in.
    pub(super) fn shift_up(&mut self, word: &[Net], amount: &[Net], fill: &[Net]) -> Vec<Net> {
        let reversed: Vec<_> = word.iter().rev().copied().collect();
        self.slice(&reversed, amount, word.len(), fill).into_iter().rev().collect()
    }
}
