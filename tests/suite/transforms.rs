//! Blocks that compute or reframe.

mod invariance;
mod kinds;
mod references;
mod vectors;

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox};

fn project() -> Sandbox {
    let files = ["alu", "labeller", "mac", "mac_model", "scaler", "squarer", "trailer", "unlocker"];
    let files = files.map(|name| format!("transforms/{name}.sv"));
    Sandbox::with(&files.each_ref().map(String::as_str))
}

fn as_transform(arguments: &str) -> Ran {
    project().run(&format!("check {arguments} --kind transform --json"))
}

/// The names of a report's gaps or conditions.
fn names(notes: &Value) -> Vec<&str> {
    notes.as_array().unwrap().iter().map(|note| note["name"].as_str().unwrap()).collect()
}
