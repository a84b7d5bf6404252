//! Each key and each rule is offered and documented wherever users look for it.

use clap::ValueEnum;

use super::{Rule, Settings};

#[test]
fn each_key_is_in_the_reference() {
    let reference = include_str!("../../docs/reference.md");
    for (_, key) in Settings::KEYS {
        let names = [format!("`{key}`"), format!("`{key}.")];
        let first_cells = reference.lines().filter_map(|row| row.split('|').nth(1));
        let mut rows = first_cells.filter(|cell| names.iter().any(|name| cell.contains(name)));
        assert!(rows.next().is_some(), "docs/reference.md has no row for `{key}`");
    }
}

#[test]
fn each_key_of_the_ports_and_the_contract_is_a_method_of_design() {
    let builder = include_str!("builder.rs");
    for (_, key) in Settings::KEYS.iter().filter(|(group, _)| ["ports", "contract"].contains(group))
    {
        let method = match *key {
            "ports" => "port",
            "model" => "elastic",
            key => key,
        };
        let is_there =
            ["(", "<"].iter().any(|next| builder.contains(&format!("pub fn {method}{next}")));
        assert!(is_there, "`Design` has no method for `{key}`");
    }
}

#[test]
fn each_rule_has_one_spelling_and_is_in_the_manual() {
    let manual = include_str!("../../docs/rules.md");
    for rule in Rule::value_variants() {
        assert_eq!(Rule::from_str(&rule.to_string(), false), Ok(*rule));
        assert!(
            manual.contains(&format!("\n| `{rule}` |")),
            "docs/rules.md has no row for `{rule}`"
        );
    }
}
