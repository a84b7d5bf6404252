//! What GHDL is asked to elaborate: the files with their libraries, the top entity and its generics.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use regex::regex;
use stallproof_support::text::list;
use stallproof_support::{IoContext, Result, digest_file, files, nearest, refuse};

use crate::Sources;
use crate::hdl::{Declared, Entity, VhdlOutline};
use crate::sources::FileKind;

pub(crate) const NEEDS_GENERIC: &str = "has no default for";

#[derive(Debug)]
pub(super) struct Project {
    pub root: PathBuf,
    pub files: Vec<File>,
    pub top: Entity,
    /// The top entity's library, and the architecture that is checked.
    pub library: String,
    pub architecture: String,
    pub top_file: PathBuf,
    /// A VHDL expression for each generic that the user set.
    pub generics: BTreeMap<String, String>,
    /// The VHDL, and the data files that it names.
    pub digests: BTreeMap<PathBuf, String>,
}

#[derive(Debug)]
pub(super) struct File {
    pub path: PathBuf,
    pub library: String,
    pub text: String,
    pub outline: VhdlOutline,
}

impl Project {
    pub fn read(sources: &Sources) -> Result<Self> {
        let mut files = Vec::new();
        for path in sources.files.iter().chain(&sources.libraries) {
            if FileKind::of(path) != FileKind::Vhdl {
                refuse!(
                    "{} is not VHDL, and a design cannot mix VHDL with other languages; check each part by itself",
                    path.display()
                );
            }
            let text = files::read(&sources.root.join(path), files::LIMIT_MIB)?;
            let outline = VhdlOutline::of(&text);
            files.push(File { path: path.clone(), library: "work".into(), text, outline });
        }
        assign_libraries(&mut files);
        vet_units(&files)?;
        let (home, top) = choose_top(&files, sources.top.as_deref())?;
        let mut configurations = files.iter().flat_map(|file| &file.outline.configurations);
        if let Some((name, _)) = configurations.find(|it| top.name.eq_ignore_ascii_case(&it.1)) {
            refuse!(
                "the configuration `{name}` of {} cannot be the top; check an entity that instantiates it, or leave it out",
                top.name
            );
        }

        let mut architectures = files.iter().flat_map(|file| &file.outline.architectures);
        let Some(architecture) =
            architectures.rfind(|it| top.name.eq_ignore_ascii_case(&it.entity))
        else {
            refuse!("no file has an architecture of {}; name the file that does", top.name);
        };
        let mut project = Self {
            root: sources.root.clone(),
            generics: generics(top, &sources.parameters)?,
            top: top.clone(),
            top_file: home.path.clone(),
            library: home.library.clone(),
            architecture: architecture.name.clone(),
            files,
            digests: BTreeMap::new(),
        };
        let strings = project.files.iter().flat_map(|file| &file.outline.strings);
        let data_files = (strings.chain(sources.parameters.values()))
            .map(|name| PathBuf::from(name.trim_matches('"')))
            .filter(|path| project.reads_files() && sources.root.join(path).is_file());
        let paths: Vec<_> =
            project.files.iter().map(|file| file.path.clone()).chain(data_files).collect();
        for path in paths {
            let digest = digest_file(&sources.root.join(&path)).cannot_read(&path)?;
            project.digests.insert(path, digest);
        }
        Ok(project)
    }

    pub fn reads_files(&self) -> bool {
        self.files.iter().any(|file| file.outline.reads_files)
    }

    /// Tells one elaboration from another, for the cache.
    pub fn identity(&self) -> String {
        let order: Vec<_> = self.files.iter().map(|file| &file.path).collect();
        format!("{order:?} {:?} {} {:?}", self.digests, self.top.name, self.generics)
    }
}

/// Puts each file in the library by which the others name it: `use olo.pkg.all` puts the file of
/// `pkg` in `olo`. Files that refer to each other through `work` share a library.
fn assign_libraries(files: &mut [File]) {
    let mut homes = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        homes.extend(file.outline.defines.iter().map(|unit| (unit.clone(), index)));
    }
    let mut declared: Vec<_> = files.iter().flat_map(|file| &file.outline.libraries).collect();
    declared.retain(|library| !["work", "ieee", "std"].contains(&library.as_str()));

    let (mut named, mut together) = (Vec::new(), vec![Vec::new(); files.len()]);
    for (index, File { outline, .. }) in files.iter().enumerate() {
        let uses = outline.uses.iter().map(|(library, unit)| (library.as_str(), unit));
        let primaries = outline.architectures.iter().map(|it| &it.entity);
        let primaries = primaries.chain(&outline.package_bodies).map(|unit| ("work", unit));
        for (library, unit) in uses.chain(primaries) {
            let Some(&home) = homes.get(unit) else { continue };
            if library == "work" {
                together[index].push(home);
                together[home].push(index);
            } else if declared.iter().any(|known| *known == library) {
                named.push((home, library.to_owned()));
            }
        }
    }
    while let Some((index, library)) = named.pop() {
        if files[index].library == "work" {
            named.extend(together[index].iter().map(|&other| (other, library.clone())));
            files[index].library = library;
        }
    }
}

/// Refuses an architecture with no entity, and a unit that GHDL would take from either of two files.
fn vet_units(files: &[File]) -> Result<()> {
    let mut homes = HashMap::new();
    for File { path, outline, .. } in files {
        let entities = outline.entities.iter().map(|it| it.name.to_lowercase());
        let bodies = outline.architectures.iter().map(|it| format!("{}({})", it.entity, it.name));
        for unit in entities.chain(bodies) {
            if let Some(other) = homes.insert(unit.clone(), path).filter(|other| *other != path) {
                refuse!(
                    "both {} and {} define `{unit}`; name only one of them",
                    other.display(),
                    path.display()
                );
            }
        }
    }
    for File { path, outline, .. } in files {
        let mut entities = outline.architectures.iter().map(|it| &it.entity);
        if let Some(entity) = entities.find(|it| !homes.contains_key(*it)) {
            refuse!(
                "{} has an architecture of `{entity}`, and no file has `entity {entity} is`; name the file that declares it, or mend that line",
                path.display()
            );
        }
    }
    Ok(())
}

/// The entity that is named, or else the only one that no file instantiates.
fn choose_top<'a>(files: &'a [File], named: Option<&str>) -> Result<(&'a File, &'a Entity)> {
    let all =
        || files.iter().flat_map(|file| file.outline.entities.iter().map(move |one| (file, one)));
    if let Some(name) = named {
        let Some(found) = all().find(|(_, entity)| entity.name.eq_ignore_ascii_case(name)) else {
            let guess = nearest(name, all().map(|(_, entity)| entity.name.as_str()));
            refuse!("the VHDL has no entity `{name}`{guess}");
        };
        return Ok(found);
    }
    let is_used = |entity: &Entity| {
        let mut uses = files.iter().flat_map(|file| &file.outline.uses);
        uses.any(|(_, unit)| entity.name.eq_ignore_ascii_case(unit))
    };
    match all().filter(|(_, entity)| !is_used(entity)).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => refuse!("the VHDL has no entity that could be the top; name one with --top"),
        ref several => refuse!(
            "the top entity could be {}; name one with --top",
            list(several.iter().map(|(_, entity)| &entity.name))
        ),
    }
}

fn generics(top: &Entity, given: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    for (name, value) in given {
        let Some(generic) = top.generics.iter().find(|one| one.name.eq_ignore_ascii_case(name))
        else {
            let guess = nearest(name, top.generics.iter().map(|generic| generic.name.as_str()));
            refuse!("{} has no generic `{name}`{guess}", top.name);
        };
        values.insert(generic.name.clone(), spell(generic, value)?);
    }
    let missing: Vec<_> = (top.generics.iter())
        .filter(|one| one.default.is_none() && !values.contains_key(&one.name))
        .map(|generic| &generic.name)
        .collect();
    if let Some(first) = missing.first() {
        refuse!(
            "{} {NEEDS_GENERIC} {}; set each with a flag such as -G {first}=VALUE",
            top.name,
            list(&missing)
        );
    }
    Ok(values)
}

/// A value as VHDL writes it. A config stores `true` as 1, and a shell takes quotes away.
fn spell(generic: &Declared, value: &str) -> Result<String> {
    let is_vector = regex!("vector|signed").is_match(&generic.type_mark);
    let expression = match (generic.type_mark.as_str(), value, value.strip_prefix("0x")) {
        ("string", ..) => {
            let bare = value.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(value);
            format!("\"{}\"", bare.replace('"', "\"\""))
        }
        ("boolean", "0" | "1", _) => (value == "1").to_string(),
        ("std_logic" | "std_ulogic" | "bit", "0" | "1", _) => format!("'{value}'"),
        ("real", ..) if value.parse::<i64>().is_ok() => format!("{value}.0"),
        (.., Some(digits)) if is_vector => format!("x\"{digits}\""),
        (.., Some(digits)) => format!("16#{digits}#"),
        _ if is_vector && regex!("^[01]+$").is_match(value) => format!("\"{value}\""),
        _ => value.to_owned(),
    };
    // It goes into the entity's text, where it must stay one expression.
    let code = regex!(r#""[^"]*""#).replace_all(&expression, "");
    if value.contains(char::is_control) || regex!(r#"[;"]|--|/\*"#).is_match(&code) {
        refuse!(
            "`{value}` is no value for the generic {}, of type {}",
            generic.name,
            generic.subtype
        );
    }
    Ok(expression)
}
