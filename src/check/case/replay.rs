//! Runs a stored case on the RTL as it is now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use stallproof_support::text::list;
use stallproof_support::{Result, files, refuse};

use super::{Case, StoredRun, VERSION};
use crate::check::{Compiled, Failure, Options, Verdict};
use crate::design::{Design, Rule, Value};
use crate::interface::Interface;
use crate::scoreboard::{Field, Transactions};
use crate::search::Trial;
use crate::worker::Halt;

#[derive(Serialize)]
pub struct Replay {
    pub design: String,
    pub verdict: Verdict,
    pub failure: Option<Failure>,
    pub waveform: Option<PathBuf>,
    /// What differs from when the case was saved.
    pub changed: Vec<String>,
    /// The rule that broke then.
    pub recorded_rule: Rule,
}

/// `here` is where the project is looked for if it is no longer where it was.
pub fn replay(path: &Path, here: &Path, options: &Options) -> Result<Replay> {
    let case: Case = files::read_json(path, "case file", VERSION)?;
    let mut design =
        Design::with(case.design.clone(), case.find_root(path, here)?, case.settings.clone())
            .seed(case.seed);
    for output in &case.computed {
        // The function is not in the file, but its values are.
        design = design.expect(output, |_| 0);
    }
    let compiled =
        if case.bundled { Compiled::bundled() } else { Compiled::new(&design, options.progress)? };

    let names: BTreeSet<_> = case.files.keys().chain(compiled.files.keys()).collect();
    let edited =
        names.into_iter().filter(|name| case.files.get(*name) != compiled.files.get(*name));
    let mut changed: Vec<_> = edited.map(|name| name.display().to_string()).collect();
    // The waveform of the failure is kept, to compare with that of the fix.
    let waveform =
        options.path(&design.name, if changed.is_empty() { "vcd" } else { "replay.vcd" });
    if case.verilator != compiled.manifest.verilator {
        changed.push(format!(
            "Verilator (from {}; another version powers up with other bits)",
            case.verilator
        ));
    }

    let (failure, waveform) = match &case.run {
        None if !case.computed.is_empty() => refuse!(
            "this case needs the Rust function for {}; run its test again",
            list(&case.computed)
        ),
        None => (
            compiled
                .check(&design, &Options { only: case.only, ..options.clone() })?
                .results
                .failure,
            None,
        ),
        Some(run) => {
            let interface = compiled.interface(&design)?;
            match compiled
                .trace(
                    &design,
                    options,
                    (&interface, run.terms, &run.trial(&interface, path)?),
                    &waveform,
                )?
                .0
            {
                Ok(replayed) => (Failure::new(replayed, waveform.clone()), Some(waveform)),
                Err(Halt(cause)) => (Some(Failure::untraced(Rule::Halt, None, cause)), None),
            }
        }
    };
    let failure = failure.map(|failure| Failure {
        case: path.to_owned(),
        replay: options.replay_command(path),
        ..failure
    });
    let verdict = if failure.is_some() { Verdict::Failed } else { Verdict::Passed };
    Ok(Replay {
        design: case.design,
        verdict,
        failure,
        waveform,
        changed,
        recorded_rule: case.rule,
    })
}

impl Case {
    fn find_root(&self, path: &Path, here: &Path) -> Result<PathBuf> {
        let beside = self
            .root_from_case
            .as_ref()
            .zip(path.parent())
            .map(|(root, directory)| directory.join(root));
        let mut roots = beside.into_iter().chain([self.root.clone(), here.to_owned()]);
        let has_sources = |root: &PathBuf| {
            self.bundled || self.files.keys().any(|file| root.join(file).is_file())
        };
        match roots.find(|root| root.is_dir() && has_sources(root)) {
            Some(root) => Ok(root),
            None => refuse!(
                "the RTL of {} is no longer in {}; give its folder with -C",
                path.display(),
                self.root.display()
            ),
        }
    }
}

impl StoredRun {
    fn trial(&self, interface: &Interface, path: &Path) -> Result<Trial> {
        let (layout, count) = (&interface.layout, self.inputs.values().next().map_or(0, Vec::len));
        let fill = |rows: &mut [u64],
                    words: usize,
                    field: &Field,
                    columns: &BTreeMap<String, Vec<Value>>| {
            let name = interface.name(field.port);
            let Some(column) = columns.get(name).filter(|column| column.len() == count) else {
                refuse!(
                    "{} has no values for port `{name}`, which is new; run the check again",
                    path.display()
                );
            };
            for (row, value) in rows.chunks_mut(words).zip(column) {
                row[field.words.clone()].copy_from_slice(&value.words(field.width));
            }
            Ok(())
        };
        let mut inputs = vec![0; count * layout.input_words()];
        for field in &layout.inputs {
            fill(&mut inputs, layout.input_words(), field, &self.inputs)?;
        }
        let mut outputs = layout.hand_on(&inputs);
        for field in layout.outputs.iter().filter(|field| field.source.is_none()) {
            fill(&mut outputs, layout.output_words(), field, &self.computed)?;
        }
        let traffic = Transactions::new(layout, inputs, outputs, self.repeats);
        Ok(Trial { power_up: self.power_up, traffic, script: self.script.clone() })
    }
}
