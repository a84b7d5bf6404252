//! What a check found.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::design::Rule;
use crate::search::{Explored, Measured, Replayed, Row, Search, Soaked, Swept};

/// How much a check established.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The rules hold for every sequence of handshakes. Data values and power-up states are sampled.
    Proved,
    /// Nothing failed in a finite search.
    Passed,
    /// A rule broke.
    Failed,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// The result of a check. It displays as the command line prints it, and serialises as `--json`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub(crate) design: String,
    #[serde(flatten)]
    pub(crate) results: Results,
    pub(crate) seed: u64,
    pub(crate) verilator: String,
    /// The files that `$readmem` loaded.
    pub(crate) loaded: Vec<PathBuf>,
}

impl Report {
    /// How much the check established.
    pub fn verdict(&self) -> Verdict {
        self.results.verdict.unwrap_or(Verdict::Failed)
    }

    /// What broke, if anything did.
    pub fn failure(&self) -> Option<&Failure> {
        self.results.failure.as_ref()
    }

    /// The items that the block took with its sink stalled, unless it never refused one.
    pub fn capacity(&self) -> Option<u32> {
        self.results.measured.capacity
    }

    /// The edges from accepting an item to showing it, unless none came out.
    pub fn latency(&self) -> Option<u32> {
        self.results.measured.latency
    }
}

/// The part of a report that the gate stores too. All of it is empty if no check ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    pub verdict: Option<Verdict>,
    pub failure: Option<Failure>,
    pub measured: Measured,
    pub sweep: Option<Swept>,
    pub explore: Option<Explored>,
    pub soak: Option<Soaked>,
    /// What was inferred, as labelled lines.
    pub ports: Vec<(String, String)>,
    pub max_packet: Option<u32>,
    pub waived: Vec<Rule>,
    /// Rules that the design has no port for.
    pub unchecked: Vec<Rule>,
    pub log: Option<PathBuf>,
}

/// A broken rule, with the means to see it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub(crate) rule: Rule,
    pub(crate) edge: Option<u32>,
    pub(crate) message: String,
    pub(crate) case: PathBuf,
    pub(crate) waveform: Option<PathBuf>,
    pub(crate) replay: String,
    pub(crate) search: Option<Search>,
    pub(crate) trace: Trace,
}

/// The last few edges of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// What ports should have shown in the last row, by name.
    pub expected: Vec<(String, String)>,
}

impl Trace {
    pub fn expected_of(&self, column: &str) -> Option<&str> {
        self.expected.iter().find(|(name, _)| name == column).map(|(_, value)| value.as_str())
    }
}

impl Failure {
    /// The failure in a replay, if it had one.
    pub(crate) fn new(
        Replayed { violation, columns, rows }: Replayed,
        waveform: PathBuf,
    ) -> Option<Self> {
        let violation = violation?;
        let untraced = Self::untraced(violation.rule, Some(violation.edge), violation.message);
        Some(Self {
            waveform: Some(waveform),
            trace: Trace { columns, rows, expected: violation.expected },
            ..untraced
        })
    }

    pub(crate) fn untraced(rule: Rule, edge: Option<u32>, message: String) -> Self {
        Self {
            rule,
            edge,
            message,
            case: PathBuf::new(),
            waveform: None,
            replay: String::new(),
            search: None,
            trace: Trace::default(),
        }
    }

    /// The rule that broke.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// The edge that it broke on, counted from the end of the first reset. A [`Rule::Halt`] has none.
    pub fn edge(&self) -> Option<u32> {
        self.edge
    }

    /// The file that `stallproof replay` takes.
    pub fn case(&self) -> &Path {
        &self.case
    }

    /// A VCD file of the failing run, with the design's internal signals.
    pub fn waveform(&self) -> Option<&Path> {
        self.waveform.as_deref()
    }
}

/// One sentence: the rule, the edge, and what was expected and observed.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.edge {
            Some(edge) => write!(f, "{} broke on edge {edge}: {}", self.rule, self.message),
            None => write!(f, "{}: {}", self.rule, self.message),
        }
    }
}
