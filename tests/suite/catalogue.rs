//! Each gap, condition and refusal has a row in the manual, and an example that raises it.

use std::fs;

use heck::ToSnakeCase;
use regex::Regex;

use crate::sandbox::{Ran, Sandbox, repo};

/// Whether a pattern matches in any file under these folders.
fn is_found(pattern: &str, folders: &str) -> bool {
    let root = repo("").display().to_string();
    Sandbox::new().sh(&format!("cd '{root}' && grep -rqE '{pattern}' {folders}")).code == Some(0)
}

fn each_entry(file: &str, raises: impl Fn(&Ran, &str) -> bool) {
    let source = fs::read_to_string(repo("src/catalogue").join(file)).unwrap();
    let (_, variants) = source.split_once("pub enum ").unwrap();
    let (variants, _) = variants.split_once("\n}").unwrap();
    let entry = Regex::new(r"(?:/// Example: `(.*)`)?\n    (\w+),").unwrap();
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -r '{}/.' .", repo("tests/rtl").display())).exits(0);
    let mut faults = Vec::new();
    for entry in entry.captures_iter(variants) {
        let name = entry[2].to_snake_case();
        if !is_found(&format!(r"^\|[^|]*`{name}`"), "docs") {
            faults.push(format!("the manual has no row for {name}"));
        }
        match entry.get(1).map(|example| example.as_str()) {
            None => faults.push(format!("{name} has no example")),
            Some(test) if test.starts_with("fn ") => {
                assert!(
                    is_found(&format!(r"\b{}(\(| \{{)", &test[3..]), "src tests/suite"),
                    "no {test}"
                );
            }
            Some(arguments) => {
                let ran = sandbox.run(&format!("check --json --verbose {arguments}"));
                faults.extend((!raises(&ran, &name)).then(|| format!("no {name}: {ran}")));
            }
        }
    }
    assert!(variants.contains("Example") && faults.is_empty(), "{}", faults.join("\n"));
}

fn lists(ran: &Ran, list: &str, name: &str) -> bool {
    let lines = ran.lines();
    let mut notes = lines.iter().filter_map(|line| line[list].as_array()).flatten();
    notes.any(|note| note["name"] == name)
}

#[test]
fn gaps() {
    each_entry("gap.rs", |ran, name| lists(ran, "gaps", name));
}

#[test]
fn conditions() {
    each_entry("condition.rs", |ran, name| lists(ran, "given", name));
}

#[test]
fn refusals() {
    each_entry("refusal.rs", |ran, name| {
        ran.code == Some(2) && ran.err.contains(&format!("refused as {name}\n"))
    });
}
