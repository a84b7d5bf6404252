//! A plain RAM inside the wrapper, for a FIFO controller whose storage is outside it.
//!
//! One input of the wrapper picks its read latency, and what a read gives of the word that is being
//! written. So one build serves every reading, and the netlist loses the rest once that input is tied.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::{Direction, Port};

/// The design's ports that lead to a RAM with one write port and one read port.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ram {
    pub write_clock: RamPin,
    pub write_enable: RamPin,
    pub write_address: Port,
    pub write_data: Port,
    pub read_clock: RamPin,
    /// Without one, it reads on every edge.
    pub read_enable: Option<RamPin>,
    pub read_address: Port,
    pub read_data: Port,
    /// It follows the read enable by the read latency.
    pub read_valid: Option<RamPin>,
    /// The read side's reset, which drops the reads that are under way.
    pub read_reset: Option<RamPin>,
    /// It need not serve a latency of 0, whose path could close a loop of logic through the design.
    pub is_clocked: bool,
}

/// A one-bit port with its polarity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RamPin {
    pub name: String,
    pub inverted: bool,
}

impl RamPin {
    fn level(&self) -> String {
        format!("{}\\{} ", if self.inverted { "!" } else { "" }, self.name)
    }

    fn edge(&self) -> String {
        format!("{} \\{} ", if self.inverted { "negedge" } else { "posedge" }, self.name)
    }
}

/// What a clocked read gives of the word that is written on the same edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReadDuringWrite {
    Old,
    New,
    Unknown,
}

impl Ram {
    /// The wrapper's input that picks how the RAM behaves.
    pub const SETTING: &str = "stallproof_ram";
    pub const MAX_LATENCY: u32 = 7;

    /// The value of [`Self::SETTING`] for this behaviour.
    pub fn setting(latency: u32, collision: ReadDuringWrite) -> u32 {
        (collision as u32) << 3 | latency
    }

    /// The design's ports that the RAM takes up.
    pub fn ports(&self) -> impl Iterator<Item = &str> {
        let pins = [&self.read_enable, &self.read_valid].into_iter().flatten();
        let buses = [&self.write_address, &self.write_data, &self.read_address, &self.read_data];
        let pins = [&self.write_enable].into_iter().chain(pins).map(|pin| pin.name.as_str());
        pins.chain(buses.map(|bus| bus.name.as_str()))
    }

    pub fn has_one_clock(&self) -> bool {
        self.write_clock == self.read_clock
    }

    /// Takes the RAM's ports out of the wrapper's, and returns the Verilog that serves them.
    pub(super) fn attach(&self, ports: &mut Vec<Port>) -> String {
        let mut text = String::from("  /* verilator lint_save */ /* verilator lint_off WIDTH */\n");
        for Port { name, width, .. } in
            ports.extract_if(.., |port| self.ports().any(|name| name == port.name))
        {
            let _ = writeln!(text, "  wire [{}:0] \\{name} ;", width - 1);
        }
        ports.push(Port { name: Self::SETTING.into(), direction: Direction::Input, width: 5 });
        text + &self.verilog() + "  /* verilator lint_restore */\n"
    }

    fn verilog(&self) -> String {
        let [write_address, write_data, read_address, read_data] =
            [&self.write_address, &self.write_data, &self.read_address, &self.read_data]
                .map(|port| format!("\\{} ", port.name));
        let level = |pin: &Option<RamPin>, otherwise: &str| {
            pin.as_ref().map_or(otherwise.to_owned(), RamPin::level)
        };
        let (writes, reads) = (self.write_enable.level(), level(&self.read_enable, "1'b1"));
        let (write_edge, read_edge) = (self.write_clock.edge(), self.read_clock.edge());
        let (high, last) = (self.write_data.width - 1, (1_u32 << self.write_address.width) - 1);
        // Across clocks, the proof's model of a crossing makes a word that is changing unknown.
        let collides = match self.has_one_clock() {
            true => format!("{writes} && {write_address} == {read_address}"),
            false => "1'b0".into(),
        };
        let (ram, width) = (Self::SETTING, high + 1);
        let mut text = format!(
            "  reg [{high}:0] {ram}_words [0:{last}];
  always @({write_edge}) if ({writes}) {ram}_words[{write_address}] <= {write_data};
  wire [2:0] {ram}_latency = {ram}[2:0];
  wire {ram}_collides = {collides};
  wire [{high}:0] {ram}_data0 = {ram}_words[{read_address}];
  wire [{high}:0] {ram}_read = {ram}[4] && {ram}_collides ? {width}'bx
    : {ram}[3] && {ram}_collides ? {write_data} : {ram}_data0;
  wire {ram}_valid0 = {reads};
"
        );
        let first = u32::from(self.is_clocked);
        let (mut data, mut valid) = (format!("{ram}_data{first}"), format!("{ram}_valid{first}"));
        for stage in 1..=Self::MAX_LATENCY {
            // The first stage holds its word while nothing is read. Those past the latency stand still.
            let (before, is_used) = (stage - 1, format!("{ram}_latency >= {stage}"));
            let (loads, word) = match stage {
                1 => (format!("{is_used} && {reads}"), format!("{ram}_read")),
                _ => (is_used.clone(), format!("{ram}_data{before}")),
            };
            let _ = write!(
                text,
                "  reg [{high}:0] {ram}_data{stage};
  reg {ram}_valid{stage};
  always @({read_edge}) if ({loads}) {ram}_data{stage} <= {word};
  always @({read_edge}) if ({is_used}) {ram}_valid{stage} <= {ram}_valid{before} && !({});
",
                level(&self.read_reset, "1'b0")
            );
            data = format!("{ram}_latency == {stage} ? {ram}_data{stage} : {data}");
            valid = format!("{ram}_latency == {stage} ? {ram}_valid{stage} : {valid}");
        }
        let _ = writeln!(text, "  assign {read_data} = {data};");
        if let Some(RamPin { name, inverted }) = &self.read_valid {
            let _ = writeln!(text, "  assign \\{name}  = 1'b{} ^ ({valid});", u8::from(*inverted));
        }
        text
    }
}
