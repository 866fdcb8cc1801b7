//! What the text in a placeholder stands for.

use super::Value;
use super::template::braced_name;
use crate::pattern::{Syntax, split_outside_atoms};
use crate::{Context, Failure, Result, Text, secret};

/// A placeholder as it was written, for a step that decides itself how and when to read it.
#[derive(Clone)]
pub struct Arg {
    cx: Context,
    text: Text,
    index: usize,
}

enum Form<'t> {
    Quoted(&'t str),
    Braced(&'t str),
    Variable(&'t str),
    Environment(&'t str),
    Bare,
}

impl<'t> Form<'t> {
    fn of(text: &'t str) -> Self {
        let between = |mark: char| text.strip_prefix(mark)?.strip_suffix(mark);
        let braced = |text: &'t str| braced_name(text).filter(|name| name.len() + 2 == text.len());
        if let Some(quoted) = between('"') {
            return braced(quoted).map_or(Self::Quoted(quoted), Self::Braced);
        }
        (braced(text).map(Self::Braced))
            .or_else(|| between('`').map(Self::Variable))
            .or_else(|| between('$').filter(|name| !name.is_empty() && !name.contains('$')).map(Self::Environment))
            .unwrap_or(Self::Bare)
    }
}

/// Whether bare text can only be a name: `true` and `two words` can, `half-baked` and `/top` cannot.
fn is_only_a_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b' ')
}

const BARE_WORD: &str = "a bare word names a variable; for the text itself write";

impl Failure {
    /// The advice to use quotes, if the step is false only because an argument is a bare word that is not set.
    pub fn quoting_advice(&self) -> Option<&str> {
        self.remedies().iter().map(|help| help.expose().as_str()).find(|help| help.starts_with(BARE_WORD))
    }
}

impl Context {
    pub(crate) fn arg(&self, index: usize) -> Option<Arg> {
        Some(Arg { cx: self.clone(), text: self.statement()?.capture(index)?, index })
    }

    pub(crate) fn arg_count(&self) -> usize {
        self.statement().map_or(0, |statement| statement.captures.len())
    }
}

impl Arg {
    pub(crate) fn detached(cx: &Context, text: Text) -> Self {
        Self { cx: cx.clone(), text, index: usize::MAX }
    }

    /// The text that `written` stands for whatever the variables are, if it does.
    pub(crate) fn constant(written: &str) -> Option<&str> {
        match Form::of(written) {
            Form::Quoted(text) => Some(text),
            Form::Bare if !is_only_a_name(written) => Some(written),
            _ => None,
        }
        .filter(|text| !text.match_indices('{').any(|(at, _)| braced_name(&text[at..]).is_some()))
    }

    /// The text in the step, quotes included.
    pub fn as_written(&self) -> &Text {
        &self.text
    }

    /// Whether it is written between double quotes.
    pub fn is_quoted(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('"') && self.text.ends_with('"')
    }

    /// Its value: a quoted text, a number, or what a name stands for. An unset name makes the step false.
    pub fn value(&self) -> Result<Value> {
        self.read(|name| {
            let failure = self.cx.unset_failure(&name);
            Err(failure.help(format!("{BARE_WORD} \"{name}\"")))
        })
    }

    /// Its value, where a bare word that is not set stands for itself.
    pub fn value_or_text(&self) -> Result<Value> {
        self.read(|name| Ok(name.into()))
    }

    fn read(&self, unset: impl FnOnce(Text) -> Result<Value>) -> Result<Value> {
        let Self { cx, text, .. } = self;
        let definition = cx.statement().and_then(|statement| statement.definitions().first());
        let pattern = definition.map(|definition| &definition.pattern).filter(|_| self.index != usize::MAX);
        if let Some(pattern) = pattern.filter(|pattern| pattern.syntax != Syntax::Phrase) {
            let text = if pattern.placeholder(self.index) == Some("string") { unquote(text) } else { text.clone() };
            return Ok(cx.fill_slots_and_items(&text).into());
        }
        let value = match Form::of(text) {
            Form::Quoted(quoted) => cx.fill_slots(&text.substr_from(quoted)).into(),
            Form::Braced(name) => cx.value(&cx.interpolate(&text.substr_from(name.trim()))?)?,
            Form::Variable(name) => {
                let name = cx.fill_slots(&text.substr_from(name));
                let value = cx.world().variables.borrow().get(&name).cloned();
                value.ok_or_else(|| cx.unset_failure(&name))?
            }
            Form::Environment(name) => {
                let name = cx.fill_slots(&text.substr_from(name));
                let unset = || Failure::new(format!("`{name}` is not in the environment"));
                let help = "give it in HAIBUN_ENV, or list the process's variable under `env` in config.json";
                cx.environment().get(&name).ok_or_else(|| unset().help(help))?.clone().into()
            }
            Form::Bare => {
                let name = cx.fill_slots(text);
                match cx.argument(&name).or_else(|| cx.get(&name)) {
                    Some(value) => value,
                    None if is_only_a_name(&name) => unset(name)?,
                    None => name.into(),
                }
            }
        };
        if definition.is_some_and(|definition| definition.secret_slots.contains(&self.index)) {
            secret::learn(&value);
        }
        Ok(value)
    }

    /// The name that it spells: without quotes, and with each `{name}` filled in.
    pub fn name(&self) -> Result<Text> {
        match Form::of(&self.text) {
            Form::Variable(name) | Form::Environment(name) => self.cx.interpolate(&self.text.substr_from(name)),
            _ => self.cx.interpolate(&self.unquoted()),
        }
    }

    /// Its value, with each `{name}` in what is written filled in. An unset name makes the step false.
    pub fn template(&self) -> Result<Text> {
        self.template_with(|value, filled| filled.push_str(value))
    }

    /// Like [`Arg::template`], but `append` adds each value that is only a part of the text, escaped for its position.
    pub fn template_with(&self, append: impl FnMut(&Value, &mut String)) -> Result<Text> {
        match Form::of(&self.text) {
            Form::Quoted(_) | Form::Bare if self.text.contains('{') => {
                self.cx.interpolate_with(&self.unquoted(), append)
            }
            _ => Ok(self.value()?.text),
        }
    }

    /// The text in the step, without double quotes around it.
    pub fn unquoted(&self) -> Text {
        if self.is_quoted() { self.text.substr(1..self.text.len() - 1) } else { self.text.clone() }
    }

    /// The items of a list such as `[a b]`, `[a, b]` or `["a b", c]`, which may also be a variable's value.
    pub fn list(&self) -> Result<Vec<Text>> {
        let is_written_out = self.text.starts_with('[');
        let list = if is_written_out { self.text.clone() } else { self.value()?.text };
        let Some(inner) = list.strip_prefix('[').and_then(|list| list.strip_suffix(']')) else {
            return Err(
                Failure::error(format!("{list} is not a list")).help("write it like [a, b] or [\"a b\", \"c\"]")
            );
        };
        let items = split_outside_atoms(inner, |c| c == ',' || c.is_whitespace());
        let items = items.into_iter().filter(|item| !item.is_empty());
        let items = items.map(|item| Self::detached(&self.cx, list.substr_from(item)).unquoted());
        Ok(items.map(|item| if is_written_out { self.cx.fill_slots(&item) } else { item }).collect())
    }
}

/// The text of a Cucumber Expression's `{string}`.
fn unquote(quoted: &Text) -> Text {
    let inner = quoted.substr(1..quoted.len() - 1);
    if inner.contains('\\') { inner.replace("\\\"", "\"").replace("\\'", "'").into() } else { inner }
}
