//! `init`.

use std::io::Write;

use clap::{ArgMatches, Args};
use stallproof_support::text::printable;
use stallproof_support::{IoContext, Result, files, refuse};

use super::Exit;
use super::console::Console;
use super::flags::{BuildFlags, ContractFlags};
use crate::check::Compiled;
use crate::design::{CONFIG_FILE, CONFIG_VERSION, Design, Settings};
use crate::interface::Interface;

#[derive(Args)]
pub struct Init {
    /// The design's name [default: its top module's]
    #[arg(long, value_name = "NAME")]
    design: Option<String>,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    contract: ContractFlags,
}

impl Init {
    pub fn run(&self, console: &Console, matches: &ArgMatches) -> Result<Exit> {
        let path = console.here.join(CONFIG_FILE);
        if path.symlink_metadata().is_ok() {
            refuse!(
                "{} exists, and is never overwritten; add a [design.NAME] table to it",
                path.display()
            );
        }
        let mut settings = Settings::default();
        settings.build.sources = self.build.sources(matches, &console.here);
        if settings.build.sources.is_empty() {
            refuse!("name the RTL files, as in `stallproof init fifo.sv`");
        }
        self.build.apply(&mut settings, &console.here, &console.here);
        self.contract.apply(&mut settings);
        let mut design = Design::with(String::new(), console.here.clone(), settings);
        let compiled = Compiled::new(&design, &|line| console.progress("init", line))?;
        let interface = compiled.interface(&design)?;
        design.settings.build.top = Some(compiled.manifest.top.clone());

        let name = self.design.as_ref().unwrap_or(&compiled.manifest.top);
        let text = config(name, &design.settings, &interface)
            .map_err(std::io::Error::other)
            .cannot("write", &path)?;
        let mut draft = files::draft(&path)?;
        draft.write_all(text.as_bytes()).cannot("write", &path)?;
        draft.persist_noclobber(&path).cannot("write", &path)?;
        let said =
            format!("wrote {CONFIG_FILE} with the design {name}; `stallproof check` runs it");
        console
            .show(serde_json::json!({"design": name, "config": path}), printable(&said))
            .map(|()| Exit::Success)
    }
}

fn config(
    name: &str,
    settings: &Settings,
    interface: &Interface,
) -> Result<String, toml::ser::Error> {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let name = if is_bare { name.to_owned() } else { toml::Value::from(name).to_string() };
    let mut keys: Vec<_> = toml::Table::try_from(settings)?.into_iter().collect();
    keys.sort_by_key(|(key, _)| (key != "sources", key != "top"));
    let keys: String = keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    let inferred: String = interface
        .describe()
        .iter()
        .map(|(label, text)| format!("#   {label:6} {}\n", text.escape_debug()))
        .collect();
    Ok(format!(
        r#"# `stallproof check` runs every design here. Paths are relative to this file.
version = {CONFIG_VERSION}

[gate]
# owner_host = "ci-a"          # the one host that may freeze a flake
# replay_budget = 3            # attempts at a red run, the first included

[design.{name}]
{keys}
# Inferred from the ports. To overrule it, use `ports`, `tie` and `ignore`.
{inferred}
# capacity = 16                # fail unless it holds exactly this many items
# latency = 1                  # fail unless an item takes this many edges
# ignore = ["m_axis_tid"]      # a sideband that is disabled
# fixtures = ["tb/vectors"]    # files that `lock` pins beside the RTL
# rtl = "patch"                # let patches change the RTL without a new lock

# [design.{name}.regression]
# command = "make -C tb"       # any simulator run, for `gate` to triage
# junit = "tb/results.xml"
"#
    ))
}
