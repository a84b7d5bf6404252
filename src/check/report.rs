//! What a check found.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::worker::Replayed;
use crate::catalogue::Caveat;
use crate::design::{Design, Kind, Rule, Settings};
use crate::engine::{Explored, Proved, Swept};
use crate::probe::Measured;
use crate::trial::{Search, Soaked, Trace};

/// How much a check established.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The rules hold for all handshakes, data, power-up states and resets, given its conditions.
    Proved,
    /// No rule broke, but something was not covered. The gaps say what.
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
    /// The keys that would hold the block to what was measured.
    #[serde(skip)]
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) as_measured: Settings,
    /// The design as it was judged against a reference run, if it was.
    #[serde(skip)]
    pub(crate) as_transform: Option<Box<Design>>,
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

    /// Whether no rule broke and, if a proof was required, there is one.
    pub fn is_ok(&self) -> bool {
        self.results.is_ok()
    }

    /// What the block does with its items.
    pub fn kind(&self) -> Kind {
        self.results.kind.unwrap_or(Kind::Buffer)
    }

    /// The conditions of the verdict, and what the user stated that narrows it.
    pub fn given(&self) -> &[Note] {
        &self.results.given
    }

    /// What was not covered, and so keeps the verdict from being `proved`.
    pub fn gaps(&self) -> &[Note] {
        &self.results.gaps
    }

    /// The outputs that nothing judged.
    pub fn unjudged(&self) -> &[String] {
        &self.results.unjudged
    }

    /// The items an edge with nothing stalling, unless they stopped coming.
    pub fn throughput(&self) -> Option<f64> {
        self.results.measured.throughput
    }

    /// Each input that was seen to reach an output through logic alone, with that output.
    pub fn paths(&self) -> &[(String, String)] {
        &self.results.measured.paths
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
    pub kind: Option<Kind>,
    pub verdict: Option<Verdict>,
    pub failure: Option<Failure>,
    pub given: Vec<Note>,
    pub gaps: Vec<Note>,
    pub unjudged: Vec<String>,
    pub requires_proof: bool,
    pub measured: Measured,
    pub sweep: Option<Swept>,
    pub explore: Option<Explored>,
    pub soak: Option<Soaked>,
    pub prove: Option<Proved>,
    /// What was inferred, as labelled lines.
    pub ports: Vec<(String, String)>,
    /// The references that the user gave, as labelled lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub compared_with: Vec<(String, String)>,
    /// It failed, and would pass with `--kind transform`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub changes_data: bool,
    /// How many of the RTL's assertions were compiled in.
    pub assertions: Option<usize>,
    /// The longest packet that was sent.
    pub max_packet: Option<u32>,
    pub waived: Vec<Rule>,
    /// Rules that the design has no port for.
    pub unchecked: Vec<Rule>,
    pub log: Option<PathBuf>,
    /// Why a case, a waveform or the log could not be written.
    pub unsaved: Option<String>,
}

impl Results {
    pub fn is_ok(&self) -> bool {
        self.failure.is_none() && !(self.requires_proof && self.verdict == Some(Verdict::Passed))
    }
}

/// A condition, a statement of the user's, or a gap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub(crate) name: String,
    pub(crate) message: String,
    pub(crate) case: Option<PathBuf>,
}

impl Note {
    pub(super) const UNSETTLED: &str = " (not settled)";

    pub(crate) fn new<Name: fmt::Display>(caveat: Caveat<Name>, case: Option<PathBuf>) -> Self {
        Self { name: caveat.name.to_string(), message: caveat.message, case }
    }

    /// Such as `short_reset`, `tie` or `held_input`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a try that found nothing, but did not finish.
    #[cfg(feature = "cli")]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.message.ends_with(Self::UNSETTLED)
    }

    /// The run that shows why it is there, for `stallproof replay`.
    pub fn case(&self) -> Option<&Path> {
        self.case.as_deref()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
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

impl Failure {
    /// The failure in a replay, if it had one.
    pub(crate) fn new(
        Replayed { violation, trace }: Replayed,
        waveform: Option<PathBuf>,
    ) -> Option<Self> {
        let violation = violation?;
        Some(Self {
            waveform,
            trace,
            ..Self::untraced(violation.rule, Some(violation.edge), violation.message)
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
