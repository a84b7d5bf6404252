//! A `capacity` or `latency` that names a parameter, so that it follows a matrix.

use regex::Regex;
use stallproof_support::{Error, Result, nearest, refuse};

use super::Settings;

/// `capacity = "DEPTH"`, or `"DEPTH + 2"`.
#[derive(Clone, Debug)]
pub struct Formula {
    pub key: &'static str,
    parameter: String,
    offset: i64,
}

impl Formula {
    pub const KEYS: [&str; 2] = ["capacity", "latency"];

    pub fn parse(key: &'static str, text: &str) -> Result<Self> {
        let form = Regex::new(r"^([A-Za-z_][A-Za-z0-9_$.]*)([-+][0-9]{1,9})?$").expect("valid");
        let compact = text.replace(' ', "");
        let Some(found) = form.captures(&compact) else {
            refuse!(
                "{key} is \"{text}\"; give a number without quotes, or a parameter as in \"DEPTH\" or \"DEPTH + 2\""
            );
        };
        let offset = found.get(2).and_then(|offset| offset.as_str().parse().ok()).unwrap_or(0);
        Ok(Self { key, parameter: found[1].to_owned(), offset })
    }

    /// Sets the key from the parameter's present value.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        let Self { key, parameter, offset } = self;
        let parameters = &settings.build.parameters;
        let Some(value) = parameters.get(parameter) else {
            let guess = nearest(parameter, parameters.keys().map(String::as_str));
            refuse!(
                "{key} names `{parameter}`, which must then be in `parameters` or `matrix`{guess}"
            );
        };
        let number = value
            .0
            .parse::<u32>()
            .ok()
            .and_then(|number| (i64::from(number) + offset).try_into().ok());
        let number = number.ok_or_else(|| {
            Error::Input(format!(
                "{key} names {parameter}, whose value `{value}` does not give a whole number"
            ))
        })?;
        let contract = &mut settings.contract;
        *if *key == "capacity" { &mut contract.capacity } else { &mut contract.latency } =
            Some(number);
        Ok(())
    }
}
