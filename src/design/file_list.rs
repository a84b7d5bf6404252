//! Turns a design's `sources`, with their `-f` and `-F` lists, into what Verilator is given.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::{Captures, regex};
use stallproof_sim::Sources;
use stallproof_support::text::list;
use stallproof_support::{Error, Result, files, refuse};

use super::bender::{Package, is_bender_manifest};
use super::{Settings, path_advice};

const LANGUAGES: &str =
    "1364-1995 1364-2001 1364-2005 1800-2005 1800-2009 1800-2012 1800-2017 1800-2023";

/// Options that say how another tool builds and runs its simulation, and not what the design is.
const IGNORED: &str = "O0 O3 assert autoflush binary build cc coverage exe full64 lint-only main \
    no-timing public public-flat-rw quiet relative-includes sc stats sv sverilog timing trace \
    trace-fst trace-params trace-structs trace-vcd vpi";
const IGNORED_WITH_VALUE: &str = "LDFLAGS MAKEFLAGS Mdir compiler j o output-split prefix threads \
    trace-depth trace-max-array trace-max-width trace-threads x-assign x-initial";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// The sources, and the lists that named them.
pub fn resolve(root: &Path, settings: &Settings) -> Result<(Sources, Vec<PathBuf>)> {
    let mut reader = Reader {
        sources: Sources { root: root.to_owned(), ..Sources::default() },
        ..Reader::default()
    };
    for source in &settings.build.sources {
        let advice = path_advice(source.as_ref());
        if !advice.is_empty() && !source.starts_with('-') && !root.join(source).exists() {
            refuse!("there is no file {source}{advice}");
        }
        match source.split_once(' ') {
            Some((flag @ ("-f" | "-F"), list)) => {
                reader.list(list.trim_start().into(), flag == "-F")?
            }
            Some(("-v", library)) => reader.library(library.trim_start().into()),
            _ if is_bender_manifest(source.as_ref()) => {
                reader.package(source.as_ref(), settings)?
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
    sources.language =
        settings.build.language.as_deref().map(language).transpose()?.or(sources.language);
    sources.split = named_ports(settings);
    if sources.files.is_empty() {
        refuse!("no source file is named");
    }
    Ok((sources, lists))
}

/// Every name that the user gave to a port, since one may be a member of a struct.
fn named_ports(Settings { ports, .. }: &Settings) -> Vec<String> {
    let roles = ports.roles.values().flat_map(|names| &names.0);
    let names = roles.chain(ports.tie.keys()).chain(&ports.ignore).chain(&ports.free);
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
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "f" || extension == "vc" {
            return self.list(path, true);
        }
        if self.is_new(&path) {
            self.sources.files.push(without_dot(&path));
        }
        Ok(())
    }

    fn package(&mut self, manifest: &Path, settings: &Settings) -> Result<()> {
        let mut package = Package::read(&self.sources.root, manifest, settings)?;
        settings.build.top.as_ref().map_or(Ok(()), |top| package.narrow_to(top))?;
        package.scope_defines(|name| settings.build.defines.contains_key(name))?;
        let Package { sources: Sources { files, include_dirs, defines, .. }, manifests, .. } =
            package;
        self.sources.include_dirs.extend(include_dirs.iter().map(|folder| without_dot(folder)));
        self.sources.defines.extend(defines);
        self.lists.extend(manifests);
        files.into_iter().try_for_each(|file| self.file(file))
    }

    fn library(&mut self, path: PathBuf) {
        self.sources.libraries.push(without_dot(&path));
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
        if let Some(flag) = word.strip_prefix('-') {
            return self
                .flag(flag.trim_start_matches('-'), argument, base)
                .and_then(|known| expect_option(known, word));
        }
        if let Some(option) = word.strip_prefix('+') {
            return expect_option(self.plus_option(option, base)?, word);
        }
        let path = base.join(word);
        if !self.sources.root.join(&path).exists() {
            refuse!(
                "there is no file {}{}; paths are relative to the list under -F, and to the project under -f",
                path.display(),
                path_advice(&path)
            );
        }
        self.file(path)
    }

    /// Takes an option that starts with a dash, and returns whether it is a known one.
    fn flag(
        &mut self,
        flag: &str,
        argument: impl FnOnce() -> Result<String>,
        base: &Path,
    ) -> Result<bool> {
        let sources = &mut self.sources;
        match (flag, flag.split_at_checked(1).unwrap_or_default()) {
            ("f" | "F", _) => self.list(base.join(argument()?), flag == "F")?,
            ("y" | "I" | "incdir", _) => sources.include_dirs.push(base.join(argument()?)),
            ("v", _) => self.library(base.join(argument()?)),
            ("top" | "top-module", _) => sources.top = Some(argument()?),
            ("timescale", _) => sources.timescale = Some(argument()?),
            _ if flag.starts_with("timescale=") => sources.timescale = Some(assignment(flag).1),
            ("language" | "default-language", _) => {
                sources.language = Some(language(&argument()?)?)
            }
            ("CFLAGS", _) => {
                sources.c_flags.extend(argument()?.split_whitespace().filter_map(|flag| {
                    match flag.split_at_checked(2)? {
                        ("-I", folder) => Some(format!("-I{}", base.join(folder).display())),
                        (kind, _) => (kind == "-D").then(|| flag.to_owned()),
                    }
                }))
            }
            _ if is_among(IGNORED, flag) || flag.starts_with('W') => {}
            _ if is_among(IGNORED_WITH_VALUE, flag) => drop(argument()?),
            (_, ("I", folder)) => sources.include_dirs.push(base.join(folder)),
            (_, ("D", define)) => sources.defines.extend([assignment(define)]),
            (_, ("G", parameter)) => sources.parameters.extend([assignment(parameter)]),
            (_, ("U", name)) if !name.is_empty() => {
                sources.defines.remove(name);
                sources.undefines.insert(name.to_owned());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The same for an option such as `+incdir+a+b`.
    fn plus_option(&mut self, option: &str, base: &Path) -> Result<bool> {
        let sources = &mut self.sources;
        let mut values = option.split('+').filter(|part| !part.is_empty());
        match values.next().unwrap_or_default() {
            "incdir" => sources.include_dirs.extend(values.map(|folder| base.join(folder))),
            "define" => sources.defines.extend(values.map(assignment)),
            "libext" => sources.extensions.extend(values.map(String::from)),
            "v2k" | "sv" | "librescan" | "notimingchecks" | "nospecify" => {}
            name => {
                let standard = match name.strip_suffix("ext") {
                    Some("systemverilog") => "1800-2017",
                    Some("verilog1995") => "1364-1995",
                    Some("verilog2001") => "1364-2001",
                    Some(standard) => standard,
                    None => return Ok(false),
                };
                let standard = language(standard)?;
                let each = |extension: &str| {
                    (extension.trim_start_matches('.').to_owned(), standard.clone())
                };
                sources.languages_by_extension.extend(values.map(each));
            }
        }
        Ok(true)
    }
}

/// The path as Verilator reports it.
fn without_dot(path: &Path) -> PathBuf {
    path.strip_prefix(".").ok().filter(|bare| bare.file_name().is_some()).unwrap_or(path).to_owned()
}

fn expect_option(is_known: bool, word: &str) -> Result<()> {
    if !is_known {
        refuse!(
            "`{word}` is not an option that a file list may have; they are -f, -F, -I, -y, -v, -D, -U, -G, \
             --top, --timescale, --language, -CFLAGS, +incdir+, +define+ and +libext+"
        );
    }
    Ok(())
}

fn language(standard: &str) -> Result<String> {
    if !is_among(LANGUAGES, standard) {
        refuse!("`{standard}` is not a language; they are {}", list(LANGUAGES.split(' ')));
    }
    Ok(standard.to_owned())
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
        let variable = regex!(r"\$(?:([A-Za-z_]\w*)|\{(\w+)\}|\((\w+)\))");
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
    let comment = regex!(r"(?m)(?:^|[ \t])(?:(?://|#).*|/\*(?s:.*?)\*/)");
    let word = regex!(r#"(?:\\.|"[^"]*"|[^\s"\\])+"#);
    let quoting = regex!(r#"\\([ "\\])|""#);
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
