//! A folder of RTL: the modules that it defines, and the files that each of them needs.
//!
//! The files are read as they are, since none can be preprocessed before its includes are found.
//! So every branch of a conditional counts.

mod file;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use stallproof_support::{Error, IoContext, Result, files};
use walkdir::{DirEntry, WalkDir};

use self::file::{ScannedFile, Symbol};
use super::lexer::is_identifier;
use super::outline::Unit;
use crate::Sources;
use crate::sources::FileKind;

const SOURCES: &[&str] = &["v", "sv", "vhd", "vhdl"];
const HEADERS: &[&str] = &["vh", "svh", "h", "inc", "svi", "vinc"];
const TEST_FOLDERS: &[&str] = &[
    "tb",
    "test",
    "tests",
    "testing",
    "testbench",
    "testbenches",
    "bench",
    "dv",
    "formal",
    "verif",
];

pub struct Library {
    files: Vec<ScannedFile>,
    /// The files that define each symbol.
    definitions: HashMap<Symbol, Vec<usize>>,
    by_file_name: HashMap<PathBuf, Vec<usize>>,
    pub unread: Unread,
}

/// The files that could not be read, and why.
type Unread = Vec<(PathBuf, Error)>;

/// A module that is not a testbench.
pub struct Module {
    pub name: String,
    pub file: PathBuf,
    /// The names of its ports, as `port.signal` for an interface. `None` if a macro, a missing
    /// interface, a struct or a syntax error hides some.
    pub ports: Option<Vec<String>>,
    /// The ports that are declared with a range.
    pub vectors: Vec<String>,
    /// The names that can be set: its own, and its interfaces' both bare and as `port.NAME`.
    pub parameters: Vec<String>,
    index: usize,
}

impl Module {
    pub fn is_named(&self, name: &str) -> bool {
        self.is_same(&self.name, name)
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameters.iter().any(|own| self.is_same(own, name))
    }

    /// VHDL ignores letter case.
    fn is_same(&self, own: &str, name: &str) -> bool {
        own == name || FileKind::of(&self.file) == FileKind::Vhdl && own.eq_ignore_ascii_case(name)
    }
}

/// The files and include folders that a module needs to compile.
#[derive(Debug, Default)]
pub struct Needs {
    /// Each file comes after those that it uses.
    pub files: Vec<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
}

impl Library {
    /// Reads the RTL under `folders`. They, and all the paths that come back, are relative to `root`.
    pub fn scan(root: &Path, folders: &[PathBuf]) -> Result<Self> {
        let (files, unread) = Self::walk(root, folders)?;
        Ok(Self::index(files, unread))
    }

    /// Reads the files that a package manager listed, and the headers in their include folders.
    pub fn of_package(sources: &Sources) -> Result<Self> {
        let mut folders = sources.include_dirs.clone();
        folders.retain(|folder| sources.root.join(folder).is_dir());
        let (mut scanned, _) = Self::walk(&sources.root, &folders)?;
        scanned.retain(|file| !file.is_source);
        for path in &sources.files {
            let text = files::read(&sources.root.join(path), files::LIMIT_MIB)?;
            scanned.push(ScannedFile::new(path.clone(), &text, true, false));
        }
        Ok(Self::index(scanned, Vec::new()))
    }

    fn walk(root: &Path, folders: &[PathBuf]) -> Result<(Vec<ScannedFile>, Unread)> {
        let (mut files, mut unread, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        for folder in folders {
            let top = root.join(folder);
            top.read_dir().cannot_read(folder)?;
            let walk = WalkDir::new(&top).follow_links(true).sort_by_file_name().into_iter();
            // An error here is a link that leads nowhere, or in a circle.
            for entry in walk.filter_entry(is_searched).flatten() {
                let inside = entry.path().strip_prefix(&top).unwrap_or(entry.path());
                let is_source = has_extension(inside, SOURCES);
                if !entry.file_type().is_file()
                    || !is_source && !has_extension(inside, HEADERS)
                    || !seen.insert(entry.path().canonicalize().ok())
                {
                    continue;
                }
                let path = folder.strip_prefix(".").unwrap_or(folder).join(inside);
                let is_test = inside.iter().any(|part| is_among(TEST_FOLDERS, part));
                match files::read(entry.path(), files::LIMIT_MIB) {
                    Ok(text) => files.push(ScannedFile::new(path, &text, is_source, is_test)),
                    Err(error) if is_source && !is_test => unread.push((path, error)),
                    Err(_) => {}
                }
            }
        }
        Ok((files, unread))
    }

    fn index(mut files: Vec<ScannedFile>, unread: Unread) -> Self {
        let (mut definitions, mut by_file_name) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, file) in files.iter().enumerate() {
            for symbol in &file.defines {
                definitions.entry(symbol.clone()).or_default().push(index);
            }
            by_file_name
                .entry(file.path.file_name().unwrap_or_default().into())
                .or_default()
                .push(index);
        }
        // An architecture stands in for an entity that could not be read, so that a build reports it.
        for file in &mut files {
            for symbol in &file.defines {
                if let Symbol::Architecture(name) = symbol
                    && !definitions.contains_key(&Symbol::Vhdl(name.clone()))
                {
                    file.is_garbled = true;
                    file.modules.push(Unit { name: name.clone(), ..Unit::default() });
                }
            }
        }
        Self { files, definitions, by_file_name, unread }
    }

    /// Whether `file` is one that the scan found.
    pub fn has(&self, file: &Path) -> bool {
        self.files.iter().any(|found| found.path == file)
    }

    /// Every module with ports that neither its name nor its folder marks as a testbench.
    pub fn modules(&self) -> Vec<Module> {
        let files =
            self.files.iter().enumerate().filter(|(_, file)| file.is_source && !file.is_test);
        files
            .flat_map(|(index, file)| file.modules.iter().map(move |unit| (index, unit)))
            .filter(|(index, unit)| !unit.ports.is_empty() || self.files[*index].is_garbled)
            .filter(|(_, unit)| !is_testbench(&unit.name))
            .map(|(index, unit)| self.module(index, unit))
            .collect()
    }

    fn module(&self, index: usize, unit: &Unit) -> Module {
        let names =
            |unit: &Unit| unit.parameters.iter().map(|one| one.name.clone()).collect::<Vec<_>>();
        let (mut ports, mut parameters, mut are_hidden) =
            (Vec::new(), names(unit), self.files[index].is_garbled);
        are_hidden |= self.files[index].with_structs.contains(&unit.name);
        for port in &unit.ports {
            let interface = port.interface.as_ref().or(port.type_name.as_ref()).and_then(|name| {
                let home = self.definition(&Symbol::Interface(name.clone()), index)?;
                self.files[home].interfaces.iter().find(|interface| interface.name == *name)
            });
            let Some(interface) = interface else {
                are_hidden |= port.name.starts_with('`') || port.interface.is_some();
                ports.push(port.name.clone());
                continue;
            };
            let member = |name: &String| format!("{}.{name}", port.name);
            // Its signals are among its identifiers.
            let words: BTreeSet<_> =
                interface.body.iter().filter(|word| is_identifier(word)).collect();
            ports.extend(words.into_iter().map(member));
            parameters.extend(names(interface).into_iter().flat_map(|name| [member(&name), name]));
        }
        let vectors = unit.ports.iter().filter(|port| port.has_range);
        Module {
            name: unit.name.clone(),
            file: self.files[index].path.clone(),
            ports: (!are_hidden).then_some(ports),
            vectors: vectors.map(|port| port.name.clone()).collect(),
            parameters,
            index,
        }
    }

    pub fn needs(&self, module: &Module) -> Needs {
        let mut needs = Needs::default();
        self.add(module.index, &mut BTreeSet::new(), &mut needs);
        needs
    }

    fn add(&self, index: usize, added: &mut BTreeSet<usize>, needs: &mut Needs) {
        if !added.insert(index) {
            return;
        }
        let text = self.with_includes(index, &mut needs.include_dirs);
        let is_own = |symbol| text.iter().any(|&part| self.files[part].defines.contains(symbol));
        // In the order of `Symbol`, so that macros and packages come first.
        let used: BTreeSet<_> = text.iter().flat_map(|&part| &self.files[part].uses).collect();
        for symbol in used.into_iter().filter(|symbol| !is_own(symbol)) {
            let rivals = self.definitions.get(symbol).into_iter().flatten();
            if !rivals.into_iter().any(|rival| added.contains(rival))
                && let Some(home) = self.definition(symbol, index)
            {
                self.add(home, added, needs);
            }
        }
        needs.files.push(self.files[index].path.clone());
        self.architectures(index).for_each(|home| self.add(home, added, needs));
    }

    /// The files with an architecture of one of this file's entities, and not of a namesake.
    fn architectures(&self, index: usize) -> impl Iterator<Item = usize> {
        self.files[index].modules.iter().flat_map(move |entity| {
            let name = entity.name.to_lowercase();
            let homes = self.definitions.get(&Symbol::Architecture(name.clone()));
            let entity = Symbol::Vhdl(name);
            homes.into_iter().flatten().copied().filter(move |&home| {
                !self.files[home].is_test && self.definition(&entity, home) == Some(index)
            })
        })
    }

    /// Two files that define the same unit, of which one is among `needs`, with the unit's name.
    pub fn rivals(&self, needs: &Needs) -> Option<(&str, [&Path; 2])> {
        let needed = self.files.iter().filter(|file| needs.files.contains(&file.path));
        needed.flat_map(|file| &file.defines).find_map(|symbol| {
            let (Symbol::Module(name)
            | Symbol::Package(name)
            | Symbol::Interface(name)
            | Symbol::Vhdl(name)) = symbol
            else {
                return None;
            };
            let mut homes = self.definitions[symbol].iter().map(|&home| &self.files[home]);
            let mut next = || Some(&*homes.find(|file| file.is_source)?.path);
            Some((name.as_str(), [next()?, next()?]))
        })
    }

    /// A file and all that it includes. Adds the folders in which those are found.
    fn with_includes(&self, index: usize, folders: &mut Vec<PathBuf>) -> Vec<usize> {
        let mut text = vec![index];
        let mut next = 0;
        while let Some(&user) = text.get(next) {
            next += 1;
            for name in &self.files[user].includes {
                let tail: PathBuf =
                    name.iter().filter(|part| *part != ".." && *part != ".").collect();
                let namesakes =
                    self.by_file_name.get(Path::new(name.file_name().unwrap_or_default()));
                let fitting = namesakes
                    .into_iter()
                    .flatten()
                    .filter(|&&one| self.files[one].path.ends_with(&tail));
                let Some(header) = self.nearest(fitting, user) else { continue };
                let folder = self.files[header].path.ancestors().nth(tail.iter().count());
                if let Some(folder) = folder.filter(|_| !name.starts_with(".."))
                    && Some(folder) != self.files[user].path.parent()
                    && !folder.as_os_str().is_empty()
                    && !folders.iter().any(|known| known == folder)
                {
                    folders.push(folder.to_owned());
                }
                if !text.contains(&header) {
                    text.push(header);
                }
            }
        }
        text
    }

    fn definition(&self, symbol: &Symbol, user: usize) -> Option<usize> {
        // A file of modules is not compiled just for a macro that it happens to define.
        let can_serve = |&&home: &&usize| {
            !matches!(symbol, Symbol::Macro(_)) || self.files[home].modules.is_empty()
        };
        self.nearest(self.definitions.get(symbol)?.iter().filter(can_serve), user)
    }

    /// Of several files that would do, the one that is not for tests and is closest to its user.
    fn nearest<'a>(&self, rivals: impl Iterator<Item = &'a usize>, user: usize) -> Option<usize> {
        let from = &self.files[user].path;
        rivals.copied().min_by_key(|&rival| {
            let ScannedFile { path, is_test, .. } = &self.files[rival];
            let shared = path.iter().zip(from).take_while(|(a, b)| a == b).count();
            (*is_test, std::cmp::Reverse(shared), path.iter().count())
        })
    }
}

/// Leaves out hidden folders, and those that tools write.
fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    entry.depth() == 0
        || !name.as_encoded_bytes().starts_with(b".")
            && !is_among(&[files::DEFAULT_OUT, "obj_dir", "sim_build"], name)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| is_among(extensions, extension))
}

fn is_among(names: &[&str], name: &std::ffi::OsStr) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn is_testbench(module: &str) -> bool {
    let name = module.to_lowercase();
    name.split('_').any(|word| word == "tb" || word == "testbench")
}
