//! A design that is ready to run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use stallproof_sim::{Build, Cache, Drive, Manifest, PortReader, Sources, compile_if};
use stallproof_support::{IoContext, Result, digest_file};

use super::against::{self, ReferenceSources};
use super::options::Options;
use super::worker::{BUNDLED, Event, Halt, Reply, Request, Worker};
use crate::catalogue::{Refusable, Refusal};
use crate::design::{self, Design, Item};
use crate::interface::{Interface, SinkId, SourceId, addition};
use crate::trial::{Plan, References};

pub struct Compiled {
    pub manifest: Manifest,
    /// The RTL and the file lists that named it, with their digests.
    pub files: BTreeMap<PathBuf, String>,
    /// `None` for the design that is linked in.
    build: Option<Build>,
    /// The module that `--against` names.
    pub reference: Option<Box<Against>>,
}

pub struct Against {
    build: Build,
    /// Its RTL and file lists, with their digests.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only a lock pins them"))]
    pub files: BTreeMap<PathBuf, String>,
    /// Its top module, with what sets it apart from the design.
    name: String,
}

impl Compiled {
    pub fn new(design: &Design, announce: &dyn Fn(&str)) -> Result<Self> {
        let computed: Vec<_> = design.functions.keys().cloned().collect();
        // Yosys can take half a minute over a payload that is past the limit, so that is refused first.
        let accept = |manifest: &Manifest| match addition(manifest, &design.settings, &computed) {
            Err(refused) if refused.reason == Refusal::TooLarge => Err(refused.into()),
            addition => Ok(addition.unwrap_or_default()),
        };
        let compiled = Self::read_by(design, announce, &accept)?;
        let reference = Against::new(design, &compiled, announce, &accept)?.map(Box::new);
        Ok(Self { reference, ..compiled })
    }

    /// The design with the ports that it declares: no struct is opened, and no RAM attached.
    pub fn as_declared(design: &Design) -> Result<Self> {
        Self::read_by(design, &|_| (), &|_| Ok(None))
    }

    fn read_by(design: &Design, announce: &dyn Fn(&str), accept: PortReader) -> Result<Self> {
        design.error.clone().map_or_else(|| design.settings.validate(), Err)?;
        let (sources, lists) = design::resolve(&design.root, &design.settings)?;
        let cache = Cache::from_env()?;
        let build = compile_if(&sources, &cache, announce, accept)?;
        if build.is_from_vhdl() && build.manifest.ram.is_some() {
            // GHDL's simulation has no RAM, so it is compared with a build that has none.
            Self::as_declared(design)?;
        } else {
            compare_with_vhdl(&build, design, &cache)?;
        }
        let files = with_lists(&build, &design.root, lists)?;
        Ok(Self { manifest: build.manifest.clone(), files, build: Some(build), reference: None })
    }

    /// Refuses a failure of a VHDL design if GHDL's simulation does otherwise on the same inputs.
    pub(super) fn confirm(&self, interface: &Interface, waveform: &std::path::Path) -> Result<()> {
        // The ports of an attached RAM are not at the top of the waveform.
        match self.build.as_ref().filter(|it| it.is_from_vhdl() && it.manifest.ram.is_none()) {
            Some(build) => build.confirm_with_vhdl(&drives(interface), waveform),
            None => Ok(()),
        }
    }

    /// The buffer in `rtl/`, which the build script compiled.
    #[cfg(feature = "cli")]
    pub fn bundled() -> Self {
        let manifest = bundled_model().manifest().clone();
        Self { files: manifest.files.clone(), manifest, build: None, reference: None }
    }

    pub fn is_bundled(&self) -> bool {
        self.build.is_none()
    }

    pub fn interface(&self, design: &Design) -> Result<Interface> {
        let plain = infer(&self.manifest, &design.as_plain());
        let transform = || infer(&self.manifest, &design.as_transform());
        Ok(match plain {
            _ if design.is_transform() => transform(),
            // A block in which nothing pairs computes all that it gives.
            Err(refused) if design.settings.ports.kind.is_none() && refused.is_about_payload() => {
                transform().ok().filter(|it| !it.has_named_pairs).ok_or(refused)
            }
            plain => plain,
        }?)
    }

    pub(super) fn plan(&self, design: &Design, options: &Options) -> Refusable<Plan> {
        let interface = infer(&self.manifest, design)?;
        let mut references = References::default();
        if design.is_transform() {
            if let Some(Against { build, name, .. }) = self.reference.as_deref() {
                let binding = interface.bind(&build.manifest, name.clone())?;
                references.module = Some((build.directory().to_owned(), binding));
            }
            let vectors = design.settings.reference.vectors.as_ref();
            references.vectors =
                vectors.map(|file| (design.root.join(file), file.display().to_string()));
            references.functions = design.functions.keys().cloned().collect();
        }
        Ok(Plan {
            interface,
            references,
            settings: design.settings.clone(),
            seed: design.seed,
            jobs: options.jobs,
            only: options.only,
            shares: options.shares,
            is_verbose: tracing::enabled!(tracing::Level::DEBUG),
        })
    }

    pub fn start(&self, directory: &std::path::Path, timeout: Option<f64>) -> Result<Worker> {
        let model =
            self.build.as_ref().map_or(BUNDLED.as_ref(), |build| build.directory().as_os_str());
        Worker::start(model, directory, timeout.map(Duration::from_secs_f64))
    }

    /// Has a fresh process answer one request. Returns how that ended, and what the design printed.
    pub fn run(
        &self,
        design: &Design,
        interface: &Interface,
        options: &Options,
        request: &Request,
        mut hear: impl FnMut(Event),
    ) -> Result<(Result<Reply, Halt>, String)> {
        let mut worker = self.start(
            options.directory.as_ref().unwrap_or(&design.root),
            design.settings.budget.timeout,
        )?;
        let mut reply = worker.ask(request)?;
        loop {
            reply = match reply {
                Ok(Reply::Event(event)) => {
                    hear(event);
                    worker.next()?
                }
                Ok(Reply::Compute(rows)) => {
                    worker.ask(&Request::Computed(compute(design, interface, &rows)))?
                }
                ending => return Ok((ending, worker.finish())),
            };
        }
    }
}

impl Against {
    /// Compiles the reference of a design that has been compiled, if it has one.
    fn new(
        design: &Design,
        dut: &Compiled,
        announce: &dyn Fn(&str),
        accept: PortReader,
    ) -> Result<Option<Self>> {
        let found = against::reference_sources(design, &dut.manifest.top, dut.files.keys())?;
        let Some(ReferenceSources { sources, lists, revision }) = found else { return Ok(None) };
        let cache = Cache::from_env()?;
        let compile = |sources: &Sources| compile_if(sources, &cache, announce, accept);
        // Among several modules, the one with the design's own name is meant.
        let namesake = || Sources { top: Some(dut.manifest.top.clone()), ..sources.clone() };
        let build = compile(&sources).or_else(|error| match sources.top {
            None if error.is_input() => compile(&namesake()).map_err(|_| error),
            _ => Err(error),
        });
        let build = build.map_err(|error| against::explain(revision.as_ref(), error))?;
        compare_with_vhdl(&build, design, &cache)?;
        let files = with_lists(&build, &sources.root, lists)?;
        revision.iter().try_for_each(|revision| revision.require_own(files.keys()))?;
        let stated = &design.settings.reference;
        let parameters =
            stated.against_parameter.iter().map(|(name, value)| format!(" {name}={value}"));
        let at = stated.revision().map(|revision| format!(" at {revision}"));
        let name = [build.manifest.top.clone()].into_iter().chain(parameters).chain(at).collect();
        Ok(Some(Self { build, files, name }))
    }
}

/// Checks that GHDL's Verilog is the VHDL, for a design that will get a verdict.
fn compare_with_vhdl(build: &Build, design: &Design, cache: &Cache) -> Result<()> {
    let interface = || {
        infer(&build.manifest, design).or_else(|_| infer(&build.manifest, &design.as_transform()))
    };
    match build.is_from_vhdl().then(interface) {
        Some(Ok(interface)) => build.compare_with_vhdl(&drives(&interface), cache),
        _ => Ok(()),
    }
}

/// The files that a build read, and the lists that named them, with their digests.
fn with_lists(
    build: &Build,
    root: &Path,
    lists: Vec<PathBuf>,
) -> Result<BTreeMap<PathBuf, String>> {
    let mut files = build.manifest.files.clone();
    for list in lists {
        files.insert(list.clone(), digest_file(&root.join(&list)).cannot_read(&list)?);
    }
    Ok(files)
}

fn infer(manifest: &Manifest, design: &Design) -> Refusable<Interface> {
    let computed: Vec<_> = design.functions.keys().cloned().collect();
    crate::interface::infer(manifest, &design.settings, &computed)
}

/// The clocks and the resets.
fn drives(interface: &Interface) -> Vec<Drive> {
    let clocks = interface.clocks.iter().map(|clock| (clock.pin, true));
    (clocks.chain(interface.resets.iter().map(|reset| (reset.pin, false))))
        .map(|(pin, is_clock)| Drive {
            port: pin.signal.port,
            bit: pin.signal.low,
            is_clock,
            rest: pin.inverted,
        })
        .collect()
}

/// For each of the source's rows, a row of the sink with what the user's functions give.
fn compute(design: &Design, interface: &Interface, rows: &[u64]) -> Vec<u64> {
    let (source, sink) = (&interface.sources[SourceId::FIRST], &interface.sinks[SinkId::FIRST]);
    let fields: Vec<_> = source
        .fields
        .iter()
        .map(|field| (interface.name(field.signal), field.words.clone()))
        .collect();
    let mut outputs = vec![0; rows.len() / source.words() * sink.words()];
    for field in &sink.fields {
        let Some(function) = design.functions.get(&interface.name(field.signal)) else { continue };
        for (words, output) in rows.chunks(source.words()).zip(outputs.chunks_mut(sink.words())) {
            output[field.words.clone()].copy_from_slice(
                &function(Item { fields: &fields, words }).words(field.signal.width),
            );
        }
    }
    outputs
}

#[cfg(feature = "cli")]
pub fn bundled_model() -> stallproof_sim::Model {
    stallproof_sim::linked_model!()
}
