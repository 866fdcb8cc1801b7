//! Checks and captures. Each is one predicate over one part of the last response.

mod compare;
mod expected;
mod part;
mod schema;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::str::FromStr;

use haibun_core::stepper::Handler;
use haibun_core::{Arg, Context, DocString, Domain, Failure, FailureKind, Name, Result, Steps, Value, check};
use regex::Regex;
use serde_json::Value as Json;

use super::message::{Response, SHOWN_BYTES};
use super::{Http, template};
use crate::excerpt::excerpt;
use compare::Mode;
use expected::Expected;
use part::{Cookie, FinalUrl, Found, Part, Path, Property, WholeJson};
pub(super) use part::{Header, WholeBody};

/// How much of a value a message quotes.
const QUOTED_BYTES: usize = 120;

#[rustfmt::skip]
pub(super) fn steps(steps: &mut Steps<Http>) {
    for subject in ["HTTP status", "response status"] {
        steps.step(&format!("{subject} is {{status}}"), |http: &mut Http, status: Status| status.check(http.response()?))
            .action("restLastStatusIs").about("Checks the status: a number, or a class such as `2xx`.");
        steps.step(&format!("{subject} is not {{status}}"), status_is_not)
            .action("statusIsNot").about("Checks that there is a response, with another status or class.");
    }
    steps.step("HTTP text response is {value}", is::<WholeBody>).action("restResponseIs").about("Checks the whole body.");
    steps.step("HTTP response property {property} is {value}", is::<Property>).action("restResponsePropertyIs")
        .about("Checks a top-level property of the JSON response, with its type.");
    steps.step("HTTP response took less than {ms}ms", took_less_than).action("tookLessThan")
        .about("Checks the time from the request to the end of the body, redirects included.");
    steps.step("show HTTP response", |http: &mut Http, cx: Context| http.response().map(|response| cx.info(response.show(SHOWN_BYTES))))
        .action("showResponse").about("Logs the response's status, headers and the start of its body.");
    steps.step("write HTTP response body to {file}", |http: &mut Http, file: Arg| {
        crate::files::write(template::text(&file)?.as_str().as_ref(), &http.response()?.body[..])
    }).action("writeBody").about("Writes the body to a file, byte for byte.");

    Checks::new(steps, "HTTP response body", "body").value::<WholeBody>().text::<WholeBody>();
    Checks::new(steps, "HTTP response URL", "url").value::<FinalUrl>().text::<FinalUrl>();
    Checks::new(steps, "HTTP response header {name}", "header").value::<Header>().text::<Header>().presence::<Header>();
    Checks::new(steps, "HTTP response cookie {name}", "cookie").value::<Cookie>().presence::<Cookie>();
    Checks::new(steps, "JSON response", "json").value::<WholeJson>().json::<WholeJson>();
    Checks::new(steps, "JSON at {path}", "jsonPath").value::<Path>().text::<Path>().presence::<Path>().json::<Path>().size::<Path>();
}

/// Adds the steps about one part of the response.
struct Checks<'s> {
    steps: &'s mut Steps<Http>,
    subject: &'static str,
    action: &'static str,
}

#[rustfmt::skip]
impl<'s> Checks<'s> {
    fn new(steps: &'s mut Steps<Http>, subject: &'static str, action: &'static str) -> Self {
        Self { steps, subject, action }
    }

    /// `_` in the phrase stands for the subject.
    fn add<M: 'static>(self, phrase: &str, action: &str, step: impl Handler<Http, M>, about: &'static str) -> Self {
        self.steps.step(&phrase.replace('_', self.subject), step).action(format!("{}{action}", self.action)).about(about);
        self
    }

    fn value<P: Part>(self) -> Self {
        self.add("_ is {value}", "Is", is::<P>, "Checks that it equals a value.")
            .add("_ contains {value}", "Contains", contains::<P>, "Checks that it has a text, an item, or some fields.")
            .add("save _ to {variable}", "Save", save::<P>, "Sets a variable to it.")
    }

    fn text<P: Part>(self) -> Self {
        self.add("_ is not {value}", "IsNot", is_not::<P>, "Checks that it is there, and differs from a value.")
            .add("_ does not contain {value}", "Lacks", lacks::<P>, "Checks that it is there, and lacks a value.")
            .add("_ matches regex {pattern}", "Matches", matches::<P>, "Searches it with a regular expression.")
            .add("save match of {pattern} in _ to {variable}", "SaveMatch", save_match::<P>, "Sets a variable to a regular expression's first group, or its whole match.")
    }

    fn presence<P: Part>(self) -> Self {
        self.add("_ exists", "Exists", exists::<P>, "Checks that it is there.")
            .add("_ does not exist", "IsAbsent", is_absent::<P>, "Checks that it is not there.")
    }

    fn json<P: Part>(self) -> Self {
        let block = |mode| move |http: &mut Http, cx: Context, part: P, doc: DocString| {
            Expected::block(&cx, &doc)?.check(&part.find(http.response()?)?, mode)
        };
        self.add("_ is:", "IsBlock", block(Mode::Equal), "Checks that it equals the JSON in the doc string.")
            .add("_ contains:", "ContainsBlock", block(Mode::Contain), "Checks that it has at least what the JSON in the doc string has.")
            .add("_ matches schema {file}", "MatchesSchema", schema::in_file::<P>, "Checks it against a JSON Schema in a file.")
            .add("_ matches schema:", "MatchesSchemaBlock", schema::in_block::<P>, "Checks it against the JSON Schema in the doc string.")
    }

    fn size<P: Part>(self) -> Self {
        let ordered = |wanted| move |http: &mut Http, part: P, bound: f64| is_ordered(http, &part, wanted, bound);
        self.add("_ is less than {number}", "IsLessThan", ordered(Ordering::Less), "Checks that it is a smaller number.")
            .add("_ is more than {number}", "IsMoreThan", ordered(Ordering::Greater), "Checks that it is a greater number.")
            .add("_ is greater than {number}", "IsMoreThan", ordered(Ordering::Greater), "Checks that it is a greater number.")
            .add("_ has {count} items", "HasItems", has_items::<P>, "Counts the items of an array, or what a path selects.")
            .add("_ has {count} item", "HasItems", has_items::<P>, "Counts the items of an array, or what a path selects.")
    }
}

/// A status such as `404`, or a class such as `2xx`.
pub(super) struct Status(String);

impl FromStr for Status {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_bytes() {
            [b'1'..=b'9', b'0'..=b'9', b'0'..=b'9'] => Ok(Self(text.into())),
            [b'1'..=b'5', b'x', b'x'] => Ok(Self(text.to_ascii_lowercase())),
            _ => Err("write a number such as 404, or a class such as 2xx"),
        }
    }
}

impl Status {
    pub(super) fn check(&self, Response { status, url, .. }: &Response) -> Result {
        check!(status.as_str().starts_with(self.0.trim_end_matches('x')), "{url} gave {status}, not {}", self.0);
        Ok(())
    }
}

fn status_is_not(http: &mut Http, status: Status) -> Result {
    let response = http.response()?;
    check!(status.check(response).is_err(), "{} gave {}", response.url, response.status);
    Ok(())
}

fn took_less_than(http: &mut Http, limit: f64) -> Result {
    let took = http.response()?.time.as_secs_f64() * 1000.0;
    check!(took < limit, "the response took {took:.1}ms");
    Ok(())
}

pub(super) fn is<P: Part>(http: &mut Http, part: P, value: Arg) -> Result {
    Expected::read::<P>(&value)?.check(&part.find(http.response()?)?, Mode::Equal)
}

pub(super) fn contains<P: Part>(http: &mut Http, part: P, value: Arg) -> Result {
    Expected::read::<P>(&value)?.check(&part.find(http.response()?)?, Mode::Contain)
}

fn is_not<P: Part>(http: &mut Http, part: P, value: Arg) -> Result {
    let (expected, found) = (Expected::read::<P>(&value)?, part.find(http.response()?)?);
    let actual = found.single()?;
    check!(expected.check(&found, Mode::Equal).is_err(), "{} is {}", found.name, quote(&actual));
    for item in found.each() {
        check!(expected.check(&item, Mode::Equal).is_err(), "{} is {}", item.name, quote(&*item.single()?));
    }
    Ok(())
}

fn lacks<P: Part>(http: &mut Http, part: P, value: Arg) -> Result {
    let (expected, found) = (Expected::read::<P>(&value)?, part.find(http.response()?)?);
    found.single()?;
    let is_in_an_item = || found.each().any(|item| expected.check(&item, Mode::Contain).is_ok());
    match expected.check(&found, Mode::Contain).or_else(|lacking| if is_in_an_item() { Ok(()) } else { Err(lacking) }) {
        Ok(()) => Err(Failure::new(format!("{} contains {}", found.name, value.as_written()))),
        Err(failure) if failure.is_false() => Ok(()),
        unanswered => unanswered,
    }
}

fn exists<P: Part>(http: &mut Http, part: P) -> Result {
    part.find(http.response()?)?.single().map(drop)
}

fn is_absent<P: Part>(http: &mut Http, part: P) -> Result {
    let found = part.find(http.response()?)?;
    found.single().map_or(Ok(()), |value| Err(Failure::new(format!("{} is there: {}", found.name, quote(&value)))))
}

/// Every item of a list must match. If only some do there is no answer, so that `not` means that none does.
fn matches<P: Part>(http: &mut Http, part: P, pattern: Arg) -> Result {
    let (pattern, found) = (regex(&pattern)?, part.find(http.response()?)?);
    let count = found.single().map(|_| found.each().count())?;
    let misses: Vec<_> = found.each().filter_map(|item| first_match(&pattern, &item).err()).collect();
    let is_false = misses.len() == count && misses.iter().all(Failure::is_false);
    let Some(miss) = misses.into_iter().next() else { return Ok(()) };
    Err(if is_false { miss } else { miss.as_kind(FailureKind::NoAnswer) })
}

fn save_match<P: Part>(http: &mut Http, cx: Context, pattern: Arg, part: P, variable: Name) -> Result {
    cx.set(variable.0, first_match(&regex(&pattern)?, &part.find(http.response()?)?)?)
}

fn first_match(pattern: &Regex, found: &Found<'_>) -> Result<String> {
    let value = found.single()?;
    if value.is_array() || value.is_object() {
        return Err(Failure::no_answer(format!("{} is {}, which is not text", found.name, quote(&value)))
            .help("select a text, or search `HTTP response body`"));
    }
    let text = text_of(&value);
    let no_match = || Failure::new(format!("{} is {}, which does not match {pattern}", found.name, quote(&value)));
    let groups = pattern.captures(&text).ok_or_else(no_match)?;
    Ok(groups.get(1).map_or(&groups[0], |group| group.as_str()).into())
}

/// A value keeps its type as its domain. An id that is too long for the number domain stays exact as JSON.
fn save<P: Part>(http: &mut Http, cx: Context, part: P, variable: Name) -> Result {
    let found = part.find(http.response()?)?;
    let value = match &*found.single()? {
        Json::String(text) => Value::from(text.as_str()),
        other => {
            let text = other.to_string();
            let number = Domain::number().value(text.as_str().into()).ok().filter(|number| **number == text);
            number.map_or_else(|| Domain::json().value(text.into()), Ok)?
        }
    };
    cx.set(variable.0, value)
}

fn is_ordered(http: &Http, part: &impl Part, wanted: Ordering, bound: f64) -> Result {
    let found = part.find(http.response()?)?;
    let (value, name) = (found.single()?, &found.name);
    let not_a_number = || Failure::no_answer(format!("{name} is {}, which is not a number", quote(&value)));
    let number = value.as_f64().ok_or_else(not_a_number)?;
    let word = if wanted.is_lt() { "less" } else { "more" };
    check!(number.partial_cmp(&bound) == Some(wanted), "{name} is {value}, which is not {word} than {bound}");
    Ok(())
}

fn has_items<P: Part>(http: &mut Http, part: P, count: usize) -> Result {
    let found = part.find(http.response()?)?;
    if found.lists_an_array() && found.is_several() {
        return Err(Failure::no_answer(format!(
            "{} selects several arrays, so it is unclear what to count",
            found.name
        ))
        .help("select one of them, or end the path in `[*]` to count all their items"));
    }
    let (value, name) = (if found.lists_an_array() { found.single() } else { found.whole() }?, &found.name);
    let not_an_array = || Failure::no_answer(format!("{name} is {}, which is not an array", quote(&value)));
    let length = value.as_array().ok_or_else(not_an_array)?.len();
    check!(length == count, "{name} has {length} item(s), not {count}");
    Ok(())
}

/// Nothing is filled in, since braces count repeats.
pub(super) fn regex(pattern: &Arg) -> Result<Regex> {
    let pattern = pattern.value().map_err(template::as_error)?;
    Regex::new(&pattern).map_err(|error| Failure::error(error.to_string()))
}

/// A string's own text; for any other value, its JSON.
pub(super) fn text_of(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

fn quote(value: &Json) -> String {
    excerpt(value.to_string().as_bytes(), QUOTED_BYTES)
}
