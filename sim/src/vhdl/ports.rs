//! The top entity's ports as plain vectors, named as a SystemVerilog design's would be: a record
//! gives `s.valid`, and an array of vectors gives `data[0]`.

use std::collections::HashSet;
use std::path::Path;

use regex::regex;
use serde::{Deserialize, Serialize};
use stallproof_support::{Result, Scratch, refuse};

use super::ghdl::{ARCHITECTURE, Ghdl};
use super::netlist::{Module, Net};
use super::project::Project;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FlatPort {
    pub name: String,
    pub is_input: bool,
    pub kind: ScalarKind,
    /// The VHDL names of its scalars, lowest bit first, such as `s.data(0)`.
    pub scalars: Vec<String>,
    /// It is `width` bits of this port of GHDL's netlist, from `low` up.
    pub part_of: String,
    pub low: u32,
    pub width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ScalarKind {
    Logic,
    Bit,
    Boolean,
    /// An integer or an enumeration, which has several bits.
    Discrete,
}

struct Scalar {
    /// Such as `s`, `.data` and `(0)`.
    path: Vec<String>,
    name: String,
    kind: ScalarKind,
}

/// The netlist has only the width of each port. The simulator lists every scalar, with its type.
pub(super) fn find(
    ghdl: &Ghdl,
    project: &Project,
    top: &Module,
    folder: &Path,
) -> Result<Vec<FlatPort>> {
    let scratch = Scratch::new(folder, "ports")?;
    let empty = format!("architecture {ARCHITECTURE} of {} is begin end;", project.top.name);
    let simulation = ghdl.elaborate(project, &empty, &scratch)?;
    let output = simulation.run(&["--trace-signals", "--stop-time=0ns"])?;
    if !output.status.success() {
        refuse!("GHDL cannot simulate the VHDL:\n{}", simulation.errors(&output));
    }
    let scalars = scalars(&String::from_utf8_lossy(&output.stdout));
    let inputs = top.inputs.iter().map(|port| (port, true));
    let mut ports = Vec::new();
    for ((name, net), is_input) in inputs.chain(top.outputs.iter().map(|port| (port, false))) {
        ports.extend(flatten(name, *net, is_input, &scalars)?);
    }
    Ok(ports)
}

/// Reads lines such as `.top(stallproof).s.data(7) 000055E49BEE4E50 e8 ... val='U';`.
fn scalars(trace: &str) -> Vec<Scalar> {
    let line = regex!(r"(?m)^\.[^.]*\.(\S+) [0-9A-F]+ +(\w+) .* val=(\S+);");
    let mut seen = HashSet::new();
    let lines = line.captures_iter(trace).map(|found| found.extract().1);
    (lines.filter(|[name, _, _]| seen.insert(*name)))
        .map(|[name, storage, value]| {
            let indexed = name.replace(',', ")(");
            let steps = regex!(r"\.?[^.()]+|\([^)]*\)").find_iter(&indexed);
            let kind = match (storage, value) {
                ("b1", "'0'" | "'1'") => ScalarKind::Bit,
                ("b1", "false" | "true") => ScalarKind::Boolean,
                ("e8", _) if value.starts_with('\'') => ScalarKind::Logic,
                _ => ScalarKind::Discrete,
            };
            let path = steps.map(|step| step.as_str().to_owned()).collect();
            Scalar { path, name: name.to_owned(), kind }
        })
        .collect()
}

fn flatten(port: &str, net: Net, is_input: bool, all: &[Scalar]) -> Result<Vec<FlatPort>> {
    let (lower, depth) = (port.to_lowercase(), port.split('.').count());
    let own: Vec<_> = (all.iter())
        .filter(|scalar| scalar.path.get(..depth).is_some_and(|start| start.concat() == lower))
        .collect();
    let is_discrete = |scalar: &&Scalar| scalar.kind == ScalarKind::Discrete;
    let is_number = matches!(own[..], [only] if is_discrete(&only) && only.path.len() == 1);
    if net.width == 0 {
        return Ok(Vec::new());
    } else if !is_number && (own.iter().any(is_discrete) || own.len() != net.width as usize) {
        refuse!(
            "the port {port} has an integer or an enumeration inside a record or an array; \
             wrap the entity in one that has vectors there"
        );
    }
    let (ordered, lanes) = (lowest_first(&own, depth), outer_indices(all));
    // Bit `i` of a vector must belong to `data[i]`, and an ascending range puts it elsewhere.
    let is_lane_bit = |scalar: &Scalar, vector: &[&Scalar]| {
        let indices = vector.iter().rev().filter_map(|bit| bit.path.last());
        scalar.path.last().is_some_and(|index| index != "(0)")
            && lanes.iter().any(|lanes| lanes.iter().copied().eq(indices.clone()))
    };
    let (mut ports, mut low) = (Vec::new(), 0);
    for vector in ordered.chunk_by(|a, b| vector_of(a).is_some() && vector_of(a) == vector_of(b)) {
        let is_split = is_lane_bit(vector[0], vector);
        for bits in vector.chunks(if is_split { 1 } else { vector.len() }) {
            let path = vector_of(bits[0]).filter(|_| !is_split).unwrap_or(&bits[0].path);
            let width = if is_number { net.width } else { bits.len() as u32 };
            ports.push(FlatPort {
                name: port.to_owned() + &path[depth..].concat().replace('(', "[").replace(')', "]"),
                is_input,
                kind: bits[0].kind,
                scalars: bits.iter().map(|bit| bit.name.clone()).collect(),
                part_of: port.into(),
                low,
                width,
            });
            low += width;
        }
    }
    Ok(ports)
}

/// The path of the array that it is an element of.
fn vector_of(scalar: &Scalar) -> Option<&[String]> {
    scalar.path.split_last().filter(|(last, _)| last.starts_with('(')).map(|(_, vector)| vector)
}

/// The indices, from left to right, of each port that is an array of vectors or records.
fn outer_indices(all: &[Scalar]) -> Vec<Vec<&String>> {
    let ports = all.chunk_by(|a, b| a.path[0] == b.path[0]);
    let arrays = ports.filter(|port| port[0].path.len() > 2 && port[0].path[1].starts_with('('));
    let indices = arrays.map(|port| port.chunk_by(|a, b| a.path[1] == b.path[1]));
    indices.map(|elements| elements.map(|element| &element[0].path[1]).collect()).collect()
}

/// GHDL packs a record from its first element up, and an array from its leftmost element down.
fn lowest_first<'a>(scalars: &[&'a Scalar], depth: usize) -> Vec<&'a Scalar> {
    let Some(step) = scalars[0].path.get(depth) else { return scalars.to_vec() };
    let mut parts: Vec<_> = scalars.chunk_by(|a, b| a.path[depth] == b.path[depth]).collect();
    if step.starts_with('(') {
        parts.reverse();
    }
    parts.into_iter().flat_map(|part| lowest_first(part, depth + 1)).collect()
}
