//! The text that `init` writes.

use stallproof_support::{Error, Result};

use crate::design::{CONFIG_VERSION, Settings};

/// One `[design.NAME]`.
pub struct DesignTable {
    pub name: String,
    pub own: Settings,
    /// The keys that hold the block to what it does now, or why there are none.
    pub measured: Result<Settings, String>,
    /// What was inferred, as labelled lines.
    pub ports: Vec<(String, String)>,
    /// The text of the file that its key `vectors` names, if that is yet to be written.
    pub vectors: Option<String>,
}

impl DesignTable {
    /// Keeps only those of the measured keys that add to what is `stated`.
    pub fn new(
        name: &str,
        mut own: Settings,
        stated: &Settings,
        mut measured: Result<Settings, String>,
        ports: Vec<(String, String)>,
    ) -> Self {
        if let Ok(Settings { contract, ports, .. }) = &mut measured {
            let stated = &stated.contract;
            contract.capacity.take_if(|_| stated.capacity.is_some());
            contract.latency.take_if(|_| stated.latency.is_some());
            contract.throughput.take_if(|_| stated.throughput.is_some());
            contract.fair.take_if(|_| stated.fair.is_some());
            contract.registered.retain(|port| !stated.registered.contains(port));
            // TOML allows a key only once, so the user's `registered` joins the measured one.
            contract.registered.splice(..0, std::mem::take(&mut own.contract.registered));
            own.ports.ignore.extend_from_slice(&ports.ignore);
        }
        Self { name: name.to_owned(), own, measured, ports, vectors: None }
    }

    fn key(&self) -> String {
        let is_bare = self.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        if is_bare { self.name.clone() } else { toml::Value::from(&*self.name).to_string() }
    }

    fn table(&self) -> Result<String> {
        let mut text = format!("\n[design.{}]\n{}", self.key(), keys(&self.own)?);
        if let Ok(Settings { contract, .. }) = &self.measured {
            let keys = keys(&Settings { contract: contract.clone(), ..Settings::default() })?;
            if !keys.is_empty() {
                text +=
                    &format!("# As measured. A change in any of these fails the check.\n{keys}");
            }
        }
        text += "# Inferred from the ports. To overrule it, use `ports`, `tie` and `ignore`.\n";
        let inferred = self
            .ports
            .iter()
            .map(|(label, text)| format!("#   {label:6} {}\n", text.escape_debug()));
        Ok(text + &inferred.collect::<String>())
    }
}

fn keys(settings: &Settings) -> Result<String> {
    let table = toml::Table::try_from(settings)
        .map_err(|error| Error::Input(format!("cannot write the design as TOML: {error}")))?;
    let mut keys: Vec<_> = table.into_iter().collect();
    keys.sort_by_key(|(key, _)| (key != "sources", key != "top"));
    Ok(keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect())
}

pub fn tables(entries: &[DesignTable]) -> Result<String> {
    entries.iter().map(DesignTable::table).collect()
}

/// A whole config, with comments that show the other keys.
pub fn config(entries: &[DesignTable]) -> Result<String> {
    let (tables, last) =
        (tables(entries)?, entries.last().map(DesignTable::key).unwrap_or_default());
    Ok(format!(
        r#"# `stallproof check` runs every design here. Paths are relative to this file.
version = {CONFIG_VERSION}

[gate]
# owner_host = "ci-a"          # the one host that may freeze a flake
# replay_budget = 3            # attempts at a red run, the first included

# [defaults]                   # keys that every design starts with
{tables}
# tolerate = ["short_reset"]   # fail unless it withstands this
# fixtures = ["tb/vectors"]    # files that `lock` pins beside the RTL
# rtl = "patch"                # let patches change the RTL without a new lock

# [design.{last}.regression]
# command = "make -C tb"       # any simulator run, for `gate` to triage
# junit = "tb/results.xml"
"#
    ))
}
