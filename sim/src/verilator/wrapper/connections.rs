//! Flattens the design's signals into the wrapper's ports, and wires each to its signal.

use std::collections::BTreeSet;
use std::fmt::Write;

use stallproof_support::{Result, refuse};

use crate::hdl::HANDSHAKE_MEMBERS;
use crate::sources::without_indices;
use crate::verilator::syntax_tree::{Bounds, Declaration, Type};
use crate::{Direction, Port};

const MAX_PORTS: usize = 1 << 14;

/// The design's signals that the wrapper must reach.
#[derive(Default)]
pub(super) struct Pins {
    vectors: Vec<Vector>,
    connections: Connections,
}

/// A packed signal: a whole port, an element of an unpacked array, or a signal of an interface.
struct Vector {
    /// As the user writes it, such as `m[0].data`.
    name: String,
    direction: Direction,
    data_type: Type,
    route: Route,
}

enum Route {
    Pin {
        instance: String,
        pin: String,
    },
    /// By assignment to or from this expression.
    Assignment(String),
}

/// The parts of the wrapper's text that depend on the design's signals.
#[derive(Default)]
pub(super) struct Connections {
    pub ports: Vec<Port>,
    pub wires: String,
    pub assignments: String,
    /// Each instance with one `.pin(expression)`.
    pins: Vec<(String, String)>,
}

impl Connections {
    pub fn pins_of(&self, instance: &str) -> Vec<String> {
        let own = self.pins.iter().filter(|(owner, _)| owner == instance);
        own.map(|(_, pin)| pin.clone()).collect()
    }

    fn add_pin(&mut self, instance: &str, pin: &str, expression: &str) {
        self.pins.push((instance.to_owned(), format!(".\\{pin} ({expression})")));
    }
}

impl Pins {
    /// A port of `instance`, which the user knows as `name`.
    pub fn add_pin(
        &mut self,
        instance: &str,
        name: String,
        signal: Declaration,
        direction: Direction,
    ) -> Result<()> {
        let Some(data_type) = signal.data_type else {
            refuse!(
                "port `{name}` is not a packed type or an array of one; wrap the module in one whose ports are"
            );
        };
        let (dimensions, element) = unpack(&data_type);
        if dimensions.is_empty() {
            let route = Route::Pin { instance: instance.to_owned(), pin: signal.name };
            self.vectors.push(Vector { name, direction, data_type, route });
            return Ok(());
        }
        // With the port's own bounds, since arrays connect from left to right and not by index.
        let wire = format!("\\{name}.array ");
        let sign = if let Type::Vector { is_signed: true, .. } = element { "signed " } else { "" };
        let (high, bounds) = (element.width() - 1, spell(&dimensions));
        let _ = writeln!(self.connections.wires, "  wire {sign}[{high}:0] {wire}{bounds};");
        self.connections.add_pin(instance, &signal.name, &wire);
        self.add_elements(&name, &wire, &data_type, direction);
        Ok(())
    }

    /// A signal of each interface in `instance`. One that is not made of bits is left undriven.
    pub fn add_interface_signal(
        &mut self,
        instance: &str,
        dimensions: &[Bounds],
        Declaration { name, data_type, .. }: Declaration,
        direction: Direction,
    ) {
        let Some(data_type) = data_type else { return };
        for index in subscripts(dimensions) {
            let expression = format!("\\{instance} {index}.\\{name} ");
            let name = format!("{instance}{index}.{name}");
            self.add_elements(&name, &expression, &data_type, direction);
        }
    }

    fn add_elements(&mut self, name: &str, expression: &str, of: &Type, direction: Direction) {
        let (dimensions, element) = unpack(of);
        let room = (MAX_PORTS + 1).saturating_sub(self.vectors.len());
        self.vectors.extend(subscripts(&dimensions).into_iter().take(room).map(|index| Vector {
            name: format!("{name}{index}"),
            direction,
            data_type: element.clone(),
            route: Route::Assignment(format!("{expression}{index}")),
        }));
    }

    /// Gives each signal a port, or one for each member if `structs` names it or another of its type.
    /// With `opens`, so does each struct that holds a handshake, and each struct inside that.
    pub fn connect(self, structs: &BTreeSet<String>, opens: bool) -> Result<Connections> {
        let Self { vectors, mut connections } = self;
        if vectors.len() > MAX_PORTS {
            refuse!("the module's arrays of ports pass the limit of {MAX_PORTS} elements");
        }
        let mut split = Vec::new();
        for vector in &vectors {
            named_types(&without_indices(&vector.name), &vector.data_type, structs, &mut split);
        }
        for Vector { name, direction, data_type, route } in &vectors {
            let is_open = opens && holds_handshake(data_type);
            let members = members(name.clone(), data_type, &|of| split.contains(&of) || is_open);
            let names: Vec<_> = members.iter().map(|(name, _)| format!("\\{name} ")).collect();
            let outside = match &names[..] {
                [whole] => whole.clone(),
                _ => format!("{{{}}}", names.join(", ")),
            };
            match (route, direction) {
                (Route::Pin { instance, pin }, _) => connections.add_pin(instance, pin, &outside),
                (Route::Assignment(inside), Direction::Input) => {
                    connections.assignments += &format!("  assign {inside} = {outside};\n");
                }
                (Route::Assignment(inside), _) => {
                    connections.assignments += &format!("  assign {outside} = {inside};\n");
                }
            }
            let port = |(name, width)| Port { name, direction: *direction, width };
            connections.ports.extend(members.into_iter().map(port));
        }
        Ok(connections)
    }
}

/// Collects the types of the structs that `names` picks, at any depth of the signal `name`.
fn named_types<'a>(name: &str, of: &'a Type, names: &BTreeSet<String>, found: &mut Vec<&'a Type>) {
    match of {
        Type::Struct(members) if names.contains(name) => {
            found.push(of);
            for (member, data_type) in members {
                named_types(&format!("{name}.{member}"), data_type, names, found);
            }
        }
        Type::Structs(_, element) if names.contains(name) => {
            found.push(of);
            named_types(name, element, names, found);
        }
        _ => {}
    }
}

/// The name and width of each port that carries a part of the signal `name`, highest bits first.
fn members(name: String, of: &Type, is_split: &dyn Fn(&Type) -> bool) -> Vec<(String, u32)> {
    match of {
        Type::Struct(parts) if is_split(of) => (parts.iter())
            .flat_map(|(member, data_type)| {
                members(format!("{name}.{member}"), data_type, is_split)
            })
            .collect(),
        Type::Structs(bounds, element) if is_split(of) => {
            let mut indices: Vec<_> = bounds.indices().collect();
            indices.sort_by_key(|index| index.abs_diff(bounds.left));
            let element = |index| members(format!("{name}[{index}]"), element, is_split);
            indices.into_iter().flat_map(element).collect()
        }
        _ => vec![(name, of.width())],
    }
}

fn holds_handshake(of: &Type) -> bool {
    match of {
        Type::Struct(members) => members.iter().any(|(name, member)| {
            let name = name.to_lowercase();
            member.width() == 1 && HANDSHAKE_MEMBERS.iter().any(|word| name.contains(word))
                || holds_handshake(member)
        }),
        Type::Structs(_, element) => holds_handshake(element),
        _ => false,
    }
}

/// The unpacked dimensions of a type, and the type of its elements.
pub(super) fn unpack(mut data_type: &Type) -> (Vec<Bounds>, &Type) {
    let mut dimensions = Vec::new();
    while let Type::Array(bounds, element) = data_type {
        dimensions.push(*bounds);
        data_type = element;
    }
    (dimensions, data_type)
}

/// `[0:3][1:0]`.
pub(super) fn spell(dimensions: &[Bounds]) -> String {
    dimensions.iter().map(|Bounds { left, right }| format!("[{left}:{right}]")).collect()
}

/// `[0][0]`, `[0][1]` and so on, up to just past the limit. No dimensions give one empty subscript.
fn subscripts(dimensions: &[Bounds]) -> Vec<String> {
    dimensions.iter().fold(vec![String::new()], |outer, bounds| {
        (outer.iter())
            .flat_map(|start| bounds.indices().map(move |index| format!("{start}[{index}]")))
            .take(MAX_PORTS + 1)
            .collect()
    })
}
