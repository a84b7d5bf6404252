//! Finding Verilator and a C++ compiler, and running them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use stallproof_support::tool::succeed;
use stallproof_support::{Error, IoContext, Result, digest};

use crate::limits::raise_stack_limit;

const OLDEST_VERILATOR: &str = "5.006";
/// The last release whose generated C++ was examined for state that a snapshot would miss.
pub(crate) const NEWEST_VERILATOR: &str = "5.052";
const INSTALL_VERILATOR: &str = "Install Verilator 5.006 or later (`apt-get install verilator` \
    from Debian 12 or Ubuntu 24.04 on, `dnf install verilator`, `brew install verilator`, or \
    `verilator` from conda-forge), or set VERILATOR to its executable.";
pub(crate) const UPGRADE_VERILATOR: &str = "Get a recent one (`micromamba create -n verilator \
    -c conda-forge verilator`, or `brew install verilator`), and set VERILATOR to its executable.";
const INSTALL_BOTH: &str = "Verilator and a C++ compiler were not found. Install both with one of:
  sudo apt-get install verilator g++      (Debian 12, Ubuntu 24.04 or later)
  sudo dnf install verilator gcc-c++
  conda install -c conda-forge verilator cxx-compiler
Or set VERILATOR and CXX to their executables.";
const INSTALL_COMPILER: &str = "Install one (`apt-get install g++`, `dnf install gcc-c++`, \
    `xcode-select --install`), or set CXX to its executable.";

#[derive(Clone, Debug)]
pub struct Toolchain {
    verilator: PathBuf,
    compiler: PathBuf,
    /// The rest of a `CXX` such as `ccache g++`.
    compiler_arguments: Vec<String>,
}

impl Toolchain {
    /// Looks at `VERILATOR`, `CXX` and `PATH`, and starts no process.
    pub fn find() -> Result<Self> {
        let verilator = find_tool("VERILATOR", "verilator", "Verilator", INSTALL_VERILATOR);
        // As for make, `CXX` is a command line, unless all of it is one path.
        let whole = named("CXX");
        let line = whole.as_ref().filter(|whole| !Path::new(whole).is_file());
        let mut words =
            line.and_then(|line| shlex::split(line.to_str()?)).unwrap_or_default().into_iter();
        let program = words.next().map(Into::into).or(whole);
        let compiler = locate("CXX", program, "c++", "A C++ compiler", INSTALL_COMPILER);
        if verilator.is_err() && compiler.is_err() {
            return Err(Error::Machine(INSTALL_BOTH.into()));
        }
        Ok(Self { verilator: verilator?, compiler: compiler?, compiler_arguments: words.collect() })
    }

    pub fn verilator_path(&self) -> &Path {
        &self.verilator
    }

    /// The version number, such as `5.006`.
    pub fn verilator_version(&self) -> Result<String> {
        let banner = self.ask(&["--version"])?;
        let number = |text: &str| text.parse::<f64>().ok();
        match banner.split_whitespace().nth(1) {
            Some(version) if number(version) >= number(OLDEST_VERILATOR) => Ok(version.to_owned()),
            _ => Err(Error::Machine(format!(
                "{} says that it is `{banner}`, and stallproof needs Verilator {OLDEST_VERILATOR} or later. {UPGRADE_VERILATOR}",
                self.verilator.display()
            ))),
        }
    }

    pub(crate) fn verilator_root(&self) -> Result<PathBuf> {
        self.ask(&["--getenv", "VERILATOR_ROOT"]).map(PathBuf::from)
    }

    pub(crate) fn is_clang(&self) -> Result<bool> {
        let banner = succeed(self.compiler().arg("--version"))?.stdout;
        Ok(String::from_utf8_lossy(&banner).contains("clang"))
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let output = succeed(Command::new(&self.verilator).args(arguments))?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Tells toolchains apart by path, size and time, since asking them would cost more than a
    /// warm check does.
    pub(crate) fn identity(&self) -> Result<String> {
        let root = std::env::var_os("VERILATOR_ROOT");
        let mut identity = format!("{root:?} {:?}", self.compiler_arguments);
        let wrapped = self.compiler_arguments.first().and_then(|name| which::which(name).ok());
        for tool in
            [&self.verilator, &self.verilator_binary(), &self.compiler].into_iter().chain(&wrapped)
        {
            identity += &Self::fingerprint(tool)?;
        }
        Ok(digest(identity))
    }

    /// The real path, size and time of a tool.
    pub(crate) fn fingerprint(tool: &Path) -> Result<String> {
        let real = fs::canonicalize(tool).cannot("find", tool)?;
        let file = fs::metadata(&real).cannot("find", tool)?;
        Ok(format!("{real:?} {} {:?}", file.len(), file.modified().ok()))
    }

    /// `verilator` is a Perl script that takes longer to start than its binary takes to finish.
    pub(crate) fn verilator_binary(&self) -> PathBuf {
        let binary = self.verilator.with_file_name("verilator_bin");
        if self.verilator.ends_with("verilator") && binary.is_file() {
            binary
        } else {
            self.verilator.clone()
        }
    }

    /// `verilator_bin` needs VERILATOR_ROOT. Debian's script must not get it, or it loses the
    /// binary.
    pub(crate) fn verilator(&self, root: &Path) -> Command {
        let mut command = Command::new(self.verilator_binary());
        if command.get_program() != self.verilator {
            command.env("VERILATOR_ROOT", root);
            // As the script does, since Verilator recurses once for each term of an expression.
            raise_stack_limit(&mut command);
        }
        command
    }

    pub(crate) fn compiler(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        command.args(&self.compiler_arguments);
        command
    }
}

fn named(variable: &str) -> Option<OsString> {
    std::env::var_os(variable).filter(|name| !name.is_empty())
}

/// The executable that `variable` names, or else `default` on `PATH`. `advice` says how to get `what`.
pub fn find_tool(variable: &str, default: &str, what: &str, advice: &str) -> Result<PathBuf> {
    locate(variable, named(variable), default, what, advice)
}

/// Finds the tool that `variable` has `named`, or else `default`.
fn locate(
    variable: &str,
    named: Option<OsString>,
    default: &str,
    what: &str,
    advice: &str,
) -> Result<PathBuf> {
    let found = which::which(named.as_deref().unwrap_or(default.as_ref()));
    let found = found.map_err(|_| {
        Error::Machine(match &named {
            Some(name) => {
                format!("{what} was not found at {variable}={}. {advice}", name.display())
            }
            None => format!("{what} was not found on PATH. {advice}"),
        })
    })?;
    std::path::absolute(&found).cannot("find", &found)
}
