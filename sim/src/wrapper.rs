//! A top module with plain ports, for what Verilator's command line cannot express: type
//! parameters, parameters that are expressions, and interface ports.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use stallproof_support::{Error, IoContext, Result, nearest, refuse};

use crate::header::{Classes, Member};
use crate::outline::{DeclaredPort, Outline, Parameter, Unit};
use crate::verilator::Verilator;
use crate::{Direction, Port};

pub(crate) const MODULE: &str = "stallproof_top";
const TYPE: &str = "stallproof_type";
const INSTANCE: &str = "stallproof_dut";

/// What `-G` takes: a number or a string.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(-?[0-9][0-9_.eE]*|0x[0-9a-fA-F]+|[0-9]*'[sS]?[bodhBODH][0-9a-fA-FxzXZ_]+|"[^"\\\n]*")$"#).expect("valid")
});

/// The user's parameters, by the instance that takes them.
pub(crate) struct Overrides<'a> {
    values: Vec<(&'a str, &'a Parameter, &'a str)>,
    need_wrapper: bool,
}

impl<'a> Overrides<'a> {
    /// A name is the top module's if it has it, or else that of each interface port that does.
    /// `PORT.NAME` picks one port.
    pub fn sort(outline: &'a Outline, parameters: &'a BTreeMap<String, String>) -> Result<Self> {
        let top = outline.top();
        let interfaces = outline.interface_ports()?;
        let mut known: Vec<_> =
            top.parameters.iter().map(|p| (p.name.clone(), INSTANCE, p)).collect();
        for (port, interface) in &interfaces {
            for parameter in &interface.parameters {
                known.push((format!("{}.{}", port.name, parameter.name), &port.name, parameter));
                let qualified = parameters.contains_key(&known[known.len() - 1].0);
                if !qualified && !top.parameters.iter().any(|own| own.name == parameter.name) {
                    known.push((parameter.name.clone(), &port.name, parameter));
                }
            }
        }

        let mut overrides = Self { values: Vec::new(), need_wrapper: !interfaces.is_empty() };
        for (name, value) in parameters {
            if !known.iter().any(|(spelling, ..)| spelling == name) {
                let guess = nearest(name, known.iter().map(|(spelling, ..)| spelling.as_str()));
                refuse!("{} has no parameter `{name}`{guess}", top.name);
            }
            let is_literal = LITERAL.is_match(value);
            if !is_literal && !is_expression(value) {
                refuse!(
                    "parameter {name} is `{value}`, which is not a number, a quoted string, a type or a constant expression"
                );
            }
            for (_, instance, parameter) in known.iter().filter(|(spelling, ..)| spelling == name) {
                overrides.need_wrapper |= parameter.is_type || !is_literal;
                overrides.values.push((instance, parameter, value));
            }
        }
        Ok(overrides)
    }

    pub fn need_wrapper(&self) -> bool {
        self.need_wrapper
    }

    pub fn flags(&self) -> impl Iterator<Item = OsString> {
        self.values
            .iter()
            .map(|(_, parameter, value)| format!("-G{}={value}", parameter.name).into())
    }

    /// A string that lost its quotes to the shell or to TOML is read as an unknown name.
    fn explain(&self, error: Error) -> Error {
        let bare = self
            .values
            .iter()
            .find(|(_, parameter, value)| !parameter.is_type && !LITERAL.is_match(value));
        match (error, bare) {
            (Error::Input(message), Some((_, Parameter { name, .. }, value))) => {
                Error::Input(format!(
                    "{message}\nIf {name} is a string, its value needs quotes of its own: '\"{value}\"'"
                ))
            }
            (error, _) => error,
        }
    }

    /// A name for each type, since older Verilators take no anonymous struct as a parameter.
    fn typedefs(&self) -> String {
        let types =
            self.values.iter().enumerate().filter(|(_, (_, parameter, _))| parameter.is_type);
        types.map(|(index, (.., value))| format!("  typedef {value} {TYPE}{index};\n")).collect()
    }

    /// `#(.NAME(value), …)`, or nothing.
    fn of(&self, instance: &str) -> String {
        let own = self.values.iter().enumerate().filter(|(_, (owner, ..))| *owner == instance);
        let own: Vec<_> = own
            .map(|(index, (_, Parameter { name, is_type }, value))| {
                match value.strip_prefix("0x") {
                    _ if *is_type => format!(".\\{name} ({TYPE}{index})"),
                    Some(digits) => format!(".\\{name} ('h{digits})"),
                    None => format!(".\\{name} ({value})"),
                }
            })
            .collect();
        if own.is_empty() { String::new() } else { format!("#({})", own.join(", ")) }
    }
}

/// Whether `value` can stand between parentheses and stay there.
fn is_expression(value: &str) -> bool {
    let mut open = Vec::new();
    let contained = value.chars().all(|c| match c {
        '(' | '[' | '{' => {
            open.push(c);
            true
        }
        ')' => open.pop() == Some('('),
        ']' => open.pop() == Some('['),
        '}' => open.pop() == Some('{'),
        ';' | ',' => open.contains(&'{'),
        _ => c.is_ascii_alphanumeric() || " _:'+-*/%<>=!&|^~?.$".contains(c),
    });
    let calls = value.replace("$clog2", "").replace("$bits", "").contains('$');
    contained
        && open.is_empty()
        && !value.trim().is_empty()
        && !calls
        && !value.contains("//")
        && !value.contains("/*")
}

/// How a port of the wrapper reaches the design.
enum Route {
    /// Through a port of this instance.
    Pin { instance: String, pin: String },
    /// By assignment to or from a signal of an interface.
    Signal { instance: String, signal: String },
}

/// Writes the wrapper into `scratch`, and returns its path.
pub(crate) fn write(
    verilator: &Verilator,
    outline: &Outline,
    overrides: &Overrides,
    scratch: &Path,
) -> Result<PathBuf> {
    let path = scratch.join(format!("{MODULE}.sv"));
    let write = |ports: &[(Port, Route)]| {
        fs::write(&path, text(outline, overrides, ports)?).cannot("write", &path)
    };

    // Widths depend on parameters, so first elaborate with nothing connected, and look.
    write(&[])?;
    let probe = scratch.join("probe");
    verilator
        .translate(
            MODULE,
            &["-fno-inline".into(), "--public-flat-rw".into(), path.clone().into()],
            &probe,
        )
        .map_err(|error| overrides.explain(error))?;
    let classes = Classes::read(&probe)?;
    let members_of = |instance: &str| {
        let named = |name: &str| {
            crate::header::demangle(name)
                .strip_suffix(instance)
                .is_some_and(|path| path.trim_matches(['_', '.']) == format!("TOP__{MODULE}"))
        };
        let found = classes.instances.iter().find(|(name, _)| named(name));
        found.map(|(_, members)| members).ok_or_else(|| {
            Error::Machine(format!("Verilator's output does not describe `{instance}`"))
        })
    };

    let top = outline.top();
    let mut ports = Vec::new();
    for member in members_of(INSTANCE)? {
        let pin = member.name();
        if let Some(direction) = top.direction_of(&pin) {
            ports.push((
                port(pin.clone(), member, direction)?,
                Route::Pin { instance: INSTANCE.into(), pin },
            ));
        }
    }
    for (declared, interface) in outline.interface_ports()? {
        ports.extend(flatten(top, declared, interface, members_of(&declared.name)?)?);
    }
    write(&ports)?;
    Ok(path)
}

/// A port of the wrapper for each signal of one interface port.
fn flatten(
    top: &Unit,
    declared: &DeclaredPort,
    interface: &Unit,
    members: &[Member],
) -> Result<Vec<(Port, Route)>> {
    let instance = &declared.name;
    let modport = match &declared.modport {
        None => None,
        Some(name) => Some(interface.modport(name).ok_or_else(|| {
            Error::Input(format!("interface {} has no modport `{name}`", interface.name))
        })?),
    };
    let mut ports = Vec::new();
    for member in members
        .iter()
        .filter(|member| member.width.is_some() && !member.identifier.starts_with("__V"))
    {
        let signal = member.name();
        let name = format!("{instance}.{signal}");
        if interface.direction_of(&signal) == Some(Direction::Input) {
            ports.push((
                port(name, member, Direction::Input)?,
                Route::Pin { instance: instance.clone(), pin: signal },
            ));
            continue;
        }
        let direction = match &modport {
            Some(modport) => modport.get(signal.as_str()).copied(),
            None if top.assigns(instance, &signal) => Some(Direction::Output),
            None => Some(Direction::Input),
        };
        if let Some(direction) = direction {
            ports.push((
                port(name, member, direction)?,
                Route::Signal { instance: instance.clone(), signal },
            ));
        }
    }
    Ok(ports)
}

fn port(name: String, member: &Member, direction: Direction) -> Result<Port> {
    match member.width {
        Some(width) if member.dimensions.is_empty() => Ok(Port { name, direction, width }),
        _ => refuse!(
            "port `{name}` is not a packed vector, so it cannot be combined with type parameters or interfaces; wrap the module in one with plain ports"
        ),
    }
}

/// Every name is an escaped identifier, so that none can be read as anything else.
fn text(outline: &Outline, overrides: &Overrides, ports: &[(Port, Route)]) -> Result<String> {
    let pins_of = |wanted: &str| -> Vec<String> {
        let pins = ports.iter().filter_map(|(port, route)| match route {
            Route::Pin { instance, pin } if instance == wanted => {
                Some(format!(".\\{pin} (\\{} )", port.name))
            }
            _ => None,
        });
        pins.collect()
    };
    let instantiate = |unit: &Unit, instance: &str, pins: &[String]| {
        format!(
            "  \\{} {} \\{instance} ({});\n",
            unit.name,
            overrides.of(instance),
            pins.join(", ")
        )
    };

    let declarations: Vec<_> = (ports.iter())
        .map(|(Port { name, direction, width }, _)| {
            format!(
                "\n  {} wire [{}:0] \\{name} ",
                format!("{direction:?}").to_lowercase(),
                width - 1
            )
        })
        .collect();
    let mut text = format!("module {MODULE} ({});\n", declarations.join(","));
    text += &overrides.typedefs();
    let mut pins = pins_of(INSTANCE);
    for (port, interface) in outline.interface_ports()? {
        text += &instantiate(interface, &port.name, &pins_of(&port.name));
        pins.push(format!(".\\{0} (\\{0} )", port.name));
    }
    for (Port { name, direction, .. }, route) in ports {
        if let Route::Signal { instance, signal } = route {
            text += &match direction {
                Direction::Input => format!("  assign \\{instance} .\\{signal} = \\{name} ;\n"),
                _ => format!("  assign \\{name} = \\{instance} .\\{signal} ;\n"),
            };
        }
    }
    Ok(text + &instantiate(outline.top(), INSTANCE, &pins) + "endmodule\n")
}

#[cfg(test)]
mod tests {
    use super::is_expression;

    #[test]
    fn a_value_cannot_leave_its_parentheses() {
        for value in
            ["logic [15:0]", "pkg::word_t", "struct packed {logic a; logic b;}", "$clog2(8)+1"]
        {
            assert!(is_expression(value), "{value}");
        }
        for value in [
            "logic), .X(1",
            "1); initial $finish; //",
            "`include x",
            "$system(1)",
            "1 /*",
            "a\nb",
            "",
        ] {
            assert!(!is_expression(value), "{value}");
        }
    }
}
