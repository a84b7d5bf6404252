//! Runs one of the user's shell commands, with a time limit.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use stallproof_support::{IoContext, ProcessGroup, Result};
use wait_timeout::ChildExt;

/// The time limit where the config has none, in seconds.
pub const DEFAULT_TIMEOUT: f64 = 3600.0;

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

impl Ending {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

/// This is part of a failure's signature, so it has nothing that varies from run to run.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TimedOut => write!(f, "timeout"),
            Self::Exited(status) => match status.code() {
                Some(code) => write!(f, "exit status {code}"),
                None => write!(f, "signal {}", status.signal().unwrap_or(0)),
            },
        }
    }
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "sh"]).stdin(Stdio::null());
    command
}

/// However the command ends, nothing that it started is left running.
pub fn run(command: &mut Command, seconds: f64) -> Result<Ending> {
    let group = ProcessGroup::new()?;
    let mut child = group.adopt(command).spawn().cannot("start", "/bin/sh")?;
    let status =
        child.wait_timeout(Duration::from_secs_f64(seconds)).cannot("wait for", "/bin/sh")?;
    drop(group);
    // It may have left the group.
    child.kill().and_then(|()| child.wait()).cannot("stop", "/bin/sh")?;
    Ok(status.map_or(Ending::TimedOut, Ending::Exited))
}
