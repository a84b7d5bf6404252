//! The gate's steps, from hashing the oracle to the class.

use std::time::Instant;

use jiff::Timestamp;
use stallproof_support::text::{list, quote};
use stallproof_support::{Result, digest, files, refuse};

use super::{Attempt, GateRun, PinnedDesign, Project, host_b};
use crate::check::Options;
use crate::triage::classifier::{Class, Locked, Record, classify};

pub struct Gate<'a> {
    pub project: &'a Project,
    pub host_id: &'a str,
    /// A shard makes one attempt, and leaves replays and host B to the merging host.
    pub only_measures: bool,
}

impl Gate<'_> {
    /// The design as it is now, or `None` if the patch removes it.
    pub fn pinned(&self, name: &str, options: &Options) -> Result<Option<PinnedDesign>> {
        let locked = self.project.locked(name);
        if locked.is_none() && self.project.design(name).is_some() {
            refuse!("it is not in stallproof.lock; run `stallproof lock`, and commit the file");
        }
        self.project
            .design(name)
            .map(|design| PinnedDesign::new(design, locked, options.progress))
            .transpose()
    }

    pub fn run(&self, name: &str, seed: u64, options: &Options) -> Result<GateRun> {
        self.judge(name, self.pinned(name, options)?.as_ref(), seed, options)
    }

    /// The pins, which are fixed before the first attempt.
    pub fn pin(&self, name: &str, pinned: Option<&PinnedDesign>, seed: u64) -> Result<Record> {
        let absent = |what: &str| Locked { oracle_hash: digest(what), fixture_epoch: digest("") };
        let now = pinned.map_or_else(|| absent("removed"), |pinned| pinned.pins.pins());
        Ok(Record {
            patch_id: self.project.patch_id(pinned)?,
            oracle_hash: now.oracle_hash,
            fixture_epoch: now.fixture_epoch,
            seed,
            host_id: self.host_id.to_owned(),
            replay_budget: self.project.policy().replay_budget,
            locked: self
                .project
                .locked(name)
                .map_or_else(|| absent("never locked"), |locked| locked.pins()),
            unreviewed: !self.project.unreviewed(name).is_empty(),
            ..Record::default()
        })
    }

    pub fn judge(
        &self,
        name: &str,
        pinned: Option<&PinnedDesign>,
        seed: u64,
        options: &Options,
    ) -> Result<GateRun> {
        let (project, start) = (self.project, Instant::now());
        let record = self.pin(name, pinned, seed)?;
        let changes = match pinned.zip(project.locked(name)) {
            Some((pinned, locked)) => pinned.pins.changes_from(locked),
            None => vec!["the design was removed".to_owned()],
        };
        let mut outcome = GateRun {
            design: name.to_owned(),
            class: classify(&record)?,
            frozen: false,
            freeze_allowed: false,
            record,
            owner_host: project.policy().owner_host.clone(),
            verilator: pinned.and_then(PinnedDesign::verilator),
            results: Default::default(),
            attempts: Vec::new(),
            changes: [changes, project.unreviewed(name)].concat(),
            notes: Vec::from_iter(
                pinned
                    .and_then(|pinned| pinned.stream.as_ref().err())
                    .map(|reason| format!("no stream is checked: {reason}")),
            ),
            base: project.review.base.clone(),
            new: project.is_new(name),
            lock_digest: project.lock_digest.clone(),
            accepted_lock: project.review.accept_lock.clone(),
            reproduce: self.command(name, seed, options),
            time: Timestamp::now(),
            seconds: 0.0,
            night: None,
            shard: None,
            row: None,
        };
        if let Some(pinned) = pinned {
            self.replay(pinned, &mut outcome, options)?;
        }
        outcome.freeze_allowed =
            outcome.class.freeze_allowed(self.host_id, outcome.owner_host.as_deref());
        outcome.seconds = start.elapsed().as_secs_f64();
        Ok(outcome)
    }

    /// Makes attempts for as long as the classifier wants more, and then asks host B. A record
    /// that does not match its lock wants none, so nothing is simulated and no command runs.
    fn replay(
        &self,
        pinned: &PinnedDesign,
        outcome: &mut GateRun,
        options: &Options,
    ) -> Result<()> {
        while outcome.class == Class::ReplayIncomplete
            && (!self.only_measures || outcome.attempts.is_empty())
        {
            if pinned.design.settings.ci.regression.is_some() && !outcome.attempts.is_empty() {
                pinned.require_unchanged()?;
            }
            let (attempt, results) = Attempt::make(
                self.project,
                pinned,
                outcome.record.seed,
                outcome.attempts.len() + 1,
                options,
            )?;
            if let Some(other) = outcome.attempts.iter().find(|other| {
                !other.command.seeds.is_empty()
                    && !attempt.command.seeds.is_empty()
                    && other.command.seeds != attempt.command.seeds
            }) {
                refuse!(
                    "the attempts' JUnit files report different seeds ({} and {}), so they are not one experiment; have the command use $STALLPROOF_SEED",
                    list(&other.command.seeds),
                    list(&attempt.command.seeds)
                );
            }
            let check_decides =
                results.failure.as_ref().is_some_and(|failure| failure.rule.is_property());
            // A property check that fails comes before the regression, and is no result of it.
            if !(check_decides && outcome.attempts.is_empty()) {
                outcome.record.owner_results.push(attempt.is_green());
            }
            if check_decides || outcome.results.failure.is_none() {
                outcome.results = results;
            }
            outcome.record.property_failed = attempt.property_failed;
            outcome.attempts.push(attempt);
            outcome.class = classify(&outcome.record)?;
        }

        let script = self.project.policy().probe_command.as_deref().filter(|_| !self.only_measures);
        if let (Some(script), Class::FlakeCandidate | Class::Regression) = (script, outcome.class) {
            (options.progress)("asking host B");
            match host_b::ask(self.project, pinned, script, &outcome.record, options)? {
                Ok(host_b) => outcome.record.host_b = Some(host_b),
                Err(reason) => outcome.notes.push(format!("host B counts as not asked: {reason}")),
            }
            outcome.class = classify(&outcome.record)?;
        }
        Ok(())
    }

    /// The command that makes one run alone, from the present directory.
    pub fn command(&self, name: &str, seed: u64, options: &Options) -> String {
        let root = &self.project.config.root;
        let is_inside = std::env::current_dir().is_ok_and(|here| here == *root);
        let flags = [
            ("-C", (!is_inside).then(|| files::from_here(root).display().to_string())),
            ("--design", Some(name.to_owned())),
            ("--seed", Some(seed.to_string())),
            ("--base", self.project.review.base.clone()),
            ("--accept-lock", self.project.review.accept_lock.clone()),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!(" {flag} {}", quote(value?))));
        format!("{} gate{}", quote(&options.program), flags.collect::<String>())
    }
}
