//! Makes single transactions on a bus block, and says what became of each.

use crate::interface::{Bus, Channel};
use crate::model::bus::{BusScript, Record, Route, Transaction};
use crate::protocol::bus::Request;
use crate::testbench::Setup;
use crate::trial::bus::{Played, Player, shrink};
use crate::trial::{Context, Finding};

/// The edges in which a write that gets no response must come out.
const UNANSWERED_WRITE: u32 = 32;
/// A block that issues a request within this many edges of its reset does so of its own accord.
const QUIET: usize = 256;

/// A measurement ends at the first rule that breaks.
pub type Probed<T> = Result<T, Box<Finding>>;

/// What became of a single transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It came out on a manager port.
    Forwarded(Route),
    /// The block answered it itself, with this code.
    Answered(u8),
    /// The run ended first, on a rule that is waived.
    Unknown,
}

impl Outcome {
    pub const OKAY: Self = Self::Answered(0);

    /// The same, with only the port of its route.
    pub fn roughly(self) -> Self {
        match self {
            Self::Forwarded(Route { bus, .. }) => {
                Self::Forwarded(Route { bus, ..Route::default() })
            }
            other => other,
        }
    }
}

pub struct Prober<'a> {
    pub context: &'a Context<'a>,
    pub player: Player<'a>,
    pub buses: &'a [Bus],
    /// The bytes in the widest word. Every probed address is a multiple of this.
    pub unit: u64,
    /// The block issues requests unasked, so none of them shows where a transaction went.
    is_autonomous: bool,
}

impl<'a> Prober<'a> {
    pub fn new(context: &'a Context<'a>, setup: &'a Setup) -> Probed<Self> {
        let buses = &setup.interface.buses[..];
        let player = Player { model: context.dut, setup, power_up: context.plan.power_up() };
        let unit = buses.iter().map(|bus| bus.bytes.into()).max().unwrap_or(1);
        let mut prober = Self { context, player, buses, unit, is_autonomous: false };
        let idle = BusScript {
            pace: vec![BusScript::WILLING; QUIET * buses.len()],
            ..BusScript::default()
        };
        prober.is_autonomous = prober.play(idle)?.completed.iter().any(|&count| count > 0);
        Ok(prober)
    }

    pub fn subordinates(&self) -> impl Iterator<Item = (usize, &'a Bus)> + use<'a> {
        self.buses.iter().enumerate().filter(|(_, bus)| bus.is_subordinate)
    }

    pub fn play(&self, script: BusScript) -> Probed<Played> {
        let mut played = self.player.play_patiently(&script);
        match played.violation.take() {
            Some(violation) => Err(Box::new(shrink(&self.player, None, script, violation))),
            None => Ok(played),
        }
    }

    /// A read of one word, or a write with `data` in each of its bytes.
    pub fn single(&self, bus: usize, data: Option<u8>, (address, prot): (u64, u8)) -> Transaction {
        let bytes = self.buses[bus].bytes;
        let request = Request { prot, ..Request::single(address, bytes) };
        data.map_or(Transaction::read(bus, request), |data| {
            Transaction::write(bus, request, bytes, || data)
        })
    }

    pub fn one_at_a_time(
        &self,
        transactions: impl IntoIterator<Item = Transaction>,
    ) -> Probed<Vec<Record>> {
        let is_unanswered = |bus: &Bus| bus.has(Channel::Aw) && !bus.has(Channel::B);
        let pause = if self.buses.iter().any(is_unanswered) { UNANSWERED_WRITE } else { 0 };
        Ok(self.play(BusScript { pause, ..BusScript::one_at_a_time(transactions) })?.records)
    }

    /// Reads or writes each address with its `prot`. It writes zeros, which seldom start anything.
    pub fn ask(
        &self,
        bus: usize,
        is_write: bool,
        places: impl IntoIterator<Item = (u64, u8)>,
    ) -> Probed<Vec<Outcome>> {
        let transactions =
            places.into_iter().map(|place| self.single(bus, is_write.then_some(0), place));
        let outcome = |record: Record| match record.reached.filter(|_| !self.is_autonomous) {
            Some(route) => Outcome::Forwarded(route),
            None if !record.is_over() => Outcome::Unknown,
            None => Outcome::Answered(record.responses.first().map_or(0, |(_, code)| *code)),
        };
        Ok(self.one_at_a_time(transactions)?.into_iter().map(outcome).collect())
    }
}
