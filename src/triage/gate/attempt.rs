//! One attempt at the named regression: the check, and then the design's command.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stallproof_sim::HiddenKind;
use stallproof_support::Result;

use super::pins::PinnedDesign;
use super::project::Project;
use super::workspace::Workspace;
use crate::check::{Options, Results};
use crate::triage::command::{Report, Run};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempt {
    /// What failed, in words that are the same from run to run. Green if there are none.
    pub signatures: BTreeSet<String>,
    pub property_failed: bool,
    /// The sweep's pass/fail vector.
    pub vector: Option<String>,
    /// The command's output.
    pub log: Option<PathBuf>,
    #[serde(flatten)]
    pub command: Report,
}

impl Attempt {
    /// Makes attempt `number`, counted from 1. Returns the check's results too.
    pub fn make(
        project: &Project,
        pinned: &PinnedDesign,
        seed: u64,
        number: usize,
        options: &Options,
    ) -> Result<(Self, Results)> {
        let design = pinned.design.clone().seed(seed);
        let fresh_copy = || Workspace::new(pinned, project.repository.as_ref(), &options.results);
        let (mut attempt, mut results) = (Self::default(), Results::default());

        if let Ok(compiled) = &pinned.stream {
            // RTL that touches files could leave something for the next attempt.
            let touches_files =
                compiled.manifest.hidden.iter().any(|hidden| hidden.kind == HiddenKind::Outside);
            let copy = touches_files.then(fresh_copy).transpose()?;
            let out = if number == 1 {
                options.out.clone()
            } else {
                options.out.join(format!("attempt-{number}"))
            };
            results = compiled
                .check(
                    &design,
                    &Options {
                        out,
                        directory: copy.as_ref().map(|copy| copy.root.clone()),
                        ..options.clone()
                    },
                )?
                .results;
            attempt.vector = results.sweep.as_ref().map(|sweep| sweep.vector.clone());
            if let Some(failure) = &results.failure {
                attempt.signatures.insert(format!("rule {}", failure.rule));
                attempt.property_failed = failure.rule.is_property();
            }
        }
        if let Some(regression) =
            design.settings.ci.regression.as_ref().filter(|_| !attempt.property_failed)
        {
            (options.progress)(&format!("the command, attempt {number}"));
            let copy = regression.clean.is_none().then(fresh_copy).transpose()?;
            let directory = copy.as_ref().map_or(&design.root, |copy| &copy.root);
            let log = options.path(&design.name, &format!("attempt-{number}.log"));
            let run = Run::start(&design, regression, directory, &log)?;
            if let Some(script) = &regression.clean {
                run.clean(script)?;
                pinned.require_unchanged()?;
            }
            let verdict = run.finish(&options.results)?;
            attempt.signatures.extend(verdict.signatures);
            attempt.property_failed = verdict.property_failed;
            attempt.command = verdict.report;
            attempt.log = Some(log);
        }
        Ok((attempt, results))
    }

    pub fn is_green(&self) -> bool {
        self.signatures.is_empty()
    }
}
