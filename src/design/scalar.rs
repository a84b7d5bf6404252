//! Values that a config may spell in more than one way.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A number, a boolean or a string, as the text that Verilator is given.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "AnyScalar")]
pub struct Scalar(pub String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a boolean or a string")]
enum AnyScalar {
    Boolean(bool),
    Integer(i64),
    Real(f64),
    Text(String),
}

impl From<AnyScalar> for Scalar {
    fn from(scalar: AnyScalar) -> Self {
        Self(match scalar {
            AnyScalar::Boolean(flag) => u8::from(flag).to_string(),
            AnyScalar::Integer(number) => number.to_string(),
            AnyScalar::Real(number) => format!("{number:?}"),
            AnyScalar::Text(text) => text,
        })
    }
}

impl Serialize for Scalar {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.parse::<i64>() {
            Ok(number) if number.to_string() == self.0 => serializer.serialize_i64(number),
            _ => serializer.serialize_str(&self.0),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One port's name, or a list of them.
#[serde_with::serde_as]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names(#[serde_as(as = "serde_with::OneOrMany<_>")] pub Vec<String>);
