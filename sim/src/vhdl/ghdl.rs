//! Running GHDL: to synthesise the top entity, and to simulate an architecture of ours for it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use stallproof_support::tool::run_on_input;
use stallproof_support::{IoContext, Result, Scratch, refuse};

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

/// An elaborated architecture of the top entity.
pub(super) struct Simulation<'a> {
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
    pub fn synthesise(&self, project: &Project) -> Result<String> {
        let mut command = Command::new(&self.0);
        command.current_dir(project.root.join(".")).args(["--synth", "--out=dump"]);
        // `-de` keeps each variable slice as one gate. GHDL 2.0 crashes on some that it expands.
        command.arg("-de").args(DIALECT).args(&project.generics);
        // The top entity is looked for in the library of the last file.
        let mut files: Vec<_> = project.files.iter().collect();
        files.sort_by_key(|file| file.library == project.library);
        for (index, file) in files.iter().enumerate() {
            if index == 0 || files[index - 1].library != file.library {
                command.arg(format!("--work={}", file.library));
            }
            command.arg(Path::new(".").join(&file.path));
        }
        command.args(["-e", &project.top.name, &project.architecture]);
        let output = accept(&mut command, "synthesise")?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Compiles the project in `scratch`, with the VHDL of [`ARCHITECTURE`].
    pub fn elaborate<'a>(
        &'a self,
        project: &'a Project,
        architecture: &str,
        scratch: &'a Scratch,
    ) -> Result<Simulation<'a>> {
        let simulation = Simulation { ghdl: self, project, scratch: scratch.path() };
        let ours = scratch.path().join("stallproof.vhd");
        fs::write(&ours, architecture).cannot("write", &ours)?;
        let root = std::path::absolute(project.root.join(".")).cannot("find", &project.root)?;
        let libraries: BTreeSet<_> = project.files.iter().map(|file| &file.library).collect();
        for library in libraries {
            let files = project.files.iter().filter(|file| file.library == *library);
            let mut import = simulation.command("-i", library);
            import.args(files.map(|file| root.join(&file.path)));
            accept(import.args((*library == project.library).then_some(&ours)), "simulate")?;
        }
        let mut make = simulation.command("-m", &project.library);
        accept(make.args([&project.top.name, ARCHITECTURE]), "simulate")?;
        Ok(simulation)
    }
}

impl Simulation<'_> {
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
        let Project { top, library, generics, root, .. } = self.project;
        // The GCC and LLVM builds of GHDL make an executable, and the mcode build does not.
        let executable = self.scratch.join(format!("{}-{ARCHITECTURE}", top.name.to_lowercase()));
        let mut command = Command::new(&executable);
        if !executable.exists() {
            command = self.command("-r", library);
            command.args([&top.name, ARCHITECTURE]);
        }
        command.current_dir(root.join(".")).args(generics).args(options);
        command.args(["--assert-level=none", "--ieee-asserts=disable", "--max-stack-alloc=0"]);
        run(&mut command)
    }
}

fn run(command: &mut Command) -> Result<Output> {
    let output = run_on_input(limit_cpu(command, MOST_CPU_SECONDS))?;
    if output.status.signal() == Some(libc::SIGXCPU) {
        refuse!("GHDL did not finish in {MOST_CPU_SECONDS} s; check the design at a smaller size");
    }
    Ok(output)
}

fn accept(command: &mut Command, verb: &str) -> Result<Output> {
    let output = run(command)?;
    if let Some(crash) =
        regex::regex!(r"(?s)GHDL Bug occurred.*?\nraised ([^\n]*)").captures(&errors(&output))
    {
        refuse!(
            "GHDL crashed as it tried to {verb} the VHDL ({}). That is a fault of GHDL, and not of the \
             design. GHDL 2.0 has many that 5.0 has not: get a newer one, as from Debian 13 or the OSS CAD \
             Suite, and set GHDL to its executable",
            &crash[1]
        );
    } else if !output.status.success() {
        refuse!("GHDL cannot {verb} the VHDL:\n{}", errors(&output));
    }
    Ok(output)
}

/// What GHDL said, without its notes and warnings. Each has an excerpt and a caret under it.
pub(super) fn errors(output: &Output) -> String {
    let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
    let said = String::from_utf8_lossy(said);
    let advice = regex::regex!(r"(?m)^.*[:(](?:\w+ )?(?:note|warning)\)?:.*\n(?:.*\n *\^\n)?");
    let errors = advice.replace_all(&said, "");
    let lines = errors.lines().map(|line| line.trim_start_matches("./"));
    lines.take(30).collect::<Vec<_>>().join("\n")
}
