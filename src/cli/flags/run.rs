//! The flags that say which designs run, and where their results go.

use std::path::{Path, PathBuf};

use clap::Args;
use stallproof_support::files::DEFAULT_OUT;

use crate::check::Options;
use crate::cli::console::Console;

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
