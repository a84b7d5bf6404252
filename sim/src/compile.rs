//! The one pipeline from RTL to machine code, for run time and for build scripts.

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use stallproof_support::tool::{failure, run, succeed};
use stallproof_support::{Error, IoContext, Result, digest, digest_file, refuse};

use crate::alias::Aliases;
use crate::cache::Entry;
use crate::header::Classes;
use crate::inputs::Inputs;
use crate::outline::Outline;
use crate::runtime::Runtime;
use crate::verilator::Verilator;
use crate::wrapper::{self, Overrides};
use crate::{Cache, Manifest, Sources, Toolchain, adapter, edges, hidden};

pub(crate) const LIBRARY: &str = "model.so";
const MANIFEST: &str = "manifest.json";
const OBJECT: &str = "model.o";

/// A change to any of these changes what a design compiles to, so it empties the cache.
const PIPELINE: [&str; 10] = [
    include_str!("adapter.rs"),
    include_str!("alias.rs"),
    include_str!("compile.rs"),
    include_str!("edges.rs"),
    include_str!("header.rs"),
    include_str!("hidden.rs"),
    include_str!("outline.rs"),
    include_str!("tokens.rs"),
    include_str!("verilator.rs"),
    include_str!("wrapper.rs"),
];

/// A compiled design in the cache, safe from trimming while this lives.
#[derive(Debug)]
pub struct Build {
    entry: Entry,
    pub manifest: Manifest,
}

impl Build {
    /// What [`Model::load`](crate::Model::load) takes.
    pub fn directory(&self) -> &Path {
        &self.entry.path
    }
}

/// Compiles a design, or finds it in the cache without starting a process. `announce` hears of
/// each slow step.
pub fn compile(sources: &Sources, cache: &Cache, announce: &dyn Fn(&str)) -> Result<Build> {
    let contents: Vec<_> =
        sources.files.iter().map(|file| vet(&sources.root, file)).collect::<Result<_>>()?;
    let toolchain = Toolchain::find()?;
    let recipe = serde_json::to_string(sources)
        .map_err(|_| Error::Input("a path is not valid UTF-8; rename it".into()))?;
    let key = digest(format!(
        "{} {recipe} {contents:?} {}",
        Runtime::key(&toolchain)?,
        PIPELINE.concat()
    ));

    let fits = |entry: &Path| {
        Inputs::unchanged(entry, &sources.root)
            && entry.join(LIBRARY).is_file()
            && read_manifest(entry).is_ok()
    };
    let entry = cache.entry(&key, fits, |directory| {
        let runtime = Runtime::get(&toolchain, cache, announce)?;
        announce("compiling");
        let scratch = directory.join("scratch");
        let inputs = compile_object(&runtime, sources, &scratch, directory)?;
        link_library(&runtime, &scratch.join(OBJECT), &directory.join(LIBRARY))?;
        fs::remove_dir_all(&scratch).cannot("remove", &scratch)?;
        inputs.store(directory).cannot("write to", directory)
    })?;
    Ok(Build { manifest: read_manifest(&entry.path)?, entry })
}

/// For a build script: compiles a design and links it into the crate, for
/// [`linked_model!`](crate::linked_model).
pub fn link(sources: &Sources, out_dir: &Path) -> Result<()> {
    for variable in ["VERILATOR", "VERILATOR_ROOT", "CXX"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let toolchain = Toolchain::find()?;
    let runtime = Runtime::get(&toolchain, &Cache::at(out_dir.to_owned()), &|_| ())?;
    let scratch = out_dir.join("scratch");
    compile_object(&runtime, sources, &scratch, out_dir)?;
    for file in read_manifest(out_dir)?.files.keys().chain([&toolchain.verilator_binary()]) {
        println!("cargo::rerun-if-changed={}", sources.root.join(file).display());
    }
    cc::Build::new()
        .cpp(true)
        .object(scratch.join(OBJECT))
        .objects(runtime.objects())
        .try_compile("stallproof-design")
        .map_err(|error| Error::Machine(error.to_string()))
}

pub(crate) fn read_manifest(directory: &Path) -> Result<Manifest> {
    let path = directory.join(MANIFEST);
    serde_json::from_slice(&fs::read(&path).cannot("load", &path)?).cannot("load", &path)
}

/// Refuses a file that Verilator would misread, and returns its digest.
fn vet(root: &Path, file: &Path) -> Result<String> {
    let name = file.display();
    if file.extension().is_some_and(|extension| {
        ["c", "cc", "cpp", "vhd", "vhdl"].iter().any(|other| extension == *other)
    }) {
        refuse!("{name} is not Verilog or SystemVerilog, which is all that stallproof compiles");
    }
    let mut start = Vec::new();
    let opened = fs::File::open(root.join(file)).cannot_read(file)?;
    opened.take(2).read_to_end(&mut start).cannot_read(file)?;
    if let [0xff, 0xfe] | [0xfe, 0xff] = start[..] {
        refuse!("{name} is saved as UTF-16, which Verilator cannot read; save it as UTF-8");
    }
    digest_file(&root.join(file)).cannot_read(file)
}

/// Leaves the design's object file in `scratch`, and its manifest in `directory`.
fn compile_object(
    runtime: &Runtime,
    sources: &Sources,
    scratch: &Path,
    directory: &Path,
) -> Result<Inputs> {
    let (manifest, inputs, unit) = loop {
        let start = SystemTime::now();
        let _ = fs::remove_dir_all(scratch);
        fs::create_dir_all(scratch).cannot("create", scratch)?;
        let (manifest, inputs, unit) = translate(runtime, sources, scratch)?;
        if !inputs.edited_since(&sources.root, start) {
            break (manifest, inputs, unit);
        }
    };
    // Verilator's output is not ours to keep free of warnings.
    succeed(runtime.compiler().args(["-w", "-c"]).arg(unit).arg("-o").arg(scratch.join(OBJECT)))?;
    let text = serde_json::to_vec(&manifest).cannot("write to", directory)?;
    fs::write(directory.join(MANIFEST), text).cannot("write to", directory)?;
    Ok(inputs)
}

/// Turns the RTL into one C++ translation unit, whose path comes last.
fn translate(
    runtime: &Runtime,
    sources: &Sources,
    scratch: &Path,
) -> Result<(Manifest, Inputs, PathBuf)> {
    let (plain, aliases) = &Aliases::of(sources, scratch)?;
    let verilator = &Verilator { runtime, sources: plain, aliases };
    let outline = Outline::read(verilator)?;
    let top = outline.top();
    let overrides = Overrides::sort(&outline, &sources.parameters)?;

    // Always traceable: a second build for waveforms would power up with other random bits, and
    // might not fail at all.
    let mut flags: Vec<OsString> = ["--trace", "--trace-max-array", "64"].map(Into::into).into();
    let module = if overrides.need_wrapper() {
        flags.push(wrapper::write(verilator, &outline, &overrides, scratch)?.into());
        wrapper::MODULE
    } else {
        flags.extend(overrides.flags());
        &top.name
    };
    let generated = scratch.join("cpp");
    let warnings = verilator.translate(module, &flags, &generated)?;

    let read = verilator.files_read(&generated, scratch)?;
    let inputs = Inputs::of(sources, &read);
    let classes = Classes::read(&generated)?;
    let ports = classes.top_ports(top)?;
    let code = adapter::generated_code(&generated)?;
    let unit = generated.join("unit.cc");
    fs::write(&unit, aliases.restore(&adapter::unit(&code, &ports, &classes)))
        .cannot("write", &unit)?;
    let ports: Vec<_> = ports.into_iter().map(|(port, _)| port).collect();
    let manifest = Manifest {
        top: top.name.clone(),
        falling_edge: edges::falling_only(&code, &ports),
        ports,
        files: read
            .into_iter()
            .filter_map(|file| Some((file.clone(), inputs.digest_of(&file)?)))
            .collect(),
        hidden: hidden::find(&generated, &code, &classes),
        verilator: runtime.about.version.clone(),
        warnings,
    };
    Ok((manifest, inputs, unit))
}

fn link_library(runtime: &Runtime, object: &Path, library: &Path) -> Result<()> {
    let mut command = runtime.toolchain.compiler();
    command
        .args(["-shared", "-pthread"])
        .arg(object)
        .args(runtime.objects())
        .arg("-o")
        .arg(library);
    if cfg!(target_os = "linux") {
        command.args(["-Wl,--no-undefined,--gc-sections", "-s"]);
    }
    let output = run(command.env("LC_ALL", "C"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    if let Some((_, missing)) =
        said.lines().find_map(|line| line.split_once("undefined reference to "))
    {
        refuse!(
            "the RTL calls {missing}, a DPI or simulator function that stallproof does not link; \
             leave the call out with a define, such as -D SYNTHESIS"
        );
    }
    if !output.status.success() {
        return Err(failure(&command, &output));
    }
    // The entry is about to be named, and must be whole even if the power fails.
    fs::File::open(library).and_then(|file| file.sync_all()).cannot("write", library)
}
