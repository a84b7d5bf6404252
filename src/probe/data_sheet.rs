//! The figures that the probes measure.

use serde::{Deserialize, Serialize};

use crate::design::Rate;

/// The data sheet. A figure is `None` if it could not be measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measured {
    /// The items accepted with every sink stalled.
    pub capacity: Option<u32>,
    /// The least and the most that it was seen to be, if it depends on what went before.
    pub capacity_range: Option<(u32, u32)>,
    /// The edges from accepting an item to showing it.
    pub latency: Option<u32>,
    /// A buffer's latency was seen to depend on what went before.
    pub latency_varies: bool,
    /// Items an edge, with nothing stalling.
    pub throughput: Option<f64>,
    /// The same as a fraction.
    pub rate: Option<Rate>,
    /// It was seen to be lower with longer packets, or with other destinations.
    pub throughput_varies: bool,
    /// Each input that reaches an output through logic alone, with that output.
    pub paths: Vec<(String, String)>,
    /// With every source offering, whether one is never served, and otherwise the longest wait.
    pub starves: Option<bool>,
    pub longest_wait: Option<u32>,
    /// For a block that stores whole packets, the longest that comes out.
    pub longest_stored_packet: Option<u32>,
    /// Whether a packet can start to leave before its last item is in.
    pub cuts_through: Option<CutThrough>,
    /// A converter was seen to leave a lane absent, other than at the end of a packet.
    pub leaves_holes: bool,
    /// With `--drops packets`, each kind of packet that was seen to vanish.
    pub dropped: Option<Vec<String>>,
    /// What each status output that is judged was seen to mean.
    pub statuses: Vec<(String, String)>,
    /// The edges that each of those took to follow a transfer.
    pub status_lags: Vec<(String, u32)>,
    /// Most bits of some output of a transform copy an input, although no names pair them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub copies_an_input: bool,
    /// A sentence for each declared figure that is not met.
    pub unmet: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bus: Option<BusSheet>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CutThrough {
    Always,
    /// Only once enough of the packet is inside.
    LongPackets,
    Never,
}

/// The figures of a bus block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BusSheet {
    pub read: Option<Figures>,
    pub write: Option<Figures>,
    pub map: Vec<Region>,
    /// With `--memory`, the size of the RAM.
    pub memory_bytes: Option<u64>,
    /// The addresses that were tried, and read as what the block powered up with.
    pub unknown_after_reset: Vec<String>,
}

/// Each is for transactions of one beat, on the first subordinate port that has any.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// The edges from offering a request to its response, of which a memory of ours takes one.
    pub latency: u32,
    /// Transactions an edge, with nothing stalling.
    pub throughput: Rate,
    /// The requests that are accepted while no response is taken, unless it refused none.
    pub outstanding: Option<u32>,
}

/// A range of addresses on the data sheet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// The subordinate ports that it is seen from, unless that is all of them.
    pub from: Vec<String>,
    /// `reads` or `writes`, unless it holds for both.
    pub only: Option<String>,
    pub first: String,
    pub last: String,
    /// The manager port, or the response that the block itself gives.
    pub to: String,
}
