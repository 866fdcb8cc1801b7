//! Fills in `{name}`, escaped for where it stands. An unset name is an error here, which `not` cannot turn into a pass.

use haibun_core::syntax::Row;
use haibun_core::{Arg, Context, Failure, FailureKind, Result, Table, Text, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::IgnoredAny;

pub(super) use crate::filled::as_written;

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The language of a text that values are put into.
#[derive(Clone, Copy)]
pub(super) enum Language {
    Plain,
    Json,
    JsonPath,
    Xml,
    Form,
}

impl Language {
    pub(super) fn of(content_type: &str) -> Self {
        match content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            super::body::FORM => Self::Form,
            kind if kind.ends_with("json") => Self::Json,
            kind if kind.ends_with("xml") || kind == "text/html" => Self::Xml,
            _ => Self::Plain,
        }
    }

    pub(super) fn fill(self, cx: &Context, template: &Text) -> Result<Text> {
        cx.interpolate_with(template, self.escaper()).map_err(as_error)
    }

    /// A placeholder that is only a name gives its value as it is.
    pub(super) fn read(self, arg: &Arg) -> Result<Text> {
        arg.template_with(self.escaper()).map_err(as_error)
    }

    fn escaper(self) -> impl FnMut(&Value, &mut String) {
        let mut quotes = Quotes::default();
        move |value, filled| match self {
            Self::Plain => filled.push_str(value),
            Self::JsonPath if filled.is_empty() => filled.push_str(value),
            Self::Json | Self::JsonPath => {
                let string = serde_json::Value::from(&**value).to_string();
                let inner = &string[1..string.len() - 1];
                match quotes.open_at_end_of(filled) {
                    Some(b'"') => filled.push_str(inner),
                    Some(_) => filled.push_str(&inner.replace("\\\"", "\"").replace('\'', "\\'")),
                    None if serde_json::from_str::<IgnoredAny>(value).is_ok() => filled.push_str(value),
                    None => filled.push_str(&string),
                }
            }
            Self::Xml => filled.push_str(&crate::markup::escape(value)),
            Self::Form => filled.extend(utf8_percent_encode(value, COMPONENT)),
        }
    }
}

/// Follows the strings of a growing text, reading each byte once.
#[derive(Default)]
pub(super) struct Quotes {
    read: usize,
    open: Option<u8>,
    is_escaped: bool,
}

impl Quotes {
    pub(super) fn open_at_end_of(&mut self, text: &str) -> Option<u8> {
        for byte in text[std::mem::replace(&mut self.read, text.len())..].bytes() {
            match (self.open, byte) {
                _ if self.is_escaped => self.is_escaped = false,
                (Some(_), b'\\') => self.is_escaped = true,
                (Some(quote), _) if quote == byte => self.open = None,
                (None, b'"' | b'\'') => self.open = Some(byte),
                _ => {}
            }
        }
        self.open
    }
}

pub(super) fn as_error(failure: Failure) -> Failure {
    failure.as_kind(FailureKind::Error)
}

pub(super) fn text(arg: &Arg) -> Result<Text> {
    Language::Plain.read(arg)
}

/// A value is a whole piece of the URL at its start, as its host, or as a path right after such a piece. Anywhere else
/// it is one segment or field.
pub(super) fn url(arg: &Arg) -> Result<Text> {
    let written = arg.unquoted();
    let has_user = authority(&written).is_some_and(|authority| authority.contains('@'));
    let (mut piece_end, mut misfit) = (0, None);
    let url = arg.template_with(|value, filled| {
        let open_authority = authority(filled).filter(|authority| filled.ends_with(&format!("://{authority}")));
        let is_host = open_authority.is_some_and(|authority| !has_user || authority.contains('@'));
        let is_piece = filled.is_empty() || is_host || filled.len() == piece_end && value.starts_with('/');
        if is_piece {
            filled.push_str(value);
            piece_end = filled.len();
        } else if filled.ends_with('/') && !filled.contains(['?', '#']) {
            misfit = misfit.take().or(segment(value).map(|segment| filled.push_str(&segment)).err());
        } else {
            filled.extend(utf8_percent_encode(value, COMPONENT));
        }
    });
    misfit.map_or(url.map_err(as_error), Err)
}

/// No encoding keeps `..` from leading to the parent.
pub(super) fn segment(value: &str) -> Result<String> {
    if matches!(value, "." | "..") {
        return Err(Failure::error(format!("\"{value}\" cannot be a segment of a URL's path")));
    }
    Ok(utf8_percent_encode(value, COMPONENT).to_string())
}

fn authority(url: &str) -> Option<&str> {
    let (_, rest) = url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?']))?;
    rest.split(['/', '?', '#']).next()
}

/// The names and values in a table of two columns, filled in.
pub(super) fn pairs(cx: &Context, table: &Table) -> Result<Vec<(Text, Text)>> {
    table.pairs()?;
    let rows = cx.statement().and_then(|step| step.argument()?.table.as_ref()).into_iter().flatten();
    let fill = |row: &Row, column: usize| Language::Plain.fill(cx, &row.cells[column].text);
    rows.map(|row| Ok((fill(row, 0)?, fill(row, 1)?))).collect()
}

/// Whether text starts like a JSON object or array, and not with a `{name}`.
pub(super) fn looks_like_json(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with('[') || text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}
