//! Runs an outside tool, and traces its command line and time for `--verbose`.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use crate::text::quote;
use crate::{Error, IoContext, ProcessGroup, Result};

/// SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM and SIGXFSZ, which come from outside the tool.
const KILLS: [i32; 6] = [1, 2, 3, 9, 15, 25];

/// How the system, the C++ library and the tools' own drivers word a fault of the machine.
const MACHINE_FAULTS: &[&str] = &[
    "No space left on device",
    "Disk quota exceeded",
    "File too large",
    "File size limit exceeded",
    "Input/output error",
    "Too many open files",
    "Resource temporarily unavailable",
    "Cannot allocate memory",
    "std::bad_alloc",
    "out of memory allocating",
    "Killed signal terminated program",
    "Terminated signal terminated program",
    "command failed due to signal",
    "Verilator threw signal",
    "error while loading shared libraries",
];

/// A git hook exports these. They point git at the hook's repository, wherever it runs. Variables that carry configuration
/// are kept, since `safe.directory` may be among them.
const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Makes any git that `command` runs find the repository from its own working directory.
pub fn forget_repository(command: &mut Command) {
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
}

/// Runs a tool to its end. Neither it nor its children outlive this process.
pub fn run(command: &mut Command) -> Result<Output> {
    let group = ProcessGroup::new()?;
    let _traced = Traced::start(command);
    let output = group.adopt(command).stdin(Stdio::null()).output();
    output.cannot("run", command.get_program())
}

/// Runs a tool until it ends or has printed `most` lines, and returns how many it printed.
pub fn count_lines(command: &mut Command, most: usize) -> Result<usize> {
    let group = ProcessGroup::new()?;
    let _traced = Traced::start(command);
    let started = group
        .adopt(command)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let mut child = started.cannot("run", command.get_program())?;
    let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
    // Its next write to the closed pipe ends it.
    let lines = stdout.split(b'\n').map_while(std::io::Result::ok).take(most).count();
    child.wait().cannot("run", command.get_program())?;
    Ok(lines)
}

/// Runs a tool that may reject the user's input. A tool that is killed, or runs out of memory or
/// disk, has said nothing about the input, so that is an error of the machine's.
pub fn run_on_input(command: &mut Command) -> Result<Output> {
    let output = run(command.env("LC_ALL", "C"))?;
    // A shell script exits with 128 more than the signal that ended its child.
    let signal = output.status.signal().or(output.status.code().map(|code| code - 128));
    let said = String::from_utf8_lossy(&output.stderr);
    let is_machine_fault = signal.is_some_and(|signal| KILLS.contains(&signal))
        || !output.status.success() && MACHINE_FAULTS.iter().any(|fault| said.contains(fault));
    if is_machine_fault { Err(failure(command, &output)) } else { Ok(output) }
}

/// Runs a tool whose failure would be the machine's fault, not the design's.
pub fn succeed(command: &mut Command) -> Result<Output> {
    let output = run(command)?;
    if output.status.success() {
        return Ok(output);
    }
    Err(failure(command, &output))
}

/// The error for a tool that failed through no fault of the user's input.
pub fn failure(command: &Command, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let said: Vec<_> = said.lines().take(30).collect();
    let tool = command.get_program().display();
    Error::Machine(format!("{tool} failed ({}):\n{}", output.status, said.join("\n")))
}

/// Traces a command line now, and its time when this is dropped. It is for a caller that must
/// start the tool itself.
pub struct Traced {
    program: String,
    start: Instant,
}

impl Traced {
    pub fn start(command: &Command) -> Self {
        let program = quote(command.get_program().display());
        let arguments =
            command.get_args().map(|argument| format!(" {}", quote(argument.display())));
        tracing::debug!("$ {program}{}", arguments.collect::<String>());
        Self { program, start: Instant::now() }
    }
}

impl Drop for Traced {
    fn drop(&mut self) {
        tracing::debug!("{} took {:.3} s", self.program, self.start.elapsed().as_secs_f64());
    }
}
