//! How a check is run, as opposed to what it checks.

use std::path::{Path, PathBuf};

use stallproof_support::files;
use stallproof_support::text::quote;

use crate::trial::Search;

/// What is not part of a design: where results go, and how the run is watched.
#[derive(Clone)]
pub struct Options<'a> {
    /// Absolute. It is created only if there is something to put in it.
    pub out: PathBuf,
    /// The folder of the whole command's results, of which `out` may be one run's part.
    #[cfg(feature = "cli")]
    pub results: PathBuf,
    pub jobs: usize,
    pub only: Option<Search>,
    /// The proof has one of this many equal parts of its budget.
    pub shares: u32,

    /// The check is one of a whole folder's, so a constant sideband is a gap and not a question.
    pub is_survey: bool,
    /// `--kind transform` is for a whole folder, and so only for the blocks that change their data.
    pub is_folder: bool,
    /// What the printed commands call this program.
    pub program: String,
    /// Where the design runs, if not in its own folder.
    pub directory: Option<PathBuf>,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl Options<'_> {
    pub fn new(out: PathBuf) -> Self {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            #[cfg(feature = "cli")]
            results: out.clone(),
            out,
            jobs,
            only: None,
            shares: 1,
            is_survey: false,
            is_folder: false,
            program: "stallproof".into(),
            directory: None,
            progress: &|_| (),
        }
    }

    pub fn replay_command(&self, case: &Path) -> String {
        format!("{} replay {}", quote(&self.program), quote(files::from_here(case).display()))
    }

    /// Where one of a design's files goes.
    pub fn path(&self, design: &str, extension: &str) -> PathBuf {
        self.out.join(format!("{}.{extension}", files::stem(design)))
    }
}
