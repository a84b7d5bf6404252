//! The VHDL testbench with which GHDL simulates the top entity. It applies each line of a file to
//! the inputs, and logs every port. A line has one character for each bit, lowest first.

use std::path::Path;

use super::ghdl::ARCHITECTURE;
use super::ports::{FlatPort, ScalarKind};
use super::project::Project;
use crate::hdl::Declared;

/// It is a second architecture of the entity, so it sees the packages and generics that the ports'
/// types need. Its own names start with `stallproof_`, to hide none of those.
pub(super) fn write(project: &Project, ports: &[FlatPort], stimulus: &Path, log: &Path) -> String {
    let top = &project.top;
    let signals: String = (top.ports.iter())
        .map(|Declared { name, subtype, .. }| {
            format!(
                "subtype stallproof_t_{name} is {subtype};\n\
                 signal stallproof_s_{name} : stallproof_t_{name};\n"
            )
        })
        .collect();
    let map = |keyword, all: &[Declared], prefix| {
        let pairs = all.iter().map(|Declared { name, .. }| format!("{name} => {prefix}{name}"));
        let pairs = pairs.collect::<Vec<_>>().join(", ");
        if all.is_empty() { pairs } else { format!("{keyword} map ({pairs})") }
    };
    let (mut apply, mut record, mut column) = (String::new(), String::new(), 1);
    for port in ports {
        let width = port.width as usize / port.scalars.len();
        for scalar in &port.scalars {
            let (signal, subtype) =
                (format!("stallproof_s_{scalar}"), format!("stallproof_t_{scalar}"));
            let is_one = format!("stallproof_in({column}) = '1'");
            let (value, text) = match port.kind {
                ScalarKind::Logic => (
                    format!("'1' when {is_one} else '0'"),
                    format!("ieee.std_logic_1164.to_string(ieee.std_logic_1164.to_x01({signal}))"),
                ),
                ScalarKind::Bit => {
                    (format!("'1' when {is_one} else '0'"), format!("to_string({signal})"))
                }
                ScalarKind::Boolean => (is_one, format!("to_string(boolean'pos({signal}))")),
                ScalarKind::Discrete => (
                    format!(
                        "{subtype}'val(stallproof_number(stallproof_in({column} to {}), \
                         {subtype}'pos({subtype}'low), {subtype}'pos({subtype}'high)))",
                        column + width - 1
                    ),
                    format!("stallproof_bits({subtype}'pos({signal}), {width})"),
                ),
            };
            record += &format!("std.textio.write(stallproof_out, string'({text}));\n");
            if port.is_input {
                apply += &format!("{signal} <= {value};\n");
            }
            column += width;
        }
    }
    let quoted = |path: &Path| path.to_string_lossy().replace('"', "\"\"");
    include_str!("testbench.vhd")
        .replace("$ARCHITECTURE", ARCHITECTURE)
        .replace("$ENTITY", &top.name)
        .replace("$DESIGN", &project.architecture)
        .replace(
            "$MAPS",
            &(map("generic", &top.generics, "") + &map(" port", &top.ports, "stallproof_s_")),
        )
        .replace("$APPLY", &apply)
        .replace("$RECORD", &record)
        .replace("$SIGNALS", &signals)
        .replace("$STIMULUS", &quoted(stimulus))
        .replace("$LOG", &quoted(log))
}
