//! What has become of each transaction of a run, and how a report words that.

use stallproof_support::text::{count, list};

use super::script::{BusScript, Route, Transaction};
use crate::interface::{Bus, Channel};
use crate::protocol::bus::{Burst, Request};

/// How many transactions a report lists.
const TOLD: usize = 8;

/// The edges of one transaction's steps, and what it got back.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub offered: Option<u32>,
    /// When its address was taken, and when the last of its data was.
    pub addressed: Option<u32>,
    pub sent: Option<u32>,
    /// When its response was first shown.
    pub answered: Option<u32>,
    /// When the last of its response was taken.
    pub finished: Option<u32>,
    /// Some of a write's data has yet to be taken.
    pub is_sending: bool,
    /// A reset came before it was over.
    pub is_abandoned: bool,
    /// The edge and the response code of each beat that came back, and a whole word for each of a read's.
    pub responses: Vec<(u32, u8)>,
    pub data: Vec<u8>,
    /// The bytes of a forwarded write that have yet to arrive.
    pub missing: u32,
    /// The request with the lowest address that a memory saw while this was the latest transaction.
    pub reached: Option<Route>,
}

impl Record {
    pub fn is_over(&self) -> bool {
        self.is_abandoned || self.finished.is_some() && self.missing == 0 && !self.is_sending
    }

    pub fn has_error(&self) -> bool {
        self.responses.iter().any(|(_, code)| *code != 0)
    }
}

pub struct Story<'a> {
    pub buses: &'a [Bus],
    pub script: &'a BusScript,
    pub records: Vec<Record>,
    /// The number of the edge under way.
    pub edge: u32,
    /// The transaction that started last.
    pub latest: Option<usize>,
    /// The first transaction that is not over, and the edge from which its group may start.
    oldest: usize,
    opens_at: u32,
}

impl<'a> Story<'a> {
    pub fn new(buses: &'a [Bus], script: &'a BusScript) -> Self {
        let records = vec![Record::default(); script.transactions.len()];
        Self { buses, script, records, edge: 0, latest: None, oldest: 0, opens_at: script.pause }
    }

    #[inline]
    pub fn transaction(&self, index: usize) -> &'a Transaction {
        &self.script.transactions[index]
    }

    #[inline]
    pub fn may_start(&self, index: usize) -> bool {
        !self.is_pausing()
            && self
                .oldest()
                .is_some_and(|it| self.transaction(it).group == self.transaction(index).group)
    }

    #[inline]
    pub fn is_pausing(&self) -> bool {
        self.edge < self.opens_at
    }

    /// The first transaction that is not over.
    #[inline]
    pub fn oldest(&self) -> Option<usize> {
        (self.oldest < self.records.len()).then_some(self.oldest)
    }

    /// Ends an edge, and opens the next group if this one is over.
    #[inline]
    pub fn advance(&mut self) {
        self.edge += 1;
        while self.records.get(self.oldest).is_some_and(Record::is_over) {
            let group = self.transaction(self.oldest).group;
            self.oldest += 1;
            if self.oldest().is_none_or(|next| self.transaction(next).group != group) {
                self.opens_at = self.edge + self.script.pause;
            }
        }
    }

    /// Gives up every transaction that has started, as a reset does.
    pub fn abandon(&mut self) {
        let open = self.records.iter_mut().filter(|it| it.offered.is_some() && !it.is_over());
        open.for_each(|record| record.is_abandoned = true);
    }

    /// Puts a request that a memory took down to the latest transaction, which is right if they are
    /// made one at a time.
    pub fn note_request(&mut self, bus: usize, is_write: bool, request: &Request) {
        let Some(latest) = self.latest else { return };
        let (transaction, record) = (self.transaction(latest), &mut self.records[latest]);
        let is_answered = self.buses[transaction.bus].has(Channel::response(is_write));
        if transaction.is_write != is_write || is_answered && record.is_over() {
            return;
        }
        let base = transaction.request.address;
        let address = request.extent().0 & !u64::from(self.buses[bus].bytes - 1);
        let new = Route { bus, offset: address.wrapping_sub(base), prot: request.prot, beats: 0 };
        let beats = record.reached.map_or(0, |route| route.beats) + request.beats;
        let lowest = record.reached.filter(|it| base.wrapping_add(it.offset) <= address);
        record.reached = Some(Route { beats, ..lowest.unwrap_or(new) });
    }

    /// As in "the write to 0x10", with its port if there are several.
    pub fn name(&self, index: usize) -> String {
        let Transaction { bus, is_write, request, .. } = self.transaction(index);
        let verb = if *is_write { "write to" } else { "read of" };
        let is_alone = self.buses.iter().filter(|bus| bus.is_subordinate).count() == 1;
        let port = if is_alone { String::new() } else { format!(" on {}", self.buses[*bus].name) };
        format!("the {verb} {:#x}{port}", request.address)
    }

    /// Why nothing has moved for too long, as the start of a sentence.
    pub fn deadlock(&self) -> String {
        let started = (0..self.records.len())
            .filter(|&it| self.records[it].offered.is_some() && !self.records[it].is_over());
        let Some(index) = started.min_by_key(|&it| self.records[it].offered) else {
            return "the block never came to rest".into();
        };
        let (record, transaction) = (&self.records[index], self.transaction(index));
        let what = match record {
            Record { addressed: None, .. } => "was never accepted".into(),
            Record { sent: None, .. } if transaction.is_write => {
                "never had its data accepted".into()
            }
            Record { finished: Some(_), missing, .. } => {
                format!("has {} that never came out", count(*missing, "byte"))
            }
            _ if record.responses.is_empty() => "got no response".into(),
            _ => {
                format!("got {} of its {} beats", record.responses.len(), transaction.request.beats)
            }
        };
        format!("{} {what}", self.name(index))
    }

    /// A line for each of the last few transactions that had started by this edge.
    pub fn tell(&self, edge: u32) -> Vec<String> {
        let started = |&index: &usize| self.records[index].offered.is_some_and(|it| it <= edge);
        let mut told: Vec<_> = (0..self.records.len()).filter(started).collect();
        // Those that are still open matter most, and of those the oldest.
        told.sort_by_key(|&index| match &self.records[index] {
            Record { is_abandoned: true, .. } => (2, 0),
            Record { finished: Some(it), .. } if *it < edge => (1, edge - it),
            record => (0, record.offered.unwrap_or(0)),
        });
        told.truncate(TOLD);
        told.sort_by_key(|&index| self.records[index].offered);
        told.into_iter().map(|index| self.line(index, edge)).collect()
    }

    fn line(&self, index: usize, edge: u32) -> String {
        let (transaction, record) = (self.transaction(index), &self.records[index]);
        let (request, bus) = (transaction.request, &self.buses[transaction.bus]);
        let data = if transaction.is_write { &transaction.data } else { &record.data };
        let by_now = |step: Option<u32>| step.filter(|&it| it <= edge);
        let shape = match request.burst {
            Burst::Fixed => "fixed ",
            Burst::Wrap => "wrapping ",
            _ => "",
        };
        let is_partial = transaction.strobes.first().filter(|it| it.count_ones() != bus.bytes);
        let has_data = transaction.is_write || by_now(record.finished).is_some();
        let details = [
            (request.beats > 1).then(|| format!("{} {shape}beats", request.beats)),
            (request.size < bus.bytes).then(|| format!("{} each", count(request.size, "byte"))),
            (bus.id_bits(transaction.is_write) > 0).then(|| format!("id {}", request.id)),
            (request.beats == 1 && has_data).then(|| format!("data {}", spell(data))),
            is_partial.filter(|_| request.beats == 1).map(|it| format!("strobes {it:#x}")),
        ];
        let details = list(details.into_iter().flatten());
        let details = if details.is_empty() { details } else { format!(" ({details})") };
        let code = record.responses.iter().map(|(_, code)| *code).max().unwrap_or(0);
        let step = |name: &str, step| by_now(step).map(|edge| format!("{name} on {edge}"));
        let response = Channel::response(transaction.is_write);
        let steps = [
            step("offered", record.offered),
            step("address taken", record.addressed.filter(|_| bus.apb.is_none())),
            step("data taken", record.sent.filter(|_| bus.apb.is_none())),
            match by_now(record.finished) {
                _ if !bus.has(response) => None,
                Some(_) => step(response_name(code), record.finished),
                None if record.is_abandoned => Some("cut off by a reset".into()),
                None => step("answered", record.answered).or(Some("no response".into())),
            },
        ];
        format!(
            "{}{details}: {}",
            &self.name(index)["the ".len()..],
            list(steps.into_iter().flatten())
        )
    }
}

/// Bytes, lowest first, as one hexadecimal number.
pub fn spell(bytes: &[u8]) -> String {
    format!("0x{}", hex::encode(bytes.iter().rev().copied().collect::<Vec<_>>()))
}

pub fn response_name(code: u8) -> &'static str {
    ["OKAY", "EXOKAY", "SLVERR", "DECERR"][usize::from(code) % 4]
}
