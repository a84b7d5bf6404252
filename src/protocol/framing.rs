//! What the fields of an item may be, under AXI4-Stream, Avalon-ST and the conventions of width
//! converters, and which of its bits count.
//!
//! It is written once for both simulators. On Verilator a bit is a `bool`, and a random item is
//! mended until it is legal. In the proof a bit is a token, and the same calls constrain the solver.

use std::ops::Not;

use crate::design::{Behaviour, First, Sideband};
use crate::interface::{Field, FieldKind, Interface, Stream};

/// One item, whose bits may be unknown.
pub trait Beat {
    type Bit: Copy + From<bool> + Not<Output = Self::Bit>;

    fn bit(&mut self, field: &Field, index: u32) -> Self::Bit;
    fn and(&mut self, a: Self::Bit, b: Self::Bit) -> Self::Bit;

    fn or(&mut self, a: Self::Bit, b: Self::Bit) -> Self::Bit {
        !self.and(!a, !b)
    }

    /// Whether a field's value is above `number`.
    fn exceeds(&mut self, field: &Field, number: u32) -> Self::Bit {
        let is_reachable = u64::from(number) >> field.signal.width.min(32) == 0;
        (0..field.signal.width).filter(|_| is_reachable).fold(false.into(), |so_far, index| {
            let bit = self.bit(field, index);
            if number.unbounded_shr(index) & 1 == 1 {
                self.and(bit, so_far)
            } else {
                self.or(bit, so_far)
            }
        })
    }
}

/// An item that is being made legal.
pub trait Draft: Beat {
    fn set(&mut self, field: &Field, index: u32, value: Self::Bit);
    /// Lets a bit be high only where `is_allowed` is.
    fn limit(&mut self, field: &Field, index: u32, is_allowed: Self::Bit);
    /// Makes a bit high wherever `is_needed` is.
    fn require(&mut self, field: &Field, index: u32, is_needed: Self::Bit);
    /// Keeps a field's value below `end`.
    fn keep_below(&mut self, field: &Field, end: u32);
    /// Gives a field the value that it had in the previous item.
    fn repeat(&mut self, field: &Field);
    /// Any value for a bit, which is known from then on.
    fn choose_bit(&mut self, field: &Field, index: u32);
    /// Any number of lanes to leave out of a `keep`, short of all of them.
    fn choose_absent(&mut self, keep: &Field) -> u32;
}

/// Where an item stands in its packet.
#[derive(Clone, Copy)]
pub struct Place {
    pub is_first: bool,
    pub is_last: bool,
    /// The packet's entry in its source's table of routes.
    pub route: usize,
}

/// The items that stand for a packet on a stream that has none: those of a converter's wide word.
pub fn unframed_length(interface: &Interface) -> u32 {
    interface.lanes.map_or(1, |lanes| lanes.to.div_ceil(lanes.from))
}

/// The sidebands that stay the same through a packet, unless the behaviour `held_sideband` is tried.
pub fn held_sidebands(interface: &Interface) -> impl Iterator<Item = &Field> {
    interface.links.iter().flat_map(|link| {
        let held = link.pairs.iter().filter(|pair| pair.is_held);
        held.map(|pair| &interface.sources[link.source].fields[pair.from])
    })
}

/// The narrow sidebands that a converter ORs together. The proof needs their values, since the OR
/// of two tokens is unknown.
pub fn ored_sidebands(interface: &Interface) -> impl Iterator<Item = &Field> {
    interface.links.iter().flat_map(|link| {
        let ored = link.pairs.iter().filter(|pair| pair.policy == Sideband::Any && pair.width <= 2);
        ored.map(|pair| &interface.sources[link.source].fields[pair.from])
    })
}

/// Marks the start of a packet, on a stream that has a field for it.
pub fn mark_start<D: Draft>(item: &mut D, stream: &Stream, is_first: D::Bit) {
    stream.field(FieldKind::Start).into_iter().for_each(|start| item.set(start, 0, is_first));
}

/// Sets the fields that follow from the item's place. `allowed` has the harsher behaviours that are on.
#[inline]
pub fn frame(
    item: &mut impl Draft,
    interface: &Interface,
    stream: &Stream,
    place: Place,
    allowed: &[Behaviour],
) {
    mark_start(item, stream, place.is_first.into());
    stream
        .field(FieldKind::Last)
        .into_iter()
        .for_each(|last| item.set(last, 0, place.is_last.into()));
    if let Some(routes) = &stream.routes {
        let (select, (value, _)) = (&stream.fields[routes.field], routes.table[place.route]);
        (0..select.signal.width)
            .for_each(|bit| item.set(select, bit, (value >> bit & 1 == 1).into()));
    }
    if !place.is_first && !allowed.contains(&Behaviour::HeldSideband) {
        let is_own = |held: &&Field| stream.fields.iter().any(|field| field.signal == held.signal);
        held_sidebands(interface).filter(is_own).for_each(|field| item.repeat(field));
    }
    let Some(lanes) = interface.framed_lanes() else { return };
    for field in ored_sidebands(interface) {
        (0..field.signal.width).for_each(|bit| item.choose_bit(field, bit));
    }
    let is_sparse = allowed.contains(&Behaviour::SparseKeep);
    // Into a converter or a transform, `keep` is all ones or, on a last beat, a run from the first lane.
    if let Some(keep) = stream.field(FieldKind::Keep) {
        let is_short = place.is_last && stream.has_packets() && !is_sparse;
        let (width, absent) =
            (keep.signal.width, if is_short { item.choose_absent(keep) } else { 0 });
        for nth in 0..width {
            match is_sparse {
                true => item.choose_bit(keep, lanes.place(nth, width)),
                false => item.set(keep, lanes.place(nth, width), (nth < width - absent).into()),
            }
        }
    }
    if !allowed.contains(&Behaviour::PositionBytes) {
        for_each_strobe(item, stream, Draft::set);
    }
}

/// A strobe is never high where `keep` is low, and `empty` leaves at least one symbol.
#[inline]
pub fn qualify(item: &mut impl Draft, stream: &Stream) {
    if let Some(keep) = stream.field(FieldKind::Keep).filter(|_| stream.drops_null_beats) {
        let is_last = stream.field(FieldKind::Last).map_or(false.into(), |last| item.bit(last, 0));
        let has_bytes = item.exceeds(keep, 0);
        let is_null = !item.or(is_last, has_bytes);
        item.require(keep, 0, is_null);
    }
    for_each_strobe(item, stream, Draft::limit);
    if let (Some(empty), Some(data)) = (stream.field(FieldKind::Empty), stream.data()) {
        item.keep_below(empty, data.signal.width / symbol_bits(data, empty));
    }
}

/// Calls `each` with every bit of the strobe, and with whether its lane is kept.
#[inline]
fn for_each_strobe<D: Draft>(item: &mut D, stream: &Stream, each: fn(&mut D, &Field, u32, D::Bit)) {
    let Some(strobe) = stream.field(FieldKind::Strobe) else { return };
    let keep = stream.field(FieldKind::Keep);
    for index in 0..strobe.signal.width {
        let kept = |keep: &Field| item.bit(keep, index * keep.signal.width / strobe.signal.width);
        let is_kept = keep.map_or(true.into(), kept);
        each(item, strobe, index, is_kept);
    }
}

/// The field that marks a stream's data as present, a lane to each bit.
fn mask(stream: &Stream) -> Option<&Field> {
    stream.field(FieldKind::Strobe).or(stream.field(FieldKind::Keep))
}

fn symbol_bits(data: &Field, empty: &Field) -> u32 {
    data.signal.width / Stream::symbols(data.signal.width, empty.signal.width).unwrap_or(1)
}

fn is_data(stream: &Stream, field: &Field) -> bool {
    stream.data().is_some_and(|data| data.signal == field.signal)
}

/// How many neighbouring bits of a field are present or absent together.
pub fn granule(stream: &Stream, field: &Field) -> u32 {
    match (is_data(stream, field), mask(stream), stream.field(FieldKind::Empty)) {
        (true, Some(mask), _) => field.signal.width / mask.signal.width,
        (true, None, Some(empty)) => symbol_bits(field, empty),
        _ => field.signal.width,
    }
}

/// Whether a bit of a field is compared. `keep`, `strb` and `empty` mark data as absent, and `empty`
/// itself counts only on a last beat.
pub fn is_present<B: Beat>(item: &mut B, stream: &Stream, field: &Field, bit: u32) -> B::Bit {
    let (is_data, lane) = (is_data(stream, field), bit / granule(stream, field));
    if let Some(mask) = mask(stream).filter(|_| is_data) {
        return item.bit(mask, lane);
    }
    let is_qualified = is_data || field.kind == FieldKind::Empty;
    let Some(empty) = stream.field(FieldKind::Empty).filter(|_| is_qualified) else {
        return true.into();
    };
    let is_last = stream.field(FieldKind::Last).map_or(true.into(), |last| item.bit(last, 0));
    if !is_data {
        return is_last;
    }
    let highest = field.signal.width / granule(stream, field) - 1;
    let is_empty =
        item.exceeds(empty, if stream.first_symbol == First::High { lane } else { highest - lane });
    !item.and(is_last, is_empty)
}

/// Whether an item can have data of which only a part is present.
pub fn has_absent_bytes(stream: &Stream) -> bool {
    stream.data().is_some_and(|data| granule(stream, data) < data.signal.width)
}

/// Sets the data that is absent to 0.
pub fn clear_absent<D: Draft>(item: &mut D, stream: &Stream) {
    let Some(data) = stream.data() else { return };
    for bit in 0..data.signal.width {
        let (value, is_present) = (item.bit(data, bit), is_present(item, stream, data, bit));
        let kept = item.and(value, is_present);
        item.set(data, bit, kept);
    }
}
