//! The exit codes.

use stallproof_sim::Error;

/// Of several designs' codes, the highest is the command's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Proved, passed, or a flake under an open freeze.
    Success = 0,
    /// A failed check, or a class other than `pass`.
    Finding = 1,
    /// Bad usage or input.
    Input = 2,
    /// No Verilator or compiler, a full disk, a scheduler that refuses.
    Machine = 3,
}

impl Exit {
    pub fn of(is_green: bool) -> Self {
        if is_green { Self::Success } else { Self::Finding }
    }
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Input(_) => Self::Input,
            Error::Machine(_) => Self::Machine,
        }
    }
}
