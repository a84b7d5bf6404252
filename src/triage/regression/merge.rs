//! Joins shards. They only measured, so this host replays their red runs and writes the ledger.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use stallproof_support::text::{count, list};
use stallproof_support::{IoContext, Result, files, refuse};

use super::{Folder, RunResult, Runner, Shard};
use crate::check::Options;
use crate::triage::classifier::Class;
use crate::triage::gate::{GateRun, ShardResult};

/// Opens the shards, in order, and refuses any set that is not exactly one night.
pub fn open_shards(paths: &[PathBuf]) -> Result<Vec<Folder>> {
    let mut shards: BTreeMap<u32, Folder> = BTreeMap::new();
    let mut total = 0;
    for path in paths {
        let folder = Folder::open(path)?;
        let Some(shard) = folder.shard else {
            refuse!(
                "{} is a whole night, not a shard; merge takes the folders of `regress --shard I/N`",
                path.display()
            );
        };
        if let Some(first) = shards.values().next()
            && let Some(difference) = first
                .suite
                .difference(&folder.suite)
                .or((shard.count != total).then_some("another number of shards"))
        {
            refuse!(
                "{} is foreign to {}: it has {difference}",
                path.display(),
                first.path.display()
            );
        }
        total = shard.count;
        if let Some(twin) = shards.insert(shard.index, folder) {
            refuse!("shard {shard} is repeated, in {} and {}", twin.path.display(), path.display());
        }
    }
    let missing: Vec<_> = (1..=total)
        .filter(|index| !shards.contains_key(index))
        .map(|index| Shard { index, count: total })
        .take(20)
        .collect();
    if !missing.is_empty() {
        refuse!("a shard is missing: {}", list(missing));
    }
    Ok(shards.into_values().collect())
}

/// A shard's results, which must be one for each of its runs.
pub fn results(shard: &Folder) -> Result<Vec<RunResult>> {
    let (lines, mut due) = (shard.results()?, shard.suite.runs(shard.shard));
    let mut found: Vec<_> = lines.iter().map(RunResult::run).collect();
    found.sort_unstable();
    due.sort_unstable();
    if found != due {
        refuse!(
            "the shard in {} has {} for its {}, so some are missing or repeated; finish it with --resume",
            shard.path.display(),
            count(found.len(), "result"),
            count(due.len(), "run")
        );
    }
    Ok(lines)
}

pub fn merge(runner: &mut Runner, shards: &[Folder]) -> Result<Vec<RunResult>> {
    let mut measured = HashMap::new();
    for shard in shards {
        let lines = results(shard)?;
        runner.require_same_pins(&lines, &shard.path.display().to_string())?;
        measured.extend(
            lines.into_iter().map(|line| ((line.run().0.to_owned(), line.run().1), (shard, line))),
        );
    }
    runner.folder.merged = shards.iter().map(|shard| shard.id.clone()).collect();
    runner.folder.describe()?;

    runner.complete(|design, seed, options| {
        let (shard, RunResult::Gated(outcome)) = &measured[&(design.to_owned(), seed)] else {
            return runner.gate.run(design, seed, options);
        };
        let from = shard.run_directory(design, seed);
        if matches!(outcome.class, Class::Pass | Class::PropertyFail) {
            return adopt(outcome.as_ref().clone(), &from, options).map(|outcome| GateRun {
                reproduce: runner.gate.command(design, seed, options),
                ..outcome
            });
        }
        let adopted = adopt(
            outcome.as_ref().clone(),
            &from,
            &Options { out: options.out.join("shard"), ..options.clone() },
        )?;
        let shard = adopted.attempts.first().filter(|attempt| !attempt.is_green()).map(|attempt| {
            ShardResult {
                host_id: adopted.record.host_id.clone(),
                signatures: attempt.signatures.clone(),
                log: attempt.log.clone().or(adopted.results.log.clone()),
            }
        });
        Ok(GateRun { shard, ..runner.gate.run(design, seed, options)? })
    })
}

/// Copies a run's files out of its shard, which may have been written on another machine.
fn adopt(mut outcome: GateRun, from: &Path, options: &Options) -> Result<GateRun> {
    let bring = |path: &mut PathBuf| {
        let name = path.file_name().unwrap_or_default();
        let (source, target) = (from.join(name), options.out.join(name));
        if source.is_file() {
            files::create_output_directory(&options.out)?;
            std::fs::copy(&source, &target).cannot("copy", &source)?;
            *path = target;
        }
        Result::<()>::Ok(())
    };
    let logs = outcome.attempts.iter_mut().filter_map(|attempt| attempt.log.as_mut());
    logs.chain(&mut outcome.results.log).try_for_each(bring)?;
    if let Some(failure) = &mut outcome.results.failure {
        failure.waveform.iter_mut().chain([&mut failure.case]).try_for_each(bring)?;
        failure.replay = options.replay_command(&failure.case);
    }
    Ok(outcome)
}
