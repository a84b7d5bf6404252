//! The `--out` folder: the names that this program writes there, and how its files are told from
//! the user's. Only its own are ever replaced or deleted.

use std::fs::{self, File, TryLockError};
use std::io::{BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use stallproof_support::files::{self, DEFAULT_OUT, JSON_VERSION};
use stallproof_support::{IoContext, Result, refuse};

pub const MANIFEST: &str = "night.json";
pub const RESULTS: &str = "results.jsonl";
pub const HISTORY: &str = "history.json";
pub const JUNIT: &str = "junit.xml";
/// A gate's, in a folder whose [`JUNIT`] is a regression's.
const GATE_JUNIT: &str = "gate.junit.xml";
pub const PAGE: &str = "report.html";
pub const RUNS: &str = "runs";
pub const SHARDS: &str = "shards";
/// Locked for as long as a gate writes to the folder.
const IN_USE: &str = ".stallproof-in-use";
/// Starts the name of the folder of a gate that found `--out` in use.
const CONCURRENT: &str = "concurrent-";

/// Refuses if one of `names` is in `folder`, and is the user's or a newer release's.
pub fn require_replaceable(folder: &Path, names: &[&str]) -> Result<()> {
    for name in names {
        let path = folder.join(name);
        let is_empty = path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
            || fs::read_dir(&path).is_ok_and(|mut entries| entries.next().is_none());
        if path.symlink_metadata().is_ok() && !is_empty && !is_ours(folder, name)? {
            return Err(not_ours(&path));
        }
    }
    Ok(())
}

/// Refuses if the folder has a file of the user's under a name that a run of this design writes.
pub fn require_free_for(folder: &Path, design: &str) -> Result<()> {
    let file = |extension: &str| folder.join(format!("{}.{extension}", files::stem(design)));
    let is_stored = |path: &PathBuf| head(path).contains("\"version\":");
    let was_used = has_our_gitignore(folder)
        || folder.join(IN_USE).exists()
        || [file("record.json"), file("case.json")].iter().any(is_stored)
        || is_ours(folder, PAGE)?;
    let attempts = file("attempt-").to_string_lossy().into_owned();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let attempts = entries.filter(|path| path.to_string_lossy().starts_with(&attempts));
    let mut written =
        ["log", "vcd", "record.json", "case.json"].map(file).into_iter().chain(attempts);
    match written.find(|path| !was_used && path.exists()) {
        Some(path) => Err(not_ours(&path)),
        None => Ok(()),
    }
}

fn not_ours(path: &Path) -> stallproof_support::Error {
    stallproof_support::Error::Input(format!(
        "{} was not written by stallproof, and would be replaced; give --out another folder",
        files::from_here(path).display()
    ))
}

fn is_ours(folder: &Path, name: &str) -> Result<bool> {
    let path = folder.join(name);
    match name {
        JUNIT | GATE_JUNIT => Ok(head(&path).contains("<testsuites name=\"stallproof\"")),
        PAGE => Ok(head(&path).contains("<title>stallproof: ")),
        MANIFEST => has_keys(&path, |keys| keys.suite.and(keys.origin).is_some()),
        HISTORY => has_keys(&path, |keys| keys.past.and(keys.freezes).is_some()),
        _ => is_ours(folder, MANIFEST),
    }
}

/// The start of a file, or nothing if it cannot be read.
pub(super) fn head(path: &Path) -> String {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut bytes));
    read.map(|_| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default()
}

/// The keys that tell a regression's JSON files from any others.
#[derive(serde::Deserialize)]
struct Keys {
    version: u64,
    suite: Option<IgnoredAny>,
    origin: Option<IgnoredAny>,
    past: Option<IgnoredAny>,
    freezes: Option<IgnoredAny>,
}

fn has_keys(path: &Path, wanted: fn(&Keys) -> bool) -> Result<bool> {
    let file = File::open(path).ok();
    match file.and_then(|file| serde_json::from_reader::<_, Keys>(BufReader::new(file)).ok()) {
        Some(keys) if wanted(&keys) => {
            files::check_version(path, Some(keys.version), JSON_VERSION).map(|()| true)
        }
        _ => Ok(false),
    }
}

/// Whether this program made the folder, as [`files::create_output_directory`] marks it.
fn has_our_gitignore(folder: &Path) -> bool {
    head(&folder.join(".gitignore")) == "*\n"
}

/// Whether a file or folder is a result of this program, and so no part of the user's project.
pub(super) fn is_result(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
    let name = name.to_string_lossy();
    let of_regression = || is_ours(folder, MANIFEST).unwrap_or(true);
    let of_gate = || folder.join(IN_USE).exists();
    match &*name {
        DEFAULT_OUT | IN_USE => true,
        MANIFEST | RESULTS | HISTORY | RUNS | SHARDS => of_regression(),
        JUNIT | GATE_JUNIT | PAGE => is_ours(folder, &name).unwrap_or(true),
        ".gitignore" => has_our_gitignore(folder) && (of_gate() || of_regression()),
        _ => {
            let is_of_run = [".record.json", ".case.json", ".probe.log", ".attempt-"]
                .iter()
                .any(|part| name.contains(part))
                || ["attempt-", CONCURRENT].iter().any(|start| name.starts_with(start));
            let is_of_check = [".log", ".vcd"].iter().any(|end| name.ends_with(end));
            is_of_run && of_gate() || is_of_check && has_our_gitignore(folder) && of_gate()
        }
    }
}

/// The name of a gate's JUnit file in `folder`.
pub fn gate_junit(folder: &Path) -> &'static str {
    if is_ours(folder, MANIFEST).unwrap_or(true) { GATE_JUNIT } else { JUNIT }
}

/// Removes the last gate's verdict, so that it cannot pass for that of one that ends in an error.
pub fn withdraw_gate(folder: &Path) -> Result<()> {
    withdraw(folder, IN_USE, &[gate_junit(folder)])
}

/// The same for a regression, whose results stay for `--resume` and `report`.
pub fn withdraw_regression(folder: &Path) -> Result<()> {
    if is_ours(folder, MANIFEST)? { withdraw(folder, RESULTS, &[JUNIT, PAGE]) } else { Ok(()) }
}

/// Does nothing while another process is at work there, and has locked the file `in_use`.
fn withdraw(folder: &Path, in_use: &str, names: &[&str]) -> Result<()> {
    let in_use = folder.join(in_use);
    for name in names {
        if in_use.exists() && is_ours(folder, name)? && lock_for_append(&in_use)?.is_some() {
            remove_file(&folder.join(name))?;
        }
    }
    Ok(())
}

/// Removes the logs and artifacts of a design's earlier attempts, of which there may have been more.
pub fn remove_attempts(folder: &Path, design: &str) -> Result<()> {
    let prefix = format!("{}.attempt-", files::stem(design));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let rest = name.strip_prefix(&prefix).unwrap_or("");
        match rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.') {
            "log" | "xml" => remove_file(&path)?,
            "artifacts" => fs::remove_dir_all(&path).cannot("remove", &path)?,
            _ => {}
        }
    }
    Ok(())
}

/// A folder that no other gate writes to while this lives.
pub struct Claim {
    pub folder: PathBuf,
    _in_use: File,
}

impl Claim {
    /// Takes `out`, or a numbered folder inside it while another gate has that.
    pub fn new(out: &Path, designs: &[String]) -> Result<Self> {
        require_replaceable(out, &[gate_junit(out)])?;
        designs.iter().try_for_each(|design| require_free_for(out, design))?;
        let inside = (2_u32..).map(|number| out.join(format!("{CONCURRENT}{number}")));
        for folder in std::iter::once(out.to_owned()).chain(inside) {
            files::create_output_directory(&folder)?;
            if let Some(file) = lock_for_append(&folder.join(IN_USE))? {
                return Ok(Self { folder, _in_use: file });
            }
        }
        refuse!("every folder in {} is in use", out.display())
    }
}

/// Opens a file and locks it, unless another process has locked it.
pub(super) fn lock_for_append(path: &Path) -> Result<Option<File>> {
    let file = File::options().create(true).append(true).open(path).cannot("write", path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).cannot("lock", path),
    }
}

/// Removes a file that may not be there.
pub fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.cannot("remove", path),
    }
}

/// Removes what a run of `design` wrote to `folder`, and the folder if nothing else is in it.
pub(super) fn remove_run(folder: &Path, design: &str) -> Result<()> {
    let prefix = format!("{}.", files::stem(design));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let is_ours = name.strip_prefix(&prefix).is_some_and(|rest| {
            rest.starts_with("attempt-")
                || ["log", "vcd", "case.json"].iter().any(|end| rest.ends_with(end))
        });
        match (entry.file_type().is_ok_and(|kind| kind.is_dir()), is_ours) {
            (true, true) => fs::remove_dir_all(&path).cannot("remove", &path)?,
            (true, false) if name == "shard" || name.starts_with("attempt-") => {
                remove_run(&path, design)?;
            }
            (false, true) => remove_file(&path)?,
            _ => {}
        }
    }
    remove_if_empty(folder)
}

/// Removes a folder that holds nothing, or only the `.gitignore` that it was made with.
pub(super) fn remove_if_empty(folder: &Path) -> Result<()> {
    let Ok(mut entries) = fs::read_dir(folder) else { return Ok(()) };
    let is_ours =
        |entry: fs::DirEntry| entry.file_name() == ".gitignore" && has_our_gitignore(folder);
    if !folder.is_symlink() && entries.all(|entry| entry.is_ok_and(is_ours)) {
        fs::remove_dir_all(folder).cannot("remove", folder)?;
    }
    Ok(())
}

/// Whether this program made the folder, and a gate or a regression has written to it.
pub(super) fn holds_results(folder: &Path) -> bool {
    has_our_gitignore(folder) && [IN_USE, MANIFEST].iter().any(|name| folder.join(name).exists())
}
