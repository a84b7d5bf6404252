//! The flags that say what to compile.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args};

use super::assignment::assignment;
use super::reference::ReferenceFlags;
use crate::design::{Scalar, Settings};

#[derive(Args)]
#[command(next_help_heading = "Build")]
pub struct BuildFlags {
    /// RTL files, packages first, with any .vlt files and C or C++ files for DPI; or a folder
    files: Vec<String>,
    /// A file list whose paths are relative to the working directory
    #[arg(short = 'f', value_name = "LIST")]
    lists: Vec<String>,
    /// A file list whose paths are relative to the list
    #[arg(short = 'F', value_name = "LIST")]
    relative_lists: Vec<String>,
    /// A file whose modules are used only if something instantiates them
    #[arg(short = 'v', value_name = "FILE")]
    libraries: Vec<String>,
    /// The top module, if the files have several
    #[arg(long, alias = "top-module", value_name = "MODULE")]
    top: Option<String>,
    /// Set a parameter to a number, a type or an expression
    #[arg(short = 'G', value_name = "NAME=VALUE", value_parser = assignment::<String>)]
    parameters: Vec<(String, String)>,
    /// Search DIR for included files and missing modules
    #[arg(short = 'I', short_alias = 'y', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// The standard of files that do not end in .sv, such as 1364-2005
    #[arg(long, alias = "default-language", value_name = "STANDARD")]
    language: Option<String>,
    #[command(flatten)]
    reference: ReferenceFlags,
}

impl BuildFlags {
    /// The files and lists in the order given, which clap keeps only as indices.
    pub fn sources(&self, matches: &ArgMatches, here: &Path) -> Vec<String> {
        let groups = [
            ("files", "", &self.files),
            ("lists", "-f ", &self.lists),
            ("relative_lists", "-F ", &self.relative_lists),
            ("libraries", "-v ", &self.libraries),
        ];
        let mut sources = Vec::new();
        for (id, flag, paths) in groups {
            let spelt =
                paths.iter().map(|path| format!("{flag}{}", within(here, path.as_ref()).display()));
            sources.extend(matches.indices_of(id).into_iter().flatten().zip(spelt));
        }
        sources.sort();
        sources.into_iter().map(|(_, source)| source).collect()
    }

    /// `root` is what the settings' paths are relative to.
    pub fn apply(&self, settings: &mut Settings, here: &Path, root: &Path) {
        settings.build.top = self.top.clone().or(settings.build.top.take());
        settings.build.language = self.language.clone().or(settings.build.language.take());
        settings.build.parameters.extend(
            self.parameters.iter().map(|(name, value)| (name.clone(), Scalar(value.clone()))),
        );
        let place = |path: &Path| {
            within(root, &if here == root { path.to_owned() } else { here.join(path) })
        };
        settings.build.include_dirs.extend(self.include_dirs.iter().map(|it| place(it)));
        self.reference.apply(settings, place);
        let defines =
            self.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "")));
        settings
            .build
            .defines
            .extend(defines.map(|(name, value)| (name.to_owned(), Scalar(value.to_owned()))));
    }
}

/// A path from `root`, if it is under it.
fn within(root: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(root) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_owned(),
        Err(_) => path.to_owned(),
    }
}
