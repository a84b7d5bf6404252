//! `init`.

mod text;
mod transforms;

use std::fs;
use std::io::Write;
use std::path::Path;

use clap::{ArgMatches, Args};
use stallproof_support::text::{count, list, printable};
use stallproof_support::{Error, IoContext, Result, files, refuse};

use self::text::DesignTable;
use super::Exit;
use super::console::Console;
use super::flags::{BuildFlags, ContractFlags, RunFlags};
use super::survey::FolderFlags;
use crate::check::survey::ModuleRow;
use crate::check::{Compiled, Options, Report};
use crate::design::{CONFIG_FILE, Config, Design, Kind, Settings};
use crate::render::survey::SurveyTable;
use crate::triage::out::require_free_for;

#[derive(Args)]
pub struct InitCommand {
    /// The design's name [default: its top module's]
    #[arg(long, value_name = "NAME")]
    design: Option<String>,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    folders: FolderFlags,
    #[command(flatten)]
    contract: ContractFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl InitCommand {
    pub fn run(&self, console: &Console, matches: &ArgMatches) -> Result<Exit> {
        let path = console.here.join(CONFIG_FILE);
        let old =
            path.symlink_metadata().is_ok().then(|| Config::find(&console.here)).transpose()?;
        let mut own = Settings::default();
        own.build.sources = self.build.sources(matches, &console.here);
        if own.build.sources.is_empty() {
            refuse!("name the RTL files or a folder, as in `stallproof init fifo.sv`");
        }
        let folders = self.folders.take(console, &mut own.build.sources)?;
        self.build.apply(&mut own, &console.here, &console.here);
        self.contract.apply(&mut own);
        let options = Options { is_survey: true, ..self.run.options(console, &console.here) };
        let draft = ConfigDraft { old: old.as_ref(), root: &console.here };

        let entries = if folders.is_empty() {
            vec![self.of_files(console, &draft, own, &options)?]
        } else if self.design.is_some() {
            refuse!("--design names one design, and those of a folder take their modules' names");
        } else {
            let mut shared = draft.design(&own);
            // Each module that changes its data gets the key, and is listed for review.
            shared.settings.ports.kind.get_or_insert(Kind::Transform);
            own.ports.kind.take_if(|kind| kind.changes_data());
            let rows =
                self.folders.survey(console, &shared, &folders, options.clone(), &|_| Ok(()))?.rows;
            console.say(SurveyTable(&rows))?;
            let mut errors = rows.iter().filter_map(|row| row.outcome.as_ref().err());
            if let Some(error) = errors.find(|error| !error.is_input()) {
                return Err(error.clone());
            }
            let checked =
                rows.iter().filter(|row| row.outcome.is_ok() && !draft.has(&row.design.name));
            let entry = |row: &ModuleRow| {
                let own = with_found(&own, &shared.settings, &row.design.settings);
                draft.entry(&row.design.name, own, row.outcome.as_ref(), &options)
            };
            checked.map(entry).collect::<Result<_>>()?
        };
        if entries.is_empty() && old.is_none() {
            refuse!("no module got a verdict, so {CONFIG_FILE} is not written");
        }
        transforms::write_vectors(&console.here, &entries)?;
        if old.is_some() { append(&path, &entries) } else { create(&path, &entries) }?;
        transforms::list_for_review(console, &entries)?;
        report(console, &path, &entries, old.is_none()).map(|()| Exit::Success)
    }

    fn of_files(
        &self,
        console: &Console,
        draft: &ConfigDraft,
        mut own: Settings,
        options: &Options,
    ) -> Result<DesignTable> {
        let progress = |line: &str| console.progress("init", line);
        let mut design = draft.design(&own);
        let compiled = Compiled::new(&design, &progress)?;
        let interface = compiled.interface(&design)?;
        own.build.top = Some(compiled.manifest.top.clone());
        design.name = self.design.as_ref().unwrap_or(&compiled.manifest.top).clone();
        if draft.has(&design.name) {
            refuse!(
                "{CONFIG_FILE} has a design `{}`, which is never overwritten; name the new one with --design",
                design.name
            );
        }
        require_free_for(&options.out, &design.name)?;
        match compiled.check(&design, &Options { progress: &progress, ..options.clone() }) {
            Err(error) if !error.is_input() => Err(error),
            outcome => Ok(DesignTable {
                ports: interface.describe(),
                ..draft.entry(&design.name, own, outcome.as_ref(), options)?
            }),
        }
    }
}

/// The config that new designs will join.
struct ConfigDraft<'a> {
    old: Option<&'a Config>,
    root: &'a Path,
}

impl ConfigDraft<'_> {
    fn has(&self, name: &str) -> bool {
        self.old.is_some_and(|config| config.select(&[name.to_owned()]).is_ok())
    }

    fn with_defaults(&self, own: &Settings) -> Settings {
        self.old.map_or_else(|| own.clone(), |config| config.with_defaults(own.clone()))
    }

    /// The design as the config will give it, or the first of them if the defaults have a matrix.
    fn design(&self, own: &Settings) -> Design {
        let mut settings = self.with_defaults(own);
        let matrix = std::mem::take(&mut settings.build.matrix).into_iter();
        settings
            .build
            .parameters
            .extend(matrix.filter_map(|(name, values)| Some((name, values.into_iter().next()?))));
        Design::with(String::new(), self.root.to_owned(), settings)
    }

    fn entry(
        &self,
        name: &str,
        mut own: Settings,
        outcome: Result<&Report, &Error>,
        options: &Options,
    ) -> Result<DesignTable> {
        let stated = self.with_defaults(&own);
        let vectors = outcome
            .ok()
            .map(|report| transforms::pin(name, report, &stated, &mut own, options))
            .transpose()?
            .flatten();
        let measured = match outcome.map(|report| (report, report.failure())) {
            Err(error) => Err(error.to_string()),
            Ok((_, Some(failure))) => Err(format!("it fails: {failure}")),
            Ok(_) if !stated.build.matrix.is_empty() => Err("the defaults make it a matrix".into()),
            Ok((report, None)) => Ok(report.as_measured.clone()),
        };
        let ports = outcome.map(|report| report.results.ports.clone()).unwrap_or_default();
        Ok(DesignTable { vectors, ..DesignTable::new(name, own, &stated, measured, ports) })
    }
}

/// `own`, with what a survey added to `shared` to make the settings of one `module`.
fn with_found(own: &Settings, shared: &Settings, module: &Settings) -> Settings {
    let mut settings = own.clone();
    let (build, shared, module) = (&mut settings.build, &shared.build, &module.build);
    build.top.clone_from(&module.top);
    build.sources.extend_from_slice(&module.sources[shared.sources.len()..]);
    build.include_dirs.extend_from_slice(&module.include_dirs[shared.include_dirs.len()..]);
    build.parameters.retain(|name, _| module.parameters.contains_key(name));
    settings
}

fn create(path: &Path, entries: &[DesignTable]) -> Result<()> {
    let mut draft = files::draft(path)?;
    draft.write_all(text::config(entries)?.as_bytes()).cannot("write", path)?;
    draft.persist_noclobber(path).map(drop).cannot("write", path)
}

/// Adds to the end of the file, so that its bytes, its mode and any link to it all stay.
fn append(path: &Path, entries: &[DesignTable]) -> Result<()> {
    let old = fs::read(path).cannot_read(path)?;
    let mut added = text::tables(entries)?;
    if !added.is_empty() && !old.ends_with(b"\n") {
        added.insert(0, '\n');
    }
    if old.windows(2).any(|pair| pair == b"\r\n") {
        added = added.replace('\n', "\r\n");
    }
    let whole = files::decode(&[&old, added.as_bytes()].concat());
    Config::parse(&whole, CONFIG_FILE.as_ref(), path.parent().unwrap_or(path)).map_err(|error| {
        error.context(format!("{CONFIG_FILE} is left as it is, since it could not be read with these lines added:\n{added}\nThe cause"))
    })?;
    let mut file = fs::File::options().append(true).open(path).cannot("write", path)?;
    let written = file.write_all(added.as_bytes());
    written.inspect_err(|_| drop(file.set_len(old.len() as u64))).cannot("write", path)
}

fn report(console: &Console, path: &Path, entries: &[DesignTable], is_new: bool) -> Result<()> {
    for entry in entries {
        let name = &entry.name;
        let warning = match &entry.measured {
            Err(cause) => Some(format!("{name}: nothing was measured, as {cause}")),
            Ok(measured) if measured.ports.ignore.is_empty() => None,
            Ok(measured) => Some(format!(
                "{name}: `ignore` has {}, whose output never changes; see that each is meant to be off",
                list(&measured.ports.ignore)
            )),
        };
        if console.json {
            console.print_json(
                serde_json::json!({"design": name, "config": path, "warning": warning}),
            )?;
        } else if let Some(warning) = warning {
            console.say(printable(&warning))?;
        }
    }
    let (designs, pronoun) = match entries {
        [one] => (format!("the design {}", printable(&one.name)), "it"),
        _ => (count(entries.len(), "design"), "them"),
    };
    console.say(match entries {
        [] => format!("{CONFIG_FILE} already has every module that got a verdict"),
        _ if is_new => {
            format!("wrote {CONFIG_FILE} with {designs}; `stallproof check` runs {pronoun}")
        }
        _ => format!("added {designs} to {CONFIG_FILE}; `stallproof check` runs {pronoun}"),
    })
}
