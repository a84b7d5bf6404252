//! What the two processes say to each other.

use std::io::{self, BufRead, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stallproof_sim::Fault;
use stallproof_support::Error;

use super::event::Event;
use super::rerun::Replayed;
use crate::catalogue::Refused;
use crate::testbench::{Setup, Violation};
use crate::trial::{Plan, Trace, Trial};

/// Its value is the build's directory, or [`BUNDLED`].
pub const VARIABLE: &str = "STALLPROOF_WORKER";
pub const BUNDLED: &str = "bundled";
/// How long one evaluation may take.
pub const STUCK_SECONDS: u32 = 5;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Search(Box<Plan>),
    Prepare(Box<Plan>),
    PatternZero(Box<Plan>),
    /// Asks for a transform's output as vectors.
    Record(Box<Plan>),
    /// Runs the reference of a stored trial.
    Expect {
        plan: Box<Plan>,
        trial: Box<Trial>,
    },
    Replay {
        trial: Box<Trial>,
        waveform: Option<PathBuf>,
    },
    Diagnose {
        plan: Box<Plan>,
        trial: Box<Trial>,
        violation: Violation,
    },
    /// Starts a bench, whose later requests are `Drive`, until `Close`.
    PowerUp {
        seed: u64,
        inputs: Writes,
        waveform: PathBuf,
    },
    Drive {
        inputs: Writes,
        time: u64,
        dump: bool,
    },
    Close,
    /// The answer to `Compute`.
    Computed(Vec<u64>),
}

/// Values for ports, by index.
pub type Writes = Vec<(usize, Vec<u64>)>;

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ready,
    Event(Event),
    Compute(Vec<u64>),
    Done,
    Prepared(Box<Setup>),
    Replayed(Replayed),
    /// With the edges of a transform's reference.
    Diagnosed(Violation, Option<Trace>),
    Recorded(Option<String>),
    Expected(Box<Trial>),
    Ports(Vec<Vec<u64>>, Option<Fault>),
    Refused(Refused),
    Failed(Error),
    /// One evaluation has gone on for too long.
    Stuck,
}

impl Reply {
    /// The error for a reply that does not answer its request.
    pub fn into_error(self) -> Error {
        match self {
            Self::Refused(refused) => refused.into(),
            _ => Error::Internal("the simulator answered out of turn".into()),
        }
    }
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)
        .map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
    line.push(b'\n');
    socket.write_all(&line)
}

/// A line that is cut short means that the other side has died. A whole one that cannot be read is
/// `InvalidData`, and a fault of this program.
pub fn receive<T: DeserializeOwned>(socket: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    socket.read_until(b'\n', &mut line)?;
    if line.last() != Some(&b'\n') {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    serde_json::from_slice(&line).map_err(|error| io::Error::new(ErrorKind::InvalidData, error))
}
