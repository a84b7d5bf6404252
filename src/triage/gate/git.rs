//! What the gate asks of git.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use stallproof_support::tool::Traced;
use stallproof_support::{Error, IoContext, Result, digest, digest_file, refuse};

use super::listing::Listing;
use stallproof_support::tool::forget_repository;

/// The mode that git gives a submodule.
const SUBMODULE: &str = "160000";
/// The settings that a copy's repository shares with the user's. None of them names a folder.
const SHARED_SETTINGS: &str = r"^(core\.(abbrev|autocrlf|eol|filemode|ignorecase|symlinks)|user\.(name|email)|remote\..*\.url)$";

/// The contents of `.git` folders, by absolute path.
pub type GitFiles = BTreeMap<PathBuf, Vec<u8>>;

pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
    tracked: OnceLock<Result<Tracked>>,
}

/// What the index holds, with that of each submodule, as absolute paths.
#[derive(Default)]
pub struct Tracked {
    pub files: BTreeSet<PathBuf>,
    /// The submodules that were fetched, at any depth.
    submodules: Vec<PathBuf>,
    /// The submodules that were not fetched, except those with `update = none`.
    pub unfetched: Vec<PathBuf>,
}

impl Repository {
    fn at(top: PathBuf) -> Self {
        Self { top, tracked: OnceLock::new() }
    }

    /// The repository that `file` is part of. One that ignores it does not count.
    pub fn of(file: &Path) -> Result<Option<Self>> {
        let directory = file.parent().unwrap_or(file);
        if !directory.ancestors().any(|ancestor| ancestor.join(".git").exists()) {
            return Ok(None);
        }
        let top = line(git(directory, ["rev-parse", "--show-toplevel"])?);
        let is_ignored =
            git(directory, [OsStr::new("check-ignore"), "--".as_ref(), file.as_ref()]).is_ok();
        Ok((!is_ignored).then(|| Self::at(top.into())))
    }

    /// The URL of the remote `origin`.
    pub fn origin(&self) -> Option<String> {
        line(git(&self.top, ["config", "--get", "remote.origin.url"]).ok()?).into_string().ok()
    }

    /// Whether a tracked file differs from HEAD.
    pub fn has_uncommitted_changes(&self) -> Result<bool> {
        Ok(!git(&self.top, ["status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        let found = git(
            &self.top,
            ["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")],
        );
        line(found.ok()?).into_string().ok()
    }

    /// The commit where HEAD forked from `revision`, so that later commits there are not part of the patch.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        let is_shallow = line(git(&self.top, ["rev-parse", "--is-shallow-repository"])?) == "true";
        let advice = if is_shallow {
            "this is a shallow clone; fetch its history with `git fetch --unshallow`"
        } else {
            "check its spelling, or fetch it"
        };
        let Some(commit) = self.commit(revision) else {
            refuse!(
                "--base {revision}: the repository at {} has no such revision; {advice}",
                self.top.display()
            );
        };
        match git(&self.top, ["merge-base", &commit, "HEAD"]) {
            Ok(base) => Ok(line(base).to_string_lossy().into_owned()),
            Err(_) => refuse!("--base {revision}: it has no commit in common with HEAD; {advice}"),
        }
    }

    /// A file's bytes in a commit, by its path from the top. Links are followed within the commit.
    pub fn file_in(&self, commit: &str, file: &Path) -> Result<Option<Vec<u8>>> {
        let question = [commit.as_bytes(), b":", file.as_os_str().as_encoded_bytes()].concat();
        let (input, mut writer) = std::io::pipe().cannot("run", "git")?;
        writer.write_all(&question).map(|()| drop(writer)).cannot("run", "git")?;
        let read = ["cat-file", "--batch=%(objecttype)", "--follow-symlinks"];
        let answer = output(command(&self.top, read).stdin(input))?;
        match answer.strip_prefix(b"blob\n") {
            Some(bytes) => Ok(bytes.strip_suffix(b"\n").map(Vec::from)),
            None if answer.ends_with(b" missing\n") || answer.starts_with(b"notdir") => Ok(None),
            None => refuse!(
                "--base: in commit {commit:.12}, {} is a link to a file that the commit does not hold; commit the file itself",
                file.display()
            ),
        }
    }

    /// The old and new digest of each tracked file that is not as it is in `commit`.
    pub fn diff(&self, commit: &str) -> Result<Listing> {
        let flags = "-c diff.autoRefreshIndex=true -c core.splitIndex=false \
                     diff --raw -z --no-abbrev --no-renames --ignore-submodules=untracked";
        // `git diff` rewrites the index even with optional locks off, so it is given a copy.
        let scratch = tempfile::tempdir().cannot("create", "a temporary folder")?;
        let (index, copy) = (self.git_path("index")?, scratch.path().join("index"));
        if let Ok(time) = index.metadata().and_then(|index| index.modified()) {
            // Git compares the index's time with each file's, to see which entries it can trust.
            let copied =
                fs::copy(&index, &copy).and_then(|_| File::open(&copy)?.set_modified(time));
            copied.cannot("write", &copy)?;
        }
        let mut command = command(&self.top, flags.split(' ').chain([commit, "--"]));
        let raw = paths(output(command.env("GIT_INDEX_FILE", &copy))?);
        let mut listing = Listing::new();
        for change in raw.chunks_exact(2) {
            // `:old-mode new-mode old-id new-id status`. The new id is known only if it is staged.
            let status = change[0].to_string_lossy();
            let old =
                status.split(' ').nth(2).filter(|id| id.contains(|c| c != '0')).unwrap_or("-");
            listing.insert(
                change[1].to_string_lossy().into_owned(),
                format!("{old} {}", self.content(&change[1])?),
            );
        }
        Ok(listing)
    }

    /// The digest of whatever is at `path` in the work tree.
    pub fn content(&self, path: &Path) -> Result<String> {
        let full = self.top.join(path);
        Ok(match full.symlink_metadata() {
            Err(_) => "-".into(),
            Ok(file) if file.is_symlink() => {
                digest(full.read_link().cannot_read(&full)?.into_os_string().into_vec())
            }
            Ok(file) if file.is_dir() && full.join(".git").exists() => {
                let submodule = Self::at(full);
                digest(format!("{:?} {:?}", submodule.commit("HEAD"), submodule.diff("HEAD")?))
            }
            Ok(file) if file.is_dir() => "-".into(),
            Ok(_) => digest_file(&full).cannot_read(&full)?,
        })
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked(&self) -> Result<BTreeSet<PathBuf>> {
        Ok(paths(git(&self.top, ["ls-files", "-z", "--others", "--exclude-standard"])?)
            .into_iter()
            .collect())
    }

    /// All that git does not track, ignored or not. A folder with nothing tracked in it is one entry.
    pub fn left_out(&self) -> Result<Vec<PathBuf>> {
        let list = ["ls-files", "-z", "--others", "--directory", "--no-empty-directory"];
        Ok(paths(git(&self.top, list)?).iter().map(|path| self.top.join(path)).collect())
    }

    pub fn tracked(&self) -> Result<&Tracked> {
        self.tracked.get_or_init(|| self.read_index()).as_ref().map_err(Error::clone)
    }

    /// A `.git` for a copy of the work tree, and one for each submodule. It has its own refs and
    /// index and only reads the user's objects, so no command in the copy can change the original.
    pub fn git_files(&self) -> Result<GitFiles> {
        let mut files = self.own_git_files()?;
        for submodule in &self.tracked()?.submodules {
            files.extend(Self::at(submodule.clone()).own_git_files()?);
        }
        Ok(files)
    }

    fn own_git_files(&self) -> Result<GitFiles> {
        let (objects, index) = (self.git_path("objects")?, self.git_path("index")?);
        let head = match git(&self.top, ["symbolic-ref", "HEAD"]) {
            Ok(branch) => [b"ref: ", &branch[..]].concat(),
            Err(_) => git(&self.top, ["rev-parse", "HEAD"])?,
        };
        let refs = git(&self.top, ["for-each-ref", "--format=%(objectname) %(refname)"])?;
        let made = [
            ("HEAD", head),
            ("packed-refs", refs),
            ("config", self.config_for_copy()?.into_bytes()),
            ("objects/info/alternates", objects.clone().into_os_string().into_vec()),
            // Git needs the folder, and passes over a name that starts with a dot.
            ("refs/.keep", Vec::new()),
        ];
        let mut files = Vec::from(made.map(|(name, contents)| (OsString::from(name), contents)));
        let beside_index = index.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let halves =
            beside_index.filter(|it| it.file_name().to_string_lossy().starts_with("sharedindex."));
        for path in halves.map(|it| it.path()).chain([index.clone(), self.git_path("shallow")?]) {
            files.extend(path.file_name().map(OsString::from).zip(fs::read(&path).ok()));
        }
        Ok(files
            .into_iter()
            .map(|(name, bytes)| (self.top.join(".git").join(name), bytes))
            .collect())
    }

    fn config_for_copy(&self) -> Result<String> {
        let format = line(git(&self.top, ["rev-parse", "--show-object-format"])?);
        let mut config = format!(
            "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {}\n",
            format.display()
        );
        let quoted = |text: &str| {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        let shared = git(&self.top, ["config", "--local", "-z", "--get-regexp", SHARED_SETTINGS]);
        for setting in String::from_utf8_lossy(&shared.unwrap_or_default()).split('\0') {
            let Some((key, value)) = setting.split_once('\n') else { continue };
            let Some((section, name)) = key.rsplit_once('.') else { continue };
            let section = match section.strip_prefix("remote.") {
                // A remote may be another folder of the user's, so nothing is pushed to it.
                Some(remote) => format!("[remote {}]\npushurl = /dev/null", quoted(remote)),
                None => format!("[{section}]"),
            };
            config += &format!("{section}\n{name} = {}\n", quoted(value));
        }
        Ok(config)
    }

    /// Where git keeps one of its files, which for a worktree or a submodule is not in `.git`.
    fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.top.join(line(git(&self.top, ["rev-parse", "--git-path", name])?)))
    }

    fn read_index(&self) -> Result<Tracked> {
        let mut tracked = Tracked::default();
        // Each entry is `mode id stage`, a tab and the path.
        for entry in git(&self.top, ["ls-files", "-z", "--stage"])?.split(|&byte| byte == 0) {
            let Some(tab) = entry.iter().position(|&byte| byte == b'\t') else { continue };
            let name = OsString::from_vec(entry[tab + 1..].to_vec());
            let path = self.top.join(&name);
            if entry.starts_with(SUBMODULE.as_bytes()) {
                if path.join(".git").exists() {
                    let inner = Self::at(path.clone()).read_index()?;
                    tracked.files.extend(inner.files);
                    tracked.submodules.extend(inner.submodules.into_iter().chain([path.clone()]));
                    tracked.unfetched.extend(inner.unfetched);
                } else if !self.is_never_updated(&name.to_string_lossy()) {
                    tracked.unfetched.push(path.clone());
                }
            }
            tracked.files.insert(path);
        }
        Ok(tracked)
    }

    /// Whether the submodule at `path` has `update = none`, git's way to say that it is not wanted.
    fn is_never_updated(&self, path: &str) -> bool {
        let config = |arguments: &[&str]| {
            let value = git(&self.top, ["config"].iter().chain(arguments)).unwrap_or_default();
            line(value).to_string_lossy().into_owned()
        };
        let paths = config(&["--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        let suffix = format!(".path {path}");
        paths.lines().filter_map(|line| line.strip_suffix(&suffix)).any(|section| {
            let key = format!("{section}.update");
            config(&[&key]) == "none" || config(&["--file=.gitmodules", &key]) == "none"
        })
    }
}

fn git(
    directory: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Vec<u8>> {
    output(&mut command(directory, arguments))
}

fn command(directory: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new("git");
    // Without this, `git status` would rewrite the user's index.
    command
        .current_dir(directory)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .args(arguments)
        .stdin(Stdio::null());
    forget_repository(&mut command);
    command
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let _traced = Traced::start(command);
    let output = command.output().cannot("run", "git")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Machine(format!(
            "git failed in {}: {}",
            command.get_current_dir().unwrap_or(Path::new(".")).display(),
            said.trim()
        )));
    }
    Ok(output.stdout)
}

fn line(mut output: Vec<u8>) -> OsString {
    output.pop_if(|byte| *byte == b'\n');
    OsString::from_vec(output)
}

fn paths(output: Vec<u8>) -> Vec<PathBuf> {
    let fields = output.split(|&byte| byte == 0).filter(|field| !field.is_empty());
    fields.map(|field| OsString::from_vec(field.to_vec()).into()).collect()
}
