//! The limits under which a tool runs.

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Has the system end the tool with `SIGXCPU` once it has used this much of a processor.
pub(crate) fn limit_cpu(command: &mut Command, seconds: u64) -> &mut Command {
    let limits = [(libc::RLIMIT_CPU, seconds, 2 * seconds), (libc::RLIMIT_CORE, 0, 0)];
    // SAFETY: `setrlimit` may be called between a fork and an exec. If it fails, a lower limit holds.
    unsafe {
        command.pre_exec(move || {
            for (resource, rlim_cur, rlim_max) in limits {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur, rlim_max });
            }
            Ok(())
        })
    }
}

/// Gives the tool as much stack as the system allows.
pub(crate) fn raise_stack_limit(command: &mut Command) -> &mut Command {
    // SAFETY: as above. If either call fails, the limit stays as it was.
    unsafe {
        command.pre_exec(|| {
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 {
                limit.rlim_cur = limit.rlim_max;
                libc::setrlimit(libc::RLIMIT_STACK, &limit);
            }
            Ok(())
        })
    }
}
