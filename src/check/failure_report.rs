//! Turns a finding into what the user sees: a sentence, a table, a waveform and a case file.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use stallproof_support::{Result, files, output};

use super::case::Case;
use super::compiled::Compiled;
use super::options::Options;
use super::report::{Failure, Note};
use super::verdict::Explained;
use super::worker::{Halt, Replayed, Reply, Request};
use crate::catalogue::Gap;
use crate::design::{Design, Rule};
use crate::trial::{Finding, Plan, Trial};

/// Writes one check's files. A file that cannot be written is noted, and the verdict stands.
pub struct Writer<'a> {
    pub compiled: &'a Compiled,
    pub design: &'a Design,
    pub options: &'a Options<'a>,
    pub plan: &'a Plan,
    /// What the design printed: in the whole check, and then in the failing run alone.
    pub printed: String,
    pub unsaved: Option<String>,
}

impl Writer<'_> {
    pub fn attempt<T>(&mut self, written: Result<T>) -> Option<T> {
        self.unsaved = self.unsaved.take().or(written.as_ref().err().map(ToString::to_string));
        written.ok()
    }

    /// `unmet` has a sentence for each declared figure that was not met.
    pub fn report_failure(
        &mut self,
        finding @ Finding { search, trial, violation }: &Finding,
        unmet: &[String],
    ) -> Result<Failure> {
        if !finding.can_replay() {
            let failure =
                Failure::untraced(violation.rule, Some(violation.edge), violation.message.clone());
            return Ok(self.save(Failure { search: *search, ..failure }, None));
        }
        (self.options.progress)("writing the waveform");
        let waveform = self.options.path(&self.design.name, "vcd");
        let replayed = self
            .replay(trial, &waveform)?
            .ok()
            .and_then(|(replayed, waveform)| Failure::new(replayed, waveform));
        let mut failure = replayed.filter(|failure| failure.edge == Some(violation.edge)).unwrap_or_else(|| {
            let message = format!("{}; it did not recur when replayed, so the design depends on something outside it", violation.message);
            Failure::untraced(violation.rule, Some(violation.edge), message)
        });
        if let Some(waveform) = failure.waveform() {
            self.compiled.confirm(&self.plan.interface, waveform)?;
        }
        for other in unmet.iter().filter(|other| **other != violation.message) {
            failure.message += &format!("; also, {other}");
        }
        failure.search = *search;
        Ok(self.save(failure, Some(trial)))
    }

    /// A crash or a hang loses the stimuli, so its case file runs the whole check again.
    pub fn report_halt(&mut self, Halt(cause): Halt, stage: &str) -> Failure {
        let stage = stage.split(',').next().unwrap_or(stage);
        let message = if stage.is_empty() { cause } else { format!("during {stage}, {cause}") };
        self.save(Failure::untraced(Rule::Halt, None, message), None)
    }

    /// Each caveat as a note, with a case file for the run that shows why it is there.
    pub fn notes<Name: Display>(&mut self, caveats: Vec<Explained<Name>>) -> Vec<Note> {
        let note = |(caveat, finding): Explained<Name>| {
            let case = finding.and_then(|finding| self.save_reason(&caveat.name, finding));
            Note::new(caveat, case)
        };
        caveats.into_iter().map(note).collect()
    }

    fn save_reason(
        &mut self,
        name: &impl Display,
        Finding { trial, violation, .. }: &Finding,
    ) -> Option<PathBuf> {
        // Several inputs may each have this gap, so its file is named after the input too.
        let is_held_input = name.to_string() == Gap::HeldInput.to_string();
        let control = trial.setup.environment.stirred.last().filter(|_| is_held_input);
        let interface = &trial.setup.interface;
        let control = control.map(|&index| {
            format!("-{}", files::stem(&interface.name(interface.controls[index].signal)))
        });
        let path = self
            .options
            .path(&self.design.name, &format!("{name}{}.case.json", control.unwrap_or_default()));
        let case = Case::new(
            self.compiled,
            self.design,
            self.options,
            (violation.rule, Some(violation.edge)),
            Some(trial),
        );
        self.attempt(case.write(&path).map(|()| path))
    }

    /// Runs a trial and diagnoses it. Returns the waveform too, if that could be written.
    pub fn replay(
        &mut self,
        trial: &Trial,
        waveform: &Path,
    ) -> Result<Result<(Replayed, Option<PathBuf>), Halt>> {
        let draft = self.attempt(output::draft(waveform));
        let traced = draft.as_ref().map(|draft| self.run(trial, Some(draft.path()))).transpose()?;
        let (mut replayed, waveform) = match draft.zip(traced.and_then(Result::ok)) {
            Some((draft, replayed)) => (
                replayed,
                self.attempt(output::persist(draft, waveform).map(|()| waveform.to_owned())),
            ),
            // Verilator aborts when the disk is full, which is no fault of the design.
            None => match self.run(trial, None)? {
                Ok(replayed) => {
                    self.unsaved.get_or_insert_with(|| {
                        format!("cannot write {}; the disk may be full", waveform.display())
                    });
                    (replayed, None)
                }
                Err(halt) => return Ok(Err(halt)),
            },
        };
        if let Some(violation) = replayed.violation.clone() {
            let request = Request::Diagnose {
                plan: self.plan.clone().into(),
                trial: trial.clone().into(),
                violation,
            };
            // Trying other wirings may hang the design, and the violation then stands as it is.
            if let (Ok(Reply::Diagnosed(diagnosed, reference)), _) = self.compiled.run(
                self.design,
                &trial.setup.interface,
                self.options,
                &request,
                drop,
            )? {
                replayed.violation = Some(diagnosed);
                reference.into_iter().for_each(|trace| replayed.trace.add_reference(trace));
            }
        }
        Ok(Ok((replayed, waveform)))
    }

    fn run(&mut self, trial: &Trial, waveform: Option<&Path>) -> Result<Result<Replayed, Halt>> {
        let request =
            Request::Replay { trial: trial.clone().into(), waveform: waveform.map(Path::to_owned) };
        match self.compiled.run(
            self.design,
            &trial.setup.interface,
            self.options,
            &request,
            drop,
        )? {
            (Ok(Reply::Replayed(replayed)), printed) => {
                if replayed.violation.is_some() {
                    self.printed = printed;
                }
                Ok(Ok(replayed))
            }
            (Ok(reply), _) => Err(reply.into_error()),
            (Err(halt), _) => Ok(Err(halt)),
        }
    }

    fn save(&mut self, mut failure: Failure, trial: Option<&Trial>) -> Failure {
        let path = self.options.path(&self.design.name, "case.json");
        let case = Case::new(
            self.compiled,
            self.design,
            self.options,
            (failure.rule, failure.edge),
            trial,
        );
        if self.attempt(case.write(&path)).is_some() {
            (failure.replay, failure.case) = (self.options.replay_command(&path), path);
        }
        failure
    }
}
