//! The outline of a VHDL file: the design units that it defines and uses, and each entity's
//! generics and ports. GHDL does the real parsing, but lists none of these.

use regex::regex;

/// VHDL ignores letter case, so every name here is in lower case, unless it says otherwise.
#[derive(Debug, Default)]
pub(crate) struct VhdlOutline {
    pub entities: Vec<Entity>,
    /// Its entities, packages, contexts and configurations.
    pub defines: Vec<String>,
    /// Each architecture, after the name of its entity.
    pub architectures: Vec<(String, String)>,
    pub package_bodies: Vec<String>,
    /// The names in its `library` clauses.
    pub libraries: Vec<String>,
    /// Each `a.b`, since `a` may be a library. An instance of the component `b` is `work.b`.
    pub uses: Vec<(String, String)>,
    /// It declares a file, as a RAM with initial contents does.
    pub reads_files: bool,
    /// Its string literals, in their own case.
    pub strings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Entity {
    /// As it is spelt.
    pub name: String,
    pub generics: Vec<Declared>,
    pub ports: Vec<Declared>,
}

/// A generic or a port.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    /// As it is spelt.
    pub name: String,
    /// As it is written, such as `unsigned(WIDTH - 1 downto 0)`.
    pub subtype: String,
    /// The name that the subtype starts with.
    pub type_mark: String,
    pub has_default: bool,
}

/// An `assert` statement.
pub(crate) struct Assertion {
    /// Its severity is `note` or `warning`, so it fails no simulation.
    pub is_advice: bool,
    /// The first string of its report, with dots if more is joined to it.
    pub message: Option<String>,
}

struct Token<'a> {
    text: &'a str,
    lower: String,
    start: usize,
}

fn tokenize(text: &str) -> Vec<Token<'_>> {
    // `'('1')` is one token, so that the `'('` of a qualified expression is not taken for a character.
    let token = regex!(r#"--.*|/\*(?s:.*?)\*/|"(?:[^"\n]|"")*"|'\('.'\)|'.'|\\.*?\\|\w+|:=|\S"#);
    let tokens = token.find_iter(text).map(|found| Token {
        text: found.as_str(),
        lower: found.as_str().to_lowercase(),
        start: found.start(),
    });
    tokens.filter(|token| !token.text.starts_with("--") && !token.text.starts_with("/*")).collect()
}

impl VhdlOutline {
    pub fn of(text: &str) -> Self {
        let tokens = tokenize(text);
        let words: Vec<_> = tokens.iter().map(|token| token.lower.as_str()).collect();
        let mut outline = Self::default();
        for at in 0..words.len() {
            match words[at..] {
                ["entity", name, "is", ..] => {
                    outline.defines.push(name.into());
                    outline.entities.push(Entity::read(text, &tokens[at + 1..]));
                }
                ["package", "body", name, "is", ..] => outline.package_bodies.push(name.into()),
                ["package" | "context", name, "is", ..]
                | ["configuration", name, "of", _, "is", ..] => outline.defines.push(name.into()),
                ["architecture", name, "of", entity, "is", ..] => {
                    outline.architectures.push((entity.into(), name.into()))
                }
                ["library", ..] => {
                    let names = words[at + 1..].iter().take_while(|word| **word != ";");
                    outline.libraries.extend(names.step_by(2).map(|name| name.to_string()));
                }
                [library, ".", unit, ..] => outline.uses.push((library.into(), unit.into())),
                [":", unit, "generic" | "port", "map", ..]
                | [":", "component" | "entity", unit, "generic" | "port" | "(", ..] => {
                    outline.uses.push(("work".into(), unit.into()))
                }
                ["file", ..] => outline.reads_files = true,
                _ => outline.strings.extend(tokens[at].string()),
            }
        }
        outline
    }
}

impl Token<'_> {
    fn string(&self) -> Option<String> {
        Some(self.text.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""))
    }
}

impl Entity {
    /// `tokens` start at its name.
    fn read(text: &str, tokens: &[Token]) -> Self {
        let mut entity = Self { name: tokens[0].text.into(), ..Self::default() };
        let mut rest = &tokens[2..];
        for (keyword, list) in [("generic", &mut entity.generics), ("port", &mut entity.ports)] {
            let [first, _, inside @ ..] = rest else { break };
            if first.lower == keyword {
                let (declarations, after) = interface_list(inside);
                list.extend(declarations.into_iter().flat_map(|one| Declared::read(text, one)));
                rest = after.get(1..).unwrap_or_default();
            }
        }
        entity
    }
}

/// The declarations up to the closing parenthesis, and what follows it.
fn interface_list<'a>(tokens: &'a [Token<'a>]) -> (Vec<&'a [Token<'a>]>, &'a [Token<'a>]) {
    let mut depth = 1;
    let end = tokens.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    });
    let (inside, after) = tokens.split_at(end.unwrap_or(tokens.len()));
    (inside.split(|token| token.text == ";").collect(), after.get(1..).unwrap_or_default())
}

impl Declared {
    /// One for each name in `a, b : in bit := '0'`.
    fn read(text: &str, tokens: &[Token]) -> Vec<Self> {
        let Some(colon) = tokens.iter().position(|token| token.text == ":") else {
            return Vec::new();
        };
        let is_mode = |token: &&Token| ["in", "out", "inout", "buffer"].contains(&&*token.lower);
        let typed = tokens[colon + 1..].iter().skip_while(is_mode);
        let subtype: Vec<_> = typed.take_while(|token| token.text != ":=").collect();
        let (Some(first), Some(last)) = (subtype.first(), subtype.last()) else {
            return Vec::new();
        };
        let names = tokens[..colon].iter();
        names
            .filter(|token| !["signal", "constant", ","].contains(&&*token.lower))
            .map(|name| Self {
                name: name.text.into(),
                subtype: text[first.start..last.start + last.text.len()].into(),
                type_mark: first.lower.clone(),
                has_default: tokens.iter().any(|token| token.text == ":="),
            })
            .collect()
    }

    /// Whether its type is a standard one, and so has no record or array of vectors inside.
    pub fn is_plain(&self) -> bool {
        self.type_mark.starts_with("std_")
            || ["bit", "bit_vector", "boolean", "signed", "unsigned", "integer", "natural"]
                .contains(&&*self.type_mark)
    }
}

impl Assertion {
    /// The first one in `text`.
    pub fn at(text: &str) -> Self {
        let tokens = tokenize(text);
        let statement = tokens.iter().skip_while(|token| token.lower != "assert");
        let statement: Vec<_> = statement.take_while(|token| token.text != ";").collect();
        let after = |keyword| statement.iter().skip_while(move |token| token.lower != keyword);
        let rest = if after("report").any(|token| token.text == "&") { "..." } else { "" };
        Self {
            is_advice: after("severity").any(|token| ["note", "warning"].contains(&&*token.lower)),
            message: after("report").find_map(|token| token.string()).map(|text| text + rest),
        }
    }
}
