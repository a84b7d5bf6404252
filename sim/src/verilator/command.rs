//! Running Verilator on a design.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use stallproof_support::tool::{failure, run_on_input};
use stallproof_support::{Error, IoContext, Result, refuse};

use super::alias::Aliases;
use super::runtime::Runtime;
use super::toolchain::{NEWEST_VERILATOR, UPGRADE_VERILATOR};
use crate::Sources;
use crate::limits::limit_cpu;
use crate::sources::FileKind;
use crate::vhdl::NEEDS_GENERIC;

/// The name of the model's C++ class, and the start of every generated file's name.
pub(crate) const PREFIX: &str = "Vdut";

const MOST_CPU_SECONDS: u64 = 120;

/// How the error for a missing module, interface or include starts.
const MISSING: &str = "Cannot find ";

pub(super) const EMPTY_ARRAY: &str = "is an array of interfaces with no elements";

/// How the advice for type parameters that were left at `logic` starts.
pub(super) const PLACEHOLDERS: &str = "needs its type parameters";

const FLAGS: &[&str] = &[
    "--assert",
    "--no-timing",
    "-Wno-fatal",
    // These two are how a design rejects its parameters at elaboration.
    "-Werror-USERERROR",
    "-Werror-USERFATAL",
    "--x-assign",
    "unique",
    "--x-initial",
    "unique",
    "--prefix",
    PREFIX,
];

pub(crate) struct Verilator<'a> {
    pub runtime: &'a Runtime,
    pub sources: &'a Sources,
    pub aliases: &'a Aliases,
}

impl Verilator<'_> {
    /// The text of `files` with includes and macros expanded, under one more `flag`.
    pub fn preprocess(&self, files: &[PathBuf], flag: &str) -> Result<String> {
        let verilog = files.iter().filter(|file| FileKind::of(file) == FileKind::Verilog);
        let output = self.run(self.command(verilog).args(["-E", flag]))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Writes what `extra` asks for into `directory`, and returns the lint warnings.
    pub fn elaborate(&self, top: &str, extra: &[OsString], directory: &Path) -> Result<String> {
        // A `.vlt` file applies only to the files after it.
        let files =
            [FileKind::VerilatorConfig, FileKind::Verilog].map(|kind| self.sources.files_of(kind));
        let mut command = self.command(files.into_iter().flatten());
        command.args(FLAGS).args(["--top-module", top, "--Mdir"]).arg(directory).args(extra);
        command.args(["--timescale", self.sources.timescale.as_deref().unwrap_or("1ns/1ps")]);
        if self.runtime.about.version.as_str() < NEWEST_VERILATOR {
            // The data-flow optimiser of 5.006 miscompiles some sound designs.
            command.arg("-fno-dfg");
        }
        if let Some(language) = &self.sources.language {
            command.args(["--default-language", language, "+1800-2017ext+sv"]);
        }
        for (extension, language) in &self.sources.languages_by_extension {
            command.arg(format!("+{language}ext+{extension}"));
        }
        for library in &self.sources.libraries {
            command.arg("-v").arg(as_argument(self.aliases.shorten(library)));
        }
        let output = self.run(&mut command);
        // Verilator does not check its writes, so on a full disk it leaves files that are cut off.
        let probe = directory.with_extension("probe");
        fs::write(&probe, [0; 1 << 16]).cannot("write to the build cache at", &probe)?;
        Ok(self.aliases.restore(&String::from_utf8_lossy(&output?.stderr)))
    }

    /// The user's files that the translation into `directory` read.
    pub fn files_read(&self, directory: &Path) -> Result<Vec<PathBuf>> {
        // The `.d` file would be simpler, but cannot hold a path with a space.
        let path = directory.join(format!("{PREFIX}__verFiles.dat"));
        let listing = fs::read(&path).cannot("find", &path)?;
        let names = (listing.split(|&byte| byte == b'\n'))
            .filter(|line| line.starts_with(b"S "))
            .filter_map(|line| line.rsplit(|&byte| byte == b'"').nth(1));
        Ok(self.users_files(names.map(|name| OsString::from_vec(name.to_vec()).into())))
    }

    /// The real paths of files that Verilator named, without its own files and ours.
    pub fn users_files(&self, files: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
        let own = [&self.runtime.about.root.join("include"), &self.aliases.scratch];
        (files.map(|file| self.aliases.resolve(file)))
            .filter(|file| !own.iter().any(|own| file.starts_with(own)))
            .filter(|file| {
                !file.ends_with("verilator_bin") && self.sources.root.join(file).is_file()
            })
            .map(|file| file.strip_prefix(".").map_or(file.clone(), Path::to_owned))
            .collect()
    }

    fn command<'a>(&self, files: impl Iterator<Item = &'a PathBuf>) -> Command {
        let mut command = self.runtime.toolchain.verilator(&self.runtime.about.root);
        command.current_dir(&self.sources.root);
        // Finds an include beside the file that names it, as other simulators do.
        command.arg("--relative-includes");
        for directory in self.aliases.folder().into_iter().chain(&self.sources.include_dirs) {
            let mut flag = OsString::from("-I");
            flag.push(directory);
            command.arg(flag);
        }
        command
            .args(self.sources.extensions.iter().map(|extension| format!("+libext+{extension}")));
        command.args(self.sources.undefines.iter().map(|name| format!("-U{name}")));
        command.args(self.sources.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        command.args(files.map(|file| as_argument(self.aliases.shorten(file))));
        command
    }

    fn run(&self, command: &mut Command) -> Result<Output> {
        let output = run_on_input(limit_cpu(command, MOST_CPU_SECONDS))?;
        let version = &self.runtime.about.version;
        match output.status.signal() {
            _ if output.status.success() => return Ok(output),
            Some(libc::SIGXCPU) => refuse!(
                "Verilator did not finish in {MOST_CPU_SECONDS} s; check the design at a smaller size"
            ),
            Some(libc::SIGSEGV) => refuse!(
                "Verilator {version} crashes on this RTL, and another release may not. {UPGRADE_VERILATOR}"
            ),
            _ => {}
        }
        let errors = errors(&self.aliases.restore(&String::from_utf8_lossy(&output.stderr)));
        if errors.is_empty()
            || errors.contains("Cannot write")
            || errors.starts_with("%Error: Command Failed")
        {
            return Err(failure(command, &output));
        }
        if errors.contains(MISSING) {
            refuse!(
                "Verilator {version} rejects the RTL:\n{errors}\nName the file that it lacks, or give that file's folder with -I."
            );
        }
        let limits = ["syntax error", "UNSUPPORTED", "Unsupported", "Internal Error", "dotted ref"];
        if version.as_str() < NEWEST_VERILATOR && limits.iter().any(|sign| errors.contains(sign)) {
            refuse!(
                "Verilator {version} rejects the RTL:\n{errors}\n\
                 If other tools accept this RTL, a newer Verilator may too. {UPGRADE_VERILATOR}"
            );
        }
        refuse!("Verilator {version} rejects the RTL:\n{errors}")
    }
}

/// Whether Verilator refused a design for the values of its parameters, as many do at their defaults.
pub fn is_about_parameters(error: &Error) -> bool {
    const SIGNS: &[&str] = &[
        "-USERERROR",
        "-USERFATAL",
        "Parameter without",
        "Parameter type without",
        "Size of range is",
        "Width of bit range is huge",
        "Replication value of",
        "ZEROREPL",
        EMPTY_ARRAY,
        PLACEHOLDERS,
        // These two are VHDL's.
        NEEDS_GENERIC,
        "error due to assertion failure",
        // A type parameter that defaults to `logic`, where a struct is meant.
        "Member selection of non-struct",
        "Unsupported: Member call on object",
    ];
    matches!(error, Error::Input(message) if !message.contains(MISSING) && SIGNS.iter().any(|sign| message.contains(sign)))
}

/// A file that Verilator wrote. The RTL's strings in it need not be UTF-8.
pub(super) fn read_generated(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path).cannot("load", path)?).into_owned())
}

/// Verilator would take a name such as `-x` or `+x` for a flag.
fn as_argument(file: &Path) -> PathBuf {
    match file.as_os_str().as_encoded_bytes() {
        [b'-' | b'+', ..] => Path::new(".").join(file),
        _ => file.to_owned(),
    }
}

/// The errors among Verilator's messages, each with its excerpt, without the warnings.
fn errors(messages: &str) -> String {
    let mut in_error = false;
    let lines = messages.lines().filter(|line| {
        if line.starts_with(['%', '-']) {
            in_error = line.starts_with("%Error") && !line.contains("Exiting due to");
        }
        in_error && !line.contains("https://verilator.org")
    });
    lines.take(40).collect::<Vec<_>>().join("\n")
}
