//! Finds the ports that may be payload although they pair with nothing on the other side. A probe
//! then adds them to their streams.

use super::members::{Candidate, Member};
use super::payload::Given;
use super::pool::Pool;
use crate::interface::block::{Belongs, Interface};
use crate::interface::ids::{Id, SinkId, SourceId};
use crate::interface::name::{CLEAR, DATA, ID, LAST, SELECT};
use crate::interface::signal::Pin;
use crate::interface::stream::Stream;

pub const OPERAND: &[&str] = &["operand", "operands", "opa", "opb", "opc"];
pub const RESULT: &[&str] = &["result", "res", "sum", "product"];
/// Random values on these would mean something to the DUT, so they stay controls.
const QUALIFIERS: &[&str] = &[
    "keep",
    "strb",
    "empty",
    "sop",
    "startofpacket",
    "first",
    "sof",
    "count",
    "cnt",
    "bytes",
    "len",
    "length",
    "size",
    "num",
    "be",
    "mask",
    "threshold",
    "thresh",
    "watermark",
    "drop",
    "discard",
    "abort",
];
pub const SWITCHES: &[&str] =
    &["en", "enable", "ena", "ce", "flush", "pause", "stall", "valid", "vld", "clk", "clock"];
/// An output with one of these most likely tells of the DUT, and not of the item that it shows.
pub const STATE: &[&str] = &[
    "status",
    "busy",
    "idle",
    "active",
    "ack",
    "pending",
    "done",
    "irq",
    "intr",
    "interrupt",
    "debug",
    "dbg",
    "overflow",
    "underflow",
    "full",
    "empty",
    "level",
    "count",
    "cnt",
    "usage",
    "depth",
    "clk",
    "clock",
    "rst",
    "reset",
    "grant",
    "gnt",
    "ready",
    "rdy",
    "space",
    "fill",
    "occupancy",
    "valid",
    "vld",
];

/// Call once the controls and the status outputs are known.
pub fn find(
    pool: &Pool,
    given: &Given,
    sources: &[Candidate],
    sinks: &[Candidate],
    interface: &mut Interface,
) {
    let used: Vec<_> = interface.streams().flat_map(Stream::signals).map(|it| it.port).collect();
    let statuses = interface.status_ports.iter().map(|status| status.signal.port);
    let taken = [used, statuses.collect(), interface.ignored.clone()].concat();
    let is_open = |member: &&Member| {
        !taken.contains(&member.signal.port) && !pool.is_set_aside(member.signal.port)
    };
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for (index, source) in sources.iter().enumerate() {
        for member in source.members.iter().filter(is_open) {
            let name = &member.name;
            let is_special =
                [LAST, CLEAR, QUALIFIERS, SWITCHES].iter().any(|words| name.has(words));
            let may_be_loose = sources.len() == 1 && !name.is_control() && !is_special;
            let is_data = may_be_loose && (name.has(DATA) || name.has(OPERAND));
            // A select may be an opcode, or may steer the handshake, and only the netlist can tell.
            let is_owned = source.surely_owns(member) && !is_special && !name.has(SELECT);
            if given.has(member) || is_data || is_owned {
                inputs.push((SourceId::new(index), member.signal));
            } else if may_be_loose {
                interface.possible_operands.push(member.signal);
            }
        }
    }
    for (index, sink) in sinks.iter().enumerate() {
        for member in sink.members.iter().filter(is_open) {
            let (name, id) = (&member.name, SinkId::new(index));
            let is_of_source =
                |source: &Candidate| source.surely_owns(member) && source.stem != sink.stem;
            let is_state = name.has(STATE) && !name.has(&["payload", "bits"]);
            let belongs = match name.head() {
                _ if given.has(member) => Belongs::Surely,
                "valid" | "vld" if member.signal.width == 1 => {
                    // It is used only if the user says that read data comes an edge late.
                    let is_late =
                        pool.settings.contract.read_latency == Some(1) && sinks.len() == 1;
                    let strobe = Pin { signal: member.signal, inverted: name.is_active_low() };
                    interface.sinks[id].read_strobe = is_late.then_some(strobe);
                    continue;
                }
                _ if sources.iter().any(is_of_source) => continue,
                _ if is_state && sink.surely_owns(member) => Belongs::AsCount,
                _ if is_state => Belongs::AsState,
                _ if sink.surely_owns(member) => Belongs::Surely,
                _ if name.has(DATA) || name.has(RESULT) => Belongs::AsResult,
                head if ID.contains(&head) => Belongs::AsId,
                _ => Belongs::Perhaps,
            };
            outputs.push((id, member.signal, belongs));
        }
    }
    (interface.unpaired_inputs, interface.unpaired_outputs) = (inputs, outputs);
}
