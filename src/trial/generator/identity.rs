//! Writes an ID, or "stamp", into the low bits of each item's data, so that a sink shows which item
//! it has.
//!
//! A buffer needs none, since only its oldest item may come out. A merge needs the source in the
//! ID. Where items may be lost or reordered, each needs an ID of its own.

use bitvec::prelude::*;

use super::Batch;
use crate::interface::{FieldKind, Id, SourceId, Stream};
use crate::testbench::Setup;

const LEAST_BITS: u32 = 8;
const MOST_BITS: u32 = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Numbered {
    Nothing,
    Packets,
    Items,
}

pub struct Identity {
    rivals: u64,
    numbered: Numbered,
    bits: u32,
    /// The data has room for the stamps. Otherwise all items are made alike, and only counted.
    pub is_enough: bool,
}

impl Identity {
    pub fn new(setup: &Setup) -> Self {
        if setup.profile().has_reference() {
            return Self::none();
        }
        let (interface, depth) = (&setup.interface, u64::from(setup.sizing.depth));
        let rivals = if interface.has_rivals() { interface.sources.len() as u64 } else { 1 };
        // How many numbered things may be in doubt at once.
        let (numbered, at_once) = match setup.contract.droppable_above {
            _ if setup.may_lose_items() => (Numbered::Items, 3 * depth + 8),
            _ if interface.picks_sinks() => (Numbered::Packets, depth + 2),
            Some(0) => (Numbered::Packets, 2 * depth + 8),
            Some(_) => (Numbered::Packets, 16),
            None => (Numbered::Nothing, 1),
        };
        let widths = interface
            .sources
            .iter()
            .map(|source| source.data().map_or(0, |data| data.signal.width));
        let needed = (rivals * at_once).next_power_of_two().ilog2();
        let bits = widths.min().unwrap_or(0).min((needed + 2).clamp(LEAST_BITS, MOST_BITS));
        Self { rivals, numbered, bits, is_enough: needed <= bits }
    }

    /// Stamps nothing, and so leaves every bit free.
    pub fn none() -> Self {
        Self { rivals: 1, numbered: Numbered::Nothing, bits: 0, is_enough: true }
    }

    /// If IDs do not fit, all items are made equal. Otherwise the scoreboard could confuse two, and
    /// blame a sound DUT.
    pub fn make_alike_if_narrow(&self, stream: &Stream, batch: &mut Batch) {
        if !self.is_enough {
            batch.rows.fill(vec![u64::MAX; stream.words()]);
            batch.lengths = vec![1];
            // The select may be passed on as payload, so each sink gets only one of its values.
            let table = stream.routes.iter().flat_map(|routes| &routes.table);
            let sinks: Vec<_> = table.map(|(_, sink)| *sink).collect();
            for route in batch.routes.iter_mut().filter(|_| !sinks.is_empty()) {
                *route = sinks.iter().position(|sink| *sink == sinks[*route]).unwrap_or(0);
            }
        }
    }

    /// Gives the items their IDs. The sequence is cut where IDs run out, so that equal IDs stay far
    /// apart when it repeats.
    pub fn stamp(&self, id: SourceId, stream: &Stream, salt: u64, rows: &mut Vec<Vec<u64>>) {
        let is_needed = self.is_enough && (self.rivals > 1 || self.numbered != Numbered::Nothing);
        let Some(data) = stream.data().filter(|_| is_needed) else { return };
        let (mask, numbers) = ((1 << self.bits) - 1, (1 << self.bits) / self.rivals);
        let last = stream.field(FieldKind::Last).map(|last| last.words.start);
        let (mut next, mut starts_packet) = (0, true);
        for (index, row) in rows.iter_mut().enumerate() {
            let is_numbered = self.numbered == Numbered::Items
                || self.numbered == Numbered::Packets && starts_packet;
            if is_numbered && next == numbers {
                rows.truncate(index);
                last.zip(rows.last_mut()).into_iter().for_each(|(last, row)| row[last] = 1);
                return;
            }
            starts_packet = last.is_none_or(|last| row[last] == 1);
            if !is_numbered && self.rivals == 1 {
                continue;
            }
            let word = &mut row[data.words.start];
            let number = if is_numbered { next } else { (*word & mask) / self.rivals % numbers };
            next += u64::from(is_numbered);
            // An odd factor and a salt shuffle the stamps, and keep them apart.
            let stamp = (number * self.rivals + id.index() as u64)
                .wrapping_mul(salt >> 32 | 1)
                .wrapping_add(salt);
            *word = *word & !mask | stamp & mask;
            self.expose(stream, row, data.signal.width);
        }
    }

    /// Marks the stamp's lanes as present.
    fn expose(&self, stream: &Stream, row: &mut [u64], data_width: u32) {
        for field in &stream.fields {
            let words = &mut row[field.words.clone()];
            match field.kind {
                FieldKind::Keep | FieldKind::Strobe => {
                    let lanes = self.bits.div_ceil(data_width / field.signal.width);
                    words.view_bits_mut::<Lsb0>()[..lanes as usize].fill(true);
                }
                FieldKind::Empty => words.fill(0),
                _ => {}
            }
        }
    }
}
