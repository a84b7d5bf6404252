//! A temporary project to run the binary in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_stallproof");

/// A file of this repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox {
    /// Holds the project, and beside it what must outlive an attempt's fresh copy.
    outer: TempDir,
    pub root: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        let outer = TempDir::new().unwrap();
        let root = outer.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { outer, root }
    }

    /// A project with these files of `tests/rtl`.
    pub fn with(files: &[&str]) -> Self {
        let sandbox = Self::new();
        for file in files {
            sandbox.write(
                file.rsplit('/').next().unwrap(),
                fs::read(repo("tests/rtl").join(file)).unwrap(),
            );
        }
        sandbox
    }

    /// A copy of the project that an earlier release wrote.
    pub fn stored(release: &str) -> Self {
        let sandbox = Self::new();
        sandbox
            .sh(&format!("cp -r '{}/.' .", repo("tests/stored").join(release).display()))
            .exits(0);
        sandbox
    }

    /// A locked project in git, whose design `slot` has these further lines. Its host `ci-a` is the owner.
    pub fn locked(lines: &str) -> Self {
        let sandbox = Self::with(&["slot.sv"]);
        sandbox.write(
            "stallproof.toml",
            format!(
                "[gate]\nowner_host = 'ci-a'\n\n[design.slot]\nsources = ['slot.sv']\n{lines}\n"
            ),
        );
        sandbox.write("vectors/a.txt", "1 2 3\n").write("props.py", "LIMIT = 1\n");
        sandbox.run("lock --no-run").exits(0);
        sandbox.sh("git init -q -b main && git add -A && git commit -qm first").exits(0);
        sandbox
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.outer.path().join(name)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.root.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(from), "{path} has no `{from}`");
        self.write(path, text.replacen(from, to, 1))
    }

    pub fn prepend(&self, path: &str, line: &str) -> &Self {
        self.write(path, format!("{line}\n{}", self.read(path)))
    }

    /// A shell command in the project, with the binary on `PATH` and `$OUTSIDE` beside the project.
    pub fn command(&self, script: &str) -> Command {
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(&self.root).stdin(Stdio::null());
        command
            .env("PATH", path)
            .env("OUTSIDE", self.outer.path())
            .env("XDG_DATA_HOME", self.outside("data"));
        command.env("STALLPROOF_HOST_ID", "ci-a").env_remove("CLICOLOR_FORCE");
        command.env_remove("GITHUB_ACTIONS");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for (name, value) in [("NAME", "tests"), ("EMAIL", "tests@example.invalid")] {
            command
                .env(format!("GIT_AUTHOR_{name}"), value)
                .env(format!("GIT_COMMITTER_{name}"), value);
        }
        command
    }

    pub fn sh(&self, script: &str) -> Ran {
        let output = self.command(script).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            script: script.to_owned(),
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    /// Runs `stallproof ARGUMENTS`.
    pub fn run(&self, arguments: &str) -> Ran {
        self.sh(&format!("stallproof {arguments}"))
    }

    /// Starts `stallproof ARGUMENTS` as the child itself, open to Ctrl-C even if the tests are not.
    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(&format!("exec env --default-signal=INT stallproof {arguments}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// The class that `gate ARGUMENTS` gives, with its exit code checked.
    #[track_caller]
    pub fn class(&self, arguments: &str) -> String {
        let ran = self.run(&format!("gate --json {arguments}"));
        let outcome = ran.json();
        let class = outcome["class"].as_str().unwrap_or_else(|| panic!("{ran}"));
        let is_frozen = outcome["frozen"] == true;
        ran.exits(i32::from(class != "pass" && !is_frozen));
        format!("{class}{}", if is_frozen { " frozen" } else { "" })
    }
}

pub struct Ran {
    script: String,
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "nothing says `{text}`: {self}"
        );
        self
    }

    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {self}")))
            .collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let [line] = &self.lines()[..] else { panic!("not one line: {self}") };
        line.clone()
    }

    /// This replay ends in the same failure, less any advice that takes a search of its own.
    #[track_caller]
    pub fn repeats(&self, found: &Value) {
        let again = &self.json()["failure"];
        assert_eq!((&again["rule"], &again["edge"]), (&found["rule"], &found["edge"]), "{self}");
        let [whole, start] = [found, again].map(|it| it["message"].as_str().unwrap());
        assert!(whole.starts_with(start), "not `{whole}`: {self}");
    }

    /// `proved`, `passed`, or the rule that failed, with the exit code checked.
    #[track_caller]
    pub fn result(&self) -> String {
        let json = self.json();
        self.exits(i32::from(json["verdict"] == "failed"));
        json["failure"]["rule"].as_str().or(json["verdict"].as_str()).unwrap().to_owned()
    }

    /// As `result`, for a design that Yosys reads only with `read_slang`. Without that front end,
    /// a check that lacks nothing but the netlist counts as `proved`.
    #[track_caller]
    pub fn result_with_slang(&self) -> String {
        let gaps = self.json()["gaps"].as_array().unwrap().clone();
        let lacks_netlist = matches!(&gaps[..], [gap] if gap["name"] == "no_netlist");
        if lacks_netlist && has_old_yosys() { "proved".into() } else { self.result() }
    }
}

/// Whether Yosys lacks `read_slang`.
pub fn has_old_yosys() -> bool {
    static IS_OLD: LazyLock<bool> = LazyLock::new(|| {
        let yosys = std::env::var_os("YOSYS").unwrap_or("yosys".into());
        let help = Command::new(yosys).args(["-Q", "-p", "help"]).output().unwrap();
        !String::from_utf8_lossy(&help.stdout).contains("read_slang")
    });
    *IS_OLD
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "$ {}\nexit {:?}\n{}\n{}", self.script, self.code, self.out, self.err)
    }
}

/// Waits for something that is bound to happen. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < Duration::from_secs(180), "never saw that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether any live process has `marker` in its command line or environment.
pub fn any_process_has(marker: &str) -> bool {
    let has = |path: PathBuf| {
        fs::read(path).is_ok_and(|text| String::from_utf8_lossy(&text).contains(marker))
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .any(|entry| has(entry.path().join("cmdline")) || has(entry.path().join("environ")))
}
