//! The user's parameters, sorted by the instance that takes them.

use regex::regex;
use stallproof_support::{Error, Result, nearest, refuse};

use crate::Sources;
use crate::hdl::{Outline, Parameter, Unit};
use crate::manifest::INSTANCE;
use crate::verilator::command::PLACEHOLDERS;

const TYPE: &str = "stallproof_type";

pub(crate) struct Overrides<'a> {
    /// Each instance with a parameter and its value.
    values: Vec<(&'a str, &'a Parameter, String)>,
    need_wrapper: bool,
    top: &'a Unit,
}

impl<'a> Overrides<'a> {
    /// A name is the top module's if it has it, or else that of each interface port that does.
    /// `PORT.NAME` picks one port.
    pub fn sort(outline: &'a Outline, sources: &'a Sources) -> Result<Self> {
        let parameters = &sources.parameters;
        let top = outline.top();
        let interfaces = outline.interface_ports()?;
        let mut known: Vec<_> =
            top.parameters.iter().map(|p| (p.name.clone(), INSTANCE, p)).collect();
        for (port, interface) in &interfaces {
            for parameter in &interface.parameters {
                known.push((format!("{}.{}", port.name, parameter.name), &port.name, parameter));
                let qualified = parameters.contains_key(&known[known.len() - 1].0);
                if !qualified && !top.parameters.iter().any(|own| own.name == parameter.name) {
                    known.push((parameter.name.clone(), &port.name, parameter));
                }
            }
        }

        let mut overrides = Self { values: Vec::new(), need_wrapper: !interfaces.is_empty(), top };
        for (name, value) in parameters {
            let is_known = known.iter().any(|(spelling, ..)| spelling == name);
            if !is_known && !sources.optional_parameters.contains(name) {
                let guess = nearest(name, known.iter().map(|(spelling, ..)| spelling.as_str()));
                refuse!("{} has no parameter `{name}`{guess}", top.name);
            }
            let value = in_verilog(value);
            let is_literal = is_literal(&value);
            if !is_literal && !is_expression(&value) {
                refuse!(
                    "parameter {name} is `{value}`, which is not a number, a quoted string, a type or a constant expression"
                );
            }
            for (_, instance, parameter) in known.iter().filter(|(spelling, ..)| spelling == name) {
                overrides.need_wrapper |= parameter.is_type || !is_literal;
                overrides.values.push((instance, parameter, value.clone()));
            }
        }
        Ok(overrides)
    }

    pub fn need_wrapper(&self) -> bool {
        self.need_wrapper
    }

    /// Each name and value, for a design that needs no wrapper.
    pub fn literals(&self) -> Vec<(String, String)> {
        self.values
            .iter()
            .map(|(_, parameter, value)| (parameter.name.clone(), value.clone()))
            .collect()
    }

    /// Adds a hint for a string that lost its quotes to the shell or to TOML, and was read as a
    /// name.
    pub(super) fn explain(&self, error: Error) -> Error {
        let bare = self
            .values
            .iter()
            .find(|(_, parameter, value)| !parameter.is_type && !is_literal(value));
        match (error, bare) {
            (Error::Input(message), Some((_, Parameter { name, .. }, value))) => {
                Error::Input(format!(
                    "{message}\nIf {name} is a string, its value needs quotes of its own: '\"{value}\"'"
                ))
            }
            (error, _) => error,
        }
    }

    /// Names the placeholder types that are unset, if the error is that one of them has no members.
    pub fn blame_placeholders(&self, error: Error) -> Error {
        const SIGNS: &[&str] = &[
            "Member selection of non-struct",
            "Member call on object",
            "Parameter type without",
            "in dotted",
            "Assignment pattern against non-struct",
        ];
        match (error, self.advice(|_| true)) {
            (Error::Input(message), Some(advice))
                if SIGNS.iter().any(|it| message.contains(it)) =>
            {
                Error::Input(format!("{advice}\n{message}"))
            }
            (error, _) => error,
        }
    }

    /// What to say of the placeholder types that are unset, if a port has one of them.
    pub fn placeholder_ports(&self) -> Option<String> {
        self.advice(|name| self.top.ports.iter().any(|it| it.named_type.as_deref() == Some(name)))
    }

    fn advice(&self, is_to_blame: impl Fn(&str) -> bool) -> Option<String> {
        let is_set = |name: &str| self.values.iter().any(|(_, it, _)| it.name == name);
        let placeholders = self.top.parameters.iter().filter(|it| it.is_placeholder);
        let unset: Vec<_> = placeholders.map(|it| &it.name).filter(|name| !is_set(name)).collect();
        let flags: Vec<_> = unset.iter().map(|name| format!("-G {name}=TYPE")).collect();
        unset.iter().any(|name| is_to_blame(name)).then(|| {
            format!(
                "{} {PLACEHOLDERS}, whose defaults only stand for real types; give {}, with types such as pkg::req_t",
                self.top.name,
                flags.join(" ")
            )
        })
    }

    /// A name for each type, since older Verilators take no anonymous struct as a parameter.
    pub(super) fn typedefs(&self) -> String {
        let types =
            self.values.iter().enumerate().filter(|(_, (_, parameter, _))| parameter.is_type);
        types.map(|(index, (.., value))| format!("  typedef {value} {TYPE}{index};\n")).collect()
    }

    /// `#(.NAME(value), …)`, or nothing.
    pub(super) fn of(&self, instance: &str) -> String {
        let own = self.values.iter().enumerate().filter(|(_, (owner, ..))| *owner == instance);
        let own: Vec<_> = own
            .map(|(index, (_, Parameter { name, is_type, .. }, value))| match is_type {
                true => format!(".\\{name} ({TYPE}{index})"),
                false => format!(".\\{name} ({value})"),
            })
            .collect();
        if own.is_empty() { String::new() } else { format!("#({})", own.join(", ")) }
    }
}

/// Spells a number so that it means the same in Verilog source and after Verilator's `-G`, which
/// reads `010` as octal and cuts any plain number to a signed 32 bits.
fn in_verilog(value: &str) -> String {
    let digits = value.replace('_', "");
    if let Some(hex) = regex!("^0[xX]0*([0-9a-fA-F]+)$").captures(&digits) {
        return format!("{}'h{}", (4 * hex[1].len()).max(32), &hex[1]);
    }
    let Some(decimal) = regex!("^(-?)0*([0-9]+)$").captures(&digits) else {
        return if regex!(r"^-?[0-9][0-9_.eE]*$").is_match(value) {
            digits
        } else {
            value.to_owned()
        };
    };
    let (_, [sign, digits]) = decimal.extract();
    match digits.parse::<i32>() {
        Ok(_) => format!("{sign}{digits}"),
        Err(_) => format!("{sign}{}'sd{digits}", (4 * digits.len()).max(64)),
    }
}

/// Whether `-G` takes it: a number or a string.
fn is_literal(value: &str) -> bool {
    regex!(r#"^(-?[0-9][0-9.eE]*|[0-9]*'[sS]?[bodhBODH][0-9a-fA-FxzXZ_]+|"[^"\\\n]*")$"#)
        .is_match(value)
}

/// Whether `value` can stand between parentheses and stay there.
fn is_expression(value: &str) -> bool {
    let mut open = Vec::new();
    let contained = value.chars().all(|c| match c {
        '(' | '[' | '{' => {
            open.push(c);
            true
        }
        ')' => open.pop() == Some('('),
        ']' => open.pop() == Some('['),
        '}' => open.pop() == Some('{'),
        ';' | ',' => open.contains(&'{'),
        _ => c.is_ascii_alphanumeric() || " _:'+-*/%<>=!&|^~?.$".contains(c),
    });
    let calls = value.replace("$clog2", "").replace("$bits", "").contains('$');
    contained
        && open.is_empty()
        && !value.trim().is_empty()
        && !calls
        && !value.contains("//")
        && !value.contains("/*")
}

#[cfg(test)]
mod tests {
    use super::is_expression;

    #[test]
    fn a_value_cannot_leave_its_parentheses() {
        for value in
            ["logic [15:0]", "pkg::word_t", "struct packed {logic a; logic b;}", "$clog2(8)+1"]
        {
            assert!(is_expression(value), "{value}");
        }
        for value in [
            "logic), .X(1",
            "1); initial $finish; //",
            "`include x",
            "$system(1)",
            "1 /*",
            "a\nb",
            "",
        ] {
            assert!(!is_expression(value), "{value}");
        }
    }
}
