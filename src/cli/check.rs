//! `check` and `replay`.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args};
use serde_json::json;
use stallproof_support::files::{from_here, stem};
use stallproof_support::text::list;
use stallproof_support::text::printable;
use stallproof_support::{Error, Result, output, refuse};

use super::Exit;
use super::console::{Console, complain};
use super::flags::{BuildFlags, ContractFlags, DesignFlags, RunFlags, SearchFlags};
use super::survey::FolderFlags;
use crate::check::{self, Compiled, Options, Report};
use crate::design::{Build, CONFIG_FILE, Config, Design, Settings};
use crate::render::html::Page;
use crate::render::terminal::{self, BOLD, GOOD, fact, paint};
use crate::triage::gate::compile_stream;
use crate::triage::out;

/// Each design's name, with its report or its error.
type Checks = Vec<(String, Result<Report>)>;

#[derive(Args)]
pub struct CheckCommand {
    #[command(flatten)]
    designs: DesignFlags,
    /// Print the names of the designs in stallproof.toml, and check none
    #[arg(long, conflicts_with = "files")]
    list: bool,
    /// Chooses the power-up state and the random traffic [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    folders: FolderFlags,
    #[command(flatten)]
    contract: ContractFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl CheckCommand {
    pub fn run(&self, console: &Console, matches: &ArgMatches) -> Result<Exit> {
        if self.list {
            for Design { name, .. } in Config::find(&console.here)?.select(&self.designs.wanted)? {
                console.show(json!({"design": name}), printable(name))?;
            }
            return Ok(Exit::Success);
        }
        let mut sources = self.build.sources(matches, &console.here);
        let folders = self.folders.take(console, &mut sources)?;
        if let Some(folder) = &self.run.out {
            Page::withdraw(&console.path(folder))?;
            output::create_folder(&console.path(folder))?;
        }
        if !folders.is_empty() {
            return self.of_folders(console, sources, &folders);
        }
        let (checks, options) = if sources.is_empty() {
            self.of_config(console)?
        } else {
            self.of_files(console, sources)?
        };
        if self.run.out.is_some() {
            console.write_page(&Page::of_checks(&checks, &options.results), &options.results)?;
        }
        let exit = |(_, check): &(_, Result<Report>)| {
            check.as_ref().map_or_else(Exit::from, |report| Exit::of(report.is_ok()))
        };
        Ok(checks.iter().map(exit).max().unwrap_or(Exit::Success))
    }

    fn of_folders(
        &self,
        console: &Console,
        sources: Vec<String>,
        folders: &[PathBuf],
    ) -> Result<Exit> {
        if !self.designs.wanted.is_empty() {
            refuse!("--design picks from {CONFIG_FILE}; pick one module of a folder with --top");
        }
        let shared = self.of_flags(console, sources);
        let options = self.options(console, &console.here)?;
        let page = self.run.out.as_ref().map(|_| options.results.clone());
        self.folders.check(console, &shared, folders, options, page.as_deref())
    }

    fn of_files<'a>(
        &self,
        console: &Console,
        sources: Vec<String>,
    ) -> Result<(Checks, Options<'a>)> {
        let label = sources[sources.len() - 1].clone();
        let mut design = self.of_flags(console, sources);
        let compiled = Compiled::new(&design, &|line| console.progress(&label, line))?;
        design.name = self.designs.wanted.last().unwrap_or(&compiled.manifest.top).clone();
        let options = self.options(console, &console.here)?;
        let report = self.check(console, &design, &compiled, &options)?;
        console.show(&report, &report)?;
        Ok((vec![(design.name, Ok(report))], options))
    }

    /// One design's failure or error does not stop the others.
    fn of_config<'a>(&self, console: &Console) -> Result<(Checks, Options<'a>)> {
        let config = Config::find(&console.here)?;
        let options = self.options(console, &config.root)?;
        let mut checks = Vec::new();
        for design in config.select(&self.designs.wanted)? {
            let (design, name) = (self.with_flags(console, design.clone()), &design.name);
            let check = match compile_stream(&design, &|line| console.progress(name, line)) {
                Ok(Ok(compiled)) => self.check(console, &design, &compiled, &options),
                Ok(Err(reason)) => {
                    let text = format!("only `gate` runs it, as no stream is checked: {reason}");
                    let mut line = json!({"design": name, "verdict": null, "skipped": reason});
                    if self.designs.wanted.is_empty() {
                        console.show(line, printable(&format!("{name}: {text}")))?;
                    } else {
                        // The user asked for this design by name, so it is an error too.
                        complain(format!("{name}: {text}"));
                        line["error"] = text.clone().into();
                        console.json.then(|| console.print_json(line)).transpose()?;
                        checks.push((name.clone(), Err(Error::Input(text))));
                    }
                    continue;
                }
                Err(error) => Err(error),
            };
            match &check {
                Ok(report) => console.show(report, report)?,
                Err(error) => drop(console.refuse(name, error)?),
            }
            checks.push((name.clone(), check));
        }
        if checks.is_empty() {
            refuse!("no design has a stream to check; `stallproof gate` runs their commands");
        }
        Ok((checks, options))
    }

    /// Each set of `-G` values has its own subfolder, so that its case outlives another's check.
    fn options<'a>(&self, console: &Console, root: &Path) -> Result<Options<'a>> {
        let mut options = Options { only: self.search.only, ..self.run.options(console, root) };
        out::prepare(&options.out)?;
        let mut settings = Settings::default();
        self.build.apply(&mut settings, &console.here, root);
        let parameters = settings.build.parameters.iter();
        let values: Vec<_> =
            parameters.map(|(name, value)| format!("{name}={}", value.0)).collect();
        if !values.is_empty() {
            options.out.push(stem(&values.join(",")));
        }
        Ok(options)
    }

    fn of_flags(&self, console: &Console, sources: Vec<String>) -> Design {
        let settings =
            Settings { build: Build { sources, ..Build::default() }, ..Settings::default() };
        self.with_flags(console, Design::with(String::new(), console.here.clone(), settings))
    }

    fn with_flags(&self, console: &Console, mut design: Design) -> Design {
        self.build.apply(&mut design.settings, &console.here, &design.root);
        design = design.follow_parameters();
        self.contract.apply(&mut design.settings);
        self.search.apply(&mut design.settings);
        design.seed = self.seed.unwrap_or(design.seed);
        design
    }

    fn check(
        &self,
        console: &Console,
        design: &Design,
        compiled: &Compiled,
        options: &Options,
    ) -> Result<Report> {
        out::require_free_for(&options.out, &design.name)?;
        let progress = |line: &str| console.progress(&design.name, line);
        let options = &Options { progress: &progress, ..options.clone() };
        let mut report = compiled.check(design, options)?;
        compiled.offer_smaller(design, options, &mut report);
        Ok(report)
    }
}

#[derive(Args)]
pub struct ReplayCommand {
    /// The case file that a failure named
    case: PathBuf,
    #[command(flatten)]
    run: RunFlags,
}

impl ReplayCommand {
    pub fn run(&self, console: &Console) -> Result<Exit> {
        let case = console.path(&self.case);
        let progress = |line: &str| console.progress("replay", line);
        let mut options =
            Options { progress: &progress, ..self.run.options(console, &console.here) };
        if let (None, Some(beside)) = (&self.run.out, case.parent()) {
            options.out = beside.to_owned();
        }
        // A case in a read-only folder is still replayed, with no waveform.
        let _ = out::prepare(&options.out);
        let replay = check::replay(&case, &console.here, &options)?;
        console.show(&replay, &replay)?;
        Ok(Exit::of(replay.failure.is_none()))
    }
}

impl fmt::Display for check::Replay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", paint(f, BOLD, &self.design))?;
        if !self.changed.is_empty() {
            fact(
                f,
                "changed",
                format!(
                    "{}, since the case was saved; it is run all the same",
                    list(&self.changed)
                ),
            )?;
        }
        if let Some(failure) = &self.failure {
            return terminal::failure(f, failure);
        }
        if let Some(waveform) = &self.waveform {
            fact(f, "waveform", from_here(waveform).display())?;
        }
        writeln!(
            f,
            "{}: this case broke {}, and now breaks no rule; `check` covers the rest",
            paint(f, GOOD, self.verdict),
            self.recorded_rule
        )
    }
}
