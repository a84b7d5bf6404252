//! One attempt at the named regression: the check, and then the design's command.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stallproof_sim::HiddenKind;
use stallproof_support::{IoContext, Result, files, refuse};

use super::command::{self, DEFAULT_TIMEOUT, Ending};
use super::junit;
use super::pins::PinnedDesign;
use super::project::Project;
use super::workspace::Workspace;
use crate::check::{Options, Results};
use crate::design::{Design, Regression};
use crate::triage::command::Report;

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
            let ending = run_command(pinned, &design, regression, directory, &log)?;
            attempt.judge(regression, &ending, directory, &log)?;
            attempt.log = Some(log);
        }
        Ok((attempt, results))
    }

    pub fn is_green(&self) -> bool {
        self.signatures.is_empty()
    }

    /// The JUnit file decides as well as the exit status, since some runners exit 0 on failure.
    fn judge(
        &mut self,
        regression: &Regression,
        ending: &Ending,
        directory: &Path,
        log: &Path,
    ) -> Result<()> {
        let mut failures = Vec::new();
        let timed_out = matches!(ending, Ending::TimedOut);
        if let Some(label) = &regression.junit {
            let path = directory.join(label);
            let parsed = path.exists().then(|| {
                let text = files::read(&path, junit::LIMIT_MIB)?;
                // The copy that it is in is about to go.
                files::write(&log.with_extension("xml"), &text)?;
                junit::parse(&text, label)
            });
            match parsed {
                Some(Ok(junit)) => {
                    let is_property = |test: &junit::Test| {
                        regression.properties.iter().any(|pattern| test.matches(pattern))
                    };
                    self.property_failed |= junit.failed.iter().any(is_property);
                    failures.extend(
                        junit.failed.iter().map(|test| format!("test {}", test.full_name())),
                    );
                    failures.extend(
                        (junit.ran == 0 && ending.is_success()).then(|| "no test ran".to_owned()),
                    );
                    self.command.seeds = junit.seeds;
                }
                // A runner that was killed leaves half a file.
                Some(Err(error)) if !timed_out => return Err(error),
                _ => failures.extend(ending.is_success().then(|| "no JUnit file".to_owned())),
            }
        }
        if timed_out || failures.is_empty() && !ending.is_success() {
            failures.push(ending.to_string());
        }
        self.signatures.extend(failures);
        Ok(())
    }
}

fn run_command(
    pinned: &PinnedDesign,
    design: &Design,
    regression: &Regression,
    directory: &Path,
    log: &Path,
) -> Result<Ending> {
    let file = files::draft(log)?.persist(log).cannot("write", log)?;
    let run = |script: &str| {
        let mut command = command::shell(script);
        let output = || file.try_clone().cannot("write", log);
        command.current_dir(directory).stdout(output()?).stderr(output()?);
        // cocotb seeds itself from the clock unless it is told otherwise.
        command.envs(
            ["STALLPROOF_SEED", "COCOTB_RANDOM_SEED", "RANDOM_SEED"]
                .map(|name| (name, design.seed.to_string())),
        );
        command.env("STALLPROOF_DESIGN", &design.name).env("STALLPROOF_PROJECT", &design.root);
        command.envs(
            design
                .settings
                .build
                .parameters
                .iter()
                .map(|(name, value)| (format!("STALLPROOF_PARAMETER_{name}"), &value.0)),
        );
        command::run(&mut command, regression.timeout.unwrap_or(DEFAULT_TIMEOUT))
    };
    if let Some(clean) = &regression.clean {
        let ending = run(clean)?;
        if !ending.is_success() {
            refuse!(
                "regression.clean failed ({ending}), so the attempt would not start clean; see {}",
                log.display()
            );
        }
        pinned.require_unchanged()?;
    }
    // A file that an earlier run left is not this attempt's result.
    if let Some(stale) = regression.junit.as_ref().map(|junit| directory.join(junit)) {
        fs::remove_file(&stale)
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
            .cannot("remove", &stale)?;
    }
    run(&regression.command)
}
