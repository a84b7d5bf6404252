//! What `check` and `init` share when they are given a folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;
use stallproof_support::text::{printable, some_of};
use stallproof_support::{Error, Result, refuse};

use super::Exit;
use super::console::Console;
use crate::check::Options;
use crate::check::survey::{ModuleRow, Status, Survey, SurveyReport};
use crate::design::{Design, is_bender_manifest};
use crate::render::html::Page;
use crate::render::survey::{SurveyTable, json};
use crate::triage::out::require_free_for;

#[derive(Args)]
#[command(next_help_heading = "Build")]
pub struct FolderFlags {
    /// With a folder, leave out the modules whose name, file or subfolder matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
}

impl FolderFlags {
    /// Takes folders and Bender packages out of `sources`. The files that stay are compiled before every module.
    pub fn take(&self, console: &Console, sources: &mut Vec<String>) -> Result<Vec<PathBuf>> {
        let is_folder = |path: &Path| console.here.join(path).is_dir() || is_bender_manifest(path);
        let folders = sources.extract_if(.., |source| is_folder(source.as_ref()));
        let folders: Vec<_> = folders.map(PathBuf::from).collect();
        if folders.is_empty() && !self.skip.is_empty() {
            refuse!("--skip leaves modules out of a folder, and no folder is named");
        }
        Ok(folders)
    }

    /// `check DIR`. With `page`, it writes `report.html` to that folder, whatever the results are.
    pub fn check(
        &self,
        console: &Console,
        shared: &Design,
        folders: &[PathBuf],
        options: Options,
        page: Option<&Path>,
    ) -> Result<Exit> {
        let print =
            |row: &ModuleRow| if console.json { console.print_json(json(row)) } else { Ok(()) };
        let survey = self.survey(console, shared, folders, options, &print)?;
        let rows = &survey.rows[..];
        let shown = match rows {
            [row] if shared.settings.build.top.is_some() => {
                row.outcome.as_ref().map_err(Error::clone).and_then(|report| console.say(report))
            }
            _ => console.say(SurveyTable(rows)),
        };
        if let Some(folder) = page {
            console.write_page(&Page::of_folder(&survey, folder), folder)?;
        }
        shown.and_then(|()| exit(rows))
    }

    /// Checks the folders' modules with the settings of `shared`, and shows the progress. `hear`
    /// gets each module's row as soon as it is known.
    pub fn survey(
        &self,
        console: &Console,
        shared: &Design,
        folders: &[PathBuf],
        options: Options,
        hear: &(dyn Fn(&ModuleRow) -> Result<()> + Sync),
    ) -> Result<SurveyReport> {
        let survey = Survey::of(shared, folders, &self.skip)?;
        survey.names().try_for_each(|name| require_free_for(&options.out, name))?;
        if let Some(names) = some_of(&survey.passed_over) {
            console.say(printable(&format!(
                "passed over, as no ports are named like a stream: {names}"
            )))?;
        }
        let (total, done) = (survey.names().len(), AtomicUsize::new(0));
        let progress = |line: &str| {
            console.progress(&format!("{}/{total}", done.load(Ordering::Relaxed)), line)
        };
        survey.run(&Options { progress: &progress, ..options }, &|row| {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            // A CI log shows no progress bar, so it gets a line for each module.
            if let Some(row) = row.filter(|_| console.bar.is_hidden() && total > 1) {
                let name = printable(&row.design.name);
                let _ = writeln!(std::io::stderr(), "{done}/{total} {name}: {}", row.status);
            }
            row.map_or(Ok(()), hear)
        })
    }
}

/// A module that needs parameters or is not supported has its row, and changes no exit code.
fn exit(rows: &[ModuleRow]) -> Result<Exit> {
    let unbuilt = rows.iter().filter(|row| row.status == Status::DoesNotBuild);
    if rows.iter().any(|row| row.status == Status::Error) {
        Ok(Exit::Machine)
    } else if rows
        .iter()
        .any(|row| row.outcome.as_ref().map_or(row.status == Status::ChangesData, |it| !it.is_ok()))
    {
        Ok(Exit::Finding)
    } else if let Some(names) = some_of(unbuilt.map(|row| &row.design.name)) {
        refuse!(
            "cannot build {names}; add `--top MODULE` to see one's whole error, or leave it out with `--skip MODULE`"
        )
    } else if rows.iter().all(|row| row.outcome.is_err()) {
        refuse!("no module got a verdict; add `--top MODULE` to see one's whole error")
    } else {
        Ok(Exit::Success)
    }
}
