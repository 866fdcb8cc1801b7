//! The parts of a response that a step can name.

use std::borrow::Cow;

use cookie_store::RawCookie;
use haibun_core::stepper::{Arguments, Param, ParamKind};
use haibun_core::{Failure, Result, Text, Word};
use reqwest::header::{HeaderName, SET_COOKIE};
use serde_json::Value as Json;
use serde_json_path::JsonPath;

use crate::http::message::{Response, header_text};
use crate::http::prepare::header_name;
use crate::http::template::{Language, Quotes, as_error};

/// Levels of brackets in a JSONPath.
const PATH_DEPTH: i32 = 8;

/// It reads itself from the step's placeholders, so that one function serves as a step for every part.
pub(in crate::http) trait Part: Param {
    /// Whether its values have types. Any other part is text, so that `3` and `"3"` are the same.
    const IS_JSON: bool = false;

    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>>;
}

pub(in crate::http) struct Found<'r> {
    /// How a message names it.
    pub(super) name: String,
    values: Vec<Cow<'r, Json>>,
    /// Whether a path could have selected any number of values.
    is_list: bool,
}

impl<'r> Found<'r> {
    fn text(name: impl Into<String>, text: Option<impl Into<Json>>) -> Result<Self> {
        Ok(Self { name: name.into(), values: Vec::from_iter(text.map(|text| Cow::Owned(text.into()))), is_list: false })
    }

    /// A list is an array, however short.
    pub(super) fn whole(&self) -> Result<Cow<'_, Json>> {
        if self.is_list { Ok(self.array()) } else { self.single() }
    }

    /// A list of one is its item, and an empty one is not there.
    pub(super) fn single(&self) -> Result<Cow<'_, Json>> {
        match &self.values[..] {
            [] => Err(Failure::new(format!("{} is not in the response", self.name))),
            [only] => Ok(Cow::Borrowed(only)),
            _ => Ok(self.array()),
        }
    }

    /// Whether a path has selected more than one value.
    pub(super) fn is_several(&self) -> bool {
        self.values.len() > 1
    }

    /// Each value on its own.
    pub(super) fn each(&self) -> impl Iterator<Item = Found<'_>> {
        let name = if self.is_several() { format!("an item of {}", self.name) } else { self.name.clone() };
        self.values.iter().map(move |value| Found {
            name: name.clone(),
            values: vec![Cow::Borrowed(value)],
            is_list: false,
        })
    }

    /// Whether it is a list with an array in it.
    pub(super) fn lists_an_array(&self) -> bool {
        self.is_list && self.values.iter().any(|value| value.is_array())
    }

    fn array(&self) -> Cow<'_, Json> {
        Cow::Owned(self.values.iter().map(|value| Json::clone(value)).collect())
    }
}

pub(in crate::http) struct WholeBody;
pub(super) struct WholeJson;
pub(super) struct FinalUrl;
pub(in crate::http) struct Header(HeaderName);
pub(super) struct Cookie(Text);
pub(super) struct Property(Word);
pub(super) struct Path(JsonPath, String);

macro_rules! params {
    ($($part:ty: $kind:ident = |$arguments:pat_param| $take:expr;)*) => {$(
        impl Param for $part {
            const KIND: ParamKind = ParamKind::$kind;

            fn take($arguments: &mut Arguments<'_>) -> Result<Self> {
                $take
            }
        }
    )*};
}

params! {
    WholeBody: Context = |_| Ok(Self);
    WholeJson: Context = |_| Ok(Self);
    FinalUrl: Context = |_| Ok(Self);
    Header: Value = |arguments| Self::named(&arguments.arg()?.name().map_err(as_error)?);
    Cookie: Value = |arguments| arguments.arg()?.name().map(Self).map_err(as_error);
    Property: Value = |arguments| <Word as Param>::take(arguments).map(Self).map_err(as_error);
    Path: Value = |arguments| Self::parse(&Language::JsonPath.fill(arguments.context(), &arguments.arg()?.unquoted())?);
}

impl Part for WholeBody {
    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>> {
        Found::text("the body", Some(response.text()?))
    }
}

impl Part for FinalUrl {
    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>> {
        Found::text("the URL", Some(response.url.as_str()))
    }
}

impl Header {
    pub(in crate::http) fn named(name: &str) -> Result<Self> {
        header_name(name).map(Self)
    }
}

impl Part for Header {
    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>> {
        Found::text(format!("the header {}", self.0), response.header(self.0.as_str()))
    }
}

impl Part for Cookie {
    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>> {
        let set =
            response.headers.get_all(SET_COOKIE).iter().filter_map(|line| RawCookie::parse(header_text(line)).ok());
        let value = set.rev().find(|cookie| cookie.name() == self.0).map(|cookie| cookie.value().to_owned());
        Found::text(format!("the cookie {}", self.0), value)
    }
}

impl Part for WholeJson {
    const IS_JSON: bool = true;

    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>> {
        Ok(Found { name: "$".into(), values: vec![Cow::Borrowed(response.json()?)], is_list: false })
    }
}

impl Part for Property {
    const IS_JSON: bool = true;

    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>> {
        let values = Vec::from_iter(response.json()?.get(&*self.0).map(Cow::Borrowed));
        Ok(Found { name: format!("$.{}", self.0), values, is_list: false })
    }
}

impl Path {
    /// The `$.` at its start may be left out.
    fn parse(text: &str) -> Result<Self> {
        let text = match text.chars().next() {
            Some('$') => text.into(),
            Some('[') => format!("${text}"),
            _ => format!("$.{text}"),
        };
        // The parser recurses and backtracks at each level.
        let marks = Self::marks(&text).filter(|c| matches!(c, '(' | ')' | '[' | ']'));
        let depths = marks.scan(0, |depth, c| {
            *depth += if matches!(c, '(' | '[') { 1 } else { -1 };
            Some(*depth)
        });
        if depths.max() > Some(PATH_DEPTH) {
            return Err(Failure::error(format!("the JSONPath nests past the limit of {PATH_DEPTH} brackets")));
        }
        let help = "write it like $.items[0].name, $['odd-name'] or $.items[?@.price > 3]";
        let path =
            JsonPath::parse(&text).map_err(|e| Failure::error(format!("{text} is not a JSONPath: {e}")).help(help));
        Ok(Self(path?, text))
    }

    /// The characters that are outside its strings.
    fn marks(text: &str) -> impl Iterator<Item = char> {
        let mut quotes = Quotes::default();
        text.char_indices().filter(move |(at, _)| quotes.open_at_end_of(&text[..*at]).is_none()).map(|(_, c)| c)
    }

    fn is_list(text: &str) -> bool {
        let marks: String = Self::marks(text).collect();
        marks.contains(['*', '?', ':', ',']) || marks.contains("..")
    }

    /// Whether what the list is taken from is there. If not, the path has a slip, and is no empty list.
    fn has_source(&self, json: &Json) -> bool {
        let starts = self.1.match_indices(['.', '[']).map(|(at, _)| &self.1[..at]);
        let source = starts.take_while(|start| !Self::is_list(start)).filter_map(|start| JsonPath::parse(start).ok());
        source.last().is_none_or(|source| !source.query(json).is_empty())
    }
}

impl Part for Path {
    const IS_JSON: bool = true;

    fn find<'r>(&self, response: &'r Response) -> Result<Found<'r>> {
        let json = response.json()?;
        let values: Vec<_> = self.0.query(json).into_iter().map(Cow::Borrowed).collect();
        let is_list = Self::is_list(&self.1) && (!values.is_empty() || self.has_source(json));
        Ok(Found { name: self.1.clone(), values, is_list })
    }
}
