//! Runs a stored case on the RTL as it is now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use stallproof_support::text::list;
use stallproof_support::{Error, Result, files, refuse};

use super::case::{Case, VERSION};
use super::compiled::Compiled;
use super::failure_report::Writer;
use super::options::Options;
use super::report::{Failure, Verdict};
use super::worker::{Halt, Reply, Request};
use crate::design::{Design, Rule};
use crate::testbench::Reference;
use crate::trial::{Plan, Trial};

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
    let mut case: Case = files::read_json(path, "case file", VERSION)?;
    let mut design =
        Design::with(case.design.clone(), find_root(&case, path, here)?, case.settings.clone())
            .seed(case.seed);
    design.settings.validate().map_err(|error| error.context(path.display()))?;
    for output in &case.computed {
        // The function is not in the file, but its values are.
        design = design.expect(output, |_| 0).as_transform();
    }
    let compiled =
        if case.bundled { Compiled::bundled() } else { Compiled::new(&design, options.progress)? };

    let names: BTreeSet<_> = case.files.keys().chain(compiled.files.keys()).collect();
    let edited =
        names.into_iter().filter(|name| case.files.get(*name) != compiled.files.get(*name));
    let mut changed: Vec<_> = edited.map(|name| name.display().to_string()).collect();
    // The waveform of the failure is kept, to compare with that of the fix.
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".case.json"));
    let reason =
        stem.and_then(|stem| stem.strip_prefix(&format!("{}.", files::stem(&design.name))));
    let extension =
        [reason, (!changed.is_empty()).then_some("replay"), Some("vcd")].into_iter().flatten();
    let waveform = options.path(&design.name, &extension.collect::<Vec<_>>().join("."));
    if case.verilator != compiled.manifest.verilator {
        changed.push(format!(
            "Verilator (from {}; another version powers up with other bits)",
            case.verilator
        ));
    }

    let (failure, waveform) = match (case.run.take(), case.bus_run.take()) {
        (None, None) if !case.computed.is_empty() => refuse!(
            "this case needs the Rust function for {}; run its test again",
            list(&case.computed)
        ),
        (None, None) => (
            compiled
                .check(&design, &Options { only: case.only, ..options.clone() })?
                .results
                .failure,
            None,
        ),
        (run, bus_run) => {
            let plan = compiled.plan(&design, options)?;
            let replayed = match compiled
                .run(
                    &design,
                    &plan.interface,
                    options,
                    &Request::Prepare(plan.clone().into()),
                    drop,
                )?
                .0
            {
                Ok(Reply::Prepared(setup)) => {
                    let trial = match (run, bus_run) {
                        (_, Some(run)) => run.trial(*setup),
                        (Some(run), _) if !setup.interface.is_bus() => run.trial(*setup),
                        _ => Err(Error::Input("is for streams, and the block is now read as a bus; run the check again".into())),
                    };
                    let trial = trial
                        .map_err(|error| Error::Input(format!("{} {error}", path.display())))?;
                    let trial = match trial.traffic.expected.as_ref().map(|it| &it.reference) {
                        Some(Reference::Undisturbed | Reference::Module(_)) => {
                            with_reference(&compiled, &design, options, &plan, trial)?
                        }
                        _ => trial,
                    };
                    let mut writer = Writer {
                        compiled: &compiled,
                        design: &design,
                        options,
                        plan: &plan,
                        printed: String::new(),
                        unsaved: None,
                    };
                    writer.replay(&trial, &waveform)?
                }
                Ok(reply) => return Err(reply.into_error()),
                Err(halt) => Err(halt),
            };
            match replayed {
                Ok((replayed, waveform)) => (Failure::new(replayed, waveform.clone()), waveform),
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

/// The trial with what its reference gives now. One that hangs leaves nothing to compare.
fn with_reference(
    compiled: &Compiled,
    design: &Design,
    options: &Options,
    plan: &Plan,
    trial: Trial,
) -> Result<Trial> {
    let request = Request::Expect { plan: plan.clone().into(), trial: trial.into() };
    match compiled.run(design, &plan.interface, options, &request, drop)?.0 {
        Ok(Reply::Expected(trial)) => Ok(*trial),
        Ok(reply) => Err(reply.into_error()),
        Err(Halt(cause)) => {
            refuse!("in the run that this case is compared with, {cause}; run the check again")
        }
    }
}

fn find_root(case: &Case, path: &Path, here: &Path) -> Result<PathBuf> {
    let beside = case
        .root_from_case
        .as_ref()
        .zip(path.parent())
        .map(|(root, directory)| directory.join(root));
    let mut roots = beside.into_iter().chain([case.root.clone(), here.to_owned()]);
    let has_sources =
        |root: &PathBuf| case.bundled || case.files.keys().any(|file| root.join(file).is_file());
    match roots.find(|root| root.is_dir() && has_sources(root)) {
        Some(root) => Ok(root),
        None => refuse!(
            "the RTL of {} is no longer in {}; give its folder with -C",
            path.display(),
            case.root.display()
        ),
    }
}
