//! The kind of traffic that one random run is given.
//!
//! A mixture of everything seldom stays at one extreme for long enough to overflow a counter, so
//! most runs keep to one kind.

use std::sync::Arc;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::interface::{Id, SinkId};
use crate::testbench::{Items, Setup, Traffic};

#[derive(Clone, Copy)]
enum Lengths {
    Mixed,
    One,
    Short,
    Longest,
}

/// Where the packets of a switch go.
#[derive(Clone, Copy)]
enum Destinations {
    Random,
    /// Each source goes round the sinks from a different start, so that all are busy at once.
    Spread,
    /// All sources go round the sinks together, so that all compete.
    Contended,
}

#[derive(Clone, Copy)]
pub struct Mix {
    lengths: Lengths,
    destinations: Destinations,
    /// The run has a read and a write together at every level.
    pub climbs: bool,
}

impl Mix {
    /// The first four runs have the most to find, since a large block gets no more.
    pub fn of_run(number: u32) -> Self {
        use {Destinations::*, Lengths::*};
        let (lengths, destinations) = match number % 8 {
            2 => (One, Contended),
            3 => (Longest, Spread),
            4 => (One, Random),
            6 => (Short, Contended),
            7 => (Short, Spread),
            _ => (Mixed, Random),
        };
        Self { lengths, destinations, climbs: number % 4 == 2 }
    }

    /// The length of the next packet.
    pub fn length(self, longest: u32, random: &mut ChaCha8Rng) -> u32 {
        match (self.lengths, random.random_range(0..8)) {
            (Lengths::One, _) => 1,
            (Lengths::Short, _) => random.random_range(2..=3),
            (Lengths::Longest, _) | (Lengths::Mixed, 0) => longest,
            (Lengths::Mixed, 1 | 2) => random.random_range(1..=longest),
            (Lengths::Mixed, _) => random.random_range(1..=3),
        }
    }

    /// The same items, with this run's destinations.
    pub fn steer(self, setup: &Setup, mut traffic: Arc<Traffic>) -> Arc<Traffic> {
        let interface = &setup.interface;
        let offset = match self.destinations {
            Destinations::Spread if interface.has_rivals() => 1,
            Destinations::Contended if interface.has_rivals() => 0,
            _ => return traffic,
        };
        for (id, stream) in interface.sources.entries() {
            let Some(routes) = &stream.routes else { continue };
            let value_for = |sink: SinkId| routes.table.iter().find(|(_, to)| *to == sink);
            let values: Vec<_> = interface.sinks.ids().filter_map(value_for).collect();
            let items = &mut Arc::make_mut(&mut traffic).sources[id];
            let (mut rows, mut turn) = (Vec::new(), offset * id.index());
            for item in 0..items.len() {
                let select = rows.len() + stream.fields[routes.field].words.start;
                rows.extend(items.row(item));
                rows[select] = values[turn % values.len()].0;
                turn += usize::from(items.ends_packet(stream, item));
            }
            *items = Items::new(stream, items.len(), rows, items.repeats);
        }
        traffic
    }
}
