//! The outline of the preprocessed RTL: its modules and interfaces, with their parameters and ports.
//!
//! This is parsed here because Verilator rejects a top module with interface ports before it lists
//! anything, and no listing format exists in all of its versions. Widths are left to Verilator.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use stallproof_support::{Result, nearest, refuse};

use super::lexer::{
    after_subscripts, declarator, dimensions, group, is_identifier, spell, split, starts_instance,
    statements, tokenize,
};
use crate::{Direction, Sources};

/// The words before a port's name that name no type of the user's.
const BUILT_IN: &[&str] = &[
    "input", "output", "inout", "wire", "tri", "var", "logic", "reg", "bit", "signed", "unsigned",
    "byte", "shortint", "int", "longint", "integer",
];
/// A packed struct holds a handshake if the name of a one-bit member has one of these.
pub(crate) const HANDSHAKE_MEMBERS: &[&str] =
    &["valid", "vld", "ready", "rdy", "psel", "credit", "stall", "busy", "wait", "yumi", "gnt"];

pub(crate) struct Outline {
    top: Unit,
    interfaces: Vec<Unit>,
}

/// A module or an interface.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unit {
    pub name: String,
    pub is_interface: bool,
    /// The imports and the parameter list that stand between the name and the ports.
    pub preamble: String,
    pub parameters: Vec<Parameter>,
    pub ports: Vec<DeclaredPort>,
    pub body: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub is_type: bool,
    /// It is a type with no default, or with a bare `logic` or `bit` that stands for a real one.
    pub is_placeholder: bool,
    /// Its default, if that is a plain decimal number.
    pub number: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DeclaredPort {
    pub name: String,
    /// Whether it has dimensions of any kind.
    pub has_range: bool,
    /// The unpacked ones, as text.
    pub dimensions: String,
    /// The interface's name, if this is an interface port.
    pub interface: Option<String>,
    pub modport: Option<String>,
    /// The one word before its name, which may be an interface that these files do not define.
    pub type_name: Option<String>,
    /// The last word of its type, unless that is built in.
    pub named_type: Option<String>,
}

impl Outline {
    /// `preprocess` gives the text of some files, with includes and macros expanded.
    pub fn read(
        sources: &Sources,
        preprocess: impl Fn(&[PathBuf]) -> Result<String>,
    ) -> Result<Self> {
        let mut units = parse(&tokenize(&preprocess(&sources.files)?));
        let top = choose_top(&units, sources.top.as_deref())?.clone();
        for name in top.ports.iter().filter_map(|port| port.interface.as_ref()) {
            if name == "interface" {
                refuse!(
                    "{} has a generic `interface` port; wrap it in a module that names the interface",
                    top.name
                );
            }
            if !units.iter().any(|unit| unit.name == *name) {
                // Verilator looks for this name in the include path, as it will when it elaborates.
                let by_name = if sources.libraries.is_empty() {
                    &[PathBuf::from(name)][..]
                } else {
                    &sources.libraries
                };
                match preprocess(&[&sources.files, by_name].concat()) {
                    Ok(text) => units = parse(&tokenize(&text)),
                    Err(error) if error.is_input() => {}
                    Err(error) => return Err(error),
                }
            }
        }
        units.retain(|unit| unit.is_interface);
        Ok(Self { top, interfaces: units })
    }

    pub fn top(&self) -> &Unit {
        &self.top
    }

    /// Each interface port of the top module, with its interface.
    pub fn interface_ports(&self) -> Result<Vec<(&DeclaredPort, &Unit)>> {
        let mut ports = Vec::new();
        for port in &self.top.ports {
            let Some(name) = &port.interface else { continue };
            let Some(interface) = self.interfaces.iter().find(|unit| unit.name == *name) else {
                refuse!(
                    "port `{}` of {} is a `{name}`, which no file defines; add the interface's file",
                    port.name,
                    self.top.name
                );
            };
            ports.push((port, interface));
        }
        Ok(ports)
    }
}

impl Unit {
    /// The direction of each signal in one of this interface's modports.
    pub fn modport(&self, name: &str) -> Option<BTreeMap<&str, Direction>> {
        let declarations =
            statements(&self.body, "modport").flat_map(|statement| split(&statement[1..]));
        let declaration = declarations
            .into_iter()
            .find(|tokens| tokens.first().is_some_and(|first| first == name))?;
        let mut current = None;
        let signals = split(group(&declaration[1..]).0).into_iter().filter_map(|item| {
            if item.len() > 1 {
                current = Direction::from_keyword(&item[0]);
            }
            Some((item.last()?.as_str(), current?))
        });
        Some(signals.collect())
    }

    /// Whether its text suggests handshakes inside its ports: it names such a member of one, or two
    /// of them are a request and a response.
    pub fn suggests_struct_handshakes(&self) -> bool {
        let typed = || self.ports.iter().filter(|port| port.named_type.is_some());
        let has =
            |name: &str, words: &[&str]| words.iter().any(|it| name.to_lowercase().contains(it));
        let names_member = (0..self.body.len()).any(|at| {
            matches!(after_subscripts(&self.body[at + 1..]), [dot, member, ..]
                if dot == "." && has(member, HANDSHAKE_MEMBERS))
                && typed().any(|port| port.name == self.body[at])
        });
        let has_port = |words| typed().any(|port| has(&port.name, words));
        names_member || has_port(&["req"]) && has_port(&["resp", "rsp"])
    }

    /// Whether this module assigns to `port.signal`. With no modport, that is how an output is
    /// found.
    pub fn assigns(&self, port: &str, signal: &str) -> bool {
        const STARTS: &[&str] =
            &["assign", ";", "begin", "else", "end", ")", ":", ",", "always_comb"];
        let is_assigned = |rest: &[String]| match after_subscripts(rest) {
            [dot, member, rest @ ..] if dot == "." && member == signal => {
                after_subscripts(rest).first().is_some_and(|next| next == "=" || next == "<=")
            }
            _ => false,
        };
        (1..self.body.len()).any(|at| {
            self.body[at] == port
                && STARTS.contains(&self.body[at - 1].as_str())
                && is_assigned(&self.body[at + 1..])
        })
    }
}

fn choose_top<'a>(units: &'a [Unit], named: Option<&str>) -> Result<&'a Unit> {
    let modules = || units.iter().filter(|unit| !unit.is_interface);
    if modules().next().is_none() {
        refuse!("the files define no module; name the file that holds the block");
    }
    if let Some(name) = named {
        let Some(top) = modules().find(|unit| unit.name == name) else {
            refuse!(
                "the files define no module `{name}`{}",
                nearest(name, modules().map(|unit| unit.name.as_str()))
            );
        };
        return Ok(top);
    }
    // A module with no ports is a testbench or a stub. It is not the top, and its instances are
    // ignored.
    let has_ports = modules().any(|unit| !unit.ports.is_empty());
    let blocks = || modules().filter(|unit| unit.ports.is_empty() != has_ports);
    let instantiated: HashSet<&str> = blocks()
        .flat_map(|unit| unit.body.windows(3).filter(|tokens| tokens[0] != unit.name))
        .filter(|tokens| starts_instance(tokens))
        .map(|tokens| tokens[0].as_str())
        .collect();
    let mut tops: Vec<_> =
        blocks().filter(|unit| !instantiated.contains(unit.name.as_str())).collect();
    tops.dedup_by_key(|unit| &unit.name);
    match tops[..] {
        [top] => Ok(top),
        _ => {
            let choices: Vec<_> = tops.iter().map(|unit| format!("--top {}", unit.name)).collect();
            refuse!(
                "no one module is the top; choose it with {}",
                if choices.is_empty() { "--top".into() } else { choices.join(" or ") }
            )
        }
    }
}

pub(crate) fn parse(tokens: &[String]) -> Vec<Unit> {
    let mut found = Vec::new();
    let mut rest = tokens;
    while let [keyword, after @ ..] = rest {
        let end = match keyword.as_str() {
            "module" | "macromodule" => "endmodule",
            "interface" if after.first().is_some_and(|next| next != "class") => "endinterface",
            "package" => "endpackage",
            _ => {
                rest = after;
                continue;
            }
        };
        let (inside, after) =
            after.split_at(after.iter().position(|token| token == end).unwrap_or(after.len()));
        if end != "endpackage" {
            found.push((end == "endinterface", inside));
        }
        rest = after;
    }
    let interfaces: Vec<&str> = found
        .iter()
        .filter(|(is_interface, _)| *is_interface)
        .filter_map(|(_, tokens)| Some(tokens.first()?.as_str()))
        .collect();
    found
        .iter()
        .filter_map(|&(is_interface, tokens)| unit(is_interface, tokens, &interfaces))
        .collect()
}

fn unit(is_interface: bool, tokens: &[String], interfaces: &[&str]) -> Option<Unit> {
    let start = tokens.iter().position(|token| token != "automatic" && token != "static")?;
    let (name, mut rest) = tokens[start..].split_first()?;
    while rest.first()? == "import" {
        rest = &rest[rest.iter().position(|token| token == ";")? + 1..];
    }
    let mut declared = Vec::new();
    if rest.first()? == "#" {
        let (list, after) = group(&rest[1..]);
        (declared, rest) = (parameters(list), after);
    }
    let preamble = spell(&tokens[start + 1..tokens.len() - rest.len()]);
    let (list, body) = group(rest);
    declared.extend(statements(body, "parameter").flat_map(parameters));
    Some(Unit {
        name: name.clone(),
        is_interface,
        preamble,
        parameters: declared,
        ports: ports(list, interfaces),
        body: body.to_vec(),
    })
}

fn parameters(list: &[String]) -> Vec<Parameter> {
    let (mut is_local, mut is_type) = (false, false);
    let mut found = Vec::new();
    for item in split(list) {
        let head = declarator(item);
        // A bare name continues the declaration before it.
        if head.len() > 1 {
            is_local = head[0] == "localparam" || is_local && head[0] != "parameter";
            is_type = head.contains(&"type");
        }
        if let (Some(name), false) = (head.last(), is_local) {
            // Before preprocessing, a macro may declare the name that it is given.
            let name = if name.starts_with('`') {
                item.iter().rfind(|word| is_identifier(word)).map_or(*name, String::as_str)
            } else {
                name
            };
            let default = item.iter().skip_while(|token| *token != "=").skip(1);
            let number = default.clone().map(String::as_str).collect::<String>().parse().ok();
            let is_placeholder = is_type
                && default.clone().count() <= 1
                && default.into_iter().all(|token| token == "logic" || token == "bit");
            found.push(Parameter { name: name.to_owned(), is_type, is_placeholder, number });
        }
    }
    found
}

fn ports(list: &[String], interfaces: &[&str]) -> Vec<DeclaredPort> {
    let mut found: Vec<DeclaredPort> = Vec::new();
    for item in split(list) {
        let head = declarator(item);
        let previous = found.last().cloned().unwrap_or_default();
        let of = |interface: &str, modport: Option<&str>| DeclaredPort {
            interface: Some(interface.to_owned()),
            modport: modport.map(str::to_owned),
            ..DeclaredPort::default()
        };
        let port = match head[..] {
            [] => continue,
            [_] => previous,
            [interface, ".", modport, _] => of(interface, Some(modport)),
            [interface, _] if interface == "interface" || interfaces.contains(&interface) => {
                of(interface, None)
            }
            [word, _] => {
                DeclaredPort { type_name: Some(word.to_owned()), ..DeclaredPort::default() }
            }
            _ => DeclaredPort::default(),
        };
        let name = head[head.len() - 1].to_owned();
        let named_type = match head[..] {
            [.., word, _] => Some(word.to_owned()).filter(|_| !BUILT_IN.contains(&word)),
            _ => port.named_type.clone(),
        };
        found.push(DeclaredPort {
            name,
            named_type,
            has_range: item.iter().any(|token| token == "["),
            dimensions: spell(dimensions(item)),
            ..port
        });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    const RTL: &str = r#"
        interface bus #(W = 8); logic v, r; modport a(input v, output r), b(output v, input r); endinterface
        module leaf(a); parameter N = 1, M = 2; input a; initial $display("module fake;"); endmodule
        (* keep *) module top import p::*; #(parameter int A = f(1, 2), B[2] = '{1, 2},
            parameter type T = logic [3:0], localparam L = 1, K = 2)
            (input wire [A-1:0] x, y, bus.a s, t, bus u, output T z = 0);
          leaf #(.N(1)) one (x); assign u.r = u.v <= 1;
        endmodule"#;

    #[test]
    fn the_top_is_the_module_that_nothing_instantiates() {
        assert_eq!(choose_top(&parse(&tokenize(RTL)), None).unwrap().name, "top");
    }

    #[test]
    fn parameters_leave_out_local_ones() {
        let names = |unit: &Unit| {
            unit.parameters.iter().map(|p| format!("{}:{}", p.name, p.is_type)).collect::<Vec<_>>()
        };
        assert_eq!(names(&parse(&tokenize(RTL))[1]), ["N:false", "M:false"]);
        assert_eq!(names(&parse(&tokenize(RTL))[2]), ["A:false", "B:false", "T:true"]);
    }

    #[test]
    fn interface_ports_have_their_directions() {
        let units = parse(&tokenize(RTL));
        let ports =
            units[2].ports.iter().map(|port| (port.name.as_str(), port.interface.is_some()));
        assert!(ports.eq([
            ("x", false),
            ("y", false),
            ("s", true),
            ("t", true),
            ("u", true),
            ("z", false)
        ]));
        assert_eq!(units[0].modport("b").unwrap()["v"], Direction::Output);
        assert!(units[2].assigns("u", "r") && !units[2].assigns("u", "v"));
    }
}
