//! The sound blocks of `blocks.toml`, which explains each key.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use crate::sandbox::repo;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Block {
    pub file: String,
    pub top: Option<String>,
    pub parameters: BTreeMap<String, u32>,
    pub flags: Vec<String>,
    pub inputs: Option<String>,
    pub between: String,
    pub sources: Vec<String>,
    pub sinks: Vec<String>,
    pub status: Option<String>,
    pub arbitrates: bool,
    pub is_own_reference: bool,
}

impl Block {
    pub fn all() -> BTreeMap<String, Self> {
        let text = fs::read_to_string(repo("tests/suite/mutation/blocks.toml")).unwrap();
        toml::from_str(&text).unwrap_or_else(|error| panic!("blocks.toml: {error}"))
    }
}
