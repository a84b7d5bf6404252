//! Runs one of the user's shell commands, with a time limit, and leaves nothing of it running.

use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use stallproof_support::tool::Traced;
use stallproof_support::{CleanupGuard, Error, IoContext, Result};
use wait_timeout::ChildExt;

use super::background;
use super::outcome::Ending;
use stallproof_support::tool::forget_repository;

/// The time limit where the config has none, in seconds.
pub const DEFAULT_TIMEOUT: f64 = 3600.0;

const SHELL: &str = "/bin/sh";
/// The signals that ask a process to stop, as opposed to those of a crash.
const INTERRUPTS: [(i32, &str); 3] = [(1, "SIGHUP"), (2, "SIGINT"), (15, "SIGTERM")];
/// How long a background process, such as a `tee`, may go on writing after the command has ended.
const LINGER: Duration = Duration::from_secs(2);
const BUSY_PAUSE: Duration = Duration::from_millis(100);
/// Slurm, LSF, PBS and Grid Engine each set one of these in a job.
const JOB_VARIABLES: [&str; 4] = ["SLURM_JOB_ID", "LSB_JOBID", "PBS_JOBID", "SGE_TASK_ID"];
/// A scheduler signals a job's processes one by one, so a simulator may exit 0 on SIGTERM before
/// the signal reaches this process. In a job, a result stands only once this time has passed.
const SETTLE: Duration = Duration::from_millis(500);
/// The most that a pipe holds.
const PIPE_SIZE: usize = 1 << 20;

pub fn shell(script: &str) -> Command {
    shell_with(SHELL, &["-c"], script)
}

/// A shell that stops at the first step that fails.
pub fn strict_shell(script: &str) -> Command {
    if pipes_only_to_tee(script) {
        // Debian's `sh` has no `pipefail`.
        return shell_with("bash", &["--posix", "-o", "pipefail", "-ec"], script);
    }
    shell_with(SHELL, &["-ec"], script)
}

/// The left of any other pipe may fail in a sound run, as it does before `head` or `grep -q`.
fn pipes_only_to_tee(script: &str) -> bool {
    let script = script.replace("||", ";");
    let mut readers = script.split('|').skip(1).peekable();
    readers.peek().is_some() && readers.all(|it| it.split_whitespace().next() == Some("tee"))
}

fn shell_with(shell: &str, options: &[&str], script: &str) -> Command {
    let mut command = Command::new(shell);
    command.args(options).args([script, "sh"]).stdin(Stdio::null());
    forget_repository(&mut command);
    command
}

/// Runs a command whose output the caller has redirected.
pub fn run(command: &mut Command, seconds: f64) -> Result<Ending> {
    Process::start(command)?.finish(seconds, || {})
}

/// Runs a command, and hands `sink` its output and errors as they come. They go through a pipe,
/// because a command that opens `/dev/stderr` would empty a file.
pub fn capture(
    mut command: Command,
    seconds: f64,
    sink: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<Ending> {
    let (reader, writer) = io::pipe().cannot("open", "a pipe")?;
    command.stdout(writer.try_clone().cannot("open", "a pipe")?).stderr(writer);
    let process = Process::start(&mut command)?;
    // `Command` holds the writing end of the pipe, which would keep the reader from seeing its end.
    drop(command);

    let has_ended = &AtomicBool::new(false);
    let (copied, copy_result) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || copied.send(copy(reader, has_ended, sink)));
        let mut result = None;
        let ending = process.finish(seconds, || result = copy_result.recv_timeout(LINGER).ok());
        has_ended.store(true, Ordering::Release);
        result.or_else(|| copy_result.recv().ok()).transpose()?;
        ending
    })
}

/// A daemon may keep the pipe open for ever, so once the command `has_ended` this takes only what
/// the pipe already holds.
fn copy(
    mut pipe: PipeReader,
    has_ended: &AtomicBool,
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
    let (mut buffer, mut late_bytes) = (vec![0; 1 << 16], 0);
    while late_bytes < PIPE_SIZE {
        let is_late = has_ended.load(Ordering::Acquire);
        match poll(&mut [PollFd::new(&pipe, PollFlags::IN)], Some(&PAUSE)) {
            Ok(0) if is_late => break,
            Ok(0) | Err(Errno::INTR) => continue,
            ready => ready.cannot("read", "the command's output")?,
        };
        let length = match pipe.read(&mut buffer) {
            Ok(0) => break,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            length => length.cannot("read", "the command's output")?,
        };
        sink(&buffer[..length])?;
        late_bytes += if is_late { length } else { 0 };
    }
    Ok(())
}

pub fn interrupted(evidence: &str) -> Error {
    Error::Machine(format!(
        "the command was interrupted ({evidence}), which says nothing of the design; run it again"
    ))
}

struct Process {
    child: Child,
    /// An idle shell that leads the command's process group. A simulator may treat a signal as
    /// `$finish` and exit 0, so this shell's death is how a signal to the group is detected.
    witness: Child,
    /// Stops the command even if this process is killed.
    stopper: CleanupGuard,
    _traced: Traced,
}

impl Process {
    fn start(command: &mut Command) -> Result<Self> {
        let mut witness = shell("read -r _");
        witness.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let witness = witness.spawn().cannot("start", SHELL)?;
        let _traced = Traced::start(command);
        let child = command.process_group(witness.id().cast_signed()).spawn();
        let child = child.cannot("start", SHELL)?;
        Ok(Self { stopper: stopper(&[witness.id(), child.id()])?, child, witness, _traced })
    }

    /// Waits for the command and its busy background processes. If they end within the time limit,
    /// `linger` is called. Whatever still runs after that is stopped.
    fn finish(self, seconds: f64, linger: impl FnOnce()) -> Result<Ending> {
        let Self { mut child, mut witness, stopper: whole_command, _traced } = self;
        let (start, limit) = (Instant::now(), Duration::from_secs_f64(seconds));
        let status = child.wait_timeout(limit);
        let Some(status) = status.cannot("wait for", SHELL)? else {
            // `stop.sh` waits until both processes are gone, so they must be reaped while it runs.
            return thread::scope(|scope| {
                scope.spawn(|| drop(whole_command));
                child.wait().and(witness.wait()).map(|_| Ending::Timeout).cannot("stop", SHELL)
            });
        };
        // Another process may now reuse the command's id, so from here on only the group is stopped.
        let leftovers = stopper(&[witness.id()])?;
        whole_command.release();
        while background::is_busy(witness.id()) {
            if start.elapsed() > limit {
                return thread::scope(|scope| {
                    scope.spawn(|| drop(leftovers));
                    witness.wait().map(|_| Ending::Timeout).cannot("stop", SHELL)
                });
            }
            thread::sleep(BUSY_PAUSE);
        }
        linger();
        if JOB_VARIABLES.iter().any(|name| std::env::var_os(name).is_some()) {
            thread::sleep(SETTLE);
        }
        let witnessed = witness.wait().cannot("wait for", SHELL)?.signal();
        drop(leftovers);

        // A shell reports its child's signal as an exit status of 128 and the signal's number.
        let signals = [witnessed, status.signal(), status.code().map(|code| code - 128)];
        match INTERRUPTS.iter().find(|(signal, _)| signals.contains(&Some(*signal))) {
            Some((_, name)) => Err(interrupted(name)),
            None => Ok(match status.code() {
                Some(code) => Ending::ExitStatus(code),
                None => Ending::Signal(status.signal().unwrap_or(0)),
            }),
        }
    }
}

fn stopper(ids: &[u32]) -> Result<CleanupGuard> {
    let ids: Vec<_> = ids.iter().map(u32::to_string).collect();
    let arguments: Vec<_> = ids.iter().map(AsRef::as_ref).collect();
    CleanupGuard::new(include_str!("stop.sh").trim_end(), &arguments)
}
