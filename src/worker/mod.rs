//! Runs a design in a child process, so that RTL which hangs or crashes is a finding.
//!
//! The child is this same program, started again. It is diverted before `main`, since under
//! `cargo test` that belongs to the test harness. The two talk in lines of JSON over a socket that
//! is the child's standard input; what the design prints goes to a pipe, and from there to a log.

mod child;
mod parent;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stallproof_sim::Fault;
use stallproof_support::Error;

#[cfg(feature = "cli")]
pub use child::serve_bundled;
pub use parent::{Halt, Worker};

use crate::interface::Interface;
use crate::search::{Event, Plan, Replayed, Sizing, Trial, Violation};

/// Its value is the build's directory, or [`BUNDLED`].
const VARIABLE: &str = "STALLPROOF_WORKER";
pub const BUNDLED: &str = "bundled";
/// How long one evaluation may take.
const STUCK_SECONDS: u32 = 5;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Search(Box<Plan>),
    PatternZero(Box<Plan>),
    Replay {
        run: Box<(Interface, Sizing, Trial)>,
        waveform: Option<PathBuf>,
    },
    Diagnose {
        run: Box<(Interface, Sizing, Trial)>,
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
    Replayed(Replayed),
    Diagnosed(Violation),
    Ports(Vec<Vec<u64>>, Option<Fault>),
    Failed(Error),
    /// One evaluation has gone on for too long.
    Stuck,
}

fn send(
    mut socket: &std::os::unix::net::UnixStream,
    message: &impl Serialize,
) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    std::io::Write::write_all(&mut socket, &line)
}

fn receive<T: serde::de::DeserializeOwned>(
    socket: &mut impl std::io::BufRead,
) -> std::io::Result<T> {
    let mut line = Vec::new();
    socket.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
