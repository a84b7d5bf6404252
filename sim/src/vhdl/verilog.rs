//! Writes GHDL's netlist as Verilog, with the VHDL's names and lines.

use std::collections::HashMap;
use std::path::Path;

use stallproof_support::{Result, refuse};

use super::copies::Purpose;
use super::gates::{expression, loses_offset, metavalue_test};
use super::names::{Names, escaped, literal};
use super::netlist::{Gate, Module, Net, Place};
use super::ports::FlatPort;
use super::project::Project;
use crate::hdl::Assertion;

/// `modules` has the top first, and `ports` are its ports.
pub(super) fn write(project: &Project, modules: &[Module], ports: &[FlatPort]) -> Result<String> {
    if let Some(unbound) = modules.iter().find(|module| !module.has_body) {
        refuse!("no entity is bound to the component {}; name the file that has it", unbound.name);
    }
    let texts =
        project.files.iter().map(|file| (&*file.path, project.text(file, Purpose::Synthesis)));
    let (texts, mut text) = (&texts.collect(), String::new());
    for (index, module) in modules.iter().enumerate() {
        let whole = whole_ports(module);
        let ports: Vec<_> = match index {
            0 => ports.iter().map(Header::from).collect(),
            _ => whole,
        };
        let names = Names::new(module, ports.iter().map(|port| port.name.into()).collect());
        text += &Writer { texts, module, names, declarations: Vec::new(), body: Vec::new() }
            .module(&ports)?;
    }
    Ok(text)
}

/// A port in a module's header, which is a part of one of the netlist's.
struct Header<'a> {
    name: &'a str,
    is_input: bool,
    part_of: &'a str,
    low: u32,
    width: u32,
}

impl<'a> From<&'a FlatPort> for Header<'a> {
    fn from(port: &'a FlatPort) -> Self {
        let FlatPort { name, is_input, part_of, low, width, .. } = port;
        Self { name, is_input: *is_input, part_of, low: *low, width: *width }
    }
}

/// A port with a null range keeps one bit, so that instances can be connected by position.
fn whole_ports(module: &Module) -> Vec<Header<'_>> {
    let inputs = module.inputs.iter().map(|port| (port, true));
    (inputs.chain(module.outputs.iter().map(|port| (port, false))))
        .map(|((name, net), is_input)| Header {
            name,
            is_input,
            part_of: name,
            low: 0,
            width: net.width.max(1),
        })
        .collect()
}

struct Writer<'a> {
    /// Each of the user's files, as GHDL read it.
    texts: &'a HashMap<&'a Path, String>,
    module: &'a Module,
    names: Names<'a>,
    declarations: Vec<String>,
    body: Vec<String>,
}

impl<'a> Writer<'a> {
    fn module(mut self, ports: &[Header]) -> Result<String> {
        let module = self.module;
        let mut header = Vec::new();
        for &Header { name, is_input, part_of, low, width } in ports {
            let (direction, nets) =
                if is_input { ("input", &module.inputs) } else { ("output", &module.outputs) };
            header.push(format!("{direction} wire [{}:0] {}", width - 1, escaped(name)));
            let &(_, net) = nets.iter().find(|port| port.0 == part_of).expect("it has this port");
            let whole = self.names.wire(net);
            let part = format!("{whole}[{low} +: {width}]");
            if !is_input {
                let value = if width >= net.width { self.names.value(net) } else { part };
                self.body.push(format!("assign {} = {value};", escaped(name)));
            } else if name != part_of {
                if low == 0 {
                    self.declare("wire", net);
                }
                self.body.push(format!("assign {part} = {};", escaped(name)));
            }
        }
        for gate in &module.gates {
            self.locate(gate);
            self.gate(gate)?;
        }
        Ok(format!(
            "module {} (\n{});\n{}\n{}\nendmodule\n",
            escaped(&module.name),
            header.join(",\n"),
            self.declarations.join("\n"),
            self.body.join("\n")
        ))
    }

    /// Has Verilator and Yosys name the VHDL's line in their messages.
    fn locate(&mut self, gate: &Gate) {
        if let Some(Place { file, line, .. }) = &gate.place {
            // Verilator would cut the name at a space. A shell's `?` matches one.
            self.body.push(format!("`line {line} \"{}\" 0", string(file).replace(' ', "?")));
        }
    }

    /// The VHDL from where the gate was made to the end of the file, if that is one of the user's.
    fn source(&self, gate: &Gate) -> Option<&'a str> {
        let Place { file, line, column } = gate.place.as_ref()?;
        let text = self.texts.get(Path::new(file))?;
        let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let mut passed = 0;
        let offset = text[start..].bytes().position(|byte| {
            passed += if byte == b'\t' { 8 - passed % 8 } else { 1 };
            passed >= *column
        })?;
        text.get(start + offset..)
    }

    fn declare(&mut self, keyword: &str, net: Net) -> String {
        let name = self.names.wire(net);
        self.declarations.push(format!("{keyword} [{}:0] {name};", net.width.max(1) - 1));
        name
    }

    fn assign(&mut self, net: Net, value: &str) {
        let name = self.declare("wire", net);
        self.body.push(format!("assign {name} = {value};"));
    }

    fn gate(&mut self, gate: &'a Gate) -> Result<()> {
        let Gate { kind, inputs, outputs, parameters, .. } = gate;
        let input = |index: usize| self.names.value(inputs[index]);
        match (kind.as_str(), &outputs[..]) {
            _ if !kind.starts_with('$') => self.instance(gate),
            ("$assert", _) => self.assertion(gate)?,
            // Without an assumption, the stimulus is only wider.
            ("$assume" | "$cover" | "$assert_cover", _) => {}
            ("$memory" | "$memory_init", _) => self.memory(gate)?,
            ("$mem_rd" | "$mem_rd_sync" | "$mem_wr_sync", _) => {}
            ("$posedge" | "$negedge", &[edge]) => self.require_clocking(gate, edge)?,
            (_, [Net { width: 0, .. }]) => {}
            (_, &[output]) if self.names.constant(output).is_some() => {
                // Most readers take the literal. These select from a wire.
                let selects = |reader: &Gate| ["$dyn_extract", "$pmux"].contains(&&*reader.kind);
                if self.module.readers(output).any(selects)
                    || self.module.outputs.iter().any(|port| port.1 == output)
                {
                    self.assign(output, &self.names.value(output));
                }
            }
            (_, &[output]) if gate.is_signal() => {
                let driven = inputs.iter().find(|input| input.width > 0 && **input != output);
                let value = driven.map_or("'x".into(), |&input| self.names.value(input));
                if value != self.names.wire(output) {
                    self.assign(output, &value);
                }
            }
            (_, &[output]) if gate.is_register() => self.register(gate, output)?,
            _ if loses_offset(gate, self.module) => refuse!(
                "{}this release of GHDL can lose the constant part of this slice's bounds; set GHDL to \
                 5.0 or later, or give the index a range that covers the whole vector",
                gate.location()
            ),
            ("$dyn_extract", &[output]) => {
                let (whole, width) = (self.names.wire(inputs[0]), output.width);
                let low = format!("{} + 32'd{}", input(1), parameters[0]);
                self.assign(output, &format!("{whole}[{low} +: {width}]"));
            }
            ("$dyn_insert" | "$dyn_insert_en", &[output]) => {
                let (old, new, width) = (input(0), input(1), inputs[1].width);
                let low = format!("{} + 32'd{}", input(2), parameters[0]);
                let enable = if inputs.len() > 3 { input(3) } else { "1'b1".into() };
                let name = self.declare("reg", output);
                self.body.push(format!(
                    "always_comb begin {name} = {old}; if ({enable}) {name}[{low} +: {width}] = {new}; end"
                ));
            }
            _ => match metavalue_test(gate, &self.names, || self.source(gate))
                .or_else(|| expression(gate, &self.names))
            {
                Some(value) => self.assign(outputs[0], &value),
                None => refuse!("{}{} is not supported in VHDL", gate.location(), describe(kind)),
            },
        }
        Ok(())
    }

    fn instance(&mut self, gate: &Gate) {
        let mut pins: Vec<_> = gate.inputs.iter().map(|&net| self.names.value(net)).collect();
        pins.extend(gate.outputs.iter().map(|&net| self.declare("wire", net)));
        let label = self.names.fresh(gate.name.as_deref().unwrap_or("instance"));
        self.body.push(format!("{} {label} ({});", escaped(&gate.kind), pins.join(",\n    ")));
    }

    /// Where GHDL fails to infer a register, it leaves the clock edge in the logic, and says nothing.
    fn require_clocking(&self, gate: &Gate, edge: Net) -> Result<()> {
        let is_clocked = |reader: &Gate| reader.is_register() || reader.kind == "$mem_wr_sync";
        if !self.module.readers(edge).all(is_clocked) {
            refuse!(
                "{}this release of GHDL infers no register from this clock edge. GHDL 2.0 fails so \
                 when an asynchronous reset sets only a part of a record or a vector; set GHDL to \
                 5.0 or later, or reset all of it",
                gate.location()
            );
        }
        Ok(())
    }

    /// Such as `posedge clk`.
    fn edge(&self, gate: &Gate, net: Net) -> Result<String> {
        match self.module.driver(net) {
            Some(Gate { kind, inputs, .. }) if kind == "$posedge" || kind == "$negedge" => {
                Ok(format!("{} {}", &kind[1..], self.names.value(inputs[0])))
            }
            _ => refuse!("{}GHDL found no clock edge for this register", gate.location()),
        }
    }

    fn register(&mut self, gate: &Gate, output: Net) -> Result<()> {
        let (name, inputs) = (self.declare("reg", output), &gate.inputs);
        let (edge, next) = (self.edge(gate, inputs[0])?, self.names.value(inputs[1]));
        self.body.push(if gate.kind.ends_with("adff") {
            let (reset_edge, is_reset) = match self.module.driver(inputs[2]) {
                Some(Gate { kind, inputs, .. }) if kind == "$not" => {
                    let low = self.names.value(inputs[0]);
                    (format!("negedge {low}"), format!("!{low}"))
                }
                _ => (format!("posedge {}", self.names.value(inputs[2])), self.names.value(inputs[2])),
            };
            let value = self.names.value(inputs[3]);
            format!(
                "always @({edge} or {reset_edge}) if ({is_reset}) {name} <= {value}; else {name} <= {next};"
            )
        } else {
            format!("always @({edge}) {name} <= {next};")
        });
        if gate.kind.starts_with("$i") {
            let digits = self.initial(gate, inputs[inputs.len() - 1])?;
            self.initialise(&name, &digits);
        }
        Ok(())
    }

    fn initial(&self, gate: &Gate, net: Net) -> Result<Vec<u8>> {
        let Some(digits) = self.names.initial(net) else {
            refuse!("{}GHDL found no constant for this initial value", gate.location());
        };
        Ok(digits)
    }

    fn initialise(&mut self, name: &str, digits: &[u8]) {
        if digits.iter().any(|&digit| digit != b'x') {
            self.body.push(format!("initial {name} = {};", literal(digits)));
        }
    }

    /// A memory's ports form a chain, in the order in which they act on one clock edge.
    fn memory(&mut self, memory: &'a Gate) -> Result<()> {
        let module = self.module;
        let next = |gate: &&'a Gate| module.readers(gate.outputs[0]).next();
        let chain = std::iter::successors(next(&memory), next);
        let ports: Vec<_> = chain.take_while(|gate| gate.kind.starts_with("$mem_")).collect();
        let data = |port: &Gate| *port.inputs.get(4).or(port.outputs.last()).expect("it has data");
        let Some(width) = ports.first().map(|port| data(port).width).filter(|&width| width > 0)
        else {
            return Ok(());
        };
        if ports.iter().any(|port| data(port).width != width) {
            refuse!("{}a RAM whose ports differ in width is not supported", memory.location());
        }
        let name = self.names.fresh(memory.name.as_deref().unwrap_or("memory"));
        let depth = memory.outputs[0].width / width;
        self.declarations.push(format!("reg [{}:0] {name} [0:{}];", width - 1, depth - 1));
        if let Some(&contents) = memory.inputs.get(1) {
            for (address, word) in
                self.initial(memory, contents)?.chunks(width as usize).enumerate()
            {
                self.initialise(&format!("{name}[{address}]"), word);
            }
        }
        // Each clock edge with its statements, and with the writes that a later read on it sees.
        let mut processes: Vec<(String, String, String)> = Vec::new();
        for port in ports {
            let address = self.names.value(port.inputs[1]);
            if port.kind == "$mem_rd" {
                self.assign(data(port), &format!("{name}[{address}]"));
                continue;
            }
            let (edge, enable) =
                (self.edge(port, port.inputs[2])?, self.names.value(port.inputs[3]));
            let known = processes.iter().position(|process| process.0 == edge);
            let index = known.unwrap_or(processes.len());
            processes.extend(known.is_none().then(|| (edge, String::new(), String::new())));
            let (_, statements, bypass) = &mut processes[index];
            if port.kind == "$mem_wr_sync" {
                let value = self.names.value(data(port));
                *statements += &format!("if ({enable}) {name}[{address}] <= {value};\n");
                bypass.insert_str(0, &format!("{enable} && {address} == @ ? {value} : "));
            } else {
                let (read, bypass) =
                    (self.declare("reg", data(port)), bypass.replace('@', &address));
                *statements += &format!("if ({enable}) {read} <= {bypass}{name}[{address}];\n");
            }
        }
        for (edge, statements, _) in processes {
            self.body.push(format!("always @({edge}) begin {statements} end"));
        }
        Ok(())
    }

    /// The netlist has no severity and no message, so they are read from the VHDL.
    fn assertion(&mut self, gate: &Gate) -> Result<()> {
        let source = self.source(gate).map(Assertion::at);
        // One in an IEEE package is about metavalues, which hardware does not have.
        let Some(Assertion { is_advice: false, message }) = source else { return Ok(()) };
        // GHDL registers the condition of a clocked assertion, which would report it an edge late.
        let (event, condition) = match self.module.driver(gate.inputs[0]) {
            Some(Gate { kind, inputs, name: None, .. }) if kind == "$idff" => {
                (format!("({})", self.edge(gate, inputs[0])?), inputs[1])
            }
            _ => ("*".into(), gate.inputs[0]),
        };
        let message = string(message.as_deref().unwrap_or("assertion failed")).replace('%', "%%");
        let condition = self.names.value(condition);
        self.body.push("`ifndef SYNTHESIS".into());
        self.locate(gate);
        self.body.push(format!("always @{event} if (!{condition}) $error(\"{message}\");\n`endif"));
        Ok(())
    }
}

/// Text that is safe between a Verilog string's quotes.
fn string(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "\"\\".contains(c), "_")
}

fn describe(kind: &str) -> String {
    match kind {
        "$inout" | "$iinout" => "an inout port".into(),
        "$tri" | "$resolver" => "a tri-state signal".into(),
        "$mdff" | "$midff" => "a register with several clocks".into(),
        _ => format!("GHDL's gate {kind}"),
    }
}
