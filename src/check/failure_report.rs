//! Turns a finding into what the user sees: a sentence, a table, a waveform and a case file.

use std::path::Path;

use stallproof_support::{IoContext, Result, files};

use super::case::Case;
use super::{Compiled, Options};
use crate::check::Failure;
use crate::design::{Design, Rule};
use crate::interface::Interface;
use crate::search::{Finding, Replayed, Sizing, Trial};
use crate::worker::{Halt, Reply, Request};

impl Compiled {
    /// `printed` becomes what the design printed in the failing run alone.
    pub(super) fn report_failure(
        &self,
        design: &Design,
        options: &Options,
        interface: &Interface,
        terms: Sizing,
        finding: Finding,
        printed: &mut String,
    ) -> Result<Failure> {
        (options.progress)("writing the waveform");
        let Finding { search, trial, mut violation } = finding;
        let waveform = options.path(&design.name, "vcd");
        let (replayed, said) =
            self.trace(design, options, (interface, terms, &trial), &waveform)?;
        let mut failure = match replayed {
            Ok(replayed)
                if replayed
                    .violation
                    .as_ref()
                    .is_some_and(|again| again.edge == violation.edge) =>
            {
                *printed = said;
                Failure::new(replayed, waveform)
            }
            _ => None,
        }
        .unwrap_or_else(|| {
            violation.message +=
                "; it did not recur when replayed, so the design depends on something outside it";
            Failure::untraced(violation.rule, Some(violation.edge), violation.message)
        });
        failure.search = search;
        self.save(design, options, failure, Some((interface, terms, &trial)))
    }

    /// The choices that led to a halt died with the process, so its case runs the check again.
    pub(super) fn report_halt(
        &self,
        design: &Design,
        options: &Options,
        Halt(cause): Halt,
        stage: &str,
    ) -> Result<Failure> {
        let stage = stage.split(',').next().unwrap_or(stage);
        let message = if stage.is_empty() { cause } else { format!("during {stage}, {cause}") };
        self.save(design, options, Failure::untraced(Rule::Halt, None, message), None)
    }

    /// Runs a trial with a waveform. Returns what it did, and what the design printed.
    pub fn trace(
        &self,
        design: &Design,
        options: &Options,
        (interface, terms, trial): (&Interface, Sizing, &Trial),
        waveform: &Path,
    ) -> Result<(Result<Replayed, Halt>, String)> {
        let run = || Box::new((interface.clone(), terms, trial.clone()));
        let draft = files::draft(waveform)?;
        let request = Request::Replay { run: run(), waveform: Some(draft.path().to_owned()) };
        let (ending, printed) = self.run(design, interface, options, &request, drop)?;
        let mut replayed = match ending {
            Ok(Reply::Replayed(replayed)) => replayed,
            Ok(_) => Replayed::default(),
            Err(halt) => return Ok((Err(halt), printed)),
        };
        draft.persist(waveform).cannot("write", waveform)?;
        // Trying other wirings may hang the design, and the violation then stands as it is.
        if let Some(violation) = replayed.violation.clone()
            && let (Ok(Reply::Diagnosed(diagnosed)), _) = self.run(
                design,
                interface,
                options,
                &Request::Diagnose { run: run(), violation },
                drop,
            )?
        {
            replayed.violation = Some(diagnosed);
        }
        Ok((Ok(replayed), printed))
    }

    fn save(
        &self,
        design: &Design,
        options: &Options,
        mut failure: Failure,
        run: Option<(&Interface, Sizing, &Trial)>,
    ) -> Result<Failure> {
        let path = options.path(&design.name, "case.json");
        Case::new(self, design, options, &failure, run).write(&path)?;
        failure.replay = options.replay_command(&path);
        failure.case = path;
        Ok(failure)
    }
}
