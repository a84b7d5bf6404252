//! `stallproof.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use stallproof_support::text::list;
use stallproof_support::{Error, Result, files, nearest, refuse};

use super::{Design, MAX_REPLAY_BUDGET, Policy, Settings};

pub const CONFIG_FILE: &str = "stallproof.toml";
pub const CONFIG_VERSION: u32 = 1;
const MAX_DESIGNS: usize = 100_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    gate: Policy,
    #[serde(default)]
    design: BTreeMap<String, Settings>,
}

#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "the gate reads the other fields"))]
pub struct Config {
    pub root: PathBuf,
    pub policy: Policy,
    /// By name, with each matrix expanded.
    pub designs: Vec<Design>,
}

impl Config {
    /// The config in `directory` or the nearest one above it.
    pub fn find(directory: &Path) -> Result<Self> {
        let Some(root) = directory.ancestors().find(|root| root.join(CONFIG_FILE).exists()) else {
            refuse!(
                "there is no {CONFIG_FILE} in {} or above it; write one with `stallproof init FILES`, or give `check` the RTL files",
                directory.display()
            );
        };
        let path = root.join(CONFIG_FILE);
        Self::parse(&files::read(&path, files::LIMIT_MIB)?, &files::from_here(&path), root)
    }

    /// `label` names the text in errors.
    pub fn parse(text: &str, label: &Path, root: &Path) -> Result<Self> {
        let Document { gate: policy, design: tables, .. } =
            parse_toml(text, label, CONFIG_VERSION)?;
        let label = label.display();
        if !(1..=MAX_REPLAY_BUDGET).contains(&policy.replay_budget) {
            refuse!(
                "{label}: replay_budget is {}, and its limits are 1 and {MAX_REPLAY_BUDGET}",
                policy.replay_budget
            );
        }
        let mut designs = Vec::new();
        for (name, settings) in tables {
            let room = MAX_DESIGNS - designs.len();
            let expanded = settings.validate().and_then(|()| expand(&name, settings, room));
            let expanded = expanded
                .map_err(|error| Error::Input(format!("{label}: design `{name}`: {error}")))?;
            designs.extend(expanded.into_iter().map(|(name, settings)| {
                Design::with(name, root.to_owned(), settings).seed(policy.seed)
            }));
        }
        designs.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some(twins) = designs.windows(2).find(|pair| pair[0].name == pair[1].name) {
            refuse!(
                "{label}: two designs are named `{}`; a matrix may list a value only once",
                twins[0].name
            );
        }
        Ok(Self { root: root.to_owned(), policy, designs })
    }

    /// The designs that `wanted` names, or all of them.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<&Design>> {
        let names: Vec<_> = self.designs.iter().map(|design| design.name.as_str()).collect();
        let chosen = select_names(&names, wanted)?;
        Ok(self
            .designs
            .iter()
            .filter(|design| chosen.binary_search(&design.name.as_str()).is_ok())
            .collect())
    }
}

/// The `names` that `wanted` picks, in their order. A matrix's name picks all of its designs.
pub fn select_names<'a>(names: &[&'a str], wanted: &[String]) -> Result<Vec<&'a str>> {
    if names.is_empty() {
        refuse!("{CONFIG_FILE} has no design; add a [design.NAME] table");
    }
    let picks = |wanted: &str, name: &str| {
        name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    };
    if let Some(unknown) =
        wanted.iter().find(|wanted| !names.iter().any(|name| picks(wanted, name)))
    {
        refuse!("there is no design `{unknown}`{}", nearest(unknown, names.iter().copied()));
    }
    Ok(names
        .iter()
        .copied()
        .filter(|name| wanted.is_empty() || wanted.iter().any(|wanted| picks(wanted, name)))
        .collect())
}

/// One design for each combination in the matrix, named as in `fifo[DEPTH=4,WIDTH=8]`.
fn expand(name: &str, mut settings: Settings, room: usize) -> Result<Vec<(String, Settings)>> {
    let matrix = std::mem::take(&mut settings.build.matrix);
    if name.trim().is_empty() {
        refuse!("a design needs a name");
    }
    if matrix
        .values()
        .try_fold(1_usize, |size, values| size.checked_mul(values.len()))
        .is_none_or(|size| size > room)
    {
        refuse!("the matrix passes the limit of {MAX_DESIGNS} designs");
    }
    let mut designs = vec![settings];
    for (parameter, values) in &matrix {
        if values.is_empty() || designs[0].build.parameters.contains_key(parameter) {
            refuse!(
                "matrix.{parameter} needs at least one value, and must not be in `parameters` too"
            );
        }
        let with = |settings: &Settings, value: &super::Scalar| {
            let mut settings = settings.clone();
            settings.build.parameters.insert(parameter.clone(), value.clone());
            settings
        };
        designs = designs
            .iter()
            .flat_map(|settings| values.iter().map(|value| with(settings, value)))
            .collect();
    }
    let label = |settings: &Settings| {
        let values = list(
            matrix
                .keys()
                .map(|parameter| format!("{parameter}={}", settings.build.parameters[parameter])),
        );
        if matrix.is_empty() {
            name.to_owned()
        } else {
            format!("{name}[{}]", values.replace(", ", ","))
        }
    };
    Ok(designs.into_iter().map(|settings| (label(&settings), settings)).collect())
}

/// Parses TOML in a format whose `version` this release knows. An error gives its line, and for an
/// unknown key or word the nearest known one.
pub fn parse_toml<T: DeserializeOwned>(text: &str, label: &Path, version: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<u64>,
    }
    let explain = |error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or("");
        let line = before.matches('\n').count();
        let message = error.message().trim();
        let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
        let cause = match (message.split(" `").next(), &quoted[..]) {
            (Some("unknown field"), [key, known @ ..]) => {
                format!("unknown key `{key}`{}", nearest(key, known.iter().copied()))
            }
            (Some("unknown variant"), [word, known @ ..]) => {
                format!("unknown value `{word}`{}", nearest(word, known.iter().copied()))
            }
            _ => format!("{message}, in `{:.80}`", text.lines().nth(line).unwrap_or("").trim()),
        };
        Error::Input(format!("{}:{}: {cause}", label.display(), line + 1))
    };
    files::check_version(
        label,
        toml::from_str::<Versioned>(text).map_err(explain)?.version,
        version,
    )?;
    toml::from_str(text).map_err(explain)
}
