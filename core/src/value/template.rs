//! Fills in `{name}`. What is put in is never read again, so a value's own braces stay text.

use std::rc::Rc;

use super::Value;
use crate::{Context, Failure, Result, Text, limits, secret};

/// The names that waypoints and quantifiers have bound around a step, innermost first.
pub(crate) type Scope = Option<Rc<Binding>>;

pub(crate) struct Binding {
    pub(crate) name: Text,
    /// A waypoint's argument. A quantifier's item is an ordinary variable, and only hides outer arguments.
    pub(crate) argument: Option<Value>,
    pub(crate) outer: Scope,
}

/// The name in the `{name}` with which `text` starts. It may hold others, as in `{{kiln} state}`; JSON is no name.
pub(super) fn braced_name(text: &str) -> Option<&str> {
    let mut depth = 0_u32;
    let end = text.strip_prefix('{')?.bytes().take(512).position(|byte| {
        let ends = matches!(byte, b'"' | b':' | b',' | b'\n') || (byte == b'}' && depth == 0);
        depth = (depth + u32::from(byte == b'{')).saturating_sub(u32::from(byte == b'}'));
        ends
    })?;
    Some(&text[1..=end]).filter(|name| text[end + 1..].starts_with('}') && !name.trim().is_empty())
}

/// Rewrites each `{name}` for which `fill` appends something to the text so far.
fn rewrite(text: &Text, mut fill: impl FnMut(&str, &mut String) -> Result<bool>) -> Result<Text> {
    let (mut filled, mut rest) = (String::new(), text.as_str());
    while let Some(at) = rest.find('{') {
        filled.push_str(&rest[..at]);
        rest = &rest[at..];
        match braced_name(rest) {
            Some(name) if fill(name, &mut filled)? => rest = &rest[name.len() + 2..],
            _ => {
                filled.push('{');
                rest = &rest[1..];
            }
        }
        if filled.len() > limits::VALUE_BYTES {
            return Err(Failure::error(format!("the text would pass the limit of {} MiB", limits::VALUE_BYTES >> 20)));
        }
    }
    Ok(if rest.len() == text.len() { text.clone() } else { (filled + rest).into() })
}

impl Context {
    fn binding(&self, name: &str) -> Option<&Binding> {
        std::iter::successors(self.scope().as_deref(), |binding| binding.outer.as_deref()).find(|b| b.name == name)
    }

    /// The argument `name` of a waypoint that this step is part of.
    pub fn argument(&self, name: &str) -> Option<Value> {
        self.binding(name)?.argument.clone()
    }

    /// Fills in waypoints' arguments, and leaves any other `{name}` as it is.
    pub(crate) fn fill_slots(&self, text: &Text) -> Text {
        self.fill_bound(text, |binding| binding.argument.clone())
    }

    /// Fills in quantifiers' items too. A Cucumber Expression's argument has no other way to reach them.
    pub fn fill_slots_and_items(&self, text: &Text) -> Text {
        self.fill_bound(text, |binding| binding.argument.clone().or_else(|| self.get(&binding.name)))
    }

    fn fill_bound(&self, text: &Text, value: impl Fn(&Binding) -> Option<Value>) -> Text {
        if self.scope().is_none() {
            return text.clone();
        }
        let fill = |name: &str, filled: &mut String| {
            Ok(self.binding(name).and_then(&value).map(|value| filled.push_str(&value)).is_some())
        };
        rewrite(text, fill).unwrap_or_else(|_| text.clone())
    }

    /// Fills in every `{name}` from arguments, the environment and variables. An unset name makes the step false.
    pub fn interpolate(&self, template: &Text) -> Result<Text> {
        self.interpolate_with(template, |value, filled| filled.push_str(value))
    }

    /// Like [`Context::interpolate`], but `append` adds each value to the text so far, escaped for its position.
    pub fn interpolate_with(&self, template: &Text, mut append: impl FnMut(&Value, &mut String)) -> Result<Text> {
        let mut shows_secret = false;
        let filled = rewrite(template, |name, filled| {
            let value = self.value(&self.interpolate(&template.substr_from(name.trim()))?)?;
            append(&value, filled);
            shows_secret |= secret::is_known(&value);
            Ok(true)
        })?;
        // A short secret that is glued to other text would not be found again.
        if shows_secret && secret::mask(&filled) == *filled {
            secret::learn(&filled);
        }
        Ok(filled)
    }
}
