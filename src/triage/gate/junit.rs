//! Reads the JUnit files that simulators' test runners write. Counts are never trusted, since some
//! runners give none.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use roxmltree::{Document, Node};
use stallproof_support::{Result, refuse};
use wildmatch::WildMatch;

pub const LIMIT_MIB: u64 = 256;

/// A runner's own retry does not undo a failure: the gate decides what a flake is.
const FAILURES: &[&str] =
    &["failure", "error", "flakyFailure", "flakyError", "rerunFailure", "rerunError"];

#[derive(Debug, Default, PartialEq)]
pub struct Junit {
    /// The number of tests that were not skipped.
    pub ran: usize,
    pub failed: BTreeSet<Test>,
    pub seeds: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Test {
    class: String,
    name: String,
}

impl Test {
    pub fn full_name(&self) -> String {
        if self.class.is_empty() {
            self.name.clone()
        } else {
            format!("{}.{}", self.class, self.name)
        }
    }

    /// Whether a pattern, with `*` and `?`, matches its name with or without its class.
    pub fn matches(&self, pattern: &str) -> bool {
        let pattern = WildMatch::new(pattern);
        pattern.matches(&self.full_name()) || pattern.matches(&self.name)
    }
}

/// `label` names the text in errors.
pub fn parse(text: &str, label: &Path) -> Result<Junit> {
    let document = match Document::parse(text.trim_start()) {
        Ok(document) => document,
        Err(error) => refuse!("{} is not well-formed JUnit XML: {error}", label.display()),
    };
    let root = document.root_element();
    if !root.has_tag_name("testsuites") && !root.has_tag_name("testsuite") {
        refuse!(
            "{} is not a JUnit file: its root is <{}>, not <testsuites> or <testsuite>",
            label.display(),
            root.tag_name().name()
        );
    }
    let mut junit = Junit::default();
    let mut seen = HashSet::new();
    for node in root.descendants() {
        let attribute = |name| node.attribute(name).unwrap_or("").to_owned();
        if node.has_tag_name("property")
            && ["random_seed", "seed"].contains(&attribute("name").to_lowercase().as_str())
        {
            junit.seeds.insert(attribute("value"));
        }
        if node.has_tag_name("testcase") {
            let test = Test { class: attribute("classname"), name: attribute("name") };
            let has = |tags: &[&str]| {
                node.children().any(|child: Node| tags.contains(&child.tag_name().name()))
            };
            let is_skipped = has(&["skipped"]);
            // pytest-rerunfailures writes a failed try as an empty twin of the last one.
            let is_rerun =
                !is_skipped && !seen.insert((node.parent().map(|suite| suite.id()), test.clone()));
            junit.ran += usize::from(!is_skipped);
            if has(FAILURES) || is_rerun {
                junit.failed.insert(test);
            }
        }
    }
    Ok(junit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed(text: &str) -> Vec<String> {
        parse(text, Path::new("r.xml")).unwrap().failed.iter().map(Test::full_name).collect()
    }

    #[test]
    fn each_runners_failures_are_seen() {
        let cocotb = r#"<testsuites><testsuite><testcase classname="tb" name="a"><failure/></testcase><testcase classname="tb" name="b"/></testsuite></testsuites>"#;
        let vunit = r#"<testsuite failures="0"><testcase name="a"><error message="x"/></testcase></testsuite>"#;
        let rerun = r#"<testsuite><testcase classname="tb" name="a"/><testcase classname="tb" name="a"/></testsuite>"#;
        let nextest =
            r#"<testsuite><testcase name="a"><flakyFailure type="x"/></testcase></testsuite>"#;
        assert_eq!(
            [failed(cocotb), failed(vunit), failed(rerun), failed(nextest)],
            [["tb.a"], ["a"], ["tb.a"], ["a"]]
        );
    }

    #[test]
    fn one_name_in_two_suites_is_no_rerun() {
        let suite = r#"<testsuite><testcase name="a"/></testsuite>"#;
        assert!(failed(&format!("<testsuites>{suite}{suite}</testsuites>")).is_empty());
    }

    #[test]
    fn a_skipped_test_did_not_run() {
        let skipped = r#"<testsuite><testcase name="a"><skipped/></testcase></testsuite>"#;
        assert_eq!(parse(skipped, Path::new("r.xml")), Ok(Junit::default()));
    }
}
