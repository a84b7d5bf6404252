//! An interface as the user reads it, and as a lock pins it.

#[cfg(feature = "cli")]
use std::collections::BTreeMap;

use stallproof_support::text::list;

use super::block::{Control, Interface, Stated, Timed};
use super::ids::Id;
use super::name::{LAST, Name};
use super::signal::{Pin, Signal};
use super::stream::{FieldKind, Stream};
#[cfg(feature = "cli")]
use crate::design::Role;
use crate::design::{First, Kind, Sideband};

impl Interface {
    /// Whether a port is named like the end of a packet, whatever role it has.
    pub fn is_named_last(&self, signal: Signal) -> bool {
        LAST.contains(&Name::new(self.port_name(signal)).head())
    }

    /// What was inferred, as labelled lines.
    pub fn describe(&self) -> Vec<(String, String)> {
        let controls = |test: &dyn Fn(&Control) -> bool, with_value: bool| {
            list(self.controls.iter().filter(|control| test(control)).map(|control| {
                let name = self.name(control.signal);
                if with_value { format!("{name}={}", control.rest) } else { name }
            }))
        };
        let is_free = |control: &Control| control.stated == Some(Stated::Free);
        let mut lines = vec![
            ("kind", self.describe_kind()),
            ("clock", self.describe_timed(&self.clocks, " (falling edge)")),
            ("reset", self.describe_timed(&self.resets, " (active low)")),
        ];
        lines.extend(self.describe_streams(&self.sources).into_iter().map(|text| ("in", text)));
        lines.extend(self.describe_streams(&self.sinks).into_iter().map(|text| ("out", text)));
        lines.extend(self.ram.iter().map(|ram| ("RAM", ram.describe())));
        let buses = self.buses.iter().map(|bus| format!("{}: {}", bus.name, bus.describe()));
        lines.extend(buses.map(|text| ("bus", text)));
        lines.extend(self.describe_selects().into_iter().map(|text| ("select", text)));
        lines.extend(self.describe_sidebands().map(|text| ("sideband", text)));
        lines.extend(self.describe_tags().into_iter().map(|text| ("id", text)));
        lines.extend([
            ("flush", controls(&|control| control.is_flush, false)),
            ("free", controls(&is_free, false)),
            ("settings", controls(&|control| control.is_setting, false)),
            (
                "at rest",
                controls(&|it| it.stated.is_none() && !it.is_flush && !it.is_setting, true),
            ),
        ]);
        let lines = lines.into_iter().filter(|(_, text)| !text.is_empty());
        lines.map(|(label, text)| (label.to_owned(), text)).collect()
    }

    fn describe_kind(&self) -> String {
        let (sources, sinks) = (self.sources.len(), self.sinks.len());
        match (self.kind, self.lanes) {
            (_, Some(lanes)) => {
                let first = if lanes.is_high_first { "high" } else { "low" };
                format!("resize, {} to {} lanes, {first} lane first", lanes.from, lanes.to)
            }
            (Kind::Transform, _) if !self.has_many_streams() => "transform".to_owned(),
            (kind @ (Kind::Buffer | Kind::Bus), _) => kind.to_string(),
            (Kind::Fork, _) if self.splits() => format!("fork, 1 to {sinks}, a part to each"),
            (Kind::Channels, _) => format!("channels, {sources} of them"),
            (kind, _) if self.lane_order == Some(First::High) => {
                format!("{kind}, {sources} to {sinks}, high part first")
            }
            (kind, _) => format!("{kind}, {sources} to {sinks}"),
        }
    }

    fn splits(&self) -> bool {
        self.links.iter().flat_map(|link| &link.pairs).any(|pair| pair.from_low > 0)
    }

    fn describe_timed(&self, pins: &[Timed], inverted: &str) -> String {
        let spelt = list(pins.iter().map(|Timed { pin, .. }| {
            self.name(pin.signal) + if pin.inverted { inverted } else { "" }
        }));
        match pins.len() {
            0 => "none".to_owned(),
            1 => spelt,
            _ if self.has_many_clocks() => spelt + ", independent",
            _ => spelt + ", driven together",
        }
    }

    /// A line for each stream, or for all the streams that share their ports.
    fn describe_streams(&self, streams: &[Stream]) -> Vec<String> {
        let sized = |signal: Signal| match self.ports[signal.port].width {
            1 => self.port_name(signal).to_owned(),
            width => format!("{}[{}:0]", self.port_name(signal), width - 1),
        };
        let describe = |stream: &Stream| {
            let pin = |(pin, label): (Pin, String)| {
                format!("{}{}{label}", if pin.inverted { "!" } else { "" }, sized(pin.signal))
            };
            let handshake = [stream.valid].into_iter().chain(stream.ready);
            let handshake = handshake.zip(stream.flow_labels()).map(pin);
            let payload = stream.signals().skip(1 + usize::from(stream.ready.is_some()));
            let ports = list(handshake.chain(payload.map(sized)));
            if !self.has_many_clocks() {
                return ports;
            }
            let resets = self.resets.iter().filter(|reset| reset.domain == stream.domain);
            let resets = resets.map(|reset| format!(" with {}", self.name(reset.pin.signal)));
            format!("{ports}; on {}{}", self.clock_name(stream.domain), resets.collect::<String>())
        };
        let mut lines: Vec<_> = streams.iter().map(describe).collect();
        lines.dedup();
        lines
    }

    /// The conventions that were found for sidebands and qualifiers, where they are not the usual ones.
    fn describe_sidebands(&self) -> impl Iterator<Item = String> {
        let policies = self.links.iter().flat_map(|link| {
            let fields = &self.sinks[link.sink].fields;
            let unusual = link.pairs.iter().filter(|it| {
                it.policy != Sideband::Every && fields[it.to].kind != FieldKind::Start
            });
            unusual.map(|pair| format!("{}={}", self.name(fields[pair.to].signal), pair.policy))
        });
        let is_low_first = self.sources.iter().any(|source| source.first_symbol == First::Low);
        policies.chain(is_low_first.then(|| "the first symbol is in the low bits".into()))
    }

    /// The value that each tag has for each source.
    fn describe_tags(&self) -> Vec<String> {
        let tags = self.sinks.iter().flat_map(|sink| &sink.unpaired).filter(|it| it.is_tag);
        let describe = |signal: Signal| {
            let values = self.links.iter().filter_map(|link| {
                Some((link.tags.iter().find(|(tag, _)| *tag == signal)?.1, link.source.index()))
            });
            let values: Vec<_> = values.collect();
            match values.iter().all(|(value, _)| *value == values[0].0) {
                true => format!("{}: always {}", self.name(signal), values[0].0),
                false => format!(
                    "{}: {}",
                    self.name(signal),
                    list(values.iter().map(|(value, source)| format!("{value} from in {source}")))
                ),
            }
        };
        tags.map(|it| describe(it.signal)).collect()
    }

    /// Which value picks which stream.
    pub fn describe_selects(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(selector) = &self.selector {
            let picks = selector
                .values
                .entries()
                .map(|(id, value)| format!("{value} from in {}", id.index()));
            let late = if selector.is_registered { ", an edge late" } else { "" };
            lines.push(format!("{}: {}{late}", self.name(selector.signal), list(picks)));
        }
        for source in self.sources.iter() {
            let Some(routes) = &source.routes else { continue };
            let picks = self.sinks.ids().filter_map(|sink| {
                let values = routes.values(Some(sink));
                (!values.is_empty()).then(|| format!("{values} to out {}", sink.index()))
            });
            lines.push(format!(
                "{}: {}",
                self.port_name(source.fields[routes.field].signal),
                list(picks)
            ));
        }
        if self.kind == Kind::Route && lines.is_empty() {
            lines.push("none, so nothing judges which output an item takes".into());
        }
        lines.dedup();
        lines
    }

    /// The ports of each role, as `--port` would give them. Locks hash this, so a block with one
    /// stream each way must go on getting the same lists in the same order.
    #[cfg(feature = "cli")]
    pub fn roles(&self) -> BTreeMap<Role, Vec<String>> {
        let mut roles = BTreeMap::<_, Vec<_>>::new();
        let mut add = |role: Role, name: String| {
            let names = roles.entry(role).or_default();
            if !names.contains(&name) {
                names.push(name);
            }
        };
        self.clocks.iter().for_each(|clock| add(Role::Clock, self.spell(clock.pin)));
        self.resets.iter().for_each(|reset| add(Role::Reset, self.spell(reset.pin)));
        for stream in self.streams() {
            let roles = stream.flow.roles(stream.side);
            for (role, pin) in roles.into_iter().zip([Some(stream.valid), stream.ready]) {
                pin.into_iter().for_each(|pin| add(role, self.spell(pin)));
            }
        }
        for signal in self.buses.iter().flat_map(super::Bus::signals) {
            let is_input = self.ports[signal.port].direction == stallproof_sim::Direction::Input;
            add(if is_input { Role::InData } else { Role::OutData }, self.name(signal));
        }
        let sides = [
            (&*self.sources, Role::InData, Role::InLast),
            (&*self.sinks, Role::OutData, Role::OutLast),
        ];
        for (streams, data, last) in sides {
            let fields = streams.iter().flat_map(|stream| &stream.fields);
            for field in fields.filter(|field| !self.ignored.contains(&field.signal.port)) {
                add(
                    if field.kind == FieldKind::Last { last } else { data },
                    self.name(field.signal),
                );
            }
        }
        roles
    }
}
