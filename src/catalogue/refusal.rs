//! The refusals.

use std::fmt;

use serde::{Deserialize, Serialize};
use stallproof_support::Error;

/// Why a design that compiles gets no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// Example: `catalogue/example.sv --tie in_usr=0`
    BadFlag,
    /// Example: `ring.sv -G WIDTH=65537 -G DEPTH=2`
    TooLarge,
    /// Example: `catalogue/example.sv -D TWO_CLOCKS`
    NoClock,
    /// Example: `catalogue/example.sv -D TWO_CLOCKS --port clock=a_clk --port clock=b_clk --port clock=c_clk`
    AmbiguousClocks,
    /// Example: `catalogue/example.sv --tie in_valid=0`
    NoHandshake,
    /// Example: `streams/broken_arbiter.sv --port in_valid=a_valid --port in_ready=a_ready`
    SpareHandshake,
    /// Example: `fn doubts_are_refused_and_flags_settle_them`
    AmbiguousPayload,
    /// Example: `flow/controller.sv -D HAS_MASK`
    AmbiguousRam,
    /// Example: `catalogue/example.sv --kind resize --ignore data,user`
    UnpairedPayload,
    /// Example: `stimulus/twins.sv -D HAS_TAP`
    UncomparedCopy,
    /// Example: `streams/kinds.sv --top dealer`
    AmbiguousKind,
    /// Example: `catalogue/example.sv -D NO_USER`
    ConstantSideband,
    /// Example: `stimulus/toggle_ack.sv`
    UndeclaredProtocol,
    /// Example: `flow/receiver.sv -D WIDE_CREDIT`
    Unsupported,
    /// Example: `bus/fetcher.sv -D AHB`
    UnsupportedBus,
    /// Example: `catalogue/example.sv -D REJECTS`
    NeedsParameters,
    /// Example: `catalogue/example.sv -D LOADS`
    MissingFile,
    /// Example: `transforms/scaler.sv --kind transform --against transforms/mac_model.sv`
    BadReference,
    /// Example: `transforms/unlocker.sv --kind transform`
    NoOutput,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A refusal, with the sentence that says what to do about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refused {
    pub reason: Refusal,
    pub message: String,
    /// The ports that would settle it if they were ignored.
    pub ports: Vec<String>,
    /// The design would pass with `--kind transform`.
    pub changes_data: bool,
}

impl Refused {
    pub fn new(reason: Refusal, message: String) -> Self {
        Self { reason, message, ports: Vec::new(), changes_data: false }
    }

    /// Whether a block might be refused so because it computes or reframes.
    pub fn is_about_payload(&self) -> bool {
        use Refusal::*;
        matches!(
            self.reason,
            UnpairedPayload | AmbiguousPayload | UncomparedCopy | AmbiguousKind | Unsupported
        )
    }
}

impl From<Refused> for Error {
    fn from(refused: Refused) -> Self {
        tracing::debug!("refused as {}", refused.reason);
        Self::Input(refused.message)
    }
}

pub type Refusable<T> = Result<T, Refused>;

/// Returns a [`Refused`] for this reason, with a formatted message.
macro_rules! refuse_as {
    ($reason:ident, $($message:tt)*) => {{
        use $crate::catalogue::{Refusal, Refused};
        return Err(Refused::new(Refusal::$reason, format!($($message)*)));
    }};
}

pub(crate) use refuse_as;
