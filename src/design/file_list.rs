//! Turns a design's `sources`, with their `-f` and `-F` lists, into what Verilator is given.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use stallproof_sim::Sources;
use stallproof_support::{Error, Result, files, refuse};

use super::Settings;

/// The sources, and the lists that named them.
pub fn resolve(root: &Path, settings: &Settings) -> Result<(Sources, Vec<PathBuf>)> {
    let mut reader = Reader {
        sources: Sources { root: root.to_owned(), ..Sources::default() },
        ..Reader::default()
    };
    for source in &settings.build.sources {
        match source.split_once(' ') {
            Some((flag @ ("-f" | "-F"), list)) => {
                reader.list(list.trim_start().into(), flag == "-F")?
            }
            _ => reader.file(source.into())?,
        }
    }
    // What the user says directly wins over what a list says.
    let Reader { mut sources, lists, .. } = reader;
    sources.include_dirs.splice(0..0, settings.build.include_dirs.iter().cloned());
    sources.defines.extend(
        settings.build.defines.iter().map(|(name, value)| (name.clone(), value.to_string())),
    );
    sources.parameters.extend(
        settings.build.parameters.iter().map(|(name, value)| (name.clone(), value.to_string())),
    );
    sources.top = settings.build.top.clone().or(sources.top);
    sources.split = named_ports(settings);
    if sources.files.is_empty() {
        refuse!("no source file is named");
    }
    Ok((sources, lists))
}

/// Every name that the user gave to a port, since one may be a member of a struct.
fn named_ports(Settings { ports, .. }: &Settings) -> Vec<String> {
    let roles = ports.roles.values().flat_map(|names| &names.0);
    let names = roles.chain(ports.tie.keys()).chain(&ports.ignore);
    names.map(|name| name.trim_start_matches('!').to_owned()).collect()
}

#[derive(Default)]
struct Reader {
    sources: Sources,
    lists: Vec<PathBuf>,
    /// Lists often name the same file, and Verilator would define its modules twice.
    seen: HashSet<PathBuf>,
}

impl Reader {
    fn is_new(&mut self, path: &Path) -> bool {
        self.sources.root.join(path).canonicalize().map_or(true, |real| self.seen.insert(real))
    }

    fn file(&mut self, path: PathBuf) -> Result<()> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("f")) {
            return self.list(path, true);
        }
        if self.is_new(&path) {
            let bare = path.strip_prefix(".").ok().filter(|bare| bare.file_name().is_some());
            self.sources.files.push(bare.unwrap_or(&path).to_owned());
        }
        Ok(())
    }

    /// Paths in a list are relative to the list itself if `is_own_base`, as with `-F`.
    fn list(&mut self, path: PathBuf, is_own_base: bool) -> Result<()> {
        if !self.is_new(&path) {
            return Ok(());
        }
        let text = files::read(&self.sources.root.join(&path), files::LIMIT_MIB)?;
        let base = path.parent().filter(|_| is_own_base).unwrap_or(Path::new("")).to_owned();
        let mut words = words(&text, &self.sources.root.join(&base)).into_iter();
        while let Some((line, word)) = words.next() {
            let argument = || {
                words
                    .next()
                    .ok_or(Error::Input(format!("`{word}` needs a value")))
                    .and_then(|(_, word)| word.expand())
            };
            let read = word.expand().and_then(|word| self.word(&word, argument, &base));
            read.map_err(|error| Error::Input(format!("{}:{line}: {error}", path.display())))?;
        }
        self.lists.push(path);
        Ok(())
    }

    fn word(
        &mut self,
        word: &str,
        argument: impl FnOnce() -> Result<String>,
        base: &Path,
    ) -> Result<()> {
        let sources = &mut self.sources;
        let parts = |prefix| {
            word.strip_prefix(prefix)
                .into_iter()
                .flat_map(|rest: &str| rest.split('+'))
                .filter(|part| !part.is_empty())
        };
        let flag = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-'));
        match flag {
            Some(flag @ ("f" | "F")) => self.list(base.join(argument()?), flag == "F")?,
            Some("y" | "I") => sources.include_dirs.push(base.join(argument()?)),
            Some("v") => sources.libraries.push(base.join(argument()?)),
            Some("top" | "top-module") => sources.top = Some(argument()?),
            Some("timescale") => sources.timescale = Some(argument()?),
            Some(flag) if flag.starts_with('I') => sources.include_dirs.push(base.join(&flag[1..])),
            Some(flag) if flag.starts_with('D') => sources.defines.extend([assignment(&flag[1..])]),
            Some(flag) if flag.starts_with('G') => {
                sources.parameters.extend([assignment(&flag[1..])])
            }
            // Language and lint switches, which change nothing here.
            Some(flag)
                if ["sv", "sverilog", "assert", "trace"].contains(&flag)
                    || flag.starts_with('W') => {}
            _ if word.starts_with("+incdir+") => {
                sources.include_dirs.extend(parts("+incdir+").map(|part| base.join(part)))
            }
            _ if word.starts_with("+define+") => {
                sources.defines.extend(parts("+define+").map(assignment))
            }
            _ if word.starts_with("+libext+") => {
                sources.extensions.extend(parts("+libext+").map(String::from))
            }
            _ if word.starts_with(['-', '+']) => refuse!(
                "`{word}` is not an option that a file list may have; they are -f, -F, -I, -y, -v, -D, -G, \
                 --top, --timescale, +incdir+, +define+ and +libext+"
            ),
            _ if !sources.root.join(base).join(word).exists() => {
                refuse!(
                    "there is no file {}; paths are relative to the list under -F, and to the project under -f",
                    base.join(word).display()
                )
            }
            _ => self.file(base.join(word))?,
        }
        Ok(())
    }
}

fn assignment(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    (name.to_owned(), value.to_owned())
}

/// A word whose environment variables are still to be expanded.
struct Word(String);

impl Word {
    /// Expands `$NAME`, `${NAME}` and `$(NAME)`.
    fn expand(&self) -> Result<String> {
        if !self.0.contains('$') {
            return Ok(self.0.clone());
        }
        let variable = Regex::new(r"\$(?:([A-Za-z_]\w*)|\{(\w+)\}|\((\w+)\))").expect("valid");
        let mut unset = None;
        let expanded = variable.replace_all(&self.0, |found: &Captures| {
            let (_, [name]) = found.extract();
            std::env::var(name).inspect_err(|_| unset = Some(name.to_owned())).unwrap_or_default()
        });
        match unset {
            Some(name) => refuse!("the environment variable {name} is not set"),
            None => Ok(expanded.into_owned()),
        }
    }
}

impl std::fmt::Display for Word {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Each word with its line. Comments start where a word could, so `a//b` is a path.
fn words(text: &str, base: &Path) -> Vec<(usize, Word)> {
    let comment = Regex::new(r"(?m)(?:^|[ \t])(?:(?://|#).*|/\*(?s:.*?)\*/)").expect("valid");
    let word = Regex::new(r#"(?:\\.|"[^"]*"|[^\s"\\])+"#).expect("valid");
    let quoting = Regex::new(r#"\\([ "\\])|""#).expect("valid");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = comment.replace_all(&text, |found: &Captures| {
        format!(" {}", "\n".repeat(found[0].matches('\n').count()))
    });

    let mut words = Vec::new();
    for (line, text) in (1..).zip(text.lines().map(str::trim)) {
        // A line that is one path needs no quotes around its spaces.
        let path =
            ["+incdir+", "-I"].iter().find_map(|flag| text.strip_prefix(flag)).unwrap_or(text);
        if path.contains(' ')
            && Word(path.into()).expand().is_ok_and(|path| base.join(path).exists())
        {
            words.push((line, Word(text.into())));
        } else {
            words.extend(
                word.find_iter(text)
                    .map(|found| (line, Word(quoting.replace_all(found.as_str(), "$1").into()))),
            );
        }
    }
    words
}
