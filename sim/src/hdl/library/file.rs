//! What one file of a library defines and uses.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::hdl::includes::included_names;
use crate::hdl::lexer::{is_identifier, starts_instance, tokenize};
use crate::hdl::outline::{self, DeclaredPort, Parameter, Unit};
use crate::hdl::{Declared, Entity, VhdlOutline};
use crate::sources::FileKind;

/// In the order in which they must be compiled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol {
    Macro(String),
    Package(String),
    Interface(String),
    Module(String),
    /// A VHDL entity, package or context, in lower case.
    Vhdl(String),
    /// The body of such a package.
    VhdlBody(String),
    /// An architecture of such an entity.
    Architecture(String),
}

pub(super) struct ScannedFile {
    pub path: PathBuf,
    /// It is not a header.
    pub is_source: bool,
    pub is_test: bool,
    /// Whether a module's header or end is malformed, so that its ports cannot be trusted.
    pub is_garbled: bool,
    pub modules: Vec<Unit>,
    /// Those of them whose handshakes may be members of structs, which only a build can show.
    pub with_structs: BTreeSet<String>,
    pub interfaces: Vec<Unit>,
    pub includes: Vec<PathBuf>,
    pub defines: BTreeSet<Symbol>,
    /// Every name that it may use. Only the whole library can tell an interface from a type.
    pub uses: BTreeSet<Symbol>,
}

impl ScannedFile {
    pub fn new(path: PathBuf, text: &str, is_source: bool, is_test: bool) -> Self {
        if FileKind::of(&path) == FileKind::Vhdl {
            return Self::of_vhdl(path, VhdlOutline::of(text), is_test);
        }
        let tokens = without_conditionals(tokenize(text));
        let (mut defines, mut uses) = (BTreeSet::new(), BTreeSet::new());
        for at in 0..tokens.len() {
            let name = || tokens[at].clone();
            match &tokens[at..] {
                [keyword, name, ..] if keyword == "`define" => {
                    _ = defines.insert(Symbol::Macro(format!("`{name}")))
                }
                [keyword, lifetime, name, ..]
                    if keyword == "package" && lifetime == "automatic" =>
                {
                    defines.insert(Symbol::Package(name.clone()));
                }
                [keyword, name, ..] if keyword == "package" => {
                    _ = defines.insert(Symbol::Package(name.clone()))
                }
                [word, ..] if word.starts_with('`') => _ = uses.insert(Symbol::Macro(name())),
                [word, ..] if !is_identifier(word) => {}
                [_, next, ..] if next == "::" => _ = uses.insert(Symbol::Package(name())),
                rest if starts_instance(rest) => {
                    uses.extend([Symbol::Module(name()), Symbol::Interface(name())])
                }
                [_, next, ..] if next == "." || is_identifier(next) => {
                    _ = uses.insert(Symbol::Interface(name()))
                }
                _ => {}
            }
        }

        let count = |words: &[&str]| tokens.iter().filter(|t| words.contains(&t.as_str())).count();
        let mut is_garbled = count(&["module", "macromodule"]) != count(&["endmodule"]);
        let (mut modules, mut interfaces) = (Vec::new(), Vec::new());
        let mut with_structs = BTreeSet::new();
        for unit in outline::parse(&tokens).into_iter().filter(|unit| is_identifier(&unit.name)) {
            if unit.is_interface {
                defines.insert(Symbol::Interface(unit.name.clone()));
                interfaces.push(unit);
            } else if defines.insert(Symbol::Module(unit.name.clone())) {
                is_garbled |= unit.body.first().is_none_or(|token| token != ";");
                with_structs.extend(unit.suggests_struct_handshakes().then(|| unit.name.clone()));
                modules.push(Unit { body: Vec::new(), ..unit });
            }
        }
        if is_garbled && modules.is_empty() {
            // The file stands in for the module that could not be read, so that a build reports it.
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            modules.push(Unit { name, ..Unit::default() });
        }
        let includes = included_names(text).map(Into::into).collect();
        Self {
            path,
            is_source,
            is_test,
            is_garbled,
            modules,
            with_structs,
            interfaces,
            includes,
            defines,
            uses,
        }
    }

    fn of_vhdl(path: PathBuf, outline: VhdlOutline, is_test: bool) -> Self {
        let entities: Vec<_> = outline.architectures.into_iter().map(|it| it.entity).collect();
        let bodies = outline.package_bodies;

        let defines = outline.defines.iter().cloned().map(Symbol::Vhdl);
        let used = outline.uses.into_iter().filter(|(library, _)| library != "ieee");
        let used = used.map(|(_, unit)| unit).chain(bodies.clone()).chain(entities.clone());
        let bodies = bodies.into_iter().map(Symbol::VhdlBody);

        Self {
            with_structs: BTreeSet::new(),
            path,
            is_source: true,
            is_test,
            is_garbled: false,
            modules: outline.entities.into_iter().map(unit_of).collect(),
            interfaces: Vec::new(),
            includes: Vec::new(),
            defines: defines
                .chain(bodies)
                .chain(entities.into_iter().map(Symbol::Architecture))
                .collect(),
            uses: used
                .map(Symbol::Vhdl)
                .chain(outline.defines.into_iter().map(Symbol::VhdlBody))
                .collect(),
        }
    }
}

/// A port that may be a record is like one of an unknown interface: only a build shows its signals.
fn unit_of(Entity { name, generics, ports }: Entity) -> Unit {
    let port = |port: Declared| DeclaredPort {
        has_range: port.subtype.contains('('),
        interface: (!port.is_plain()).then_some(port.type_mark),
        name: port.name,
        ..DeclaredPort::default()
    };
    let parameter = |generic: Declared| Parameter {
        name: generic.name,
        is_type: false,
        is_placeholder: false,
        number: None,
    };
    Unit {
        name,
        parameters: generics.into_iter().map(parameter).collect(),
        ports: ports.into_iter().map(port).collect(),
        ..Unit::default()
    }
}

/// Leaves every branch in, and takes out the directives that would split a list of ports.
fn without_conditionals(tokens: Vec<String>) -> Vec<String> {
    let mut is_condition = false;
    let keep = |token: &String| {
        let was_condition = is_condition;
        is_condition = ["`ifdef", "`ifndef", "`elsif"].contains(&token.as_str());
        !(was_condition || is_condition || token == "`else" || token == "`endif")
    };
    tokens.into_iter().filter(keep).collect()
}
