//! The design that `--against` names: other files, other parameters, or the same files at a revision.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use stallproof_sim::Sources;
use stallproof_support::text::list;
use stallproof_support::{Error, IoContext, Result, refuse, tool};
use tempfile::TempDir;

use crate::design::{self, Design};

/// What to compile for a reference.
pub struct ReferenceSources {
    pub sources: Sources,
    /// The file lists that named them.
    pub lists: Vec<PathBuf>,
    pub revision: Option<Revision>,
}

/// The project's files as a revision has them, in a folder that lasts as long as this.
pub struct Revision {
    name: String,
    top: PathBuf,
    /// The design's files that it does not have.
    missing: Vec<String>,
    folder: TempDir,
}

/// `top` and `files` are those of the design as it was compiled. `None` if it has no reference.
pub fn reference_sources<'a>(
    design: &Design,
    top: &str,
    files: impl Iterator<Item = &'a PathBuf>,
) -> Result<Option<ReferenceSources>> {
    let stated = &design.settings.reference;
    if !stated.has_module() {
        return Ok(None);
    }
    let (mut settings, mut root) = (design.settings.clone(), design.root.clone());
    let build = &mut settings.build;
    build.top = Some(top.to_owned());
    let revision =
        stated.revision().map(|name| Revision::export(name, design, files)).transpose()?;
    if let Some(revision) = &revision {
        root = revision.mirror(&root);
        build.include_dirs.iter_mut().for_each(|dir| *dir = revision.mirror_if_absolute(dir));
        // A refactor may have added a file, which the older design does not need.
        build.sources.retain(|source| !revision.missing.contains(source));
        for source in &mut build.sources {
            *source = revision.mirror_if_absolute(source.as_ref()).to_string_lossy().into();
        }
        if build.sources.is_empty() {
            return Err(revision.explain(Error::Input(String::new())));
        }
    } else if !stated.against.is_empty() {
        (build.sources, build.top) = (stated.against.clone(), None);
    }
    build.top = stated.against_top.clone().or(build.top.take());
    let inherited =
        build.parameters.keys().filter(|it| !stated.against_parameter.contains_key(*it));
    let optional_parameters = inherited.cloned().collect();
    build.parameters.extend(stated.against_parameter.clone());
    let resolved = design::resolve(&root, &settings);
    let (sources, lists) = resolved.map_err(|error| explain(revision.as_ref(), error))?;
    Ok(Some(ReferenceSources {
        sources: Sources { optional_parameters, ..sources },
        lists,
        revision,
    }))
}

/// Refuses a revision at which one of these files, which `$readmem` loads, was different. They are
/// read as the designs run, so the reference would get today's and be compared with itself.
pub fn refuse_changed(design: &Design, loaded: &[PathBuf]) -> Result<()> {
    let Some(name) = design.settings.reference.revision() else { return Ok(()) };
    for file in loaded {
        let mut git = Command::new("git");
        tool::forget_repository(git.current_dir(&design.root).env("GIT_LITERAL_PATHSPECS", "1"));
        git.args(["diff", "--quiet", "--end-of-options", name, "--"]).arg(file);
        if tool::run_on_input(&mut git)?.status.code() == Some(1) {
            refuse!(
                "--against git:{name}: {} has changed since then, and `$readmem` would give both designs the new one; save the old file under another name, and compare with a module that loads that",
                file.display()
            );
        }
    }
    Ok(())
}

/// An error in building a reference, with what tells it from one in the design.
pub fn explain(revision: Option<&Revision>, error: Error) -> Error {
    match (revision, error) {
        (Some(revision), error @ Error::Input(_)) => revision.explain(error),
        (_, Error::Input(cause)) => {
            Error::Input(format!("--against: {}", cause.replace("--top", "--against-top")))
        }
        (_, error) => error,
    }
}

impl Revision {
    /// Writes out each file of the folders that the design reads from, since it may once have
    /// included others.
    fn export<'a>(
        name: &str,
        design: &Design,
        files: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let folder = TempDir::new().cannot("create", "a temporary folder")?;
        let git = |directory: &Path, arguments: &[&OsStr]| {
            let mut command = Command::new("git");
            tool::forget_repository(command.current_dir(directory).args(arguments));
            command
                .env("GIT_INDEX_FILE", folder.path().join("index"))
                .env("GIT_LITERAL_PATHSPECS", "1");
            let output = tool::run_on_input(&mut command)?;
            match output.status.success() {
                true => Ok(output.stdout),
                false => refuse!(
                    "--against git:{name}: {}",
                    String::from_utf8_lossy(&output.stderr).trim()
                ),
            }
        };
        let words =
            |words: &[&'static str]| words.iter().map(|word| OsStr::new(*word)).collect::<Vec<_>>();
        let top = git(&design.root, &words(&["rev-parse", "--show-toplevel"]))?;
        let top = PathBuf::from(OsStr::from_bytes(top.trim_ascii_end()));
        let spelt = format!("{name}^{{tree}}");
        let verify = [
            words(&["rev-parse", "--verify", "--quiet", "--end-of-options"]),
            vec![spelt.as_ref()],
        ]
        .concat();
        let Ok(tree) = git(&top, &verify) else {
            refuse!(
                "--against git:{name}: there is no such revision in {}; fetch it, or name another",
                top.display()
            )
        };
        let tree = OsStr::from_bytes(tree.trim_ascii_end());

        let root = design.root.canonicalize().cannot_read(&design.root)?;
        let inside =
            |path: &Path| Some(plain(&root.join(path)).strip_prefix(&top).ok()?.to_owned());
        let files: Vec<_> = files.filter_map(|file| Some((file, inside(file)?))).collect();
        let parents = files.iter().filter_map(|(_, file)| Some(file.parent()?.to_owned()));
        let folders: BTreeSet<_> = parents
            .chain(design.settings.build.include_dirs.iter().filter_map(|it| inside(it)))
            .collect();
        git(&top, &["read-tree".as_ref(), tree])?;
        let listed = git(&top, &words(&["ls-files", "-z"]))?;
        let listed = listed.split(|&byte| byte == 0).map(|file| Path::new(OsStr::from_bytes(file)));
        let wanted: Vec<_> =
            listed.filter(|file| file.parent().is_some_and(|it| folders.contains(it))).collect();
        let mut prefix = std::ffi::OsString::from("--prefix=");
        prefix.push(folder.path().join("tree/"));
        for some in wanted.chunks(1024) {
            let head = ["checkout-index".as_ref(), &*prefix, "--".as_ref()].into_iter();
            git(&top, &head.chain(some.iter().map(|file| file.as_os_str())).collect::<Vec<_>>())?;
        }
        let missing = files.iter().filter(|(_, file)| !wanted.contains(&&**file));
        let missing = missing.map(|(file, _)| file.to_string_lossy().into()).collect();
        let revision = Self { name: name.into(), top, missing, folder };
        std::fs::create_dir_all(revision.mirror(&root)).cannot("create", "a temporary folder")?;
        Ok(revision)
    }

    fn mirror(&self, path: &Path) -> PathBuf {
        let real = path.canonicalize().unwrap_or_else(|_| plain(path));
        real.strip_prefix(&self.top)
            .map_or(path.to_owned(), |inside| self.folder.path().join("tree").join(inside))
    }

    fn mirror_if_absolute(&self, path: &Path) -> PathBuf {
        if path.is_absolute() { self.mirror(path) } else { path.to_owned() }
    }

    /// Refuses a build that read a file of the work tree, and so would be compared with itself.
    pub fn require_own<'a>(&self, mut files: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let is_current = |file: &&PathBuf| {
            file.is_absolute()
                && !file.starts_with(self.folder.path())
                && self.mirror(file) != **file
        };
        match files.find(is_current) {
            Some(file) => refuse!(
                "--against git:{}: {} is named by an absolute path, so it would be read as it is now; name it from the project's folder",
                self.name,
                file.display()
            ),
            None => Ok(()),
        }
    }

    fn explain(&self, error: Error) -> Error {
        let (name, cause) = (&self.name, error.to_string());
        Error::Input(match (&self.missing[..], cause.is_empty()) {
            ([], _) => format!("--against git:{name}: {cause}"),
            (missing, true) => format!(
                "--against git:{name}: that revision lacks {}; name one that has it",
                list(missing)
            ),
            (missing, false) => format!(
                "--against git:{name}: that revision lacks {}, and without that: {cause}",
                list(missing)
            ),
        })
    }
}

/// The path with each `..` taken away, along with the folder before it.
fn plain(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, part| {
        if part == Component::ParentDir {
            _ = so_far.pop()
        } else {
            so_far.push(part)
        }
        so_far
    })
}
