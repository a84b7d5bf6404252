//! A top module whose ports are plain vectors, for what a command line cannot express: type
//! parameters, parameters that are expressions, interfaces, unpacked arrays, members of structs, and a RAM.
//!
//! Every name in it is an escaped identifier, so that none can be read as anything else.

mod connections;
mod overrides;
mod ram;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use stallproof_support::{Error, IoContext, Result};

use self::connections::{Connections, Pins, spell, unpack};
pub(crate) use self::overrides::Overrides;
pub use self::ram::{Ram, RamPin, ReadDuringWrite};
use super::command::{EMPTY_ARRAY, Verilator};
use super::syntax_tree::{self, Bounds, Declaration, SyntaxTree};
use crate::hdl::{DeclaredPort, Outline, Unit};
use crate::manifest::INSTANCE;
use crate::{Direction, Port};

pub(crate) const MODULE: &str = "stallproof_top";
const HEADER: &str = "stallproof_header";

/// The dimensions of each port that is an array of interfaces.
type Dimensions = BTreeMap<String, Vec<Bounds>>;

pub(crate) struct Wrapper<'a> {
    pub verilator: &'a Verilator<'a>,
    pub outline: &'a Outline,
    pub overrides: &'a Overrides<'a>,
}

impl Wrapper<'_> {
    /// Writes the wrapper into `scratch`, and returns its path.
    pub fn write(&self, scratch: &Path) -> Result<PathBuf> {
        let path = scratch.join(format!("{MODULE}.sv"));
        let dimensions = self.dimensions(&path)?;
        // Widths depend on parameters, so first elaborate with nothing connected, and look.
        let tree = self.elaborate(&path, &self.text(&dimensions, &Connections::default())?)?;
        let mut connections = self.connect(&tree, &dimensions)?;
        if let Some(ram) = &self.verilator.sources.ram {
            // It goes first, since it declares the wires that were ports.
            connections.wires.insert_str(0, &ram.attach(&mut connections.ports));
        }
        fs::write(&path, self.text(&dimensions, &connections)?).cannot("write", &path)?;
        Ok(path)
    }

    fn elaborate(&self, path: &Path, text: &str) -> Result<SyntaxTree> {
        fs::write(path, text).cannot("write", path)?;
        syntax_tree::read(self.verilator, MODULE, path)
            .map_err(|error| self.overrides.explain(error))
    }

    /// The size of each array of interfaces. The design only elaborates once those sizes match, so
    /// they are read from a copy of its header that has arrays of bits in their place.
    fn dimensions(&self, path: &Path) -> Result<Dimensions> {
        let top = self.outline.top();
        let ports = self.outline.interface_ports()?.into_iter().map(|(port, _)| port);
        let ports: Vec<_> = ports.filter(|port| !port.dimensions.is_empty()).collect();
        let declare =
            |port: &&DeclaredPort| format!("\ninput logic \\{} {}", port.name, port.dimensions);
        let arrays: Vec<_> = ports.iter().map(declare).collect();
        if arrays.is_empty() {
            return Ok(Dimensions::new());
        }
        let text = format!(
            "module {HEADER} {} ({});\nendmodule\nmodule {MODULE};\n{}  {HEADER} {} {INSTANCE} ();\nendmodule\n",
            top.preamble,
            arrays.join(", "),
            self.overrides.typedefs(),
            if top.preamble.ends_with(')') { self.overrides.of(INSTANCE) } else { String::new() },
        );
        let empty = |port: &&DeclaredPort| {
            let (name, size) = (&port.name, port.dimensions.replace(' ', ""));
            Error::Input(format!(
                "{} needs parameters: `{name}{size}` {EMPTY_ARRAY}; set its size with -G NAME=VALUE",
                top.name
            ))
        };
        let tree = self.elaborate(path, &text).map_err(|error| {
            // `[N]` with N at 0. Each port has a line of its own, so the error's excerpt names one.
            let said = error.to_string();
            let named = ports.iter().find(|port| said.contains(&format!("\\{} ", port.name)));
            named.filter(|_| said.contains("Size of range is")).map_or(error, empty)
        })?;
        let with_dimensions = |port: Declaration| Some((port.name, unpack(&port.data_type?).0));
        let dimensions: Dimensions =
            tree.signals(INSTANCE)?.into_iter().filter_map(with_dimensions).collect();
        // `[N-1:0]` or `[0:N-1]` with N at 0.
        let is_empty = |port: &&&DeclaredPort| {
            let mut bounds = dimensions.get(&port.name).into_iter().flatten();
            bounds.any(|bounds| bounds.indices() == (-1..=0))
        };
        ports.iter().find(is_empty).map(empty).map_or(Ok(dimensions), Err)
    }

    fn connect(&self, tree: &SyntaxTree, dimensions: &Dimensions) -> Result<Connections> {
        let mut pins = Pins::default();
        for signal in tree.signals(INSTANCE)? {
            if let Some(direction) = signal.direction {
                pins.add_pin(INSTANCE, signal.name.clone(), signal, direction)?;
            }
        }
        for (port, interface) in self.outline.interface_ports()? {
            let dimensions = dimensions.get(&port.name).map_or(&[][..], Vec::as_slice);
            for signal in tree.signals(&port.name)? {
                if signal.direction == Some(Direction::Input) {
                    let name = format!("{}.{}", port.name, signal.name);
                    pins.add_pin(&port.name, name, signal, Direction::Input)?;
                } else if let Some(direction) = self.direction(port, interface, &signal.name)? {
                    pins.add_interface_signal(&port.name, dimensions, signal, direction);
                }
            }
        }
        let sources = self.verilator.sources;
        pins.connect(&sources.structs_to_split(), sources.opens_structs)
    }

    /// Which way a signal of an interface port goes, if the design can see it.
    fn direction(
        &self,
        port: &DeclaredPort,
        interface: &Unit,
        signal: &str,
    ) -> Result<Option<Direction>> {
        let Some(name) = &port.modport else {
            let is_output = self.outline.top().assigns(&port.name, signal);
            return Ok(Some(if is_output { Direction::Output } else { Direction::Input }));
        };
        let modport = interface.modport(name).ok_or_else(|| {
            Error::Input(format!("interface {} has no modport `{name}`", interface.name))
        })?;
        Ok(modport.get(signal).copied())
    }

    fn text(&self, dimensions: &Dimensions, connections: &Connections) -> Result<String> {
        let instantiate = |unit: &Unit, instance: &str, pins: &[String]| {
            let bounds = spell(dimensions.get(instance).map_or(&[], Vec::as_slice));
            let (module, parameters) = (&unit.name, self.overrides.of(instance));
            format!("  \\{module} {parameters} \\{instance} {bounds}({});\n", pins.join(", "))
        };
        let ports: Vec<_> = connections.ports.iter().map(Port::declaration).collect();
        let mut text = format!("module {MODULE} ({});\n", ports.join(","));
        text += &self.overrides.typedefs();
        text += &connections.wires;
        let mut pins = connections.pins_of(INSTANCE);
        for (port, interface) in self.outline.interface_ports()? {
            text += &instantiate(interface, &port.name, &connections.pins_of(&port.name));
            pins.push(format!(".\\{0} (\\{0} )", port.name));
        }
        text += &connections.assignments;
        Ok(text + &instantiate(self.outline.top(), INSTANCE, &pins) + "endmodule\n")
    }
}
