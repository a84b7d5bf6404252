//! What `init` adds for a block that computes: its kind, and its present output as vectors, so that
//! a patch which changes the function fails the gate.

use std::io::Write;
use std::path::{Path, PathBuf};

use stallproof_support::text::{list, printable};
use stallproof_support::{IoContext, Result, files};

use super::text::DesignTable;
use crate::check::{Compiled, Options, Report};
use crate::cli::console::Console;
use crate::design::{Kind, Rule, Settings};

const FOLDER: &str = "vectors";

/// Adds the keys to `own`, and returns the text of the vectors if it recorded any.
pub fn pin(
    name: &str,
    report: &Report,
    stated: &Settings,
    own: &mut Settings,
    options: &Options,
) -> Result<Option<String>> {
    let Some(design) = &report.as_transform else { return Ok(None) };
    if report.kind().changes_data() && stated.ports.kind.is_none() {
        own.ports.kind = Some(Kind::Transform);
    }
    let is_steady =
        !stated.contract.waive.contains(&Rule::Invariance) && stated.build.matrix.is_empty();
    if report.failure().is_some() || stated.reference.is_given() || !is_steady {
        return Ok(None);
    }
    let text = Compiled::new(design, &|_| ())?.record(design, options)?;
    // A file that is there already is the user's.
    let numbered = (2..).map(|number| format!("-{number}"));
    let names = [String::new()]
        .into_iter()
        .chain(numbered)
        .map(|end| format!("{}{end}.jsonl", files::stem(name)));
    let mut paths = names.map(|file| PathBuf::from(FOLDER).join(file));
    own.reference.vectors = paths
        .find(|path| design.root.join(path).symlink_metadata().is_err())
        .filter(|_| text.is_some());
    Ok(text)
}

pub fn write_vectors(root: &Path, entries: &[DesignTable]) -> Result<()> {
    for (text, path) in
        entries.iter().filter_map(|it| it.vectors.as_ref().zip(it.own.reference.vectors.as_ref()))
    {
        let path = &root.join(path);
        std::fs::create_dir_all(root.join(FOLDER)).cannot("create", FOLDER)?;
        let mut draft = files::draft(path)?;
        draft.write_all(text.as_bytes()).cannot("write", path)?;
        draft.persist_noclobber(path).cannot("write", path)?;
    }
    Ok(())
}

pub fn list_for_review(console: &Console, entries: &[DesignTable]) -> Result<()> {
    let names = |test: fn(&DesignTable) -> bool| {
        list(entries.iter().filter(|it| test(it)).map(|it| printable(&it.name)))
    };
    let lines = [
        (
            names(|it| it.own.ports.kind.is_some_and(Kind::changes_data)),
            "`kind = \"transform\"` is set for",
            "a faulty buffer would pass so too, so see that each is meant to compute or reframe",
        ),
        (
            names(|it| it.vectors.is_some()),
            "vectors/ has the present output of",
            "a change in that fails the check",
        ),
    ];
    let mut lines = lines.iter().filter(|(names, ..)| !names.is_empty());
    lines.try_for_each(|(names, before, after)| console.say(format!("{before} {names}; {after}")))
}
