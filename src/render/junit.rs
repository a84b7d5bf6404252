//! A night as JUnit XML, with replays marked as cargo-nextest marks its retries.

use std::time::Duration;

use quick_junit::{
    FlakyOrRerun, NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestRerun,
    TestSuite,
};
use stallproof_support::text::{list, printable};

use crate::triage::classifier::Class;
use crate::triage::gate::GateRun;
use crate::triage::regression::RunResult;

/// A suite for each design, and a case for each seed. `lines` are in order.
pub fn render(lines: &[RunResult]) -> Result<String, SerializeError> {
    let mut report = Report::new("stallproof");
    for runs in lines.chunk_by(|a, b| a.run().0 == b.run().0) {
        let mut suite = TestSuite::new(printable(runs[0].run().0));
        suite.add_test_cases(runs.iter().map(case));
        report.add_test_suite(suite);
    }
    report.to_string()
}

fn case(line: &RunResult) -> TestCase {
    let (design, seed) = line.run();
    let status = match line {
        RunResult::Gated(outcome) => status(outcome),
        RunResult::Failed { error, reproduce, .. } => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(printable(error)).set_description(printable(reproduce));
            status
        }
    };
    let mut case = TestCase::new(format!("seed {seed}"), status);
    case.set_classname(printable(design));
    if let Some(outcome) = line.outcome() {
        case.set_time(Duration::try_from_secs_f64(outcome.seconds).unwrap_or_default());
    }
    case
}

fn status(outcome: &GateRun) -> TestCaseStatus {
    let reds = outcome
        .attempts
        .iter()
        .filter(|attempt| !attempt.is_green())
        .map(|attempt| list(&attempt.signatures));
    let mut status = TestCaseStatus::success();
    let mut retries: Vec<_> = outcome
        .shard
        .iter()
        .map(|shard| format!("on {}: {}", shard.host_id, list(&shard.signatures)))
        .collect();
    if outcome.is_green() {
        retries.extend(reds);
    } else {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(outcome.class.to_string()).set_message(printable(&outcome.symptom()));
        status.set_description(printable(&format!("{outcome}reproduce: {}", outcome.reproduce)));
        let is_flake = outcome.class == Class::FlakeCandidate;
        status.set_rerun_kind(if is_flake { FlakyOrRerun::Flaky } else { FlakyOrRerun::Rerun });
        // The failure itself stands for the first of the attempts that all failed.
        retries.extend(reds.skip(usize::from(!is_flake)));
    }
    for message in retries {
        let mut rerun = TestRerun::new(NonSuccessKind::Failure);
        rerun.set_type("attempt").set_message(printable(&message));
        status.add_rerun(rerun);
    }
    status
}
