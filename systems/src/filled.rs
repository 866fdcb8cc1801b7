//! Fills in `{name}` where braces may also be text: in files, pages and the names of spans.

use std::fmt;
use std::ops::Deref;

use haibun_core::stepper::{Arguments, Param, ParamKind};
use haibun_core::{Arg, Context, DocString, Failure, Result, Text, Value, limits, secret};

/// Braces around more bytes than this hold no name.
const NAME_BYTES: usize = 512;

/// A placeholder's value, with each `{name}` that is set filled in. Any other braces stay as they are written.
pub struct Filled(Value);

impl Filled {
    /// Reads `arg`, of which `value` is the value before anything is filled in.
    pub fn of(cx: &Context, arg: &Arg, value: Value) -> Result<Self> {
        let is_between = |mark| arg.as_written().starts_with(mark) && arg.as_written().ends_with(mark);
        let written = arg.unquoted();
        let filled = fill_set_names(cx, &written)?;
        // A variable's value keeps its domain, and its own braces.
        if is_between('`') || is_between('$') || filled == *written || filled == *value {
            return Ok(Self(value));
        }
        Ok(Self(cx.get(&filled).filter(|_| !arg.is_quoted()).unwrap_or_else(|| filled.into())))
    }
}

impl Param for Filled {
    const KIND: ParamKind = ParamKind::Value;

    fn take(arguments: &mut Arguments<'_>) -> Result<Self> {
        let arg = arguments.arg()?;
        Self::of(arguments.context(), &arg, arg.value()?)
    }
}

impl Deref for Filled {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl fmt::Display for Filled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What is put in is never read again, so a value's own braces stay text.
pub(crate) fn fill_set_names(cx: &Context, text: &str) -> Result<String> {
    let (mut filled, mut openings, mut shows_secret) = (String::new(), Vec::new(), false);
    for character in text.chars() {
        if character == '{' {
            openings.push(filled.len());
        } else if character == '}'
            && let Some(start) = openings.pop().filter(|start| filled.len() - start <= NAME_BYTES)
            && let Some(value) = cx.argument(&filled[start + 1..]).or_else(|| cx.get(&filled[start + 1..]))
        {
            filled.replace_range(start.., &value);
            shows_secret |= secret::is_known(&value);
            if filled.len() > limits::VALUE_BYTES {
                let limit = limits::VALUE_BYTES >> 20;
                return Err(Failure::error(format!("the text would pass the limit of {limit} MiB")));
            }
            continue;
        }
        filled.push(character);
    }
    // A short secret that is glued to other text would not be found again.
    if shows_secret && secret::mask(&filled) == *filled {
        secret::learn(&filled);
    }
    Ok(filled)
}

/// A doc string as it is written: a [`DocString`] has waypoints' arguments in it already, not escaped.
pub(crate) fn as_written(cx: &Context, doc: &DocString) -> Text {
    let block = cx.statement().and_then(|step| step.argument()?.doc_string.as_ref());
    block.map_or_else(|| doc.content.as_str().into(), |block| block.content.clone())
}
