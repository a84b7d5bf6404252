//! Links with plain names, for paths that Verilator would misread: it expands `$` in them, and
//! pastes them unescaped into C++ strings and format strings.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use stallproof_support::{IoContext, Result};

use crate::Sources;

/// Each link, with the path that it stands for.
pub(crate) struct Aliases(Vec<(PathBuf, PathBuf)>);

fn is_misread(c: char) -> bool {
    c.is_control() || "$%\"\\".contains(c)
}

impl Aliases {
    /// The same sources, with a link in `scratch` for each path that needs one.
    pub fn of(sources: &Sources, scratch: &Path) -> Result<(Sources, Self)> {
        let needs_alias = |path: &Path| path.to_string_lossy().contains(is_misread);
        let mut plain = sources.clone();
        // An aliased file still finds the includes beside it.
        let homes =
            sources.files.iter().filter(|file| needs_alias(file)).filter_map(|file| file.parent());
        plain
            .include_dirs
            .extend(homes.filter(|home| !home.as_os_str().is_empty()).map(Path::to_owned));

        let mut links = Vec::new();
        let paths =
            plain.files.iter_mut().chain(&mut plain.libraries).chain(&mut plain.include_dirs);
        for path in paths.filter(|path| needs_alias(path)) {
            let extension =
                path.extension().unwrap_or_default().to_string_lossy().replace(is_misread, "");
            let link = scratch.join(format!("alias{:05}", links.len())).with_extension(extension);
            symlink(sources.root.join(&path), &link).cannot("create", &link)?;
            links.push((link.clone(), std::mem::replace(path, link)));
        }
        Ok((plain, Self(links)))
    }

    /// The path that Verilator would have read if there were no aliases.
    pub fn resolve(&self, path: PathBuf) -> PathBuf {
        let through = |(link, real): &(PathBuf, PathBuf)| {
            Some(real.components().chain(path.strip_prefix(link).ok()?.components()).collect())
        };
        self.0.iter().find_map(through).unwrap_or(path)
    }

    /// A message or generated code with the user's paths back in, their odd characters as `_`.
    pub fn restore(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (link, real)| {
            let shown = real.to_string_lossy().replace(is_misread, "_").replace("*/", "_/");
            let name = link.file_name().unwrap_or_default();
            text.replace(&*link.to_string_lossy(), &shown).replace(&*name.to_string_lossy(), &shown)
        })
    }
}
