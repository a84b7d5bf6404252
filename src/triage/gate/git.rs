//! What the gate asks of git.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use stallproof_support::{Error, IoContext, Result, digest, digest_file, refuse};

use super::lock::Listing;

pub struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
}

impl Repository {
    /// The repository that `file` is part of. One that ignores it does not count.
    pub fn of(file: &Path) -> Result<Option<Self>> {
        let directory = file.parent().unwrap_or(file);
        if !directory.ancestors().any(|ancestor| ancestor.join(".git").exists()) {
            return Ok(None);
        }
        let top = line(git(directory, ["rev-parse", "--show-toplevel"])?);
        let is_ignored =
            git(directory, [OsStr::new("check-ignore"), "--".as_ref(), file.as_ref()]).is_ok();
        Ok((!is_ignored).then(|| Self { top: top.into() }))
    }

    /// What all of a project's clones have in common, if they have a remote.
    pub fn origin(&self) -> Option<String> {
        let url = line(git(&self.top, ["config", "--get", "remote.origin.url"]).ok()?)
            .into_string()
            .ok()?;
        // CI puts a new token before the `@` for each job.
        Some(url.rsplit('@').next()?.to_owned())
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        let found = git(
            &self.top,
            ["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")],
        );
        line(found.ok()?).into_string().ok()
    }

    /// The commit where HEAD left `revision`, so that a branch that is merely behind has changed nothing.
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

    /// A file's bytes in a commit, by its path from the top.
    pub fn file_in(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>> {
        let entry = git(
            &self.top,
            [
                OsStr::new("--literal-pathspecs"),
                "ls-tree".as_ref(),
                commit.as_ref(),
                "--".as_ref(),
                path.as_ref(),
            ],
        )?;
        let entry = String::from_utf8_lossy(&entry);
        entry
            .split_whitespace()
            .nth(2)
            .map(|blob| git(&self.top, ["cat-file", "blob", blob]))
            .transpose()
    }

    /// The old and new digest of each tracked file that is not as it is in `commit`.
    pub fn diff(&self, commit: &str) -> Result<Listing> {
        let flags = [
            "-c",
            "diff.autoRefreshIndex=true",
            "diff",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--ignore-submodules=untracked",
        ];
        let raw = paths(git(&self.top, flags.into_iter().chain([commit, "--"]))?);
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
                let submodule = Self { top: full };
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

    /// Every file that is not ignored, those of submodules included, as absolute paths.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for path in
            paths(git(&self.top, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?)
        {
            let path = self.top.join(path);
            if !path.is_symlink() && path.join(".git").exists() {
                files.extend(Self { top: path }.files()?);
            } else {
                files.push(path);
            }
        }
        Ok(files)
    }
}

fn git(
    directory: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    // Several gates may share a checkout, and none has a reason to lock its index.
    command
        .current_dir(directory)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .args(arguments)
        .stdin(Stdio::null());
    let output = command.output().cannot("run", "git")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Machine(format!(
            "git failed in {}: {}",
            directory.display(),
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
