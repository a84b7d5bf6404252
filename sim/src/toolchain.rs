//! Finding Verilator and a C++ compiler, and running them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use stallproof_support::tool::succeed;
use stallproof_support::{Error, IoContext, Result, digest};

const OLDEST_VERILATOR: &str = "5.006";
const INSTALL_VERILATOR: &str = "Install Verilator 5.006 or later (`apt-get install verilator`, \
    `dnf install verilator`, `brew install verilator`, or `verilator` from conda-forge), \
    or set VERILATOR to its executable.";
const INSTALL_COMPILER: &str = "Install one (`apt-get install g++`, `dnf install gcc-c++`, \
    `xcode-select --install`), or set CXX to its executable.";

#[derive(Clone, Debug)]
pub struct Toolchain {
    verilator: PathBuf,
    compiler: PathBuf,
}

impl Toolchain {
    /// Looks at `VERILATOR`, `CXX` and `PATH`, and starts no process.
    pub fn find() -> Result<Self> {
        Ok(Self {
            verilator: locate("VERILATOR", "verilator", "Verilator", INSTALL_VERILATOR)?,
            compiler: locate("CXX", "c++", "A C++ compiler", INSTALL_COMPILER)?,
        })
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
                "{} says that it is `{banner}`. {INSTALL_VERILATOR}",
                self.verilator.display()
            ))),
        }
    }

    pub(crate) fn verilator_root(&self) -> Result<PathBuf> {
        self.ask(&["--getenv", "VERILATOR_ROOT"]).map(PathBuf::from)
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let output = succeed(Command::new(&self.verilator).args(arguments))?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Tells toolchains apart by path, size and time, since asking them would cost more than a
    /// warm check does.
    pub(crate) fn identity(&self) -> Result<String> {
        let mut identity = format!("{:?}", std::env::var_os("VERILATOR_ROOT"));
        for tool in [&self.verilator, &self.verilator_binary(), &self.compiler] {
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

    /// Only the bare binary is told its root: Debian's script would look for the binary there.
    pub(crate) fn verilator(&self, root: &Path) -> Command {
        let mut command = Command::new(self.verilator_binary());
        if command.get_program() != self.verilator {
            command.env("VERILATOR_ROOT", root);
        }
        command
    }

    pub(crate) fn compiler(&self) -> Command {
        Command::new(&self.compiler)
    }
}

fn locate(variable: &str, default: &str, what: &str, advice: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).filter(|name| !name.is_empty());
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
