//! Numbers of any width, as users write and read them.

use std::fmt;
use std::str::FromStr;

use num_bigint::BigUint;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An unsigned number: `255`, `0xff`, `0b1010` or `8'hff`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value(BigUint);

impl Value {
    pub fn from_words(words: &[u64]) -> Self {
        Self(BigUint::from_bytes_le(
            &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
        ))
    }

    pub fn ones(width: u32) -> Self {
        Self((BigUint::from(1_u8) << width) - 1_u8)
    }

    /// Its negative in two's complement, if that fits.
    pub fn negated(&self, width: u32) -> Option<Self> {
        let modulus = BigUint::from(1_u8) << width;
        (&self.0 << 1 <= modulus).then(|| Self((&modulus - &self.0) % modulus))
    }

    pub fn fits(&self, width: u32) -> bool {
        self.0.bits() <= width.into()
    }

    pub fn decimal(&self) -> String {
        self.0.to_string()
    }

    /// The value from `low` to `high` that is a multiple of their span away from this one.
    pub fn wrapped(&self, low: &Self, high: &Self) -> Self {
        let span = &high.0 - &low.0 + 1_u8;
        Self((&self.0 + &span - &low.0 % &span) % span + &low.0)
    }

    /// The low `width` bits as 64-bit words, lowest first.
    pub fn words(&self, width: u32) -> Vec<u64> {
        let mut words = self.0.to_u64_digits();
        words.resize(width.div_ceil(64) as usize, 0);
        words
            .last_mut()
            .into_iter()
            .for_each(|top| *top &= u64::MAX >> (width.wrapping_neg() % 64));
        words
    }
}

impl From<u128> for Value {
    fn from(number: u128) -> Self {
        Self(number.into())
    }
}

impl FromStr for Value {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const BASES: [(&str, u32); 6] =
            [("0x", 16), ("0b", 2), ("'h", 16), ("'d", 10), ("'o", 8), ("'b", 2)];
        let lower = text.trim().to_lowercase();
        // The size of a Verilog literal is dropped, since the port's width decides.
        let sizeless =
            lower.trim_start_matches(|c: char| c.is_ascii_digit() && lower.contains('\''));
        let based =
            BASES.iter().find_map(|(prefix, radix)| Some((sizeless.strip_prefix(prefix)?, *radix)));
        let (digits, radix) = based.unwrap_or((sizeless, 10));
        // No port is wider than this many binary digits, and parsing is quadratic.
        let number =
            (digits.len() <= 1 << 17).then(|| BigUint::parse_bytes(digits.as_bytes(), radix));
        number.flatten().map(Self).ok_or_else(|| {
            format!("`{text:.40}` is not an unsigned number such as 12, 0xff or 8'hff")
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.fits(1) { write!(f, "{}", self.0) } else { write!(f, "{:#x}", self.0) }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::design::Scalar::deserialize(deserializer)?.0.parse().map_err(de::Error::custom)
    }
}

/// A port's value in as many hex digits as the port has.
pub fn hex(words: &[u64], width: u32) -> String {
    match width {
        1 => words[0].to_string(),
        _ => format!("0x{:01$x}", Value::from_words(words).0, width.div_ceil(4) as usize),
    }
}

/// A port's value as one number, unless the port is wider than that.
pub fn narrow(words: &[u64]) -> Option<u128> {
    match *words {
        [low] => Some(low.into()),
        [low, high] => Some(u128::from(high) << 64 | u128::from(low)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read() {
        for text in ["255", " 0xFF", "0b1111_1111", "8'hff", "'d255", "9'o377"] {
            assert_eq!(text.parse(), Ok(Value::from(255)), "{text}");
        }
        for text in ["", "-1", "ff", "8'hxz", "1.5"] {
            assert!(text.parse::<Value>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_value_is_cut_and_padded_to_its_port() {
        assert_eq!(Value::from(0x1ff).words(4), [0xf]);
        assert_eq!(Value::from(9).words(65), [9, 0]);
        assert_eq!(hex(&[9, 1], 65), "0x10000000000000009");
        assert_eq!(hex(&[9], 12), "0x009");
    }
}
