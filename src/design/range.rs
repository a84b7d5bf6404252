//! The values that an input may take.

use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::value::Value;

/// `LOW..HIGH`, with both ends included.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct ValueRange {
    pub low: Value,
    pub high: Value,
}

impl ValueRange {
    pub fn contains(&self, value: &Value) -> bool {
        (&self.low..=&self.high).contains(&value)
    }

    /// The value itself if it is in the range. Any other is wrapped into it.
    pub fn wrap(&self, value: Value) -> Value {
        if self.contains(&value) { value } else { value.wrapped(&self.low, &self.high) }
    }
}

impl FromStr for ValueRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ends =
            text.split_once("..").ok_or(format!("`{text:.40}` is not a range such as 1..64"))?;
        let (low, high) = (ends.0.parse()?, ends.1.trim_start_matches('=').parse()?);
        match low <= high {
            true => Ok(Self { low, high }),
            false => Err(format!("`{text:.40}` is empty; put the lower end first")),
        }
    }
}

impl fmt::Display for ValueRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}..{}", self.low.decimal(), self.high.decimal())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_both_ends_and_wraps_the_rest() {
        let range: ValueRange = "3..0x5".parse().unwrap();
        let wrapped = (0..8).map(|value| range.wrap(Value::from(value)));
        assert!(wrapped.eq([3, 4, 5, 3, 4, 5, 3, 4].map(Value::from)));
        assert!(
            ["5..3", "5", "..5", "a..b"].iter().all(|text| text.parse::<ValueRange>().is_err())
        );
    }
}
