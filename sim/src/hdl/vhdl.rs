//! The outline of a VHDL file: the design units that it defines and uses, and each entity's
//! generics and ports. GHDL does the real parsing, but lists none of these.

use std::ops::Range;

use regex::regex;

/// VHDL ignores letter case, so every name here is in lower case, unless it says otherwise.
#[derive(Debug, Default)]
pub(crate) struct VhdlOutline {
    pub entities: Vec<Entity>,
    /// Its entities, packages, contexts and configurations.
    pub defines: Vec<String>,
    pub architectures: Vec<Architecture>,
    /// Each configuration that binds an instance, with its entity.
    pub configurations: Vec<(String, String)>,
    /// Where each `report` statement starts that is an error, and has no `assert`.
    pub error_reports: Vec<usize>,
    pub package_bodies: Vec<String>,
    /// Where each `architecture a of e is` and `package body p is` stands in the text.
    pub body_headers: Vec<Range<usize>>,
    /// The names in its `library` clauses.
    pub libraries: Vec<String>,
    /// The contexts that it refers to.
    pub contexts: Vec<String>,
    /// Each `a.b`, since `a` may be a library. An instance of the component `b` is `work.b`.
    pub uses: Vec<(String, String)>,
    /// It declares a file, as a RAM with initial contents does.
    pub reads_files: bool,
    /// Its string literals, in their own case.
    pub strings: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Architecture {
    pub name: String,
    pub entity: String,
    /// Where all of it stands in the text.
    pub span: Range<usize>,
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
    pub default: Option<String>,
    /// Where its declaration stands in the text. Several names may share one.
    pub span: Range<usize>,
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
                    outline.entities.push(Entity::read(&tokens[at + 1..]));
                }
                ["package", "body", name, "is", ..] => {
                    outline.package_bodies.push(name.into());
                    outline.body_headers.push(span(&tokens[at..at + 4]));
                }
                ["package" | "context", name, "is", ..] => outline.defines.push(name.into()),
                ["configuration", name, "of", entity, "is", ..] => {
                    outline.defines.push(name.into());
                    if words[at..at + unit_length(&words[at..])].contains(&":") {
                        outline.configurations.push((name.into(), entity.into()));
                    }
                }

                ["architecture", name, "of", entity, "is", ..] => {
                    let (name, entity) = (name.into(), entity.into());
                    let span_of_all = span(&tokens[at..at + unit_length(&words[at..])]);
                    outline.architectures.push(Architecture { name, entity, span: span_of_all });
                    outline.body_headers.push(span(&tokens[at..at + 5]));
                }
                ["context", _, ".", name, ..] => outline.contexts.push(name.into()),
                ["library", ..] => {
                    let names = words[at + 1..].iter().take_while(|word| **word != ";");
                    outline.libraries.extend(names.step_by(2).map(|name| name.to_string()));
                }
                [library, ".", unit, ..] => outline.uses.push((library.into(), unit.into())),
                [":", unit, "generic" | "port", "map", ..]
                | [":", "component" | "entity", unit, "generic" | "port" | "(", ..] => {
                    outline.uses.push(("work".into(), unit.into()))
                }
                [";" | "then" | "else" | ">" | "begin" | "loop" | ":", "report", ref rest @ ..] => {
                    let statement = rest.split(|word| *word == ";").next().unwrap_or_default();
                    if let [.., "severity", "error" | "failure"] = statement {
                        outline.error_reports.push(tokens[at + 1].start);
                    }
                }
                ["file", ..] => outline.reads_files = true,
                _ => outline.strings.extend(tokens[at].string()),
            }
        }
        outline
    }
}

/// How many of `words` belong to the design unit that they start with.
fn unit_length(words: &[&str]) -> usize {
    let starts_unit = |at: &usize| {
        matches!(
            words[*at..],
            ["entity" | "package" | "context", _, "is", ..]
                | ["package", "body", _, "is", ..]
                | ["architecture" | "configuration", _, "of", _, "is", ..]
        )
    };
    let words = &words[..(1..words.len()).find(starts_unit).unwrap_or(words.len())];
    let end = words.iter().rposition(|word| *word == "end").unwrap_or(0);
    words[end..].iter().position(|word| *word == ";").map_or(words.len(), |last| end + last + 1)
}

fn span(tokens: &[Token]) -> Range<usize> {
    tokens[0].start..tokens.last().map_or(0, |last| last.start + last.text.len())
}

/// Without comments, and with a space wherever there was any gap.
fn on_one_line(tokens: &[Token]) -> String {
    let words = tokens.chunk_by(|a, b| a.start + a.text.len() == b.start);
    words
        .map(|word| word.iter().map(|token| token.text).collect())
        .collect::<Vec<String>>()
        .join(" ")
}

impl Token<'_> {
    fn string(&self) -> Option<String> {
        Some(self.text.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""))
    }
}

impl Entity {
    /// `tokens` start at its name.
    fn read(tokens: &[Token]) -> Self {
        let mut entity = Self { name: tokens[0].text.into(), ..Self::default() };
        let mut rest = &tokens[2..];
        for (keyword, list) in [("generic", &mut entity.generics), ("port", &mut entity.ports)] {
            let [first, _, inside @ ..] = rest else { break };
            if first.lower == keyword {
                let (declarations, after) = interface_list(inside);
                list.extend(declarations.into_iter().flat_map(Declared::read));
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
    fn read(tokens: &[Token]) -> Vec<Self> {
        let Some(colon) = tokens.iter().position(|token| token.text == ":") else {
            return Vec::new();
        };
        let is_mode = |token: &Token| ["in", "out", "inout", "buffer"].contains(&&*token.lower);
        let typed = &tokens[colon + 1..];
        let typed = &typed[usize::from(typed.first().is_some_and(is_mode))..];
        let mut parts = typed.splitn(2, |token| token.text == ":=");
        let (Some(subtype @ [first, ..]), default) = (parts.next(), parts.next()) else {
            return Vec::new();
        };
        let names = tokens[..colon].iter();
        names
            .filter(|token| !["signal", "constant", ","].contains(&&*token.lower))
            .map(|name| Self {
                name: name.text.into(),
                subtype: on_one_line(subtype),
                type_mark: first.lower.clone(),
                default: default.map(on_one_line),
                span: span(tokens),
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
