//! What a testbench needs of a running design.

use stallproof_sim::Fault;

use super::expected::Reference;
use super::sequencer::Instant;
use crate::interface::{DomainId, Link, Signal, SinkId, SourceId};
use crate::model::Payloads;
use crate::protocol::Wires;

/// A design, with the items that its sources send.
pub trait Simulator: Payloads + Wires {
    /// Whether it can tell that an output is caught changing with another clock.
    const MODELS_METASTABILITY: bool;

    /// Puts the source's youngest item on its bus, or else junk.
    fn drive_payload(&mut self, source: SourceId, is_offered: bool);
    /// Sets a control to its rest, or to the other value that `pick` names.
    fn drive_control(&mut self, control: usize, pick: Option<u16>);

    /// Lets logic settle. It may be called more than once for [`Instant::Inputs`].
    fn settle(&mut self, instant: Instant);
    /// The first thing that the design did of its own accord since this was last called.
    fn take_fault(&mut self) -> Option<Box<Fault>>;
    /// The fields of the link's sink that do not show this item, for a sentence. For a converter,
    /// `lanes` has the item's lane and the sink's.
    fn mismatches(&mut self, link: &Link, rank: u32, lanes: Option<(u32, u32)>) -> Vec<Mismatch>;
    /// How a transform's sink differs from its reference, for a sentence.
    fn difference(&mut self, _: SinkId) -> Option<Difference> {
        None
    }
    /// False if [`unsteadiness`](Self::unsteadiness) is sure to find nothing.
    fn has_unsteady_outputs(&self) -> bool {
        Self::MODELS_METASTABILITY
    }
    /// Why an output could be caught changing on the edge of its domain that has just been, if it could.
    fn unsteadiness(&mut self, signal: Signal, domain: DomainId) -> Option<String>;
}

pub struct Difference {
    pub reference: Reference,
    /// The number of the item that is due, from 0.
    pub item: u32,
    pub mismatches: Vec<Mismatch>,
}

pub struct Mismatch {
    pub signal: Signal,
    pub shown: Vec<u64>,
    pub due: Vec<u64>,
}
