//! Reads the netlist that `ghdl --synth --out=dump` prints.

use regex::regex;
use rustc_hash::FxHashMap;
use stallproof_support::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Net {
    pub id: u32,
    /// A null range makes this 0.
    pub width: u32,
}

#[derive(Debug, Default)]
pub(super) struct Module {
    pub name: String,
    /// An element of a record is named as in `s.valid`.
    pub inputs: Vec<(String, Net)>,
    /// Each with the net that drives it.
    pub outputs: Vec<(String, Net)>,
    pub gates: Vec<Gate>,
    /// It is false for a component that no entity is bound to.
    pub has_body: bool,
    drivers: FxHashMap<Net, usize>,
    readers: FxHashMap<Net, Vec<usize>>,
}

#[derive(Debug, Default)]
pub(super) struct Gate {
    /// The VHDL's name for it with the labels around it, or `None` if GHDL made it up.
    pub name: Option<String>,
    /// Such as `$mux2`, or the name of a module.
    pub kind: String,
    pub parameters: Vec<u32>,
    /// An input that is not connected has no bits.
    pub inputs: Vec<Net>,
    pub outputs: Vec<Net>,
    pub place: Option<Place>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Place {
    pub file: String,
    pub line: usize,
    /// From 1, with a tab stop at every eighth.
    pub column: usize,
}

impl Module {
    pub fn driver(&self, net: Net) -> Option<&Gate> {
        self.drivers.get(&net).map(|&index| &self.gates[index])
    }

    pub fn readers(&self, net: Net) -> impl Iterator<Item = &Gate> {
        self.readers.get(&net).into_iter().flatten().map(|&index| &self.gates[index])
    }

    /// The first instance stands for the module itself, seen from the inside.
    fn finish(mut self, inputs: Vec<String>, outputs: Vec<String>) -> Self {
        self.has_body = self.gates.first().is_some_and(|gate| gate.kind == self.name);
        if self.has_body {
            let own = self.gates.remove(0);
            self.inputs = inputs.into_iter().zip(own.outputs).collect();
            self.outputs = outputs.into_iter().zip(own.inputs).collect();
        }
        for (index, gate) in self.gates.iter().enumerate() {
            self.drivers.extend(gate.outputs.iter().map(|&net| (net, index)));
            gate.inputs.iter().for_each(|&net| self.readers.entry(net).or_default().push(index));
        }
        self
    }
}

impl Gate {
    /// `file:line: `, to start a message with.
    pub fn location(&self) -> String {
        self.place
            .as_ref()
            .map(|Place { file, line, .. }| format!("{file}:{line}: "))
            .unwrap_or_default()
    }
}

/// The design's modules, with the top first.
pub(super) fn parse(dump: &str) -> Result<Vec<Module>> {
    let starts = regex!(r"(?m)^  (?:module \{m\d+\} |instance )");
    let users = starts.split(dump).filter(|text| text.starts_with('\\'));
    let modules: Option<Vec<_>> = users.map(parse_module).collect();
    modules
        .filter(|modules| !modules.is_empty())
        .ok_or(Error::Internal("cannot read the netlist of this release of GHDL".into()))
}

fn parse_module(text: &str) -> Option<Module> {
    let mut lines = text.lines();
    let mut module = Module { name: plain(lines.next()?), ..Module::default() };
    let (mut inputs, mut outputs, mut place) = (Vec::new(), Vec::new(), None);
    for line in lines {
        let (keyword, rest) = line.trim_start().split_once(' ').unwrap_or_default();
        let port = || plain(rest.split(['[', ';']).next().unwrap_or_default());
        match (keyword, module.gates.last_mut()) {
            ("input", None) => inputs.push(port()),
            ("output", None) => outputs.push(port()),
            ("#", _) => {
                let [column, line, file] =
                    rest.rsplitn(3, ':').collect::<Vec<_>>().try_into().ok()?;
                let file = file.trim_start_matches("./").to_owned();
                place =
                    Some(Place { file, line: line.parse().ok()?, column: column.parse().ok()? });
            }
            ("instance", _) => {
                let (name, kind) = (rest.split_once('{')?.0, rest.split_once("}: ")?.1);
                let is_users = name.rsplit('.').next()?.starts_with('\\');
                let (name, place) = (is_users.then(|| plain(name)), place.take());
                module.gates.push(Gate { name, kind: plain(kind), place, ..Gate::default() });
            }
            ("parameters", Some(gate)) if gate.kind.starts_with('$') => {
                let values = rest.split(' ').map(|one| one.rsplit('=').next()?.parse().ok());
                gate.parameters = values.collect::<Option<_>>()?;
            }
            ("input", Some(gate)) => {
                gate.inputs.push(nets(rest).next().unwrap_or(Net { id: 0, width: 0 }))
            }
            ("outputs", Some(gate)) => gate.outputs = nets(rest).collect(),
            _ => {}
        }
    }
    Some(module.finish(inputs, outputs))
}

/// Each `{n12w8}`.
fn nets(text: &str) -> impl Iterator<Item = Net> {
    text.split("{n").skip(1).filter_map(|rest| {
        let (id, width) = rest.split_once('}')?.0.split_once('w')?;
        Some(Net { id: id.parse().ok()?, width: width.parse().ok()? })
    })
}

/// `\g.%1.\v` is `g.1.v`.
fn plain(name: &str) -> String {
    name.replace(['\\', '%'], "").replace(' ', "_")
}
