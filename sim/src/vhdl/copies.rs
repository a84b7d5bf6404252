//! The copies of the VHDL that GHDL is given. Each keeps its lines, so messages have the user's own.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use regex::{Captures, regex};
use stallproof_support::{IoContext, Result};

use super::numeric;
use super::project::{File, Project};
use crate::hdl::Architecture;

/// The VHDL as it is simulated has the top's generics as their defaults. GHDL's `-g` takes few types
/// and no expression. As it is synthesised, it also has the aliases of [`numeric`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Simulation,
    Synthesis,
}

impl Project {
    pub fn text(&self, file: &File, purpose: Purpose) -> String {
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        if file.path == self.top_file {
            for declaration in self.top.generics.chunk_by(|a, b| a.span == b.span) {
                let each = declaration.iter().map(|generic| {
                    let value = self.generics.get(&generic.name).or(generic.default.as_ref());
                    let value = value.expect("a generic with no value was refused");
                    format!("{} : {} := {value}", generic.name, generic.subtype)
                });
                edits.push((declaration[0].span.clone(), each.collect::<Vec<_>>().join("; ")));
            }
        }
        if purpose == Purpose::Synthesis {
            // GHDL synthesises an `assert`, and passes over a bare `report`.
            let reports = file.outline.error_reports.iter();
            edits.extend(reports.map(|&start| (start..start, "assert false ".into())));
            let calls_resize = regex!(r"(?i)\bresize\s*\(").is_match(&file.text);
            let aliases = numeric::aliases(|package| self.sees(file, package), calls_resize);
            for Range { start, end } in file.outline.body_headers.iter().cloned() {
                edits.push((start..start, format!("library ieee, {}; ", numeric::LIBRARY)));
                edits.push((end..end, aliases.clone()));
            }
        }
        for unused in file.outline.architectures.iter().filter(|it| self.is_superseded(it)) {
            // A package takes its place, since its context clause must be followed by a unit.
            let Architecture { name, entity, span } = unused;
            edits.retain(|(edited, _)| !span.contains(&edited.start));
            edits.push((span.clone(), format!("package stallproof_{entity}_{name} is end;")));
        }
        edits.sort_by_key(|(span, _)| span.start);
        let mut text = file.text.clone();
        for (span, new) in edits.into_iter().rev() {
            let lines = "\n".repeat(text[span.clone()].matches('\n').count());
            text.replace_range(span, &(new + &lines));
        }
        text
    }

    /// Whether a package of `ieee` is named in the file, in the file of one of its entities or
    /// packages, or in a context that those name.
    fn sees(&self, file: &File, package: &str) -> bool {
        let homes = |units: Vec<&String>| -> Vec<&File> {
            let has_one = |home: &&File| home.outline.defines.iter().any(|it| units.contains(&it));
            self.files.iter().filter(has_one).collect()
        };
        let entities = file.outline.architectures.iter().map(|it| &it.entity);
        let mut files = homes(entities.chain(&file.outline.package_bodies).collect());
        files.push(file);
        let contexts = homes(files.iter().flat_map(|file| &file.outline.contexts).collect());
        let mut uses = files.iter().chain(&contexts).flat_map(|file| &file.outline.uses);
        uses.any(|(_, unit)| {
            unit == package || unit == "ieee_std_context" && package == "numeric_std"
        })
    }

    /// The architectures that are not checked, each as `entity(architecture)`.
    pub fn passed_over(&self) -> Vec<String> {
        let all = self.files.iter().flat_map(|file| &file.outline.architectures);
        let is_rival = |it: &Architecture| {
            self.top.name.eq_ignore_ascii_case(&it.entity) && it.name != self.architecture
        };
        let unused = all.filter(|it| is_rival(it) || self.is_superseded(it));
        unused.map(|it| format!("{}({})", it.entity, it.name)).collect()
    }

    /// Whether its entity has a later architecture, and nothing names this one. Left in, it might be
    /// the one that GHDL binds.
    fn is_superseded(&self, architecture: &Architecture) -> bool {
        let mut all = self.files.iter().flat_map(|file| &file.outline.architectures);
        let last = all.rfind(|other| other.entity == architecture.entity);
        let is_named = |file: &File| {
            let mut bindings =
                regex!(r"(?i)\bentity\s+[\w.]+\s*\(\s*(\w+)").captures_iter(&file.text);
            bindings.any(|binding| binding[1].eq_ignore_ascii_case(&architecture.name))
        };
        last.is_some_and(|last| last.name != architecture.name) && !self.files.iter().any(is_named)
    }

    /// Returns the path of each file's copy in `folder`.
    pub fn copy_to(&self, folder: &Path, purpose: Purpose) -> Result<Vec<PathBuf>> {
        let copy = |(index, file)| {
            let path = folder.join(format!("stallproof_copy_{index}.vhd"));
            fs::write(&path, self.text(file, purpose)).cannot("write", &path).map(|()| path)
        };
        self.files.iter().enumerate().map(copy).collect()
    }

    /// Puts the user's path in place of each copy's.
    pub fn restore_paths(&self, text: &str, folder: &Path) -> String {
        let text = text.replace(&format!("{}/", folder.display()), "");
        let path = |found: &Captures| {
            let file = found[1].parse().ok().and_then(|index: usize| self.files.get(index));
            file.map_or(found[0].to_owned(), |file| file.path.display().to_string())
        };
        regex!(r"stallproof_copy_([0-9]+)\.vhd").replace_all(&text, path).into_owned()
    }
}
