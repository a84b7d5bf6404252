//! The groups of flags that several commands share.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, ValueEnum};
use stallproof_support::files::DEFAULT_OUT;
use stallproof_support::{Result, nearest, refuse};

use super::console::Console;
use crate::check::Options;
use crate::design::{CycleModel, Role, Rule, Scalar, Settings, Value};
use crate::search::Search;
use crate::triage::gate::Project;
use crate::triage::ledger::Ledger;

#[derive(Args)]
#[command(next_help_heading = "Build")]
pub struct BuildFlags {
    /// RTL files, packages first
    files: Vec<String>,
    /// A file list whose paths are relative to the working directory
    #[arg(short = 'f', value_name = "LIST")]
    lists: Vec<String>,
    /// A file list whose paths are relative to the list
    #[arg(short = 'F', value_name = "LIST")]
    relative_lists: Vec<String>,
    /// The top module, if the files have several
    #[arg(long, alias = "top-module", value_name = "MODULE")]
    top: Option<String>,
    /// Set a parameter to a number, a type or an expression
    #[arg(short = 'G', value_name = "NAME=VALUE", value_parser = assignment::<String>)]
    parameters: Vec<(String, String)>,
    /// Search DIR for included files and missing modules
    #[arg(short = 'I', short_alias = 'y', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

impl BuildFlags {
    /// The files and lists in the order given, which clap keeps only as indices.
    pub fn sources(&self, matches: &ArgMatches, here: &Path) -> Vec<String> {
        let groups = [
            ("files", "", &self.files),
            ("lists", "-f ", &self.lists),
            ("relative_lists", "-F ", &self.relative_lists),
        ];
        let mut sources = Vec::new();
        for (id, flag, paths) in groups {
            let spelt =
                paths.iter().map(|path| format!("{flag}{}", within(here, path.as_ref()).display()));
            sources.extend(matches.indices_of(id).into_iter().flatten().zip(spelt));
        }
        sources.sort();
        sources.into_iter().map(|(_, source)| source).collect()
    }

    /// `root` is what the settings' paths are relative to.
    pub fn apply(&self, settings: &mut Settings, here: &Path, root: &Path) {
        settings.top = self.top.clone().or(settings.top.take());
        settings.parameters.extend(
            self.parameters.iter().map(|(name, value)| (name.clone(), Scalar(value.clone()))),
        );
        settings.include_dirs.extend(self.include_dirs.iter().map(|directory| {
            within(root, &if here == root { directory.clone() } else { here.join(directory) })
        }));
        let defines =
            self.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "")));
        settings
            .defines
            .extend(defines.map(|(name, value)| (name.to_owned(), Scalar(value.to_owned()))));
    }
}

/// A path from `root`, if it is under it.
fn within(root: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(root) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_owned(),
        Err(_) => path.to_owned(),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Ports and contract")]
pub struct ContractFlags {
    /// Give a port its role; !PORT inverts it [roles: clock, reset, in_valid, in_ready, in_data,
    /// in_last, in_enable, and the same for out_]
    #[arg(long = "port", value_name = "ROLE=PORT", value_parser = role)]
    ports: Vec<(Role, String)>,
    /// Hold an input at a value
    #[arg(long, value_name = "PORT=VALUE", value_parser = assignment::<Value>)]
    tie: Vec<(String, Value)>,
    /// Leave a sideband out of the comparison
    #[arg(long, value_name = "PORT", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Compare every edge with a cycle-accurate model
    #[arg(long)]
    model: Option<CycleModel>,
    /// The block holds exactly N items
    #[arg(long, value_name = "N")]
    capacity: Option<u32>,
    /// An item shows N edges after the empty block accepts it
    #[arg(long, value_name = "N")]
    latency: Option<u32>,
    /// Data comes on the edge of a read (0) or on the next (1)
    #[arg(long, value_name = "N")]
    read_latency: Option<u32>,
    /// The longest packet to send [default: half the capacity]
    #[arg(long, value_name = "N")]
    max_packet: Option<u32>,
    /// Leave a rule unchecked
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    waive: Vec<Rule>,
    /// The most edges that drain and progress may take [default: 256 and more for a deep block]
    #[arg(long, value_name = "EDGES")]
    bound: Option<u32>,
    /// Cycles in reset [default: 4]
    #[arg(long, value_name = "N")]
    reset_cycles: Option<u32>,
    /// Idle cycles after a reset [default: 1]
    #[arg(long, value_name = "N")]
    idle_cycles: Option<u32>,
}

impl ContractFlags {
    pub fn apply(&self, settings: &mut Settings) {
        settings.ports.retain(|role, _| self.ports.iter().all(|(given, _)| given != role));
        for (role, names) in &self.ports {
            settings.ports.entry(*role).or_default().0.extend(names.split(',').map(String::from));
        }
        settings.tie.extend(self.tie.iter().cloned());
        settings.ignore.extend(self.ignore.iter().cloned());
        settings.waive.extend(&self.waive);
        settings.model = self.model.or(settings.model);
        settings.capacity = self.capacity.or(settings.capacity);
        settings.latency = self.latency.or(settings.latency);
        settings.read_latency = self.read_latency.or(settings.read_latency);
        settings.max_packet = self.max_packet.or(settings.max_packet);
        settings.bound = self.bound.or(settings.bound);
        settings.reset_cycles = self.reset_cycles.or(settings.reset_cycles);
        settings.idle_cycles = self.idle_cycles.or(settings.idle_cycles);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Searches")]
pub struct SearchFlags {
    /// Run one search only
    #[arg(long, value_name = "SEARCH")]
    pub only: Option<Search>,
    /// Sweep all 2^N patterns of N edges [default: 10]
    #[arg(long, value_name = "N")]
    stall_edges: Option<u32>,
    /// The items that the sweep sends [default: 0,9,255,12]
    #[arg(long, value_name = "VALUES", value_delimiter = ',')]
    payload: Option<Vec<Value>>,
    /// Explore's budget of states [default: 1000000, and less for a large design]
    #[arg(long, value_name = "N")]
    max_states: Option<u32>,
    /// Explore's budget of memory [default: 1024]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<u32>,
    /// Fail with `halt` if the searches take longer [default: only if one edge takes 5 s]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
}

impl SearchFlags {
    pub fn apply(&self, settings: &mut Settings) {
        settings.stall_edges = self.stall_edges.or(settings.stall_edges);
        settings.payload = self.payload.clone().or(settings.payload.take());
        settings.max_states = self.max_states.or(settings.max_states);
        settings.max_memory = self.max_memory.or(settings.max_memory);
        settings.timeout = self.timeout.or(settings.timeout);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Run")]
pub struct RunFlags {
    /// Where cases, waveforms, logs and reports go [default: stallproof-out]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many threads to use [default: all cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl RunFlags {
    /// `root` is the project's folder.
    pub fn options<'a>(&self, console: &Console, root: &Path) -> Options<'a> {
        let mut options = Options::new(
            self.out.as_ref().map_or_else(|| root.join(DEFAULT_OUT), |out| console.path(out)),
        );
        options.jobs = self.jobs.map_or(options.jobs, usize::from);
        // Printed commands must work when pasted, even if the program is not on PATH.
        options.program = std::env::args_os()
            .next()
            .map_or(options.program, |program| program.to_string_lossy().into());
        options
    }
}

#[derive(Args)]
pub struct DesignFlags {
    /// Only this design of stallproof.toml; may be repeated
    #[arg(long = "design", value_name = "NAME", allow_hyphen_values = true)]
    pub wanted: Vec<String>,
}

#[derive(Args)]
pub struct HostFlags {
    /// This host's name [default: $STALLPROOF_HOST_ID, or the host name]
    #[arg(long, value_name = "NAME")]
    host_id: Option<String>,
}

impl HostFlags {
    pub fn id(&self) -> Result<String> {
        let from_env = std::env::var("STALLPROOF_HOST_ID").ok().filter(|id| !id.is_empty());
        let id = self
            .host_id
            .clone()
            .or(from_env)
            .unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into());
        if id.trim().is_empty() {
            refuse!("host_id is empty; give --host-id a name");
        }
        Ok(id)
    }
}

#[derive(Args)]
pub struct LedgerFlags {
    /// The ledger's file, or `none` [default: one for the project in the user's data directory]
    #[arg(long, value_name = "PATH")]
    ledger: Option<PathBuf>,
}

impl LedgerFlags {
    /// The ledger to write to, which is started if need be.
    pub fn open(&self, console: &Console, project: &Project) -> Result<Option<Ledger>> {
        match &self.ledger {
            Some(path) if path.as_os_str() == "none" => Ok(None),
            Some(path) => Ledger::open(&console.path(path)).map(Some),
            None => Ledger::open(&Ledger::default_path(&project.identity())?).map(Some),
        }
    }

    /// The ledger to read. One that is named must exist, and needs no project.
    pub fn existing(&self, console: &Console) -> Result<Ledger> {
        let path = match &self.ledger {
            Some(path) => console.path(path),
            None => {
                return Ledger::open(&Ledger::default_path(
                    &Project::open(&console.here, &Default::default())?.identity(),
                )?);
            }
        };
        if !path.exists() {
            refuse!("there is no ledger at {}; `stallproof gate` starts one", path.display());
        }
        Ledger::open(&path)
    }
}

fn assignment<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<(String, T), String> {
    let (name, value) = text.split_once('=').ok_or("it needs an `=` and a value")?;
    Ok((name.to_owned(), value.parse().map_err(|error: T::Err| error.to_string())?))
}

fn role(text: &str) -> Result<(Role, String), String> {
    let (role, port) = assignment::<String>(text)?;
    let known: Vec<_> = Role::value_variants().iter().map(Role::to_string).collect();
    let unknown = |_| {
        format!("there is no role `{role}`{}", nearest(&role, known.iter().map(String::as_str)))
    };
    Ok((Role::from_str(&role, true).map_err(unknown)?, port))
}
