//! The one pipeline from RTL to machine code, for run time and for build scripts.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use stallproof_support::tool::{failure, run, run_on_input};
use stallproof_support::{Error, IoContext, Result, digest, digest_file, refuse};

use crate::additions::{Answers, PortReader};
use crate::cache::{Entry, Inputs};
use crate::limits::limit_cpu;
use crate::sources::FileKind;
use crate::verilator::{GOLD, LIBRARY, Runtime, Translation, View, rename_signals, translate};
use crate::vhdl::Synthesised;
use crate::{Cache, Drive, Manifest, NoNetlistCause, Sources, Toolchain, yosys};

const MOST_CPU_SECONDS: u64 = 600;

/// A change to this crate may change what a design compiles to, so it is in every key.
pub(crate) const SOURCE_HASH: &str = env!("SOURCE_HASH");

/// A compiled design in the cache, safe from trimming while this lives.
#[derive(Debug)]
pub struct Build {
    entry: Entry,
    pub manifest: Manifest,
    vhdl: Option<Synthesised>,
}

impl Build {
    /// What [`Model::load`](crate::Model::load) takes.
    pub fn directory(&self) -> &Path {
        &self.entry.path
    }

    pub fn is_from_vhdl(&self) -> bool {
        self.vhdl.is_some()
    }

    /// Refuses a design from VHDL unless the model does what GHDL's simulation does.
    pub fn compare_with_vhdl(&self, drives: &[Drive], cache: &Cache) -> Result<()> {
        self.vhdl.as_ref().map_or(Ok(()), |vhdl| vhdl.compare(self.directory(), drives, cache))
    }

    /// The same, on the inputs of a failure's waveform.
    pub fn confirm_with_vhdl(&self, drives: &[Drive], waveform: &Path) -> Result<()> {
        self.vhdl
            .as_ref()
            .map_or(Ok(()), |vhdl| vhdl.compare_on(self.directory(), drives, waveform))
    }
}

/// Compiles a design, or finds it in the cache without starting a process. `announce` hears of
/// each slow step.
pub fn compile(sources: &Sources, cache: &Cache, announce: &dyn Fn(&str)) -> Result<Build> {
    compile_if(sources, cache, announce, &|_| Ok(None))
}

/// As [`compile`], but `accept` may refuse the design by its ports, or add to its wrapper, before
/// the slow tools start.
pub fn compile_if(
    sources: &Sources,
    cache: &Cache,
    announce: &dyn Fn(&str),
    accept: PortReader,
) -> Result<Build> {
    let contents = vet(sources)?;
    let toolchain = Toolchain::find()?;
    if sources.files_of(FileKind::Vhdl).next().is_some() {
        let vhdl = Synthesised::new(sources, cache, announce)?;
        let build = compile_if(&vhdl.verilog(), cache, announce, accept)?;
        // Verilator's warnings are about Verilog that the user never sees.
        let manifest = Manifest {
            files: vhdl.files(),
            unchecked_architectures: vhdl.unchecked_architectures(),
            warnings: String::new(),
            ..build.manifest
        };
        return Ok(Build { entry: build.entry, manifest, vhdl: Some(vhdl) });
    }
    let recipe = serde_json::to_string(sources)
        .map_err(|_| Error::Input("a path is not valid UTF-8; rename it".into()))?;
    let tools = [Runtime::key(&toolchain)?, yosys::identity()?];
    let structs = sources.structs_to_split();
    let key = digest(format!("{tools:?} {recipe} {structs:?} {contents:?} {SOURCE_HASH}"));

    let fits = |entry: &Path| {
        Inputs::unchanged(entry, &sources.root) && Answers::are_those_of(accept, entry)
    };
    let entry = cache.entry(&key, fits, |directory| {
        let runtime = Runtime::get(&toolchain, cache, announce)?;
        announce("compiling");
        let scratch = directory.join("scratch");
        let (inputs, objects) = compile_object(&runtime, sources, accept, &scratch, directory)?;
        link_library(&runtime, &objects, &directory.join(LIBRARY))?;
        fs::remove_dir_all(&scratch).cannot("remove", &scratch)?;
        inputs.map_or(Ok(()), |inputs| inputs.store(directory).cannot("write to", directory))
    })?;
    Ok(Build { manifest: Manifest::load(&entry.path)?, entry, vhdl: None })
}

/// For a build script: compiles a design and links it into the crate, for
/// [`linked_model!`](crate::linked_model).
pub fn link(sources: &Sources, out_dir: &Path) -> Result<()> {
    for variable in ["VERILATOR", "VERILATOR_ROOT", "CXX", "YOSYS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let toolchain = Toolchain::find()?;
    let runtime = Runtime::get(&toolchain, &Cache::at(out_dir.to_owned()), &|_| ())?;
    let scratch = out_dir.join("scratch");
    let (_, objects) = compile_object(&runtime, sources, &|_| Ok(None), &scratch, out_dir)?;
    for file in Manifest::load(out_dir)?.files.keys().chain([&toolchain.verilator_binary()]) {
        println!("cargo::rerun-if-changed={}", sources.root.join(file).display());
    }
    yosys::rerun_if_changed();
    if let Some(name) = runtime.system_library() {
        println!("cargo::rustc-link-lib={name}");
    }
    cc::Build::new()
        .cpp(true)
        .objects(objects)
        .objects(runtime.objects())
        .try_compile("stallproof-design")
        .map_err(|error| Error::Machine(error.to_string()))
}

/// Refuses a named file that is missing or that Verilator would misread. Returns their digests.
pub fn vet(sources: &Sources) -> Result<Vec<String>> {
    let files = sources.files.iter().chain(&sources.libraries);
    files.map(|file| vet_file(&sources.root, file)).collect()
}

fn vet_file(root: &Path, file: &Path) -> Result<String> {
    let name = file.display();
    let mut start = Vec::new();
    let opened = fs::File::open(root.join(file)).cannot_read(file)?;
    opened.take(2).read_to_end(&mut start).cannot_read(file)?;
    if let [0xff, 0xfe] | [0xfe, 0xff] = start[..] {
        refuse!(
            "{name} is saved as UTF-16, which Verilator and GHDL cannot read; save it as UTF-8"
        );
    }
    digest_file(&root.join(file)).cannot_read(file)
}

/// Leaves the design's object files in `scratch`, and its manifest and netlist in `directory`.
/// Returns no inputs if Yosys crashed, so that the next run does not take this build.
fn compile_object(
    runtime: &Runtime,
    sources: &Sources,
    accept: PortReader,
    scratch: &Path,
    directory: &Path,
) -> Result<(Option<Inputs>, Vec<PathBuf>)> {
    let start = SystemTime::now();
    let (mut wrapped, mut answers) = (sources.clone(), Answers::default());
    let Translation { manifest, unit, dpi_objects, elaboration } = loop {
        let translation = translate(runtime, &wrapped, scratch)?;
        if !answers.ask(accept, &translation.manifest, &mut wrapped)? {
            break translation;
        }
    };
    let (object, is_alone) = (scratch.join("model.o"), dpi_objects.is_empty());

    // Synthesis may include files that simulation does not.
    let mut read: Vec<_> = manifest.files.keys().cloned().collect();
    let (compiled, netlist) = std::thread::scope(|scope| {
        let compiling = scope.spawn(|| compile_unit(runtime, &unit, &object, is_alone));
        let texts = [View::Synthesis, View::Simulation].into_iter().map(|view| {
            let (text, files) = elaboration.text(runtime, view, yosys::TOP, &manifest.ports)?;
            read.extend(files);
            Ok(text)
        });
        let netlist = yosys::read(texts, &manifest.ports, &sources.root);
        (compiling.join().expect("no panic"), netlist)
    });
    let inputs = Inputs::of(sources, &read);
    if inputs.edited_since(&sources.root, start) {
        return compile_object(runtime, sources, accept, scratch, directory);
    }
    let netlist = compiled.and(netlist)?;
    yosys::store(&netlist, directory)?;
    manifest.store(directory)?;
    answers.store(directory)?;
    let has_crashed = netlist.is_err_and(|why| why.cause == NoNetlistCause::YosysCrashed);
    Ok(((!has_crashed).then_some(inputs), [dpi_objects, vec![object]].concat()))
}

/// If none of the user's C code may call into the unit, the functions that it does not use are dropped.
fn compile_unit(runtime: &Runtime, unit: &Path, object: &Path, is_alone: bool) -> Result<()> {
    let mut compiler = runtime.compiler();
    compiler.args(is_alone.then_some("-fwhole-program"));
    // Verilator's output is not ours to keep free of warnings.

    compiler.args(["-w", "-c"]).arg(unit).arg("-o").arg(object);
    let mut output = run_on_input(limit_cpu(&mut compiler, MOST_CPU_SECONDS))?;
    // The CPU limit kills the compiler's child process, so it shows only in the message.
    if String::from_utf8_lossy(&output.stderr).contains("CPU time limit exceeded") {
        refuse!(
            "the C++ compiler did not finish in {MOST_CPU_SECONDS} s; check the design at a smaller size"
        );
    }
    if !output.status.success() {
        // Only the compiler knows every name that C++ and its headers have taken.
        rename_signals(unit)?;
        output = run(&mut compiler)?;
    }
    if output.status.success() { Ok(()) } else { Err(failure(&compiler, &output)) }
}

fn link_library(runtime: &Runtime, objects: &[PathBuf], library: &Path) -> Result<()> {
    let mut command = runtime.toolchain.compiler();
    command
        .args(["-shared", "-pthread"])
        .args(runtime.about.has_gold.then_some(GOLD))
        .args(objects)
        .args(runtime.objects())
        .args(runtime.system_library().map(|name| format!("-l{name}")))
        .arg("-o")
        .arg(library);

    if cfg!(target_os = "linux") {
        command.args(["-Wl,--no-undefined,--gc-sections", "-s"]);
    }
    let output = run_on_input(&mut command)?;
    let said = String::from_utf8_lossy(&output.stderr);
    if let Some((_, missing)) =
        said.lines().find_map(|line| line.split_once("undefined reference to "))
    {
        refuse!(
            "the design calls {missing}, which no source defines; add the C or C++ file that does, \
             or leave the call out with a define, such as -D SYNTHESIS"
        );
    }
    if output.status.success() { Ok(()) } else { Err(failure(&command, &output)) }
}
