//! Which port plays which role.

use serde::{Deserialize, Serialize};
use stallproof_sim::Port;
use stallproof_support::text::list;

#[cfg(feature = "cli")]
use crate::design::Role;
use crate::design::Value;
use crate::scoreboard::{Field, Layout};

/// A one-bit port with its polarity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    pub port: usize,
    pub inverted: bool,
}

/// The handshake on one side of the block.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Handshake {
    /// The input: `in_valid` or `out_ready`.
    pub request: Pin,
    /// The output: `in_ready` or `out_valid`.
    pub flag: Pin,
    /// Whether the request may rise only while the flag allows, as an enable or `yumi` does.
    pub gated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub ports: Vec<Port>,
    pub clocks: Vec<Pin>,
    pub resets: Vec<Pin>,
    pub input: Handshake,
    pub output: Handshake,
    pub layout: Layout,
    pub ties: Vec<(usize, Value)>,
    /// Outputs that nothing is compared with.
    pub unwatched: Vec<usize>,
}

impl Interface {
    pub fn name(&self, port: usize) -> &str {
        &self.ports[port].name
    }

    /// A line as `--port` spells it.
    pub fn spell(&self, line: Pin) -> String {
        format!("{}{}", if line.inverted { "!" } else { "" }, self.name(line.port))
    }

    /// What was inferred, as labelled lines.
    pub fn describe(&self) -> Vec<(String, String)> {
        let lines = |lines: &[Pin], inverted: &str| {
            let spelt = lines.iter().map(|line| {
                format!("{}{}", self.name(line.port), if line.inverted { inverted } else { "" })
            });
            match lines.len() {
                0 => "none".to_owned(),
                1 => list(spelt),
                _ => list(spelt) + ", driven together",
            }
        };
        let side = |handshake: &Handshake, order: [Pin; 2], fields: &[Field]| {
            let spell = |line: Pin| {
                self.spell(line)
                    + if handshake.gated && line == handshake.request { " (enable)" } else { "" }
            };
            let fields = fields.iter().map(|field| match field.width {
                1 => self.name(field.port).to_owned(),
                width => format!("{}[{}:0]", self.name(field.port), width - 1),
            });
            list(order.map(spell).into_iter().chain(fields))
        };
        let (input, output) = (&self.input, &self.output);
        let described = [
            ("clock", lines(&self.clocks, " (falling edge)")),
            ("reset", lines(&self.resets, " (active low)")),
            ("in", side(input, [input.request, input.flag], &self.layout.inputs)),
            ("out", side(output, [output.flag, output.request], &self.layout.outputs)),
            (
                "tied",
                list(self.ties.iter().map(|(port, value)| format!("{}={value}", self.name(*port)))),
            ),
            ("unread", list(self.unwatched.iter().map(|port| self.name(*port)))),
        ];
        described
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(label, text)| (label.to_owned(), text))
            .collect()
    }

    /// The resolved ports as `--port` would give them.
    #[cfg(feature = "cli")]
    pub fn roles(&self) -> std::collections::BTreeMap<Role, Vec<String>> {
        use crate::scoreboard::FieldKind::Last;
        let lines = |lines: &[Pin]| lines.iter().map(|line| self.spell(*line)).collect::<Vec<_>>();
        let fields = |fields: &[Field], last: bool| {
            let chosen = fields.iter().filter(|field| (field.kind == Last) == last);
            chosen.map(|field| self.name(field.port).to_owned()).collect()
        };
        let roles = [
            (Role::Clock, lines(&self.clocks)),
            (Role::Reset, lines(&self.resets)),
            (
                if self.input.gated { Role::InEnable } else { Role::InValid },
                lines(&[self.input.request]),
            ),
            (Role::InReady, lines(&[self.input.flag])),
            (Role::InData, fields(&self.layout.inputs, false)),
            (Role::InLast, fields(&self.layout.inputs, true)),
            (Role::OutValid, lines(&[self.output.flag])),
            (
                if self.output.gated { Role::OutEnable } else { Role::OutReady },
                lines(&[self.output.request]),
            ),
            (Role::OutData, fields(&self.layout.outputs, false)),
            (Role::OutLast, fields(&self.layout.outputs, true)),
        ];
        roles.into_iter().filter(|(_, ports)| !ports.is_empty()).collect()
    }
}
