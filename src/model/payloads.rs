//! All that the rules need to know of values, which may be concrete or symbolic.

use std::ops::Range;

use crate::design::Rule;
use crate::interface::{Link, Pair, Signal, SinkId, SourceId};

/// How the item on a transform's sink compares with its reference, and which rule that breaks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Same,
    Differs(Rule),
    /// The reference gave no more items.
    Surplus(Rule),
    /// There is no reference, or it was not run this far.
    Unknown,
}

/// The items that are *live*: on offer or inside the block. One is named by its source and its
/// rank, which is 0 for the oldest. Methods take `&mut self` so that a symbolic simulator can
/// split on a value when it is first asked for.
pub trait Payloads {
    /// Whether the source has another item to send.
    fn has_more(&self, source: SourceId) -> bool;
    /// Makes the source's next item its youngest live one.
    fn offer(&mut self, source: SourceId);
    /// The item on offer has gone in.
    fn accept(&mut self, source: SourceId);
    /// Forgets an item. The younger ones move up by one rank.
    fn retire(&mut self, source: SourceId, rank: u32);
    /// The source gives up its packet, and will start a new one.
    fn restart(&mut self, source: SourceId);
    /// Forgets every item.
    fn clear(&mut self);

    fn ends_packet(&mut self, source: SourceId, rank: u32) -> bool;
    /// The sink that the item's select picks.
    fn destination(&mut self, source: SourceId, rank: u32) -> Option<SinkId>;
    /// Whether the link's sink shows this item, in every bit that is compared and present.
    fn shows(&mut self, link: &Link, rank: u32) -> bool;
    /// A hash of what the sink shows. `hold` needs it only where `order` is waived.
    fn digest(&mut self, sink: SinkId) -> u32;
    /// A hash of an output that nothing is compared with. The proof leaves those out, and gives 0.
    fn hash(&mut self, _: Signal) -> u32 {
        0
    }
    /// The value of an output of at most 32 bits, unless it is unknown.
    fn output(&mut self, signal: Signal) -> Option<u32>;

    /// In a transform, whether the source is known to have sent its last item.
    fn has_ended(&self, source: SourceId) -> bool {
        !self.has_more(source)
    }
    /// In a transform, whether the reference gave an item that the sink has yet to deliver.
    fn is_owed(&mut self, _: SinkId) -> bool {
        false
    }
    /// The same without running the reference any further.
    fn is_known_to_owe(&self, _: SinkId) -> bool {
        false
    }
    fn compare(&mut self, _: SinkId) -> Comparison {
        Comparison::Unknown
    }
    /// In a transform, the sink has taken the item that it shows.
    fn deliver(&mut self, _: SinkId) {}

    /// In a converter, whether this lane of the item is present.
    fn is_kept(&mut self, source: SourceId, rank: u32, lane: u32) -> bool;
    /// In a converter, whether a sideband shows the OR of its values in these items, or 0 for none.
    fn shows_sideband(&mut self, link: &Link, pair: &Pair, ranks: Range<u32>) -> bool;
    /// In a converter, whether the sink's lane `to` shows the item's lane `from`.
    fn shows_lane(&mut self, link: &Link, rank: u32, from: u32, to: u32) -> bool;
}
