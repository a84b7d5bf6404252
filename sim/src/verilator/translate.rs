//! Turns the RTL into one C++ translation unit, and says what is known about it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use stallproof_support::{Error, IoContext, Result, digest_file};

use super::alias::Aliases;
use super::command::Verilator;
use super::elaboration::Elaboration;
use super::header::Classes;
use super::runtime::Runtime;
use super::wrapper::{self, Overrides, Wrapper};
use super::{adapter, assertions, dpi, falling_edge, hidden};
use crate::hdl::{self, Outline, Shadowed};
use crate::sources::without_indices;
use crate::{Manifest, Port, Sources};

/// Tracing is always built in. A second build for waveforms would power up with other random bits,
/// and might not reproduce the failure.
const FLAGS: [&str; 4] = ["--cc", "--trace", "--trace-max-array", "64"];

/// Unrolled, the function that makes a CRC's masks can come to 70 MB of C++.
const KEEP_LOOPS: [&str; 2] = ["--unroll-stmts", "1000"];

pub(crate) struct Translation {
    pub manifest: Manifest,
    /// The C++ file.
    pub unit: PathBuf,
    pub dpi_objects: Vec<PathBuf>,
    pub elaboration: Elaboration,
}

/// Empties `scratch`, and leaves its files there.
pub(crate) fn translate(
    runtime: &Runtime,
    sources: &Sources,
    scratch: &Path,
) -> Result<Translation> {
    let mut shadowed = hdl::shadowed(sources, &[])?;
    loop {
        let _ = fs::remove_dir_all(scratch);
        fs::create_dir_all(scratch).cannot("create", scratch)?;
        let translation = translate_once(runtime, sources, &shadowed, scratch)?;
        // A module that Verilator found by its name has includes of its own.
        let known = shadowed.len();
        shadowed.extend(hdl::shadowed(sources, &translation.elaboration.found)?);
        if shadowed.len() == known {
            return Ok(translation);
        }
    }
}

fn translate_once(
    runtime: &Runtime,
    sources: &Sources,
    shadowed: &Shadowed,
    scratch: &Path,
) -> Result<Translation> {
    let (plain, aliases) = &Aliases::of(sources, shadowed, scratch)?;
    let verilator = &Verilator { runtime, sources: plain, aliases };
    let outline = &Outline::read(plain, |files| verilator.preprocess(files, "-P"))?;
    let top = outline.top();
    let overrides = &Overrides::sort(outline, sources)?;

    let mut elaboration = Elaboration {
        sources: plain.clone(),
        aliases: aliases.clone(),
        found: Vec::new(),
        wrapper: None,
        top: top.name.clone(),
        parameters: overrides.literals(),
    };
    let structs = sources.structs_to_split();
    let mut needs_wrapper = overrides.need_wrapper()
        || sources.opens_structs
        || sources.ram.is_some()
        || top.ports.iter().any(|port| structs.contains(&port.name));
    let explain = |error| overrides.blame_placeholders(error);
    let generated = &scratch.join("cpp");
    let (warnings, classes, ports) = loop {
        if needs_wrapper {
            elaboration.wrapper =
                Some(Wrapper { verilator, outline, overrides }.write(scratch).map_err(explain)?);
            elaboration.top = wrapper::MODULE.into();
            elaboration.parameters.clear();
        }
        let elaborate = |more: &[&str]| {
            verilator.elaborate(&elaboration.top, &flags(&elaboration, more), generated)
        };
        let warnings = match elaborate(&KEEP_LOOPS) {
            // Verilator accepts `<=` into an array only in a loop that it has unrolled.
            Err(error) if error.to_string().contains("BLKLOOPINIT") => elaborate(&[]),
            outcome => outcome,
        };
        let warnings = warnings.map_err(explain)?;

        let classes = Classes::read(generated)?;
        match classes.top_ports() {
            Some(ports) => break (warnings, classes, ports),
            None if needs_wrapper => {
                return Err(Error::Internal("cannot read the ports of Verilator's model".into()));
            }
            // An unpacked array can hide behind a typedef, so only Verilator can tell.
            None => needs_wrapper = true,
        }
        fs::remove_dir_all(generated).cannot("remove", generated)?;
    };

    let mut read = verilator.files_read(generated)?;
    let given: HashSet<_> = sources.files.iter().chain(&sources.libraries).collect();
    elaboration.found = read.iter().filter(|file| !given.contains(file)).cloned().collect();
    let dpi = dpi::compile(runtime, sources, &top.name, generated)?;
    read.extend(dpi.read);

    let code = adapter::generated_code(generated)?;
    let unit = generated.join("unit.cc");
    let text = adapter::unit(&code, &ports, &classes)? + &adapter::optional_runtime(generated)?;
    fs::write(&unit, aliases.restore(&text)).cannot("write", &unit)?;
    let ports: Vec<_> = ports.into_iter().map(|(port, _)| port).collect();
    let manifest = Manifest {
        unchecked_architectures: Vec::new(),
        top: top.name.clone(),
        defaults: top
            .parameters
            .iter()
            .filter_map(|it| Some((it.name.clone(), it.number?)))
            .collect(),
        falling_edge: falling_edge::falling_only(&code, &ports),
        outside_modport: outside_modport(outline, &ports)?,
        may_have_structs: top
            .ports
            .iter()
            .any(|it| it.named_type.is_some() || it.interface.is_some()),
        placeholders: overrides.placeholder_ports(),
        ram: sources.ram.clone(),
        ports,
        files: read
            .into_iter()
            .filter_map(|file| Some((file.clone(), digest_file(&sources.root.join(file)).ok()?)))
            .collect(),
        hidden: hidden::find(generated, &code, &classes, &runtime.about.version),
        assertions: assertions::count(&code),
        verilator: runtime.about.version.clone(),
        warnings,
    };
    Ok(Translation { manifest, unit, dpi_objects: dpi.objects, elaboration })
}

fn outside_modport(outline: &Outline, ports: &[Port]) -> Result<Vec<String>> {
    let mut hidden = Vec::new();
    for (declared, interface) in outline.interface_ports()? {
        let Some(modport) = declared.modport.as_ref().and_then(|name| interface.modport(name))
        else {
            continue;
        };
        let is_hidden = |name: &&String| {
            // A modport lists a whole signal, and a port may be an element or a member of it.
            let path = without_indices(name);
            let mut path = path.split('.');
            path.next() == Some(&declared.name)
                && path.next().is_some_and(|signal| !modport.contains_key(signal))
        };
        let bits = ports.iter().filter(|port| port.width == 1).map(|port| &port.name);
        hidden.extend(bits.filter(is_hidden).cloned());
    }
    Ok(hidden)
}

fn flags(Elaboration { wrapper, parameters, .. }: &Elaboration, more: &[&str]) -> Vec<OsString> {
    let parameters = parameters.iter().map(|(name, value)| format!("-G{name}={value}").into());
    (FLAGS.iter().chain(more).map(Into::into))
        .chain(parameters)
        .chain(wrapper.iter().map(Into::into))
        .collect()
}
