//! Runs a night's shards as a Slurm job array.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use stallproof_support::text::quote;
use stallproof_support::{CleanupGuard, Error, IoContext, Result, files};

use super::merge::{merge, open_shards, results};
use super::{Folder, RunResult, Runner, Shard, in_parallel};

pub const SHARDS: &str = "shards";
/// The states that a task never leaves.
const ENDED: &[&str] = &[
    "COMPLETED",
    "FAILED",
    "CANCELLED",
    "TIMEOUT",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "BOOT_FAIL",
    "DEADLINE",
    "PREEMPTED",
];
/// A busy controller may miss a question, but not this many in a row.
const MISSES: u32 = 20;

/// Submits `count` shards with the user's `sbatch` options, waits for them, and merges them.
pub fn run_on_slurm(
    runner: &mut Runner,
    count: u32,
    sbatch_options: &[String],
) -> Result<Vec<RunResult>> {
    let directory = runner.folder.path.join(SHARDS);
    let folders: Vec<_> = (1..=count).map(|index| directory.join(index.to_string())).collect();
    let is_whole = |path: &PathBuf| Folder::open(path).and_then(|shard| results(&shard)).is_ok();
    let unfinished: Vec<_> = (1..=count)
        .zip(&folders)
        .filter(|(_, path)| !is_whole(path))
        .map(|(index, _)| index)
        .collect();

    if !unfinished.is_empty() {
        // Nodes that share the cache then build nothing. A design that does not build is reported by its runs.
        in_parallel(runner.options.jobs, &runner.folder.suite.designs, |design, _| {
            Ok(runner.gate.pinned(design, &runner.options).is_ok())
        })?;
        let script = directory.join("task.sh");
        files::write(&script, task_script(runner, count)?)?;
        let mut sbatch = Command::new("sbatch");
        sbatch.arg("--job-name=stallproof").args(sbatch_options).args([
            "--parsable",
            "--no-requeue",
            "--output=/dev/null",
        ]);
        let submitted = slurm(sbatch.arg(format!("--array={}", ranges(&unfinished))).arg(&script))?;
        // `--parsable` prints `job` or `job;cluster`.
        let job = submitted
            .lines()
            .last()
            .unwrap_or("")
            .split(';')
            .next()
            .unwrap_or("")
            .trim()
            .to_owned();
        let cancel = CleanupGuard::new(r#"scancel "$1""#, &[job.as_ref()])?;

        let total = runner.folder.suite.runs(None).len();
        runner.progress.status(&format!("Slurm job {job}"));
        let states = wait(&job, || {
            runner.progress.runs(folders.iter().map(|path| Folder::count(path)).sum(), total)
        })?;
        cancel.release();

        let lost =
            (1..=count).zip(&folders).filter(|(_, path)| !is_whole(path)).map(|(index, path)| {
                let state = states.get(&index.to_string()).map_or("ended", String::as_str);
                format!(
                    "task {job}_{index} ({state}) did not finish shard {}; see {}",
                    Shard { index, count },
                    path.with_extension("log").display()
                )
            });
        let lost: Vec<_> = lost.collect();
        if !lost.is_empty() {
            let lost = lost.join("\n");
            return Err(Error::Machine(format!(
                "a Slurm task died or was cancelled, which says nothing of the designs:\n{lost}\nRun the same command with --resume to finish the night."
            )));
        }
    }
    merge(runner, &open_shards(&folders)?)
}

/// Every word that comes from the user is quoted, and none is in an `#SBATCH` line.
fn task_script(runner: &Runner, count: u32) -> Result<String> {
    let suite = &runner.folder.suite;
    let program = std::env::current_exe().cannot("find", "this program")?;
    let mut words = vec![program.display().to_string(), "regress".into(), "--resume".into()];
    let mut flag =
        |name: &str, value: &dyn std::fmt::Display| words.push(format!("{name}={value}"));
    flag("--directory", &runner.gate.project.config.root.display());
    flag("--seed", &suite.seeds[0]);
    flag("--seeds", &suite.seeds.len());
    suite.review.base.iter().for_each(|base| flag("--base", base));
    suite.review.accept_lock.iter().for_each(|digest| flag("--accept-lock", digest));
    if suite.designs != runner.gate.project.names(&[])? {
        suite.designs.iter().for_each(|design| flag("--design", design));
    }
    let command = words.iter().map(quote).collect::<Vec<_>>().join(" ");
    let shards = quote(runner.folder.path.join(SHARDS).display());
    Ok(format!(
        r#"#!/bin/sh
shard={shards}/"$SLURM_ARRAY_TASK_ID"
exec >"$shard.log" 2>&1
# A node measures under its own name.
unset STALLPROOF_HOST_ID
{command} --shard "$SLURM_ARRAY_TASK_ID/{count}" --jobs "${{SLURM_CPUS_PER_TASK:-1}}" --out "$shard"
# A red run is a result, not a failure of the task.
status=$?
[ "$status" -le 1 ] || exit "$status"
"#
    ))
}

/// `1-3,7`, since Slurm limits the length of the list.
fn ranges(indices: &[u32]) -> String {
    let range = |run: &[u32]| format!("{}-{}", run[0], run[run.len() - 1]);
    indices.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

/// Polls until every task has ended, and returns the last state seen of each, by index.
fn wait(job: &str, report_progress: impl Fn()) -> Result<BTreeMap<String, String>> {
    let (mut states, mut misses, mut pause) = (BTreeMap::new(), 0, Duration::from_millis(250));
    loop {
        match slurm(Command::new("squeue").args([
            "--noheader",
            "--array",
            "--states=all",
            "--format=%K %T",
            "--jobs",
            job,
        ])) {
            Ok(listing) => {
                misses = 0;
                let tasks: Vec<_> =
                    listing.lines().filter_map(|line| line.trim().split_once(' ')).collect();
                states.extend(
                    tasks.iter().map(|(index, state)| ((*index).to_owned(), (*state).to_owned())),
                );
                if tasks.iter().all(|(_, state)| ENDED.contains(state)) {
                    return Ok(states);
                }
            }
            // The controller forgets a job some minutes after its end.
            Err(error) if error.to_string().contains("Invalid job id") => return Ok(states),
            Err(error) if misses == MISSES => return Err(error),
            Err(_) => misses += 1,
        }
        report_progress();
        std::thread::sleep(pause);
        pause = pause.mul_f32(1.1).min(Duration::from_secs(30));
    }
}

fn slurm(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| {
        Error::Machine(format!(
            "cannot run {name}: {error}; --slurm needs Slurm's client commands on PATH"
        ))
    })?;
    if !output.status.success() {
        return Err(Error::Machine(format!(
            "{name} refused: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
