//! The values of the keys that describe flow control, and a RAM outside the block.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::scalar::Scalar;

/// The most credits on one stream.
pub const MAX_CREDITS: u32 = 1 << 16;
/// The testbench keeps the ready of each of the last so many edges in one word.
pub(super) const MAX_READY_LATENCY: u32 = 16;
/// The most edges over which a source's rate may be stated.
const MAX_WINDOW: u32 = 1 << 16;

/// One value for both sides of a block, as in `4`, or one for each, as in `in=4,out=2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PerSide<T>(pub [Option<T>; 2]);

const SIDES: [&str; 2] = ["in", "out"];

impl<T: Copy> PerSide<T> {
    pub fn both(value: T) -> Self {
        Self([Some(value); 2])
    }

    /// `None` if neither side has a value.
    pub fn of(values: [Option<T>; 2]) -> Option<Self> {
        values.iter().any(Option::is_some).then_some(Self(values))
    }

    pub fn values(self) -> impl Iterator<Item = T> {
        self.0.into_iter().flatten()
    }
}

impl<T: Copy + FromStr<Err: Display>> FromStr for PerSide<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let value = |text: &str| text.trim().parse().map_err(|why| format!("`{text:.40}`: {why}"));
        if !text.contains('=') {
            return value(text).map(Self::both);
        }
        let mut values = [None; 2];
        for part in text.split(',') {
            let named = part.split_once('=').and_then(|(side, text)| {
                Some((SIDES.iter().position(|known| *known == side.trim())?, text))
            });
            let Some((side, text)) = named.filter(|(side, _)| values[*side].is_none()) else {
                return Err(format!("`{text:.40}` is not VALUE, nor in=VALUE,out=VALUE"));
            };
            values[side] = Some(value(text)?);
        }
        Ok(Self(values))
    }
}

impl<T: Display + PartialEq> Display for PerSide<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let [Some(inward), Some(outward)] = &self.0
            && inward == outward
        {
            return inward.fmt(f);
        }
        let sides = SIDES.iter().zip(&self.0);
        let parts = sides.filter_map(|(side, value)| Some(format!("{side}={}", value.as_ref()?)));
        f.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}

impl<T: Display + PartialEq> Serialize for PerSide<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Scalar(self.to_string()).serialize(serializer)
    }
}

impl<'de, T: Copy + FromStr<Err: Display>> Deserialize<'de> for PerSide<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?.0.parse().map_err(de::Error::custom)
    }
}

/// How a sender comes by its credits after a reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FirstCredits {
    /// It starts with all of them.
    Held,
    /// It starts with none, and the receiver grants them.
    Granted,
}

impl FromStr for FirstCredits {
    type Err = de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(de::value::StrDeserializer::new(text))
    }
}

impl Display for FirstCredits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a RAM gives to a read of the word that is written on the same edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
pub enum RamCollision {
    /// The word that was there, as in a read-first RAM.
    Old,
    /// The word that is written, as in a write-first RAM.
    New,
}

impl Display for RamCollision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// At most so many items in any so many edges in a row. Unlike `1/2`, `2/4` allows a burst of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaxRate {
    pub items: u32,
    pub edges: u32,
}

impl FromStr for MaxRate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rate = text.parse::<super::Rate>().ok().filter(|rate| rate.edges <= MAX_WINDOW);
        rate.map(|rate| Self { items: rate.items, edges: rate.edges }).ok_or_else(|| {
            format!("`{text:.40}` is not a rate such as \"1/4\", over at most {MAX_WINDOW} edges")
        })
    }
}

impl Display for MaxRate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.items, self.edges)
    }
}

impl Serialize for MaxRate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for MaxRate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Scalar::deserialize(deserializer)?.0.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_for_both_sides_or_for_those_that_are_named() {
        for (text, values, spelt) in [
            ("4", [Some(4), Some(4)], "4"),
            ("out=2", [None, Some(2)], "out=2"),
            ("out = 2, in=4", [Some(4), Some(2)], "in=4,out=2"),
            ("in=3,out=3", [Some(3), Some(3)], "3"),
        ] {
            let parsed: PerSide<u32> = text.parse().unwrap();
            assert_eq!((parsed.0, &*parsed.to_string()), (values, spelt));
        }
        for text in ["", "-1", "in=", "up=1", "in=1,in=2", "in=1,2"] {
            assert!(text.parse::<PerSide<u32>>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_rate_keeps_its_burst() {
        assert_eq!("2/4".parse::<MaxRate>().unwrap().to_string(), "2/4");
        assert!(["0/4", "5/4", "1/65537"].iter().all(|text| text.parse::<MaxRate>().is_err()));
    }
}
