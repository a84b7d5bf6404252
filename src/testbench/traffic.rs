//! The concrete values that a run sends.

use serde::{Deserialize, Serialize};

use super::expected::Expected;
use crate::design::Value;
use crate::interface::{FieldKind, List, SourceId, Stream};
use crate::protocol::{PlainBeat, framing};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Traffic {
    pub sources: List<SourceId, Items>,
    /// For each control, the values that it takes when stirred. Without any, its rest is inverted.
    pub stirs: Vec<Vec<Value>>,
    /// After a reset, a source moves on to an item that is marked as the start of a packet.
    pub realigns: bool,
    /// An item that a reset withdraws is not offered again. The items must not repeat.
    pub skips_withdrawn: bool,
    /// In order. On other steps an idle bus carries the usual junk.
    pub idle: Vec<IdleBus>,
    /// For a transform, what must come out.
    pub expected: Option<Expected>,
}

/// What an idle bus carries in place of junk.
#[derive(Clone, Copy)]
pub enum Junk {
    Previous,
    Next,
    Zero,
}

/// What a source's idle bus carries on one step, counted from power-up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IdleBus {
    pub step: u32,
    pub source: SourceId,
    pub row: Vec<u64>,
}

impl Traffic {
    pub fn new(sources: List<SourceId, Items>) -> Self {
        Self {
            sources,
            stirs: Vec::new(),
            realigns: true,
            skips_withdrawn: false,
            idle: Vec::new(),
            expected: None,
        }
    }

    /// The same items, with quiet idle buses.
    pub fn with_junk(&self, junk: Junk) -> Self {
        let mut traffic = Self { idle: Vec::new(), ..self.clone() };
        for items in traffic.sources.iter_mut() {
            let (rows, nothing) = (&items.rows[..], &vec![0; items.words][..]);
            items.junk = match junk {
                Junk::Previous => [nothing, rows].concat(),
                Junk::Next => [rows, nothing].concat(),
                Junk::Zero => vec![0; items.junk.len()],
            };
        }
        traffic
    }

    #[inline]
    pub fn idle_bus(&self, step: u32, source: SourceId) -> Option<&[u64]> {
        let from_step = self.idle[self.idle.partition_point(|idle| idle.step < step)..].iter();
        let found =
            from_step.take_while(|idle| idle.step == step).find(|idle| idle.source == source);
        found.map(|idle| &idle.row[..])
    }
}

/// One source's sequence. An item is known by its index, so equal payloads stay distinct, and a
/// payload of 0 is an item like any other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Items {
    len: u32,
    words: usize,
    rows: Vec<u64>,
    /// What the idle bus carries while each item, and then the end, is next.
    junk: Vec<u64>,

    /// Whether the first item follows the last. Otherwise the source is then done.
    pub repeats: bool,
}

impl Items {
    pub fn new(stream: &Stream, len: u32, rows: Vec<u64>, repeats: bool) -> Self {
        let words = stream.words();
        let mut items = Self { len, words, rows, junk: Vec::new(), repeats: repeats && len > 0 };
        let mut junk = Vec::with_capacity(items.rows.len() + words);
        let nothing = vec![0; words];
        let row = |item: Option<u32>| {
            item.filter(|item| *item < len).map_or(&nothing[..], |item| items.row(item))
        };
        for next in 0..=len {
            let previous = next.checked_sub(1).or(items.repeats.then(|| len - 1));
            push_junk(&mut junk, stream, row(previous), row(Some(next)));
            // A select stays in range, and is held through the gaps in a packet.
            if let Some(select) = stream.routes.as_ref().map(|routes| &stream.fields[routes.field])
            {
                let at = junk.len() - words + select.words.start;
                junk[at] = row(previous.or(Some(next)))[select.words.start];
            }
        }
        items.junk = junk;
        items
    }

    /// Sets the data that is absent to 0.
    pub fn clear_absent(&mut self, stream: &Stream) {
        for words in self.rows.chunks_mut(self.words.max(1)) {
            framing::clear_absent(&mut PlainBeat { previous: &[], words }, stream);
        }
    }

    /// These items only, once.
    pub fn select(&self, stream: &Stream, items: &[u32]) -> Self {
        let rows = items.iter().flat_map(|&item| self.row(item)).copied().collect();

        Self::new(stream, items.len() as u32, rows, false)
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// The item that comes `steps` after this one.
    #[inline]
    pub fn after(&self, item: u32, steps: u32) -> u32 {
        match item + steps {
            later if later >= self.len && self.repeats => later % self.len,
            later => later,
        }
    }

    #[inline]
    pub fn row(&self, item: u32) -> &[u64] {
        &self.rows[item as usize * self.words..][..self.words]
    }

    #[inline]
    pub fn junk(&self, next: u32) -> &[u64] {
        &self.junk[next as usize * self.words..][..self.words]
    }

    /// The first word of an item's field of this kind.
    #[inline]
    pub fn word(&self, stream: &Stream, item: u32, kind: FieldKind) -> Option<u64> {
        stream.field(kind).map(|field| self.row(item)[field.words.start])
    }

    #[inline]
    pub fn ends_packet(&self, stream: &Stream, item: u32) -> bool {
        self.word(stream, item, FieldKind::Last) != Some(0)
    }

    /// The number of items in the longest packet, ended or not.
    pub fn longest_packet(&self, stream: &Stream) -> u32 {
        let lengths = (0..self.len).scan(0, |length, item| {
            let so_far = *length + 1;
            *length = if self.ends_packet(stream, item) { 0 } else { so_far };
            Some(so_far)
        });
        lengths.max().unwrap_or(0)
    }

    /// Whether each packet starts where the one before ended, and keeps to one sink.
    pub fn is_well_framed(&self, stream: &Stream) -> bool {
        let select = |item| {
            stream
                .routes
                .as_ref()
                .map(|routes| self.row(item)[stream.fields[routes.field].words.start])
        };
        (0..self.len).all(|item| {
            let starts = item == 0 || self.ends_packet(stream, item - 1);
            self.word(stream, item, FieldKind::Start).is_none_or(|start| start == u64::from(starts))
                && (starts || select(item) == select(item - 1))
        })
    }
}

/// Junk differs from the items on either side of it, so a block that latches without looking is
/// caught. Case files hold only the items, so this function must never change.
fn push_junk(junk: &mut Vec<u64>, stream: &Stream, previous: &[u64], next: &[u64]) {
    let start = junk.len();
    for salt in 1..=16_u64 {
        junk.truncate(start);
        let scramble = |(a, b): (&u64, &u64)| {
            (a ^ b.rotate_left(29))
                .wrapping_add(salt)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(23)
        };
        junk.extend(previous.iter().zip(next).map(scramble));
        stream.trim(&mut junk[start..]);
        if junk[start..] != *previous && junk[start..] != *next {
            return;
        }
    }
    // A one-bit bus has no third value.
    junk.truncate(start);
    junk.extend(previous.iter().map(|word| !word));
    stream.trim(&mut junk[start..]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interface::Interface;

    fn items(width: u32, data: &[u64], repeats: bool) -> Items {
        let ports =
            format!("clk in_valid in_data:{width} out_ready > in_ready out_valid out_data:{width}");
        let stream = &Interface::of(&ports, "").unwrap().sources[SourceId::FIRST];
        Items::new(stream, data.len() as u32, data.to_vec(), repeats)
    }

    #[test]
    fn junk_is_what_stored_cases_saw() {
        assert_eq!(items(8, &[0, 9, 255, 12], false).junk, [188, 162, 122, 185, 151]);
    }

    #[test]
    fn junk_never_passes_for_the_item_before_it() {
        for width in [1, 2, 64] {
            let items = items(width, &[0, 1, 1, 0, 0], true);
            for item in 0..items.len() {
                assert_ne!(items.junk(items.after(item, 1)), items.row(item));
            }
        }
    }
}
