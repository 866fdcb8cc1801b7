//! Environment variables, read as the OpenTelemetry specification says.

use std::cell::RefCell;
use std::collections::HashMap;
use std::str::FromStr;
use std::time::Duration;

use haibun_core::Masked;
use percent_encoding::percent_decode_str;

/// The process's variables. An empty one is unset; a malformed one is unset too, with a warning.
pub(crate) struct Environment {
    variables: HashMap<String, String>,
    warnings: RefCell<Vec<Masked>>,
}

impl Environment {
    pub(crate) fn of_process() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            let value = Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())?;
            Some((name.into_string().ok()?, value))
        });
        Self { variables: variables.collect(), warnings: RefCell::default() }
    }

    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }

    /// The value that `parse` makes of a variable. `expected` ends the sentence "it is not ...".
    pub(super) fn read<T>(&self, name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = self.variables.get(name)?;
        let value = parse(text);
        if value.is_none() {
            self.warn(format!("{name}={text} is ignored: it is not {expected}"));
        }
        value
    }

    pub(crate) fn parsed<T: FromStr>(&self, name: &str, expected: &str) -> Option<T> {
        self.read(name, expected, |text| text.parse().ok())
    }

    pub(super) fn count(&self, name: &str) -> Option<usize> {
        self.parsed(name, "a whole number")
    }

    pub(super) fn millis(&self, name: &str) -> Option<Duration> {
        self.parsed::<u32>(name, "a whole number of milliseconds").map(|millis| Duration::from_millis(millis.into()))
    }

    /// The meaning of one of a few names, in any letter case.
    pub(super) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Option<T> {
        self.variables.get(name)?;
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let find = |text: &str| Some(choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text))?.1);
        self.read(name, &format!("one of {}", names.join(", ")), find)
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.choice(name, &[("true", true), ("false", false)]).unwrap_or(false)
    }

    /// A list like `a=1,b=x%20y`. The warning quotes nothing, since a broken header may be a bare key.
    pub(super) fn pairs(&self, name: &str) -> Vec<(String, String)> {
        let decode = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
        let entries = self.variables.get(name).into_iter().flat_map(|list| list.split(','));
        let pairs = entries.filter(|entry| !entry.trim().is_empty()).filter_map(|entry| {
            let pair = entry.split_once('=').filter(|(key, _)| !key.trim().is_empty());
            if pair.is_none() {
                self.warn(format!("an entry of {name} is ignored: it is not key=value"));
            }
            pair.map(|(key, value)| (decode(key), decode(value)))
        });
        pairs.collect()
    }

    pub(super) fn warn(&self, warning: String) {
        let (warning, mut warnings) = (Masked::from(format!("otel: {warning}")), self.warnings.borrow_mut());
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub(super) fn into_warnings(self) -> Vec<Masked> {
        self.warnings.into_inner()
    }
}
