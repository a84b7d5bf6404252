//! The proof on a netlist.

mod cells;
mod clocks;
mod induction;
mod limits;
mod model_checker;
mod trust;
mod values;

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox};

/// A project with one file of `tests/rtl/proof`, and the check of that file.
fn check(file: &str, flags: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with(&[&format!("proof/{file}")]);
    let ran = sandbox.run(&format!("check {file} --json {flags}"));
    (sandbox, ran)
}

/// A flag that gives a parameter a string.
fn named(parameter: &str, value: &str) -> String {
    format!("-G '{parameter}=\"{value}\"'")
}

/// The names in one of a report's lists, such as its gaps.
fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

/// Checks that a failure's case gives the same failure, and returns the signals in its waveform.
#[track_caller]
fn replay(sandbox: &Sandbox, ran: &Ran) -> Vec<String> {
    let failure = &ran.json()["failure"];
    let again = sandbox.run(&format!("replay --json {}", failure["case"].as_str().unwrap()));
    again.exits(1).repeats(failure);

    let waveform = wellen::simple::read(sandbox.root.join(failure["waveform"].as_str().unwrap()));
    let waveform = waveform.unwrap();
    waveform
        .hierarchy()
        .iter_vars()
        .map(|variable| variable.full_name(waveform.hierarchy()))
        .collect()
}
