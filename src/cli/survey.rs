//! What `check` and `init` share when they are given a folder.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;
use stallproof_support::text::{printable, some_of};
use stallproof_support::{Result, refuse};

use super::console::Console;
use crate::check::Options;
use crate::design::Design;
use crate::triage::survey::{Survey, Surveyed};

#[derive(Args)]
#[command(next_help_heading = "Build")]
pub struct FolderFlags {
    /// With a folder, leave out the modules whose name, file or subfolder matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
}

impl FolderFlags {
    /// Takes the folders out of `sources`. The files that stay are compiled before every module.
    pub fn take(&self, console: &Console, sources: &mut Vec<String>) -> Result<Vec<PathBuf>> {
        let folders = sources.extract_if(.., |source| console.here.join(source).is_dir());
        let folders: Vec<_> = folders.map(PathBuf::from).collect();
        if folders.is_empty() && !self.skip.is_empty() {
            refuse!("--skip leaves modules out of a folder, and no folder is named");
        }
        Ok(folders)
    }

    /// Checks the folders' modules with the settings of `shared`, and shows the progress.
    pub fn survey(
        &self,
        console: &Console,
        shared: &Design,
        folders: &[PathBuf],
        options: Options,
    ) -> Result<Vec<Surveyed>> {
        let survey = Survey::of(shared, folders, &self.skip)?;
        if let Some(names) = some_of(&survey.passed_over) {
            console.say(printable(&format!(
                "passed over, as no ports are named like a stream: {names}"
            )))?;
        }
        let (total, done) = (survey.size(), AtomicUsize::new(0));
        let progress = |line: &str| {
            console.progress(&format!("{}/{total}", done.load(Ordering::Relaxed)), line)
        };
        survey.run(&Options { progress: &progress, ..options }, &|row| {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            // A log has no progress display, and would otherwise be silent for minutes.
            if let Some(row) = row.filter(|_| console.bar.is_hidden() && total > 1) {
                let name = printable(&row.design.name);
                let _ = writeln!(std::io::stderr(), "{done}/{total} {name}: {}", row.status());
            }
        })
    }
}
