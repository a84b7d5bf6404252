//! The rule `invariance` for a subordinate: transactions that do not race get the same answers as
//! when they are made one at a time with no stalls. It needs no register map.
//!
//! The reads of a group may fall anywhere among its writes, so there is a reference run for each
//! place. An answer on which the references differ is a race, and is not judged.

use std::collections::BTreeSet;

use super::{Played, Player, Rigour};
use crate::design::{Rule, hex};
use crate::interface::{Channel, Part};
use crate::model::bus::{BusScript, Record, Story, Transaction, response_name, spell};
use crate::testbench::Violation;

/// The idle edges between transactions, in the runs that look for answers that depend on time.
const PAUSES: [u32; 6] = [1, 2, 3, 5, 16, 61];

/// A beat of a transaction's response.
type Place = (usize, usize);

/// What makes a reference run take longer.
#[derive(Clone, Copy)]
enum Delay {
    /// The idle edges before each transaction.
    Pause(u32),
    /// The edges for which the block's own requests wait, which keeps a DMA busy.
    Memories(u32),
}

struct References<'a> {
    player: &'a Player<'a>,
    script: &'a BusScript,
    /// For each number of a group's writes that go before its reads, a record of each transaction.
    runs: Vec<Vec<Record>>,
    work: u64,
    transactions: u64,
}

pub fn judge(
    player: &Player,
    script: &BusScript,
    played: &mut Played,
    rigour: Rigour,
) -> Option<Violation> {
    let mut references = References::new(player, script)?;
    let mut varying: BTreeSet<_> = script.varying.iter().copied().collect();
    let mut found = references.first_difference(&played.records, &varying);
    if found.is_some() && rigour == Rigour::Sure {
        varying.extend(references.varying(played.edges));
        let can_tell = !has_racing_reads(script)
            || has_one_race(script)
            || references.are_reads_harmless(&varying);
        played.has_harmful_reads = !can_tell;

        found = references.first_difference(&played.records, &varying).filter(|_| can_tell);
        found = found.filter(|&place| !references.is_transient(place, &varying));
        played.varying = varying.into_iter().collect();
    }
    played.work += references.work;
    played.transactions += references.transactions;
    found.map(|place| references.violation(&played.records, place))
}

fn groups(script: &BusScript) -> impl Iterator<Item = &[Transaction]> {
    script.transactions.chunk_by(|a, b| a.group == b.group)
}

/// Whether some read has no fixed place among the other transactions.
fn has_racing_reads(script: &BusScript) -> bool {
    let queue = |it: &Transaction| (it.is_write, it.bus, it.request.id);
    groups(script).any(|group| group.iter().any(|it| queue(it) != queue(&group[0])))
}

/// Whether only one read and one write are ever in flight together, so that the references have every order.
fn has_one_race(script: &BusScript) -> bool {
    let mut races = groups(script).filter(|group| group.len() > 1);
    matches!((races.next(), races.next()), (Some([a, b]), None) if a.is_write != b.is_write)
}

impl<'a> References<'a> {
    fn new(player: &'a Player<'a>, script: &'a BusScript) -> Option<Self> {
        let writes = |group: &[Transaction]| group.iter().filter(|it| it.is_write).count();
        let mixed = groups(script).filter(|group| writes(group) < group.len());
        let mut references = Self { player, script, runs: Vec::new(), work: 0, transactions: 0 };
        for early_writes in 0..=mixed.map(writes).max().unwrap_or(0) {
            let run = references.run(early_writes, Delay::Pause(0), 1)?;
            references.runs.push(run);
        }
        Some(references)
    }

    /// The transactions one at a time. Each read is made `reads` times, and its last answer is kept.
    fn run(&mut self, early_writes: usize, delay: Delay, reads: usize) -> Option<Vec<Record>> {
        let (all, buses) = (&self.script.transactions, &self.player.setup.interface.buses);
        let indices: Vec<_> = (0..all.len()).collect();
        let mut order = Vec::new();
        for group in indices.chunk_by(|&a, &b| all[a].group == all[b].group) {
            let writes = group.iter().filter(|&&it| all[it].is_write);
            order.extend(writes.clone().take(early_writes));
            let others = group.iter().filter(|&&it| !all[it].is_write);
            order.extend(others.flat_map(|index| std::iter::repeat_n(index, reads)));
            order.extend(writes.skip(early_writes));
        }
        // A lane whose strobe is low must make no difference, so here it has other data.
        let transactions = order.iter().map(|&index: &usize| {
            let (mut transaction, bytes) = (all[index].clone(), buses[all[index].bus].bytes);
            for (word, strobes) in
                transaction.data.chunks_mut(bytes as usize).zip(&all[index].strobes)
            {
                let lanes =
                    word.iter_mut().enumerate().filter(|(lane, _)| strobes >> lane & 1 == 0);
                lanes.for_each(|(_, byte)| *byte = !*byte);
            }
            transaction
        });
        let mut script =
            BusScript { seed: self.script.seed, ..BusScript::one_at_a_time(transactions) };
        match delay {
            Delay::Pause(edges) => script.pause = edges,
            Delay::Memories(edges) => {
                let pace =
                    buses.iter().map(|bus| if bus.is_subordinate { BusScript::WILLING } else { 0 });
                script.pace = pace.collect::<Vec<_>>().repeat(edges as usize);
            }
        }
        let played = self.player.play_patiently(&script);
        self.work += played.work;
        self.transactions += played.transactions;
        let is_whole = played.violation.is_none() && played.records.iter().all(Record::is_over);
        let mut records = vec![Record::default(); all.len()];
        order.into_iter().zip(played.records).for_each(|(index, record)| records[index] = record);
        is_whole.then_some(records)
    }

    fn address(&self, (index, beat): Place) -> u64 {
        let transaction = &self.script.transactions[index];
        let bytes = self.player.setup.interface.buses[transaction.bus].bytes;
        transaction.request.lanes(beat as u32, bytes).0
    }

    /// A beat's response code, and the bytes that it was asked for unless that is an error.
    fn answer<'r>(&self, records: &'r [Record], (index, beat): Place) -> (u8, &'r [u8]) {
        let (transaction, record) = (&self.script.transactions[index], &records[index]);
        let bytes = self.player.setup.interface.buses[transaction.bus].bytes;
        let (code, start) = (record.responses[beat].1, beat * bytes as usize);
        if code != 0 || transaction.is_write {
            return (code, &[]);
        }
        let (_, lanes) = transaction.request.lanes(beat as u32, bytes);
        (code, &record.data[start + lanes.start as usize..start + lanes.end as usize])
    }

    fn differences<'s>(
        &'s self,
        a: &'s [Record],
        b: &'s [Record],
    ) -> impl Iterator<Item = Place> + 's {
        let places = (0..a.len())
            .flat_map(|index| (0..a[index].responses.len()).map(move |beat| (index, beat)));
        places.filter(move |&place| self.answer(a, place) != self.answer(b, place))
    }

    fn first_difference(&self, records: &[Record], varying: &BTreeSet<u64>) -> Option<Place> {
        let is_settled = |&place: &Place| {
            self.runs.iter().all(|run| self.answer(run, place) == self.answer(&self.runs[0], place))
                && !varying.contains(&self.address(place))
        };
        let differences = self.differences(records, &self.runs[0]).filter(is_settled);
        differences.min_by_key(|&(index, beat)| records[index].responses[beat].0)
    }

    /// The addresses whose answers change when the references only take longer.
    fn varying(&mut self, edges: u32) -> Vec<u64> {
        let mut varying = Vec::new();
        let share = edges / self.script.transactions.len() as u32 + 1;
        let pauses = PAUSES.into_iter().chain([share, edges.min(16 * share)]).map(Delay::Pause);
        let has_memory = self.player.setup.interface.is_bridge();
        for delay in pauses.chain(has_memory.then_some(Delay::Memories(4 * edges))) {
            for early_writes in 0..self.runs.len() {
                let Some(slow) = self.run(early_writes, delay, 1) else { continue };
                let places = self.differences(&slow, &self.runs[early_writes]);
                varying.extend(places.map(|place| self.address(place)));
            }
        }
        varying
    }

    /// Whether reading twice changes nothing. If it does, as at a FIFO's register, the order of the
    /// reads matters in ways that the references do not cover.
    fn are_reads_harmless(&mut self, varying: &BTreeSet<u64>) -> bool {
        (0..self.runs.len()).all(|early_writes| {
            self.run(early_writes, Delay::Pause(0), 2).is_some_and(|twice| {
                let mut places = self.differences(&twice, &self.runs[early_writes]);
                places.all(|place| varying.contains(&self.address(place)))
            })
        })
    }

    /// Whether a racing read saw what a write leaves for only a moment, such as a bit that clears
    /// itself. No reference reads soon enough to see that, but writing zeros leaves no such thing.
    fn is_transient(&self, place: Place, varying: &BTreeSet<u64>) -> bool {
        let (mut script, read) = (self.script.clone(), &self.script.transactions[place.0]);
        let groups = script.transactions.chunk_by_mut(|a, b| a.group == b.group);
        let mut is_racing = false;
        for group in groups.filter(|group| group.iter().any(|it| !it.is_write)) {
            is_racing |= group[0].group == read.group && group.iter().any(|it| it.is_write);
            group.iter_mut().for_each(|write| write.data.fill(0));
        }
        script.varying = varying.iter().copied().collect();
        is_racing && self.player.judge(&script, Rigour::Hasty).violation.is_none()
    }

    fn violation(&self, records: &[Record], place @ (index, beat): Place) -> Violation {
        let (interface, transaction) =
            (&self.player.setup.interface, &self.script.transactions[index]);
        let words = |(code, data): (u8, &[u8])| match data {
            [] => response_name(code).to_owned(),
            _ => spell(data),
        };
        let (seen, due) = (self.answer(records, place), self.answer(&self.runs[0], place));
        let is_burst = records[index].responses.len() > 1;
        let message = format!(
            "{} returns {}{}, but {} when the same transactions are made one at a time with no stalls; if that is meant, as for a busy flag, pass --waive invariance",
            Story::new(&interface.buses, self.script).name(index),
            words(seen),
            if is_burst { format!(" on beat {}", beat + 1) } else { String::new() },
            words(due),
        );
        let (bus, channel) =
            (&interface.buses[transaction.bus], Channel::response(transaction.is_write));
        let expected = match seen.0 == due.0 {
            true => bus
                .part(channel, Part::Data)
                .filter(|it| it.width as usize == 8 * due.1.len())
                .zip(Some(spell(due.1))),
            false => bus
                .part(channel, Part::Response)
                .filter(|it| it.width == 2)
                .zip(Some(hex(&[due.0.into()], 2))),
        };
        Violation {
            expected: expected
                .into_iter()
                .map(|(signal, value)| (interface.name(signal), value))
                .collect(),
            ..Violation::new(Rule::Invariance, records[index].responses[beat].0, message)
        }
    }
}
