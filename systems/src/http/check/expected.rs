//! What a check expects, and the failure that says how the response differs.

use std::borrow::Cow;

use haibun_core::{Arg, Context, DocString, Domain, Failure, Result, Text, check, secret};
use serde_json::Value as Json;

use super::compare::{Comparison, Mode};
use super::part::{Found, Part};
use super::{quote, text_of};
use crate::excerpt::excerpt;
use crate::http::template::{self, Language};

/// The most differences that a message lists.
const LISTED: usize = 5;
/// How much of each side a diff has.
const COMPARED_BYTES: usize = 16 << 10;

pub(super) enum Expected {
    /// Text without a type. Numerals in variables are strings by default, and should still equal numbers.
    Text(Text),
    Json(Json),
}

impl Expected {
    pub(super) fn read<P: Part>(arg: &Arg) -> Result<Self> {
        let written = arg.as_written();
        if !P::IS_JSON {
            return template::text(arg).map(Self::Text);
        }
        if arg.is_quoted() {
            return Ok(Self::Json(template::text(arg)?.as_str().into()));
        }
        if template::looks_like_json(written) {
            return Self::parse(&Language::Json.read(arg)?);
        }
        if let Ok(json) = serde_json::from_str(written) {
            return Ok(Self::Json(json));
        }
        let typed = [Domain::number(), Domain::json()].map(|domain| domain.name());
        match arg.value() {
            Ok(value) if typed.contains(&value.domain().name()) => Self::parse(&value),
            _ => template::text(arg).map(Self::Text),
        }
    }

    pub(super) fn block(cx: &Context, doc: &DocString) -> Result<Self> {
        Self::parse(&Language::Json.fill(cx, &template::as_written(cx, doc))?)
    }

    fn parse(text: &str) -> Result<Self> {
        let json =
            serde_json::from_str(text).map_err(|e| Failure::error(format!("what is expected is not JSON: {e}")))?;
        secret::learn_from_json(&json);
        Ok(Self::Json(json))
    }

    pub(super) fn check(&self, found: &Found<'_>, mode: Mode) -> Result {
        if matches!(self, Self::Json(json) if mode.field_fits(json, None)) && found.single().is_err() {
            return Ok(());
        }
        let wants_array = matches!(self, Self::Json(Json::Array(_)));
        let actual = if wants_array || mode == Mode::Contain { found.whole() } else { found.single() }?;
        let result = self.compare(found, &actual, mode);
        let is_in_an_array =
            |item: Found<'_>| item.single().is_ok_and(|item| item.is_array() && self.is_in("", &item).is_ok());
        match result {
            Err(_) if mode == Mode::Contain && found.lists_an_array() && found.each().any(is_in_an_array) => Ok(()),
            // Under `not`, a list would differ from any one value, whatever its items are.
            Err(_) if mode == Mode::Equal && found.is_several() && !wants_array => {
                Err(Failure::no_answer(format!("{} selects several values: {}", found.name, quote(&actual)))
                    .help("compare them with an array, or use `contains` or `is not`"))
            }
            result => result,
        }
    }

    fn compare(&self, found: &Found<'_>, actual: &Json, mode: Mode) -> Result {
        match (self, mode) {
            (_, Mode::Contain) => self.is_in(&found.name, actual),
            (Self::Json(expected), _) => differences(&found.name, expected, actual, mode),
            (Self::Text(text), _) if text_of(actual) == text.as_str() => Ok(()),
            (Self::Text(text), _) => {
                let side = |text: &str| excerpt(text.as_bytes(), COMPARED_BYTES);
                let failure = Failure::new(format!("{} is not as expected", found.name));
                Err(failure.comparing(side(text), side(&text_of(actual))))
            }
        }
    }

    /// What could never be in `actual` gives no answer, or `$.user does not contain "password"` would always pass.
    fn is_in(&self, name: &str, actual: &Json) -> Result {
        let shown = match self {
            Self::Text(text) => Cow::Owned(text.as_str().into()),
            Self::Json(json) => Cow::Borrowed(json),
        };
        let has = match (self, &*shown, actual) {
            (Self::Text(text), _, Json::Array(items)) => items.iter().any(|item| text_of(item) == text.as_str()),
            (_, Json::String(_) | Json::Number(_), Json::String(whole)) => whole.contains(&*text_of(&shown)),
            (_, Json::Array(_), Json::Array(_)) | (_, Json::Object(_), Json::Object(_)) => {
                return differences(name, &shown, actual, Mode::Contain);
            }
            (_, item, Json::Array(_)) => return differences(name, &vec![item.clone()].into(), actual, Mode::Contain),
            _ => {
                let why = format!("{name} is {}, which cannot contain {}", quote(actual), quote(&shown));
                return Err(Failure::no_answer(why).help(
                    "look for a field with `JSON at $.name exists`, and for text with `HTTP response body contains`",
                ));
            }
        };
        check!(has, "{name} is {}, which lacks {}", quote(actual), quote(&shown));
        Ok(())
    }
}

fn differences(name: &str, expected: &Json, actual: &Json, mode: Mode) -> Result {
    let Some(Comparison { differences, shown }) = mode.compare(name, expected, actual) else { return Ok(()) };
    let failure = Failure::new(listed(differences.into_iter()));
    let pretty = |json: &Json| excerpt(format!("{json:#}").as_bytes(), COMPARED_BYTES);
    Err(if expected.is_object() || expected.is_array() {
        failure.comparing(pretty(expected), pretty(&shown))
    } else {
        failure
    })
}

/// The first few of `faults`, and how many more there are.
pub(super) fn listed(mut faults: impl Iterator<Item = String>) -> String {
    let first = faults.by_ref().take(LISTED).collect::<Vec<_>>().join("; ");
    match faults.count() {
        0 => first,
        more => format!("{first}; and {more} more"),
    }
}
