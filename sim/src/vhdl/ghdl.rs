//! Running GHDL: to synthesise the top entity, and to simulate an architecture of ours for it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use regex::regex;
use stallproof_support::text::elide;
use stallproof_support::tool::run_on_input;
use stallproof_support::{IoContext, Result, Scratch, refuse};

use super::copies::Purpose;
use super::numeric;
use super::project::Project;
use crate::limits::limit_cpu;
use crate::{Toolchain, find_tool};

/// The name of the architecture that [`Ghdl::elaborate`] adds to the top entity.
pub(super) const ARCHITECTURE: &str = "stallproof";

const MOST_CPU_SECONDS: u64 = 120;
/// As lenient as vendors' tools are, so that most VHDL-93 is read too.
const DIALECT: [&str; 3] = ["--std=08", "-frelaxed", "-fsynopsys"];

#[derive(Debug)]
pub(super) struct Ghdl(PathBuf);

/// GHDL at work on a project, in a folder of its own.
pub(super) struct Session<'a> {
    ghdl: &'a Ghdl,
    project: &'a Project,
    scratch: &'a Path,
}

impl Ghdl {
    pub fn find() -> Result<Self> {
        let advice = "VHDL needs GHDL 2.0 or later. Install it (`apt-get install ghdl`, \
            `dnf install ghdl`), or set GHDL to its executable.";
        find_tool("GHDL", "ghdl", "GHDL", advice).map(Self)
    }

    pub fn identity(&self) -> Result<String> {
        Toolchain::fingerprint(&self.0)
    }

    /// The netlist, as `--out=dump` prints it.
    pub fn synthesise(&self, project: &Project, folder: &Path) -> Result<String> {
        let scratch = Scratch::new(folder, "synthesis")?;
        let session = Session { ghdl: self, project, scratch: scratch.path() };
        let mut command = Command::new(&self.0);
        command.current_dir(project.root.join(".")).args(["--synth", "--out=dump"]);
        // `-de` keeps each variable slice as one gate. GHDL 2.0 crashes on some that it expands.
        command.arg("-de").args(DIALECT).arg(format!("--work={}", numeric::LIBRARY));
        command.arg(session.write("stallproof_numeric.vhd", &numeric::packages())?);
        // The top entity is looked for in the library of the last file.
        let copies = project.copy_to(scratch.path(), Purpose::Synthesis)?;
        let mut files: Vec<_> =
            project.files.iter().map(|file| &file.library).zip(copies).collect();
        files.sort_by_key(|(library, _)| **library == project.library);
        for files in files.chunk_by(|a, b| a.0 == b.0) {
            command.arg(format!("--work={}", files[0].0)).args(files.iter().map(|(_, copy)| copy));
        }
        command.args(["-e", &project.top.name, &project.architecture]);
        let output = session.accept(&mut command, "synthesise")?;
        Ok(project.restore_paths(&String::from_utf8_lossy(&output.stdout), scratch.path()))
    }

    /// Compiles the project in `scratch`, with the VHDL of [`ARCHITECTURE`].
    pub fn elaborate<'a>(
        &'a self,
        project: &'a Project,
        architecture: &str,
        scratch: &'a Scratch,
    ) -> Result<Session<'a>> {
        let session = Session { ghdl: self, project, scratch: scratch.path() };
        let step = |action, library: &str, arguments: &[&OsStr]| {
            session.accept(session.command(action, library).args(arguments), "simulate").map(drop)
        };
        let copies = project.copy_to(scratch.path(), Purpose::Simulation)?;
        let files = || project.files.iter().zip(copies.iter().map(|copy| copy.as_os_str()));
        for library in project.files.iter().map(|file| &file.library).collect::<BTreeSet<_>>() {
            let own = files().filter(|(file, _)| file.library == *library);
            step("-i", library, &own.map(|(_, copy)| copy).collect::<Vec<_>>())?;
        }
        let ours = session.write("stallproof.vhd", architecture)?;
        step("-i", &project.library, &[ours.as_os_str()])?;
        step("-m", &project.library, &[project.top.name.as_ref(), ARCHITECTURE.as_ref()])?;
        Ok(session)
    }
}

impl Session<'_> {
    fn command(&self, action: &str, library: &str) -> Command {
        let (mut command, folder) = (Command::new(&self.ghdl.0), self.scratch.display());
        command.current_dir(self.scratch).arg(action).args(DIALECT);
        command.args([format!("--workdir={folder}"), format!("-P{folder}")]);
        command.arg(format!("--work={library}"));
        command
    }

    /// Runs in the project's folder, where the design's data files are. The VHDL's own assertions
    /// are off, since the stimulus need not be legal.
    pub fn run(&self, options: &[&str]) -> Result<Output> {
        let Project { top, library, root, .. } = self.project;
        // The GCC and LLVM builds of GHDL make an executable, and the mcode build does not.
        let executable = self.scratch.join(format!("{}-{ARCHITECTURE}", top.name.to_lowercase()));
        let mut command = Command::new(&executable);
        if !executable.exists() {
            command = self.command("-r", library);
            command.args([&top.name, ARCHITECTURE]);
        }
        command.current_dir(root.join(".")).args(options);
        command.args(["--assert-level=none", "--ieee-asserts=disable", "--max-stack-alloc=0"]);
        run(&mut command)
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.scratch.join(name);
        fs::write(&path, text).cannot("write", &path).map(|()| path)
    }

    fn accept(&self, command: &mut Command, verb: &str) -> Result<Output> {
        let output = run(command)?;
        let flags = self.project.generics.iter().map(|(name, value)| format!(" -G {name}={value}"));
        let flags: String = flags.collect();
        let given = if flags.is_empty() { flags } else { format!(" with{flags}") };
        if let Some(crash) =
            regex!(r"(?s)GHDL Bug occurred.*?\nraised ([^\n]*)").captures(&self.errors(&output))
        {
            refuse!(
                "GHDL crashed as it tried to {verb} the VHDL{given} ({}). Unless a generic is outside its range, that is a \
             fault of GHDL. GHDL 2.0 has many that 5.0 has not: get a newer one, as from Debian 13 or the OSS CAD \
             Suite, and set GHDL to its executable",
                &crash[1]
            );
        } else if !output.status.success() {
            refuse!("GHDL cannot {verb} the VHDL{given}:\n{}", self.errors(&output));
        }
        Ok(output)
    }

    /// What GHDL said, without its notes and warnings. Each has an excerpt and a caret under it.
    pub fn errors(&self, output: &Output) -> String {
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        let said = self.project.restore_paths(&String::from_utf8_lossy(said), self.scratch);
        let advice = regex!(r"(?m)^.*[:(](?:\w+ )?(?:note|warning)\)?:.*\n(?:.*\n *\^\n)?");
        let errors = advice.replace_all(&said, "");
        let lines = errors.lines().map(|line| elide(line, 400));
        lines.take(30).collect::<Vec<_>>().join("\n")
    }
}

fn run(command: &mut Command) -> Result<Output> {
    let output = run_on_input(limit_cpu(command, MOST_CPU_SECONDS))?;
    if output.status.signal() == Some(libc::SIGXCPU) {
        refuse!("GHDL did not finish in {MOST_CPU_SECONDS} s; check the design at a smaller size");
    }
    Ok(output)
}
